#!/usr/bin/env bats
# stackpulse-analyze critical-path: on real builds with a known graph, and on invented ones with
# exact times.
load common
load schedule

# A step's name: the last word of its command line.
NAME='(.cmdline | capture("(?<name>[a-z]+)[^a-z]*$").name)'
STEPS='.[] | select(.tool != "make")'

# The chain is one, two, three. It cannot start before the side step is over, however slow that is.
known_graph() {
	makefile <<-'EOF'
		three: two side ; cat two side >three
		two: one ; sleep 0.1; cat one >two
		one: ; until [ -e side ]; do sleep 0.05; done; sleep 0.3; echo >one
		side: ; echo >side
	EOF
}

chain_by_names() {
	known_graph
	record -F 0 -- make -s -j4
	equal "$(report critical-path "$STEPS | $NAME, .edge")" "one null two named three named"
	equal "$(report critical-path '[.[].slack_ns] | max')" 0
}

chain_by_files() {
	known_graph
	record -F 0 --files -- make -s -j4
	equal "$(report critical-path "$STEPS | $NAME, .edge")" "one null two file three file"
	between "$(report critical-path "$STEPS | select(.critical == 0) | .slack_ns" --all)" 2e8 1e11
}

@test "the critical path is the known chain without --files" {
	each_mode chain_by_names bpf ptrace
}

@test "the critical path is the known chain with --files" {
	each_mode chain_by_files bpf ptrace
}

@test "a dependency that no command names shows in who waited for whom" {
	makefile <<-'EOF'
		last: first ; sleep 0.05; : last
		first: ; sleep 0.05; : first
	EOF
	record -F 0 -- make -s -j4
	equal "$(report critical-path "$STEPS | $NAME, .edge")" "first null last waited"
}

@test "waiting for a job slot is told from waiting for a dependency" {
	makefile <<-'EOF'
		all: left right ; cat left right >all
		left right: ; echo >$@
	EOF
	record -F 0 -- make -s
	equal "$(report critical-path "$STEPS | $NAME, .waited_for")" \
		"left driver right slot all dependency"
}

@test "steps are found inside scripts and nested makes" {
	mkdir lib
	printf '#!/bin/sh\njob generate 1\njob check 1\n' >prepare
	chmod +x prepare
	echo 'lib.o: ; cc -c lib.c' >lib/Makefile
	echo 'int main(void) { return 0; }' >lib/lib.c
	makefile <<-'EOF'
		app: library ; cc -o app lib/lib.o
		library: prepared ; cd lib && $(MAKE)
		prepared: ; ./prepare
	EOF
	record -F 0 -- make -s -j2
	equal "$(report critical-path '.[] | select(.waited_for != "driver" or .tool == "job") |
		.step' | tr -d "'")" "job generate 1 job check 1 cc lib/lib.c cc app"
	equal "$(report critical-path '.[-1:][] | select(.tool == "cc") | .edge' --tool cc)" named
}

@test "a replay predicts from CPU time, however long the steps queued" {
	makefile <<-'EOF'
		all: a b c d ; job link 100 1 a b c d
		a b c d: ; job $@ 200 >$@
	EOF
	record -F 0 -- make -s
	between "$(report critical-path '.[0].total_ns' --jobs 1)" 9e8 1.3e9
	between "$(report critical-path '.[0].total_ns' --jobs 2)" 5e8 8e8
}

# Two slots. Four compilations of 4, 1, 2 and 3 s, then a link of 1 s.
two_slots() {
	invent <<-EOF
		1 0 0 7000 0 1 make -j2
		2 1 0 4000 4000 1 cc -o a
		3 1 0 1000 1000 1 cc -o b
		4 1 1000 3000 2000 1 cc -o c
		5 1 3000 6000 3000 1 cc -o d
		6 1 6000 7000 1000 1 ld a b c d -o app
	EOF
}

seconds() {
	report critical-path '.[0].total_ns / 1e7 | round / 100' "$@"
}

@test "slack, slot waits and replays match those worked out on paper" {
	two_slots
	equal "$(report critical-path ".[] | $NAME, .waited_for")" \
		"b driver c slot d slot app dependency"
	equal "$(report critical-path ".[] | $NAME, .slack_ns / 1e9" --all)" "a 0 b 3 c 2 d 1 app 0"
	equal "$(report critical-path '.[].slot_wait_ns / 1e9' --all)" "0 0 1 3 0"
	equal "$(seconds -j1) $(seconds -j2) $(seconds -j3) $(seconds -j0)" "11 7 5 5"
	equal "$(report critical-path ".[] | $NAME" --jobs 0)" "a app"
	run -0 stackpulse-analyze critical-path
	contains "$output" "dependencies takes 5.00 s; waits for job slots add 2.00 s"
	run -0 stackpulse-analyze critical-path --jobs 3
	contains "$output" "With 3 jobs on 3 CPUs, an estimated 5.00 s"
}

@test "a filter ends the path at the last step that passes it" {
	two_slots
	equal "$(report critical-path ".[] | $NAME" --match 'o [abc]$')" a
}

@test "a replay shares CPUs among threads, but not among sleepers" {
	invent <<-EOF
		1 0 0 3000 0 1 make -j2
		2 1 0 1000 4000 1 threads
		3 1 0 3000 0 1 sleep
	EOF
	equal "$(seconds -j1) $(seconds -j2)" "7 3"
}

@test "a scheduler that always runs two jobs has two slots, whatever its default" {
	{
		echo "1 0 0 5750 0 1 ninja"
		seq 0 22 | awk '{ print $1 + 2, 1, $1 ? $1 * 250 - 250 : 0, $1 * 250 + 250, 250, 1, "cc", $1 }'
	} | invent
	equal "$(seconds -j0)" 0.5
}

@test "nested makes share their job slots" {
	invent <<-EOF
		1 0 0 2000 0 1 make -j2
		2 1 0 2000 0 1 make -C left
		3 1 0 1000 0 1 make -C right
		4 2 0 2000 2000 1 cc long
		5 3 0 1000 1000 1 cc short
		6 2 1000 1500 500 1 cc late
	EOF
	equal "$(report critical-path ".[] | $NAME, .waited_for" --all)" \
		"long driver short driver late slot"
}

@test "a nested make holds a slot until it ends, as under make's jobserver" {
	invent <<-EOF
		1 0 0 8020 0 1 make
		2 1 0 4010 0 1 make -C left
		3 2 10 1010 1000 1 cc -o a
		4 2 1010 2010 1000 1 cc -o b
		5 2 2010 4010 2000 1 ld a b
		6 1 4010 8020 0 1 make -C right
		7 6 4020 8020 4000 1 cc long
	EOF
	equal "$(seconds -j2)" 4.01
}

@test "a crate starts when the metadata of its dependency is ready" {
	invent <<-EOF
		1 0 0 5000 0 1 cargo build -j4
		2 1 0 4000 4000 1 rustc -o libbase.rmeta
		3 1 1000 5000 4000 1 rustc --extern base=libbase.rmeta top
	EOF
	equal "$(report critical-path '.[] | .process_id, .edge')" "2 null 3 named"
	equal "$(seconds -j1) $(seconds -j2)" "8 5"
}

@test "the path goes through the command that fills a pipe, not the one that empties it" {
	for tee_end in 3999 4001; do
		invent <<-EOF
			1 0 0 4002 0 1 sh -c
			2 1 0 4000 0 1 make
			3 1 0 $tee_end 1 1 tee log
			4 2 0 2000 2000 1 cc one
			5 2 2000 4000 2000 1 cc two
		EOF
		equal "$(report critical-path ".[] | $NAME") $(seconds -j2)" "one two 2"
	done
}

@test "a script does not wait for a sleep in the background that ends while it works" {
	invent <<-EOF
		1 0 0 13200 0 1 sh -c
		2 1 0 1100 0 1 sleep
		3 1 0 400 40 1 one
		4 1 400 800 40 1 two
		5 1 800 1200 40 1 three
		6 1 1200 13200 1200 1 four
	EOF
	sqlite3 run.db "UPDATE process SET queued_ns = 9 * cpu_ns"
	equal "$(report critical-path ".[] | $NAME" --jobs 2)" "one two three four"
}

@test "a script that is interrupted just before its make was still waiting for it" {
	invent <<-EOF
		1 0 0 3999 0 1 sh -c
		2 1 0 4000 0 1 make
		3 2 0 2000 2000 1 cc one
		4 2 2000 4000 2000 1 cc two
	EOF
	equal "$(seconds -j2)" 2
}

@test "a driver's own time has a row, and runs of short steps share one" {
	{
		echo "1 0 0 9000 3000 1 make"
		seq 0 99 | awk '{ print $1 + 2, 1, 3000 + $1 * 10, 3010 + $1 * 10, 10, 1, "cc", $1 }'
		echo "102 1 4000 9000 5000 1 ld big"
	} | invent
	run -0 stackpulse-analyze critical-path
	equal "${#lines[@]}" 7
	contains "${lines[4]}" "(make itself)"
	contains "${lines[5]}" "(100 short steps of make)"
	contains "${lines[6]}" "ld big"
	equal "$(report critical-path length)" 102
}

@test "no report recurses on a chain 10,000 deep" {
	seq 10000 | awk '{ print $1, $1 - 1, $1, 20001 - $1, 1, 1, $1 % 2 ? "make" : "sh" }' | invent
	sqlite3 run.db "UPDATE recording SET files_recorded = 1;
		INSERT INTO file_access (process_id, time_ns, path_id, access, old_path_id)
		SELECT id, start_ns, 1, id % 2, NULL FROM process"
	ulimit -s 256
	equal "$(report critical-path '.[].process_id')" 10000
	equal "$(report critical-path '.[].process_id' --jobs 2)" 10000
	equal "$(report memory length)" 10000
	equal "$(report timeline '.[-1].end_ns')" 20000000000
	stackpulse-analyze advice
	stackpulse-analyze files --system
}

@test "a bad --jobs is a usage error" {
	run -2 stackpulse-analyze critical-path --jobs many
	contains "$output" "--jobs"
}
