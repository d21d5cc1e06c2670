#!/usr/bin/env bats
# What counts as a step, and which steps must wait for which, in real build systems.
# shellcheck disable=SC2016 # make and the recorded shell expand what is in single quotes.
load common
load schedule

sources() {
	for name in "$@"; do echo "int $name(int n) { return n * n; }" >"$name.c"; done
}

# The names of the steps, without the rows for the time of drivers.
STEPS='.[].step | select(endswith(" itself)") | not)'

@test "two compiles in one recipe are two steps in critical-path and in diff" {
	sources b c
	echo 'all: ; cc -c b.c && cc -c c.c' >Makefile
	record -F 0 -- make -s
	equal "$(report critical-path "$STEPS")" "cc b.c cc c.c"
	equal "$(report diff 'map(.source | sub(".*/"; "")) | sort[]' --by source run.db run.db)" \
		"b.c c.c"
}

@test "the commands of a script are steps, in awk as in perl" {
	need_command perl
	echo 'BEGIN { system("job one 1"); system("job two 1") }' >script.awk
	echo 'system("job one 1"); system("job two 1");' >script.pl
	for command in 'awk -f script.awk' 'perl script.pl'; do
		echo "all: ; $command" >Makefile
		record -F 0 -- make -s
		equal "$(report critical-path "$STEPS")" "job one 1 job two 1"
	done
}

@test "a link with -flto=2 is one step, which follows the objects in its response file" {
	need_command gcc
	sources one two
	echo one.o two.o >objects
	makefile <<-'EOF'
		libf.so: one.o two.o ; gcc -shared -flto=2 -flto-partition=1to1 -o $@ @objects
		%.o: %.c ; gcc -flto -fPIC -c $<
	EOF
	CAPTURE=ptrace record -F 0 -- make -s
	between "$(query "SELECT count(*) FROM processes WHERE tool = 'make'")" 2 9
	equal "$(report critical-path "$STEPS" --all)" "gcc one.c gcc two.c gcc libf.so"
	equal "$(report critical-path '.[] | select(.step == "gcc libf.so").edge')" named
	equal "$(report sources 'map(.source | sub(".*/"; "")) | sort[]')" "one.c two.c"
}

# The sleeps on the path of a replay with a slot for each.
sleeps_in_turn() {
	report critical-path 'map(select(.tool == "sleep")) | length' --jobs 8
}

recipe_lines() {
	printf 'all: a b\na b:\n\tsleep 0.4\n\tsleep 0.4\n' >Makefile
	record -F 0 -- make -s -j2
	equal "$(query "SELECT group_concat(target, '') FROM (SELECT target FROM processes
		WHERE tool = 'sleep' ORDER BY target)")" aabb
	equal "$(sleeps_in_turn)" 1
	between "$(report critical-path '.[] | select(.tool == "sleep") | .wall_ns' --jobs 8)" 7.5e8 1e11
}

@test "the lines of a recipe are one step, and are replayed in turn" {
	each_mode recipe_lines self:bpf confined
}

@test "the same commands as recipes of their own are replayed side by side" {
	printf 'all: a b c d\na b c d: ; sleep 0.3\n' >Makefile
	record -F 0 -- make -s -j2
	equal "$(sleeps_in_turn)" 1
}

@test "a last line too short to have a target still ends its recipe" {
	invent <<-EOF
		1 0 0 7000 0 1 make
		2 1 0 3000 3000 1 work
		3 1 3000 3001 1 1 touch a
		4 1 3001 6000 2999 1 cc -o other
		5 1 6000 7000 1000 1 use a
	EOF
	sqlite3 run.db "UPDATE process SET rule_id = cwd_id WHERE id = 2"
	equal "$(report critical-path '.[].process_id' --jobs 8)" "2 3 5"
}

@test "a nested make too short to have a target begins the recipe of the next one" {
	invent <<-EOF
		1 0 0 3000 0 1 make
		2 1 0 1000 0 1 make depend
		3 2 0 1000 1000 1 scan
		4 1 1000 3000 0 1 make build
		5 4 1000 3000 2000 1 compile
	EOF
	sqlite3 run.db "UPDATE process SET rule_id = cwd_id WHERE id = 4"
	equal "$(report critical-path '.[].process_id' --jobs 8)" "3 5"
}

@test "with no targets, commands that write nothing belong to the touch that follows them" {
	invent <<-EOF
		1 0 0 4002 0 1 make
		2 1 0 1000 1000 1 work
		3 1 1000 2000 1000 1 work
		4 1 2000 2001 1 1 touch a
		5 1 2001 3001 1000 1 work
		6 1 3001 4001 1000 1 work
		7 1 4001 4002 1 1 touch b
	EOF
	equal "$(report critical-path '.[0].total_ns / 1e9 | round' --jobs 8)" 2
}

@test "a scheduler that is slow to refill its slots does not seem to wait for its jobs" {
	invent <<-EOF
		1 0 0 2100 0 1 make -j2
		2 1 0 1000 1000 1 cc a
		3 1 0 1050 1050 1 cc b
		4 1 1100 2100 1000 1 cc c
		5 1 1100 2100 1000 1 cc d
	EOF
	sqlite3 run.db "UPDATE process SET queued_ns = 100e6 WHERE id = 1"
	equal "$(report critical-path '.[0].total_ns / 1e9 | round' --jobs 4)" 1
}

@test "a crate waits for its own build script, and not for that of the package around it" {
	need_command cargo
	mkdir -p src inner/src
	printf '[package]\nname="outer"\nversion="0.1.0"\n[workspace]\nmembers=["inner"]\n' >Cargo.toml
	printf '[package]\nname="inner"\nversion="0.1.0"\n' >inner/Cargo.toml
	echo 'fn main() { std::thread::sleep(std::time::Duration::from_millis(300)) }' >build.rs
	touch src/lib.rs inner/src/lib.rs
	for files in '' --files; do
		rm -rf target
		record -F 0 $files -- cargo build -q --offline --workspace -j1
		equal "$(report critical-path "$STEPS | select(test(\"build|lib.rs\"))" --jobs 8)" \
			"rustc build.rs build-script-build rustc src/lib.rs"
		equal "$(report critical-path '.[] | select(.step == "rustc inner/src/lib.rs") |
			.slack_ns > 2e8' --jobs 8 --all)" true
	done
}
