# The exact output of every report on the fixtures, which tests/cli/golden.bats compares.

golden: all ## renew tests/golden, and list the changes in build/golden.diff for review
	PATH=$(abspath $(BUILD)):$$PATH tests/golden/renew >$(BUILD)/golden.diff
	@sed -n 's/^+++ /changed: /p' $(BUILD)/golden.diff

# The sources of the fixtures' project include headers that its own build writes.
FIXTURE_HEADERS = $(BUILD)/fixture-headers
$(BUILD)/tidy/tests/fixtures/project/%: TIDY_FLAGS += -isystem $(FIXTURE_HEADERS)
$(addprefix $(BUILD)/tidy/tests/fixtures/project/,b.c.ok c.c.ok): $(FIXTURE_HEADERS)/table.h

$(FIXTURE_HEADERS)/table.h: tests/fixtures/project/scripts/table.awk
	@mkdir -p $(@D)
	awk -f $< >$@

.PHONY: golden
