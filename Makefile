# Builds the four programs into build/. `make help` lists the other targets, which live in mk/.

BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS = -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wmissing-prototypes \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZERS = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
ALL_CPPFLAGS = -D_GNU_SOURCE -include base/portable.h -I. -I$(BUILD) $(FEATURES) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread $(WARNINGS) $(SANITIZERS) $(CFLAGS)
# musl takes the size of a thread's stack from here. Its default is 128 KiB, and glibc's is 8 MiB.
LINK = $(CC) $(ALL_CFLAGS) -Wl,--as-needed,-z,stack-size=8388608 $(LDFLAGS)

# A library that some systems have, and that others keep inside their libc or ncurses.
library_if_any = $(shell $(CC) $(LDFLAGS) -shared -o /dev/null -l$(1) 2>/dev/null && echo -l$(1))

COMMON_LIBS = -lsqlite3 -lzstd -lyajl -lxxhash $(call library_if_any,argp) -ldl -lrt -lm
TRACER_LIBS = -ldw -lelf -lunwind-generic -lunwind -liberty -llzma -lz
ANALYZE_LIBS = -lncursesw $(call library_if_any,tinfo) -lz

SOURCE_DIRS = $(wildcard base toolchain schema tracer tree analyze tests bench packaging)
# The objects of a directory, but for its programs' mains and BPF code.
sources = $(filter-out %main.c %.bpf.c,$(wildcard $(1)/*.c $(1)/*/*.c $(1)/*/*/*.c $(1)/*/*/*/*.c))
objects = $(patsubst %.c,$(BUILD)/%.o,$(call sources,$(1)))

PROGRAMS = $(addprefix $(BUILD)/stackpulse-,run tree analyze stuck)
COMMON = $(BUILD)/libtoolchain.a $(BUILD)/libschema.a $(BUILD)/libbase.a

all: $(PROGRAMS) ## build the programs

.SECONDEXPANSION:
include $(sort $(wildcard mk/*.mk))

inputs_run = $(BUILD)/tracer/run/main.o $(BUILD)/libtracer.a $(COMMON)
inputs_stuck = $(BUILD)/tracer/stuck/main.o $(BUILD)/libtracer.a $(COMMON)
inputs_tree = $(BUILD)/tree/report/main.o $(BUILD)/libtree.a $(COMMON)
# Objects, not an archive: nothing refers to a command by name.
inputs_analyze = $(BUILD)/analyze/main.o $(call objects,analyze) $(BUILD)/libtree.a $(COMMON)

libraries_run = $(TRACER_LIBS)
libraries_stuck = $(TRACER_LIBS)
libraries_analyze = $(ANALYZE_LIBS)

$(PROGRAMS): $(BUILD)/stackpulse-%: $$(inputs_$$*)
	$(LINK) -o $@ $^ $(libraries_$*) $(COMMON_LIBS)

$(BUILD)/lib%.a: $$(call objects,$$*)
	@rm -f $@
	$(AR) rcs $@ $^

# The compiler does not know which files EMBED reads, so sed adds them to the dependencies.
$(BUILD)/%.o: %.c | $(BUILD)/packages.ok
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<
	@sed -n 's|^EMBED([^"]*"\(.*\)").*|$@: \1\n\1:|p' $< >>$(@:.o=.d)

$(BUILD)/packages.ok:
	@CC="$(CC)" CPPFLAGS="$(CPPFLAGS)" scripts/packages verify
	@mkdir -p $(@D) && touch $@

clean: ## remove what was built
	rm -rf $(BUILD)

help: ## show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile mk/*.mk | expand -t 18

-include $(wildcard $(foreach dir,$(SOURCE_DIRS), \
	$(addprefix $(BUILD)/$(dir)/,*.d */*.d */*/*.d */*/*/*.d)))

.PHONY: all clean help
.PRECIOUS: $(BUILD)/%.o $(BUILD)/lib%.a
.DELETE_ON_ERROR:
