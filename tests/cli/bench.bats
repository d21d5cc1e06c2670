#!/usr/bin/env bats
# The benchmark's tools. Its timings are no test: only that it measures and judges.
load common

BUILD=${STACKPULSE_BUILD:-$TESTS/../build}

@test "a synthetic recording has the size asked for, and hangs together" {
	"$BUILD/synthesize" --processes 1234 --samples 5678 --files run.db
	equal "$(query 'SELECT count(*), max(id), sum(samples) FROM processes')" '1234|1234|5678'
	equal "$(query 'SELECT count(*) FROM samples JOIN processes ON id = process_id
		WHERE time_ns BETWEEN start_ns AND end_ns')" 5678
	equal "$(query 'SELECT count(*) FROM processes c JOIN processes p ON p.id = c.parent_id
		WHERE p.start_ns <= c.start_ns AND c.end_ns <= p.end_ns')" 1233
	stackpulse-tree --summary | grep -q cc1plus
}

# bats test_tags=once
@test "the benchmark writes its tables between the markers, and a failure loses nothing else" {
	need_command python3
	printf '%s\n' before '<!-- bench: one -->' stale '<!-- end -->' after >page.md
	PYTHONPATH=$TESTS/../bench python3 -B - <<-EOF
		from pathlib import Path
		from figures import Failure, Sheet, Target, ratio
		from main import write_block
		def measure():
		    table = sheet.table("Title", "Tracer")
		    table.put("a", "Wall", [1, 3, 1.1], ratio, Target(1.15))
		    with table.attempt("b"):
		        raise Failure("no b")
		    table.put("c", "Wall", [2], ratio, Target(1.5))
		    raise Failure("no more")
		sheet = Sheet()
		write_block(Path("page.md"), "one", sheet.section("one", measure))
		assert (sheet.met, len(sheet.missed)) == (1, 3)
	EOF
	diff <(grep . page.md) - <<-EOF
		before
		<!-- bench: one -->
		Title:
		| Tracer | Wall |
		| --- | --- |
		| a | 1.10 (1.00 to 3.00) ≤ 1.15 |
		| b | **not measured** |
		| c | **2.00 > 1.50** |
		**This section failed before its end.**
		<!-- end -->
		after
	EOF
}

# bats test_tags=once
@test "the benchmark tells the tracer's CPU time from the workload's" {
	need_command python3
	workload split
	PYTHONPATH=$TESTS/../bench python3 -B - "$BUILD" >figures <<-EOF
		import sys
		from pathlib import Path
		from figures import Sheet
		from main import set_up
		from measure import Bench
		from tracers import CONTAINER
		from workloads import trace
		set_up(Path.cwd(), Path(sys.argv[1]))
		result = trace(Bench(Path.cwd(), 1, Sheet()), CONTAINER, ["split", "300"])
		print(result.workload_cpu, result.tracer_cpu, result.samples)
	EOF
	read -r workload tracer samples <figures
	between "$workload" 0.29 0.4
	between "$tracer" 0.001 100
	between "$samples" 10 100
}
