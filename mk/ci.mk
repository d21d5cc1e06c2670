# The GitHub Action and the GitLab template.

lint: lint-mocks
lint-mocks:
	flake8 --max-line-length 100 tests/ci
	mypy --strict --cache-dir $(BUILD)/mypy-mocks tests/ci

# Debian has no actionlint, so this is not a part of `make lint`.
lint-action: ## check action.yml with actionlint, which must be on the PATH
	@mkdir -p $(BUILD)/action/.git $(BUILD)/action/.github/workflows
	cp action.yml $(BUILD)/action
	/usr/bin/python3 -B tests/ci/github.py workflow . >$(BUILD)/action/.github/workflows/steps.yml
	cd $(BUILD)/action && actionlint

.PHONY: lint-mocks lint-action
