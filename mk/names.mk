# The unwinder's test checks it against libunwind reading the same stopped process. That
# misreads a program whose code does not start on a page of the file, as lld lays it out by default.
$(BUILD)/tests/unit/unwind_test: ALL_LIBS := -Wl,-z,separate-code -lunwind-ptrace $(ALL_LIBS)

# Seeds for the ELF fuzzer: one small program, with its debug information in several forms.
ELF_SEED = $(CC) -O2 -Wl,-z,noseparate-code,-z,norelro tests/workloads/split.c -o $@/

run-fuzzer-elf: | $(BUILD)/corpus/elf
$(BUILD)/corpus/elf:
	@mkdir -p $@
	$(ELF_SEED)dwarf -g
	$(ELF_SEED)compressed -gdwarf-4 -gz -fno-asynchronous-unwind-tables
	$(ELF_SEED)stripped -s -Wl,--no-eh-frame-hdr
