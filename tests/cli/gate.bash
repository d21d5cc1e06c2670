# shellcheck shell=bash
# What the tests of baselines, report and trend share. It needs reports.bash.

# timed NAME PERCENT [SQL]: NAME.db is the made-up build, which takes 8 s of CPU time and 6 s of wall
# time, at this share of those times. Each call's run starts a second after the one before.
timed() {
	RUNS=$((${RUNS:-0} + 1))
	made_up "$1.db"
	edit "$1.db" "UPDATE recording SET run_id = '$1', wall_ns = wall_ns * $2 / 100, cpus = 2,
			cpu_quota = NULL, cpu_model = 'Fast',
			started_at = strftime('%Y-%m-%dT%H:%M:%SZ', $RUNS, 'unixepoch');
		UPDATE process SET cpu_ns = cpu_ns * $2 / 100, start_ns = start_ns * $2 / 100,
			end_ns = end_ns * $2 / 100;
		UPDATE exec SET cpu_ns = cpu_ns * $2 / 100; DELETE FROM label; ${3:-}"
}

# baselines PERCENT...: makes b1.db, b2.db and so on with $COMMON applied, and sets $BASELINES.
baselines() {
	BASELINES=()
	for percent; do
		timed "b$((${#BASELINES[@]} + 1))" "$percent" "${COMMON:-}"
		BASELINES+=("--baseline=b$((${#BASELINES[@]} + 1)).db")
	done
}

# grow PROCESS SECONDS: SQL that adds to its CPU time.
grow() {
	echo "UPDATE process SET cpu_ns = cpu_ns + $2e9 WHERE id = $1;
		UPDATE exec SET cpu_ns = cpu_ns + $2e9 WHERE id = $1"
}
