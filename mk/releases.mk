# The probes against every release that they know. Not part of CI: it installs about 5 GB.

# An empty list leaves a tool out. All are conda-forge's builds, and a `t` marks a Python with no GIL.
GCC_RELEASES ?= $(shell sed -n 's/.*\.release = \([0-9]*\),.*/\1/p' tracer/probe/gcc/layouts.inc)
PYTHON_RELEASES ?= 3.9 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t
PERL_RELEASES ?= 5.26 5.30 5.32 5.44
MAKE_RELEASES ?= 4.2.1 4.3 4.4.1
BASH_RELEASES ?= 4.4.18 5.0.018 5.1.16 5.2.37

RELEASES_HOME ?= $(BUILD)/releases
RELEASES = $(abspath $(RELEASES_HOME))
CONDA_GCC = bin/$(shell uname -m)-conda-linux-gnu-gcc
CONDA_PLATFORM = linux-$(subst x86_64,64,$(shell uname -m))
SYSTEM_GCCS = $(subst g++,gcc,$(wildcard $(addprefix /usr/bin/g++-,$(GCC_RELEASES))))

# Each is TOOL:PROGRAM, for which tests/cli/probe_TOOL.bats runs with PROBED_TOOL=PROGRAM.
PROBED = $(addprefix gcc:,$(GCC_RELEASES:%=$(RELEASES)/gcc-%/$(CONDA_GCC)) $(SYSTEM_GCCS)) \
	$(PYTHON_RELEASES:%=python:$(RELEASES)/python-%/bin/python) \
	$(PERL_RELEASES:%=perl:$(RELEASES)/perl-%/bin/perl) \
	$(MAKE_RELEASES:%=make:$(RELEASES)/make-%/bin/make) \
	$(BASH_RELEASES:%=bash:$(RELEASES)/bash-%/bin/bash)

check-releases: all ## test the probes on each release of GCC, Python, Perl, make and bash; needs micromamba
	@scripts/packages install check
	@status=0; for each in $(PROBED); do \
		tool=$${each%%:*} program=$${each#*:}; echo "# $$program"; \
		{ $(MAKE) -s $$program && env PROBED_$$(echo $$tool | tr a-z A-Z)=$$program \
			STACKPULSE_BUILD=$(abspath $(BUILD)) bats tests/cli/probe_$$tool.bats; } || status=1; \
	done; exit $$status

check-py-spy: all $(RELEASES)/py-spy/bin/py-spy ## compare with py-spy on the set-up of MESON_PROJECT
	python3 -B bench/py_spy.py --build $(BUILD) --py-spy $(lastword $^) --rounds 3 -- \
		$(or $(MESON_PROJECT),$(error set MESON_PROJECT to a directory with a meson.build))

# $(call install_release,PACKAGE): into the directory above the target's.
install_release = micromamba create -q -y -p $(abspath $(@D)/..) -c conda-forge $(1)

$(RELEASES)/gcc-%/$(CONDA_GCC):
	$(call install_release,gxx_impl_$(CONDA_PLATFORM)=$*)

$(RELEASES)/python-%t/bin/python:
	$(call install_release,python-freethreading=$*)

$(RELEASES)/python-%/bin/python:
	$(call install_release,python=$* $(if $(filter-out 3.9 3.10 3.11 3.12,$*),python-gil))

$(RELEASES)/perl-%/bin/perl:
	$(call install_release,perl=$*)

$(RELEASES)/make-%/bin/make:
	$(call install_release,make=$*)

$(RELEASES)/bash-%/bin/bash:
	$(call install_release,bash=$*)

$(RELEASES)/py-spy/bin/py-spy:
	$(call install_release,py-spy)

.PHONY: check-releases check-py-spy
