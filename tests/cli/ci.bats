#!/usr/bin/env bats
# stackpulse-ci, and the GitHub Action and the GitLab template on mocks of their runners.
# shellcheck disable=SC2030,SC2031 # Each test has variables of its own.
load common
load background

ROOT=$(realpath "$TESTS/..")

setup() {
	common_setup
	unset "${!GITHUB_@}"
	# It takes as long as the file `work` says. Slow is forty times usual, far beyond any noise.
	echo 'BEGIN { getline n <work; for (i = 0; i < n * 300000; i++) x += i }' >job.awk
	JOB_WORDS=(awk -v "work=$PWD/work" -f "$PWD/job.awk")
	QUICK=0 USUAL=1 SLOW=40
}

takes() {
	echo "$1" >work
}

# mock NAME ARGUMENT...: Debian's Python is the one that has Debian's modules.
mock() {
	/usr/bin/python3 -B "$TESTS/ci/$1.py" "${@:2}"
}

need_mocks() {
	/usr/bin/python3 -c 'import yaml' 2>/dev/null || skip "needs python3-yaml"
}

github() {
	mock github run "$ROOT" run="${JOB_WORDS[*]}" "$@"
}

page() {
	cat .stackpulse/artifacts/report.md
}

count_baselines() {
	find "${1:-.stackpulse}" -path '*/baselines/*' | wc -l
}

has_recorded() {
	stackpulse-analyze sql 'SELECT tool FROM processes' .stackpulse/unmasked.db | grep -qx "$1"
}

# job REPORT_STATUS: records and reports as the manual's recipe does, in a container's confinement.
job() {
	confined stackpulse-ci record "${JOB_WORDS[@]}" 2>/dev/null
	run "-$1" confined stackpulse-ci report
}

@test "a job passes, and fails once it slows down; a slowdown that is kept is the new standard" {
	export STACKPULSE_KEEP=true
	takes "$USUAL"
	for _ in 1 2 3; do
		job 0
		contains "$(page)" "The gate is off: it needs 3 baselines"
	done
	takes "$QUICK"
	STACKPULSE_KEEP=false job 0
	contains "$(page)" "**passed**"
	equal "$(cd .stackpulse/artifacts && echo *)" "report.html report.md run.db.zst"
	equal "$(count_baselines)" 3
	takes "$SLOW"
	job 3
	contains "$(page)" "**FAILED**"
	contains "$output" "FAILED: CPU time"
	equal "$(count_baselines)" 1
	run -0 confined stackpulse-ci report
}

@test "the oldest baselines and damaged ones are dropped, and a failed job is not kept" {
	export STACKPULSE_KEEP=true STACKPULSE_BASELINES=2
	takes "$QUICK"
	mkdir -m 777 .stackpulse .stackpulse/baselines
	echo damaged >.stackpulse/baselines/00000000.db.zst
	for _ in 1 2 3; do job 0; done
	run -7 confined stackpulse-ci record sh -c 'exit 7' --token=hunter2hunter2
	run -0 confined stackpulse-ci report
	contains "$(page)" "failed (exit 7)"
	equal "$(cd .stackpulse && echo * baselines/*)" \
		"artifacts baselines baselines/00000002.db.zst baselines/00000003.db.zst"
	equal "$({ page && zstd -dc .stackpulse/artifacts/run.db.zst; } | grep -ac hunter2)" 0
}

@test "a job that hangs until it is ended says where it was stuck" {
	mkfifo never
	USER_KIND=confined STACKPULSE_STUCK_AFTER=300ms in_background stackpulse-ci record cat never 2>log
	eventually grep -q 'no progress' log
	kill -TERM "$JOB"
	job_ends_with 143
	run -0 confined stackpulse-ci report
	contains "$(page | head -1)" "killed by SIGTERM"
	contains "$(page | sed -n '/^### Where it was stuck/,$p')" "cat"
	equal "$(page | grep -cE '^(no progress|SIGTERM came)')" 2
}

@test "a job that is killed with its recorder still gets a report" {
	USER_KIND=confined in_background stackpulse-ci record sh -c 'sleep 100; true'
	eventually has_recorded sleep
	kill -KILL "$(recorder_pid)" "-$JOB"
	job_ends_with 137
	STACKPULSE_KEEP=true run -0 confined stackpulse-ci report
	contains "$(page | head -1)" "did not finish"
	contains "$(page | sed -n '/^### What was still running/,/^###/p')" "sleep 100"
	equal "$(count_baselines)" 0
}

@test "bad settings are refused before the command runs" {
	for setting in FAIL_ABOVE=ten METRIC=ram BASELINES=0 KEEP=yes; do
		run -2 env "STACKPULSE_$setting" stackpulse-ci record touch ran
		contains "$output" "STACKPULSE_${setting%=*}"
	done
	[ ! -e ran ]
	run -2 stackpulse-ci record
	run -1 stackpulse-ci report
	contains "$output" "holds no recording"
}

# bats test_tags=once
@test "the Action keeps baselines from the default branch, and fails a slow pull request" {
	need_mocks
	takes "$USUAL"
	for _ in 1 2 3; do github keep=auto; done
	takes "$SLOW"
	MOCK_EVENT=pull_request_target run -3 github
	contains "$(cat runner/summary.md)" "**FAILED**"
	contains "$(cat runner/summary.md)" "Labels: commit"
	cmp runner/summary.md runner/artifacts/stackpulse-build-*/report.md
	equal "$(find runner/caches -mindepth 1 -maxdepth 1 | wc -l)" 3

	takes "$QUICK"
	MOCK_MATRIX='{ "cc": "clang" }' github keep=false
	contains "$(cat runner/summary.md)" "it needs 3 baselines, and has 0"
}

# bats test_tags=once
@test "the Action runs its command as bash would, and reports on one that fails or runs out of time" {
	need_mocks
	mkdir "a b"
	# shellcheck disable=SC2016 # The Action's shell expands it.
	run -1 github working-directory="a b" name='x/y "z"' run=$'echo "$((1 + 1))" >two\nfalse | true\ntouch late'
	equal "$(cd "a b" && echo * "$(cat two)")" "two 2"
	contains "$(cat runner/artifacts/stackpulse-x-y--z--*/report.md)" "failed (exit 1)"
	# The command brings its time limit forward, by ringing the alarm of timeout(1).
	# shellcheck disable=SC2016
	run -124 github time-limit=100s run='kill -ALRM $(ps -o ppid= -p $PPID); sleep 100'
	contains "$(head -1 runner/summary.md)" "killed by SIGTERM"
	equal "$(ls runner/caches)" ""
	run -2 github programs=nowhere
	contains "$output" "::error::"
}

# bats test_tags=once
@test "the Action builds the programs once, where they are not on the PATH" {
	need_mocks
	mkdir stubs
	# Stand-ins for the compile, which takes minutes, and for a system that has every package.
	printf '#!/bin/sh\necho installed\n' >stubs/dpkg-query
	cat >stubs/make <<-EOF
		#!/bin/sh
		echo "\$4" >>"$PWD/built"
		mkdir -p "\${3#BUILD=}/static" && cp "$SHARED"/bin/stackpulse-* "\${3#BUILD=}/static"
	EOF
	chmod +x stubs/*
	! PATH=/usr/bin:/bin command -v stackpulse-run || skip "stackpulse is installed here"
	takes "$QUICK"
	for _ in 1 2; do PATH=$PWD/stubs:/usr/bin:/bin github keep=false; done
	equal "$(cat built)" static
	contains "$(head -1 runner/summary.md)" succeeded
}

# bats test_tags=once
@test "the GitLab template keeps baselines from the default branch, and reports on a failure" {
	need_mocks
	export STACKPULSE_COMMAND=${JOB_WORDS[*]}
	takes "$USUAL"
	for _ in 1 2 3; do mock gitlab "$ROOT/packaging/ci/gitlab.yml"; done
	takes "$SLOW"
	MOCK_BRANCH=fix run -3 mock gitlab "$ROOT/packaging/ci/gitlab.yml"
	contains "$output" "**FAILED**"
	STACKPULSE_COMMAND='exit 5' run -5 mock gitlab "$ROOT/packaging/ci/gitlab.yml"
	contains "$(cat runner/artifacts/.stackpulse/artifacts/report.md)" "failed (exit 5)"
	equal "$(count_baselines runner)" 3
}
