#!/usr/bin/env bats
# The advice of the kind `failed`: which commands ended a build, and how to run them again.
# shellcheck disable=SC2016 # The recorded shell expands what is in single quotes.
load common
load schedule

broken() {
	for name in "$@"; do echo 'int main(void) { return missing; }' >"$name"; done
}

# The commands that the findings say to run again, with | between them.
blamed() {
	report advice 'map(select(.kind == "failed").command) | sort | join("|")'
}

failure_among_checks() {
	broken broken.c
	makefile <<-'EOF'
		CHECK := $(shell cc -no-such-flag 2>&1)
		broken.o: tolerated ; cc -c broken.c
		tolerated: ; -false
	EOF
	run -2 record -F 0 -- make -s
	equal "$(report advice '.[0] | .kind, .message')" "failed The build failed in cc broken.c."
	contains "$(finding failed evidence)" "cc1 (pid "
	contains "$(finding failed evidence)" ": exit 1."
	equal "$(finding failed next_step)" "Run it again in $PWD: cc -c broken.c"
}

@test "the failure that ended the build is told from checks and ignored errors" {
	each_mode failure_among_checks bpf ptrace
}

@test "a build that succeeds has no failure, and a script may fail by itself" {
	record -F 0 -- sh -c '/bin/false; /bin/true'
	equal "$(finding failed kind)" ""
	run -3 record -F 0 -- sh -c '/bin/false; exit 3'
	contains "$(finding failed evidence)" ": exit 3."
	contains "$(finding failed evidence)" "1 other failure"
}

@test "a failed compile is named through a loop over directories" {
	mkdir good bad
	broken bad/bad.c
	echo 'all: ; @:' >good/Makefile
	echo 'bad.o: ; echo compiling && cc -c bad.c && echo done' >bad/Makefile
	echo 'all: ; for d in good bad; do (cd $$d && $(MAKE)) || exit 1; done' >Makefile
	run -2 record -F 0 -- make -s -j2
	equal "$(finding failed next_step)" "Run it again in $PWD/bad: cc -c bad.c"
	lacks "$(finding failed evidence)" "did not end the build"
}

@test "a failed compile is named through a wrapper that cleans up after it" {
	broken bad.c
	cat >wrap <<-'EOF'
		#!/bin/sh
		"$@" && exit
		for n in 1 2 3 4 5 6; do rm -f $n; done
		(exit 1)
		exit
	EOF
	chmod +x wrap
	echo 'all: ; ./wrap cc -c bad.c' >Makefile
	run -2 record -F 0 -- make -s
	equal "$(blamed)" "cc -c bad.c"
}

@test "with -k each failed command is named, in every directory" {
	mkdir one two last
	broken one/a.c one/b.c two/c.c
	printf 'all: a.o b.o\n\t-rm missing\n%%.o: %%.c ; cc -c $<\n' >one/Makefile
	printf 'all: clean c.o\nclean: ; -rm missing\nc.o: ; cc -c c.c\n' >two/Makefile
	echo 'all: ; /bin/true' >last/Makefile
	makefile <<-'EOF'
		all: ; for d in one two last last last last; do $(MAKE) -C $$d || s=1; done; exit $$s
	EOF
	run -2 record -F 0 -- make -sk
	equal "$(blamed)" "cc -c a.c|cc -c b.c|cc -c c.c"
}

@test "a failure is found although another recipe runs on, and an ignored compile is not blamed" {
	broken optional.c bad.c
	makefile <<-'EOF'
		all: slow bad
		optional: ; -cc -c optional.c
		bad: optional ; echo $$$$ >pid; exec cc -c bad.c
		slow: optional
	EOF
	printf '\t%s\n' 'until [ -s pid ] && [ ! -e /proc/$$(cat pid) ]; do sleep 0.02; done' \
		'sleep 0.01' >>Makefile
	run -2 record -F 0 -- make -s -j2
	equal "$(blamed)" "cc -c bad.c"
}

@test "the command to run keeps its redirections, but not the loop around it" {
	printf 'int main(int count, char **words) { return *words[count - 1] == 98; }' >check.c
	cc -o check check.c
	echo 'all: ; for word in a b c; do ./check $$word || exit 2; done' >Makefile
	run -2 record -F 0 -- make -s
	equal "$(blamed)" "./check b"
	echo 'all: ; ./check b <check.c; exit $$?' >Makefile
	run -2 record -F 0 -- make -s
	equal "$(blamed)" "/bin/sh -c './check b <check.c; exit \$?'"
}

@test "a configure script that gives up is blamed, and not its last check" {
	broken conftest.c
	printf '#!/bin/sh\ncc -c conftest.c || exit 1\n' >configure
	chmod +x configure
	run -1 record -F 0 -- ./configure
	equal "$(finding failed message)" "The build failed in configure."
}

@test "a make that stops by itself is blamed, and not the option that it tried before" {
	makefile <<-'EOF'
		HAS_FLAG := $(shell cc -no-such-flag -x c -c /dev/null -o /dev/null 2>&1 && echo yes)
		all: missing.h
	EOF
	run -2 record -F 0 -- make -s
	equal "$(blamed)" "make -s"
	broken a.c b.c
	echo 'missing.h: ; cc -c a.c b.c' >>Makefile
	run -2 record -F 0 -- make -s
	equal "$(blamed)" "cc -c a.c b.c"
}

@test "a printed command can be pasted, whatever its arguments hold" {
	local word=$'it\'s\n\t"a\\n"  !$x\e%s\n' shell command
	printf '#!/bin/sh\nprintf %%s "$1" >got\nexit 7\n' >echoes
	chmod +x echoes
	run -7 record -F 0 -- ./echoes "$word"
	run -0 stackpulse-analyze advice
	command=$(sed -n 's/.*Run it again in [^:]*: //p' <<<"$output")
	for shell in sh bash; do
		rm got
		run -7 "$shell" -c "$command"
		cmp got <(printf %s "$word")
	done
}

@test "a step that was killed points to memory only if the kernel may have done it" {
	echo 'all: ; kill -9 $$$$; :' >Makefile
	run -2 record -F 0 -- make -s
	contains "$(finding failed evidence)" "killed by SIGKILL"
	sqlite3 run.db "UPDATE process SET oom_killed = NULL"
	contains "$(finding failed next_step)" "for want of memory"
	sqlite3 run.db "UPDATE process SET oom_killed = 0"
	contains "$(finding failed next_step)" "Run it again"
}
