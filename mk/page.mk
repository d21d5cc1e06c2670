# The checks of the JavaScript that the programs embed. Only they and its tests need Node.js.

# Shared by every BUILD, and out of the way of the linters that search tests/.
NODE_HOME = build/node
NODE_BIN = $(NODE_HOME)/node_modules/.bin
PAGE_FILES = $(wildcard analyze/html/page/* analyze/*/*.js tests/page/*.js)
PRETTIER = $(NODE_BIN)/prettier --config tests/page/prettier.json --log-level warn

# Debian's npm conflicts with other builds of Node.js, so it comes only where there is none.
$(NODE_HOME)/installed: tests/page/package.json tests/page/package-lock.json
	@command -v npm >/dev/null || scripts/packages install node
	@mkdir -p $(@D) && cp $^ $(@D)
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel=error
	@touch $@

tests/page/node_modules: $(NODE_HOME)/installed
	@ln -sfn ../../$(NODE_HOME)/node_modules $@

check: tests/page/node_modules
lint: lint-page
format: format-page

lint-page: tests/page/node_modules
	$(NODE_BIN)/tsc -p tests/page
	$(NODE_BIN)/eslint --config tests/page/eslint.config.js $(filter %.js,$(PAGE_FILES))
	$(PRETTIER) --check $(PAGE_FILES)

format-page: tests/page/node_modules
	$(PRETTIER) --write $(PAGE_FILES)

check-firefox: tests/page/node_modules ## run the tests of the HTML report in Firefox
	@scripts/packages install build check firefox
	$(MAKE) -s all
	PAGE_BROWSER=firefox STACKPULSE_BUILD=$(abspath $(BUILD)) bats -f 'in a browser' tests/cli/html.bats

.PHONY: check-firefox lint-page format-page
