# Other people's test suites, untraced and traced. Not part of CI.

check-transparent: ## as root: CPython's, Go's, make's and bash's tests must not notice the recorder
	@scripts/packages install build transparent
	@$(MAKE) $(JOBS) -s all
	tests/transparent/run $(BUILD)
	tests/transparent/kills $(BUILD)

.PHONY: check-transparent
