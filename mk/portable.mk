# Builds with the oldest compiler and C libraries that docs/platforms.md promises. Not part of CI.

PORTABLE_PLATFORMS ?= debian-11 glibc-2.28 musl
PORTABLE = $(BUILD)/portable

check-portable: ## build and test with gcc 10, glibc 2.28 and musl: each of PORTABLE_PLATFORMS
	@scripts/packages install build check portable
	@status=0; for name in $(PORTABLE_PLATFORMS); do \
		$(MAKE) check-portable-$$name || status=1; done; exit $$status

$(PORTABLE)/debian-11/ready: tests/portable/make-debian-11
	$< $(@D)

$(PORTABLE)/glibc-2.28/ready: tests/portable/make-glibc-2.28 $(PORTABLE)/debian-11/ready
	$< $(@D) $(PORTABLE)/debian-11

$(PORTABLE)/musl/ready: tests/portable/make-musl
	$< $(@D)

# None of them has a libbpf that is new enough.
build-portable-%: $(PORTABLE)/%/ready
	$(MAKE) -s WERROR=1 BPF= BUILD=$(PORTABLE)/$*/build CC=$(abspath $(PORTABLE))/$*/cc test-programs

check-portable-%: build-portable-%
	tests/run $(PORTABLE)/$*/build

.PHONY: check-portable
