# `why` against the explanations of make, ninja and Cargo. Not part of CI: it takes ten minutes.

REBUILT_PROJECTS ?= zlib-ninja zlib-make libiberty automake cargo

check-rebuilds: all ## check why on real projects; REBUILDS='--seed 2' passes options
	@scripts/packages install bench bench-estimates
	@status=0; for project in $(REBUILT_PROJECTS); do \
		PATH=$(abspath $(BUILD)):$$PATH bench/rebuilds $(BUILD)/rebuilds $$project $(REBUILDS) || \
			status=1; \
	done; exit $$status

.PHONY: check-rebuilds
