#!/usr/bin/env bats
# stackpulse-analyze advice: each kind on a build made to have that fault, and on no healthy one.
# shellcheck disable=SC2016 # The recorded shell expands what is in single quotes.
load common
load schedule

# build JOBS: records make, and reports as if on 2 CPUs.
build() {
	record -F 0 -- make -s -j"$1"
	set_cpus 2
}

even_jobs() {
	makefile <<-'EOF'
		all: a b c d e f ; job link 10 1 a b c d e f
		a b c d e f: ; job $@ 150 >$@
	EOF
}

@test "a healthy build gets no advice" {
	even_jobs
	build 2
	equal "$(report advice length)" 0
	says "No advice" advice
}

@test "serial: make runs without -j" {
	even_jobs
	build 1
	equal "$(report advice '.[0].kind')" serial
	between "$(finding serial gain_ns)" 3.5e8 7e8
	equal "$(finding serial next_step)" "Run make with -j 2."
	says "1. serial: an estimated" advice
}

@test "serial: not when the steps depend on each other, nor on one CPU" {
	makefile <<-'EOF'
		c: b ; job c 100 1 b >c
		b: a ; job b 100 1 a >b
		a: ; job a 100 >a
	EOF
	build 1
	equal "$(finding serial kind)" ""
	even_jobs
	rm a b c
	build 1
	set_cpus 1
	equal "$(finding serial kind)" ""
}

# directories RECIPE...: two directories with one job each, which those lines build.
directories() {
	mkdir -p left right
	for name in left right; do echo "all: ; job $name 150 >out" >$name/Makefile; done
	printf 'all:\n' >Makefile
	printf '\t%s\n' "$@" >>Makefile
}

@test "serial: a recursive make builds its directories one at a time" {
	directories 'for d in left right; do $(MAKE) -C $$d || exit 1; done'
	build 2
	equal "$(finding serial message)" "The makefile in $PWD builds 2 directories one at a time."
	between "$(finding serial gain_ns)" 1.2e8 2e8
	directories '$(MAKE) -C left' '$(MAKE) -C right'
	build 2
	between "$(finding serial gain_ns)" 1.2e8 2e8
}

@test "serial: not if one directory needs what the other made" {
	directories 'for d in left right; do $(MAKE) -C $$d || exit 1; done'
	echo 'all: ; job right 150 1 ../left/out >out' >right/Makefile
	build 2
	equal "$(finding serial kind)" ""
}

@test "serial: a nested make is cut off from the job slots" {
	mkdir sub
	printf 'all: a b c d\na b c d: ; job $@ 80 >$@\n' >sub/Makefile
	echo 'all: ; make -C sub 2>/dev/null' >Makefile
	build 2
	contains "$(finding serial message)" "The make in $PWD/sub ran its 4 jobs one at a time"
	between "$(finding serial gain_ns)" 1.2e8 2.2e8
}

@test "oversubscribed: 16 jobs share a CPU" {
	makefile <<-'EOF'
		all: a b c d e f g h i j k l m n o p
		%:: ; job $@ 40
		Makefile: ;
	EOF
	record -F 0 -- taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" make -s -j16
	set_cpus 1
	contains "$(finding oversubscribed evidence)" "run queue"
	equal "$(finding oversubscribed next_step)" "Run make with -j 1."
}

@test "long-pole: one step is far longer than the rest" {
	makefile <<-'EOF'
		all: big a b c
		big: ; job big 700
		a b c: ; job $@ 30
	EOF
	build 2
	equal "$(finding long-pole message)" "One step holds up the build: job big 700."
	between "$(finding long-pole gain_ns)" 1.5e8 5e8
}

@test "long-pole: a long step starts last" {
	makefile <<-'EOF'
		all: a b c d e f big
		big: ; job big 600
		a b c d e f: ; job $@ 100
	EOF
	build 2
	equal "$(finding long-pole message)" "A long step starts late: job big 600."
}

@test "repeated: one source is compiled three times, unlike a configure check" {
	mkdir bin
	ln -s "$SHARED/bin/job" bin/cc
	record -F 0 -- sh -c 'for n in 1 2 3; do bin/cc -I 150 1 -c same.c -o $n.o; done'
	equal "$(finding repeated message)" "same.c was compiled 3 times."
	equal "$(finding repeated command)" "stackpulse-analyze sources --repeated"
	equal "$(report sources '.[] | .source, .runs' --repeated)" "$PWD/same.c 3"
	record -F 0 -- sh -c 'for n in 1 2 3; do bin/cc -I 150 1 -c conftest.c; done'
	equal "$(report sources '.[] | .source, .processes')" "[configure checks] 3"
	equal "$(finding repeated kind)" ""
}

@test "repeated: one command runs again with other temporary files" {
	record -F 0 -- sh -c 'for n in 1 2 3; do job "$(mktemp -u)" 150; done'
	contains "$(finding repeated message)" "The same command ran 3 times: job "
	record -F 0 -- sh -c 'for name in k3XbQz P0aaa9; do job /tmp/report.$name 100; done'
	contains "$(finding repeated message)" "The same command ran 2 times: job "
	record -F 0 -- sh -c 'for name in chapter1 chapter2; do job /tmp/$name 100; done'
	equal "$(finding repeated kind)" ""
}

@test "spawn-storm: a script runs a command for each line" {
	cat >per-line <<-'EOF'
		#!/bin/sh
		for n in $(seq 1000); do /bin/true "$n"; done
	EOF
	chmod +x per-line
	record -F 0 -- ./per-line
	contains "$(finding spawn-storm message)" "per-line started "
	contains "$(finding spawn-storm evidence)" " x true"
}

@test "spawn-storm: many runs of a script count together, and the next step shows one run" {
	printf '#!/bin/sh\nfor n in $(seq $1); do /bin/true "$n"; done\n' >lines
	chmod +x lines
	record -F 0 -o 'my run.db' -- sh -c './lines 200; ./lines 400; :'
	equal "$(finding spawn-storm message 'my run.db')" "2 runs of lines started 602 tiny processes."
	contains "$(finding spawn-storm next_step 'my run.db')" "To see the 401 of one run:"
	run -0 sh -c "$(finding spawn-storm command 'my run.db')"
	contains "$output" 400
}

@test "idle: the build sleeps, which matters only on the critical path" {
	record -F 0 -- sh -c 'job before 20; sleep 0.6; job after 20'
	contains "$(finding idle message)" "sleep 0.6"
	between "$(finding idle gain_ns)" 5e8 1e9
	record -F 0 -- sh -c 'sleep 0.3 & job busy 600; wait'
	equal "$(finding idle kind)" ""
}

@test "idle: not for a command that waits for its input in a pipeline" {
	record -F 0 -- sh -c 'job source 400 | { cat; exec job sink 60; }'
	equal "$(finding idle kind)" ""
}

@test "memory: the jobs together come close to the budget" {
	makefile <<-'EOF'
		all: a b
		a b: ; dd if=/dev/zero bs=60M count=1 status=none | { head -c 1 >$@; \
			until [ -s a ] && [ -s b ]; do sleep 0.05; done; sleep 0.3; cat >/dev/null; }
	EOF
	build 2
	contains "$(finding memory message --budget 128M)" "of 128 MiB"
	contains "$(finding memory next_step --budget 128M)" "Run at most 1 job at once"
	equal "$(finding memory kind --budget 1G)" ""
	sqlite3 run.db "UPDATE recording SET memory_bytes = 128 << 20"
	equal "$(finding memory kind)" memory
}

@test "findings are ranked, and a command line stays inert" {
	invent <<-EOF
		1 0 0 9000 0 1 make
		2 1 0 1000 1000 1 cc a
		3 1 1000 2000 1000 1 cc b
		4 1 2000 9000 0 1 sleep $(printf '\033')[2J
	EOF
	equal "$(report advice '.[] | .kind, (.gain_ns / 1e9 | round)')" "idle 7 serial 2"
	run -0 stackpulse-analyze advice --limit 1
	contains "$output" 'sleep \x1b[2J'
	contains "$output" "1 more"
}
