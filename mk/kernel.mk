# make's targets on a large real build. Not part of CI: it takes some minutes.

KERNEL_HOME ?= $(abspath $(BUILD))/kernel

check-kernel: all $(KERNEL_HOME)/source/Makefile ## compare the targets of a tinyconfig kernel with make's log
	PATH=$(abspath $(BUILD)):$$PATH tests/kernel/check $(KERNEL_HOME)/source $(KERNEL_HOME)/build \
		$(RUN_OPTIONS)

$(KERNEL_HOME)/source/Makefile:
	@scripts/packages install kernel
	mkdir -p $(@D)
	tar -C $(@D) --strip-components 1 -xf "$$(ls /usr/src/linux-source-*.tar.xz | tail -n 1)"

.PHONY: check-kernel
