# The probes against every release that they know. Not part of CI: it installs about 3 GB.

GCC_RELEASES ?= $(shell sed -n 's/.*\.release = \([0-9]*\),.*/\1/p' tracer/probe/gcc/layouts.inc)
RELEASES_HOME ?= $(BUILD)/releases
CONDA_GCC = bin/$(shell uname -m)-conda-linux-gnu-gcc
CONDA_PLATFORM = linux-$(subst x86_64,64,$(shell uname -m))
SYSTEM_GCCS = $(subst g++,gcc,$(wildcard $(addprefix /usr/bin/g++-,$(GCC_RELEASES))))

check-releases: all ## test the probes on conda-forge's GCC_RELEASES and the system's; needs micromamba
	@scripts/packages install check
	@status=0; for gcc in $(GCC_RELEASES:%=$(abspath $(RELEASES_HOME))/%/$(CONDA_GCC)) \
			$(SYSTEM_GCCS); do \
		echo "# $$gcc"; \
		{ $(MAKE) -s $$gcc && PROBED_GCC=$$gcc STACKPULSE_BUILD=$(abspath $(BUILD)) \
			bats tests/cli/probe_gcc.bats; } || status=1; \
	done; exit $$status

$(abspath $(RELEASES_HOME))/%/$(CONDA_GCC):
	micromamba create -q -y -p $(abspath $(RELEASES_HOME))/$* -c conda-forge \
		gxx_impl_$(CONDA_PLATFORM)=$*

.PHONY: check-releases
