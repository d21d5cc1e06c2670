# Tests and linters.

JOBS = -j$(shell nproc)
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
UNIT_SUPPORT = $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))
ALL_ARCHIVES = $(addprefix $(BUILD)/lib,analyze.a tree.a tracer.a) $(COMMON)
ALL_LIBS = $(TRACER_LIBS) $(ANALYZE_LIBS) $(COMMON_LIBS)

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(UNIT_SUPPORT) $(ALL_ARCHIVES)
	$(LINK) -o $@ $^ -lcmocka $(ALL_LIBS)

test-programs: all $(UNIT_TESTS)

CHECK_MAKE = $(MAKE) $(JOBS) -s WERROR=1
RACE_PROGRAMS = $(addprefix $(BUILD)/races/stackpulse-,run analyze)

# The other builds and then the linters run at idle priority, in the time that the first tests spend
# waiting. The lock is held until those builds are done.
BUILDS_LOCK = $(BUILD)/other-programs.lock
IDLE_MAKE = chrt --idle 0 $(CHECK_MAKE)

check: ## install what is missing, then run the linters and every test, plain and sanitized
	@scripts/packages install build check
	+$(CHECK_MAKE) test-programs
	@exec 9>$(BUILDS_LOCK); flock 9; \
		{ $(IDLE_MAKE) other-programs && exec 9>&- && $(IDLE_MAKE) -k lint; } \
			>$(BUILD)/lint.log 2>&1 & idle=$$!; \
		exec 9>&-; \
		tests/run $(BUILD) --after $(BUILDS_LOCK) $(BUILD)/sanitized --races $(BUILD)/races \
			--static $(STATIC); tests=$$?; \
		wait $$idle || { cat $(BUILD)/lint.log; exit 1; }; exit $$tests

other-programs: race-programs static
	+@$(MAKE) BUILD=$(BUILD)/sanitized SANITIZE=address,undefined CFLAGS='-O1 -g1' test-programs

race-programs:
	+@$(MAKE) BUILD=$(BUILD)/races SANITIZE=thread CFLAGS='-O0 -g1' $(RACE_PROGRAMS)

test-races: race-programs ## run the recorder and diff under ThreadSanitizer
	@tests/run --races $(BUILD)/races

test: test-programs ## run the tests once, with no set-up
	@tests/run $(BUILD)

C_FILES = $(shell find $(SOURCE_DIRS) -name '*.[ch]' -o -name '*.cc')
TIDY_STAMPS = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
SHELL_FILES = $(shell grep -rlE '^\#!.*\b(sh|bash|bats)$$|^\# shellcheck shell=' \
	.ci scripts tests $(wildcard bench packaging))

lint: lint-format lint-tidy lint-shell lint-includes ## run the linters

lint-format:
	clang-format --dry-run -Werror $(C_FILES)

lint-tidy: $(TIDY_STAMPS)

TIDY_FLAGS = $(ALL_CPPFLAGS) -std=gnu11 $(WARNINGS)
$(BUILD)/tidy/%.ok: % .clang-tidy
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) 2>/dev/null
	@mkdir -p $(@D) && touch $@

lint-shell:
	shellcheck -x $(SHELL_FILES)

lint-includes:
	scripts/check-includes

format: ## reformat the C sources
	clang-format -i $(C_FILES)

.PHONY: test-programs other-programs race-programs check test test-races
.PHONY: lint lint-format lint-tidy lint-shell lint-includes format
