# The benchmark. `make bench BENCH=--help` lists its sections and options.

bench: ## measure every target, in about an hour; BENCH='--rounds 1' takes 25 minutes
	@scripts/packages install build bench check-views
	@$(MAKE) $(JOBS) -s all $(BUILD)/synthesize tests/page/node_modules
	@python3 -B bench/main.py --build $(BUILD) $(BENCH)

$(BUILD)/synthesize: $(BUILD)/bench/synthesize/main.o $(call objects,bench/synthesize) $(COMMON)
	$(LINK) -o $@ $^ $(COMMON_LIBS)

test-programs: $(BUILD)/synthesize

lint: lint-bench
lint-bench:
	flake8 --max-line-length 100 bench
	mypy --strict --cache-dir $(BUILD)/mypy bench

.PHONY: bench lint-bench
