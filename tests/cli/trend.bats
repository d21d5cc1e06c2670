#!/usr/bin/env bats
# The labels of a run, and stackpulse-analyze trend.
load common
load reports
load gate

# labels_with [NAME=VALUE...] stackpulse-run [OPTION...]: prints the labels, given only these variables.
labels_with() {
	env -i PATH="$PATH" ASAN_OPTIONS="${ASAN_OPTIONS:-}" "$@" -q -- true 2>/dev/null
	query "SELECT name || '=' || value FROM labels ORDER BY name" | paste -sd' '
}

changes() {
	rows 'select(.changed) | .run_id' trend "$@"
}

@test "labels come from --label and from the variables of a CI system" {
	local github=(GITHUB_ACTIONS=true GITHUB_SHA=abc GITHUB_REF_NAME=7/merge GITHUB_JOB=build)
	equal "$(labels_with JOB_NAME=other stackpulse-run)" ""
	equal "$(labels_with GITHUB_SHA=abc stackpulse-run)" commit=abc
	equal "$(labels_with stackpulse-run --label a=1 --label "b=x=y é" --label a=2)" "a=2 b=x=y é"
	equal "$(labels_with "${github[@]}" GITHUB_HEAD_REF=fix stackpulse-run)" \
		"branch=fix commit=abc job=build"
	equal "$(labels_with "${github[@]}" stackpulse-run --label job=mine --label commit=)" \
		"branch=7/merge job=mine"
	equal "$(labels_with GITLAB_CI=true CI_COMMIT_SHA=def CI_COMMIT_REF_NAME=main CI_JOB_NAME=test \
		stackpulse-run)" "branch=main commit=def job=test"
	equal "$(stackpulse-analyze export --format jsonl --view labels | jq -r .value | paste -sd' ')" \
		"def main test"
	equal "$(rows '.commit, .branch, .job' trend run.db)" "def main test"
	run -125 stackpulse-run --label nameless -- true
	contains "$output" "NAME=VALUE"
}

@test "a recording of format 1 has no labels" {
	equal "$(rows '.commit // "none", .changed' trend "$TESTS/fixtures/format-1.db.zst")" "none false"
}

@test "trend orders the runs by their start, and marks where the time stayed changed" {
	baselines 100 103 190 98 101 131 128 133 129
	equal "$(rows .run_id trend b{9,1,2,3,4,5,6,7,8}.db)" "b1 b2 b3 b4 b5 b6 b7 b8 b9"
	equal "$(changes b?.db)" b6
	equal "$(changes --noise 40 b?.db)" ""
	equal "$(changes b{1,2,4,5}.db)" ""
	equal "$(rows '.run_id, .cpu_ns, .wall_ns' trend --limit 1 b?.db)" "b9 10320000000 7740000000"
	rejects 0 "" trend b?.db
	contains "$(head -1 shown)" "CPU time changed at 1 of 9 runs"
	rejects 2 "trend takes" trend
	rejects 1 "missing.db" trend b1.db missing.db
}

@test "trend passes over a failed run, and says when the machine changed too" {
	baselines 100 100
	timed b3 10 "UPDATE recording SET exit_code = 2"
	timed b4 10 "UPDATE recording SET exit_code = 2"
	timed b5 100
	timed b6 150 "UPDATE recording SET cpu_model = 'Slow'"
	equal "$(rows 'select(.changed) | .run_id, .change_percent, .note' trend b?.db)" \
		"b6 50 another processor: Slow, not Fast"
}

@test "trend watches wall time when asked, or when the runs mostly waited" {
	baselines 100 100
	timed b3 100 "UPDATE recording SET wall_ns = 9e9"
	equal "$(changes b?.db)" ""
	equal "$(changes --metric wall b?.db)" b3
	for db in b?.db; do edit "$db" "UPDATE recording SET wall_ns = wall_ns * 10"; done
	equal "$(changes b?.db)" b3
}
