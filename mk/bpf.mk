# The bpf capture, which needs clang and libbpf 1.0. `make BPF=` leaves it out.

BPF_CC ?= clang
BPF_SOURCE = tracer/capture/bpf/kernel/programs.bpf.c
BPF_OBJECT = $(BUILD)/$(BPF_SOURCE:.c=.o)
# One object serves every architecture, so any architecture's <asm/types.h> will do.
BPF_FLAGS := -target bpf -mcpu=v3 -std=gnu11 -ffreestanding -I. -Wall -Wextra -Wno-unused-parameter \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu

ifeq ($(origin BPF),undefined)
BPF := $(shell echo 'void *loop = &bpf_loop; int major[LIBBPF_MAJOR_VERSION - 1];' | \
	$(BPF_CC) $(BPF_FLAGS) -include linux/bpf.h -include bpf/bpf_helpers.h \
	-include bpf/libbpf_version.h -fsyntax-only -x c - 2>/dev/null && echo yes)
endif

ifneq ($(BPF),)
FEATURES += -DHAVE_BPF -DBPF_PROGRAMS_PATH='"$(BPF_OBJECT)"'
TRACER_LIBS += -lbpf
$(BUILD)/tracer/capture/bpf/capture.o: $(BPF_OBJECT)
endif

$(BPF_OBJECT): $(BPF_SOURCE) $(wildcard tracer/capture/bpf/kernel/*.h) tracer/capture/bpf/records.h \
		$(wildcard tracer/probe/origin/*site.h) tracer/probe/make_file.h
	@mkdir -p $(@D)
	$(BPF_CC) $(BPF_FLAGS) $(if $(WERROR),-Werror) -O2 -g -fdebug-prefix-map=$(CURDIR)=. -c -o $@ $<

$(BUILD)/tidy/$(BPF_SOURCE).ok: TIDY_FLAGS = $(BPF_FLAGS) -O2 -g

# The choice is a file, so that installing clang later rebuilds what depends on it.
BPF_CHOICE = $(BUILD)/bpf.$(if $(BPF),on,off)
$(addprefix $(BUILD)/tracer/capture/bpf/,capture.o absent.o): $(BPF_CHOICE)
$(BPF_CHOICE):
	@mkdir -p $(@D) && rm -f $(BUILD)/bpf.on $(BUILD)/bpf.off && touch $@
	@$(if $(BPF),:,echo) "Leaving out the bpf capture, which needs clang and libbpf-dev 1.0." >&2
