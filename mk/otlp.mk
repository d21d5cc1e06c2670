# The check of the OTLP export against OpenTelemetry's definitions, which only this target installs.

# This release of OpenTelemetry's package still holds the code that was generated from them.
OTLP_DEFINITIONS = $(BUILD)/otlp/node_modules/@opentelemetry/otlp-transformer

$(OTLP_DEFINITIONS):
	@command -v npm >/dev/null || scripts/packages install node
	npm install --prefix $(BUILD)/otlp --ignore-scripts --no-audit --no-fund --loglevel=error \
		@opentelemetry/otlp-transformer@0.57.2

check-otlp: all $(OTLP_DEFINITIONS) ## read the otlp export with OpenTelemetry's own definitions
	cd $(BUILD)/otlp && TRACEPARENT=00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01 \
		../stackpulse-run -q -o run.db --label check=otlp -- sh -c 'cc -c missing.c; exit' \
		2>/dev/null || [ $$? = 1 ]
	for recording in $(BUILD)/otlp/run.db tests/fixtures/*.db.zst; do \
		$(BUILD)/stackpulse-analyze export --format otlp $$recording | \
			node tests/page/otlp.js $(abspath $(OTLP_DEFINITIONS)) || exit; \
	done

.PHONY: check-otlp
