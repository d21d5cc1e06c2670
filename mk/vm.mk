# The recording tests on Debian's own kernel, under QEMU, for each architecture. Not part of CI.

VM_ARCHES ?= amd64 arm64
VM_TRIPLE_amd64 = x86_64-linux-gnu
VM_TRIPLE_arm64 = aarch64-linux-gnu
VM_CC = $(VM_TRIPLE_$*)-gcc-12 --sysroot=$(abspath $(BUILD)/vm/$*/root)

check-vm: ## cross-build, and run the recording tests in a guest for each of VM_ARCHES
	@scripts/packages install build vm
	@$(MAKE) $(VM_ARCHES:%=$(BUILD)/vm/%/disk)
	@$(MAKE) $(JOBS) $(VM_ARCHES:%=cross-build-%)
	@$(MAKE) $(JOBS) -k $(VM_ARCHES:%=check-vm-%)

$(BUILD)/vm/%/disk: tests/vm/make-root tests/vm/early-init tests/vm/packages scripts/packages.d/build
	tests/vm/make-root $* $(@D)

cross-build-%: $(BUILD)/vm/%/disk
	$(MAKE) -s WERROR=1 BUILD=$(BUILD)/vm/$*/build CC='$(VM_CC)' test-programs

check-vm-%: cross-build-%
	echo "tests/vm/run $(VM_TESTS:%='%')" | \
		nice tests/vm/boot $* $(BUILD)/vm/$* $(BUILD)/vm/$*/build

.PRECIOUS: $(BUILD)/vm/%/disk
.PHONY: check-vm
