# The exact output of every report on the fixtures, which tests/cli/golden.bats compares.

golden: all ## renew tests/golden, and list the changes in build/golden.diff for review
	PATH=$(abspath $(BUILD)):$$PATH tests/golden/renew >$(BUILD)/golden.diff
	@sed -n 's/^+++ /changed: /p' $(BUILD)/golden.diff

.PHONY: golden
