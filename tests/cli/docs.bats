#!/usr/bin/env bats
# Runs the commands that the README and the manual show, in the project of tests/fixtures/example.
load common
load background

PAGES=("$TESTS"/../README.md "$TESTS"/../docs/*.md)
# The pages write this for the pid of any process.
SAMPLE_PID=4242

build_example() {
	cp -r "$TESTS"/fixtures/example/. .
	stackpulse-run -q --files -- make -s -j2
	touch include/config.h
	stackpulse-run -q --files -- make -s -j2
}

# Prints why this machine cannot run the command, or nothing if it can.
command_lacks() {
	local tool
	for tool in jq clickhouse-client curl; do
		[[ $1 != *"$tool "* ]] || command -v "$tool" >/dev/null || echo "needs $tool"
	done
	[[ ! $1 =~ clickhouse-client|curl ]] || echo "needs a server"
	[[ ! $1 =~ --counters?\ instructions ]] ||
		stackpulse-run -q -o pmu.db --counters instructions,cycles -- true 2>/dev/null ||
		echo "needs a PMU"
	[[ $1 != *" browse"* ]] || echo "needs a terminal"
}

# Gives the command what it takes for granted: the recordings that it reads, and a process.
prepare() {
	local name pid=$JOB
	cp "$SHARED"/example/run.db{,.old} .
	if [[ $COMMAND != *stackpulse-run* ]]; then
		for name in $(grep -oE '[[:alnum:]_*/.-]+\.db(\.zst)?' <<<"$COMMAND" | tr '*' 1); do
			[ -e "$name" ] || install -D -m 600 run.db "$name"
		done
	fi
	[[ $COMMAND =~ stackpulse-(run|stuck) ]] ||
		pid=$(query "SELECT max(pid) FROM processes WHERE tool = 'cc1plus'")
	COMMAND=${COMMAND//$SAMPLE_PID/$pid}
	COMMAND=${COMMAND//--duration 30s/--duration 100ms}
	COMMAND=${COMMAND/#stackpulse-stuck -g make/stackpulse-stuck -i 100ms -n 1 -g $pid}
}

# A transcript is from a real build, whose names the example lacks: only its usage is checked.
try_command() {
	local COMMAND=${1#$ } status=0 lack
	lack=$(command_lacks "$COMMAND")
	[ -z "$lack" ] || { echo "# left out, as it ${lack%%$'\n'*}: ${COMMAND%%$'\n'*}" >&3 && return; }
	prepare
	[[ $1 != '$ '*stackpulse-run* ]] || COMMAND="${COMMAND%% -- *} -- true"
	timeout 60 bash -o pipefail -c "$COMMAND" >output 2>&1 </dev/null || status=$?
	[[ $status = 0 || ($status = 1 && $1 = '$ '*) ]] ||
		fail "exit $status: $COMMAND"$'\n'"$(tail -5 output)"
}

@test "every command that the README and the manual show runs" {
	local page command count=0 failures=0
	need_command ninja
	once example build_example
	cp -a "$SHARED"/example/. .
	in_background sleep 600
	for page in "${PAGES[@]}"; do
		while IFS= read -r -d '' command; do
			count=$((count + 1))
			try_command "$command" || failures=$((failures + 1))
		done < <(awk -f "$TESTS/cli/doc_commands.awk" "$page")
	done
	kill "$JOB"
	equal "$failures" 0
	between "$count" 40 1000
}

# bats test_tags=once
@test "every link in the README and the manual leads to a file, and to a heading in it" {
	local page link target broken=
	for page in "${PAGES[@]}" "$TESTS"/../docs/internals/*.md; do
		while read -r link; do
			target=${link%%#*}
			target=${target:+$(dirname "$page")/$target}
			target=${target:-$page}
			if [[ ! -e $target ]] || { [[ $link = *#* ]] &&
				! sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' |
				grep -qxF -e "${link#*#}"; }; then
				broken+="${page##*/}: $link"$'\n'
			fi
		done < <(grep -oP '\]\(\K(?!https?:)[^) ]+(?=\))' "$page")
	done
	equal "$broken" ""
}
