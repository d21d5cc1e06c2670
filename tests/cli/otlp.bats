#!/usr/bin/env bats
# export --format otlp. `make check-otlp` also reads it with OpenTelemetry's own definitions.
# shellcheck disable=SC2016 # The dollars are jq's.
load common

TRACE=0af7651916cd43dd8448eb211c80319c
JOB=b7ad6b7169203331

record_build() {
	echo 'int x;' >good.c
	echo 'int y = z;' >bad.c
	printf '%s\n' 'all: probe good.o bad.o' 'probe:; -false' >Makefile
	date +%s%N >before
	TRACEPARENT=00-$TRACE-$JOB-01 CAPTURE=ptrace record -F 0 --label pool=small -- make -s || true
	date +%s%N >after
}

setup() {
	common_setup
	unset TRACEPARENT OTEL_SERVICE_NAME
	once otlp-build record_build
	cp "$SHARED"/otlp-build/{run.db,before,after} .
}

# spans PROGRAM [OPTION...]: runs jq on the list of spans.
spans() {
	stackpulse-analyze export --format otlp "${@:2}" |
		jq -rc 'def at(key): .attributes[] | select(.key == key).value[];
			.resourceSpans[0].scopeSpans[0].spans | '"$1"
}

@test "each step has a span under make's, and only what failed the build is an error" {
	equal "$(spans '.[] | [at("stackpulse.tool"), at("process.exit.code"), .status.code]')" \
		'["make","2",2]
["false","1",null]
["cc","0",null]
["cc","1",2]'
	equal "$(spans '.[0].spanId as $make | .[1:] | map(.parentSpanId == $make) | unique')" '[true]'
	equal "$(spans 'map(.spanId | select(test("^[0-9a-f]{16}$"))) | unique | length')" 4
	equal "$(spans 'map(at("stackpulse.tool"))' --match good.c)" '["make","cc"]'
	contains "$(stackpulse-analyze export --format otlp)" \
		'{"key":"stackpulse.label.pool","value":{"stringValue":"small"}}'
}

@test "spans have the times of their processes, on the calendar's clock" {
	local start end
	read -r start end < <(spans '.[2] | .startTimeUnixNano + " " + .endTimeUnixNano')
	equal "$((end - start))" "$(query "SELECT wall_ns FROM processes WHERE tool = 'cc' ORDER BY id LIMIT 1")"
	((start >= $(<before) && end <= $(<after)))
}

@test "the trace is that of the job which recorded, or else of the one which exports, or its own" {
	local ids='[(map(.traceId) | unique[]), .[0].parentSpanId] | join(" ")' parent own
	equal "$(TRACEPARENT=00-${TRACE/0/1}-$JOB-01 spans "$ids")" "$TRACE $JOB"
	record -F 0 -- true
	equal "$(TRACEPARENT=00-$TRACE-$JOB-01 spans "$ids")" "$TRACE $JOB"
	own=$(spans "$ids")
	[[ $own =~ ^[0-9a-f]{32}\ $ ]]
	for parent in junk "00-$TRACE-$JOB" "00-${TRACE//?/0}-$JOB-01" "ff-$TRACE-$JOB-01" \
		"00-$TRACE-$JOB-01-more"; do
		equal "$(TRACEPARENT=$parent spans "$ids" 2>said)" "$own"
		contains "$(<said)" 'TRACEPARENT is not valid'
	done
}
