#!/usr/bin/env bats
# stackpulse-analyze rerun: what its script does is compared with what the recorded command did.
# shellcheck disable=SC2016 # The dollars are for the shells under test.
# shellcheck disable=SC2030,SC2031 # Bats sets its variables in each test.
load common

# The other captures can miss the files of a short process.
export CAPTURE=ptrace

pid_of() {
	query "SELECT pid FROM processes WHERE $1 ORDER BY id LIMIT 1"
}

rerun_process() {
	stackpulse-analyze rerun --pid "$(pid_of "$1")"
}

@test "dash and bash get back random bytes as the directory, the arguments and the variables" {
	workload odd_commands
	ODD_0=inherited record -F 0 --env -- "$SHARED/bin/odd_commands" --spawn "${SEED:-1}" "${CASES:-24}"
	local outputs=(./*.out) file shell
	equal "${#outputs[@]}" "${CASES:-24}"
	for file in "${outputs[@]}"; do
		stackpulse-analyze rerun --pid "$(basename "$file" .out)" >script
		iconv -f UTF-8 -t UTF-8 script | LC_ALL=C tr -d '\n\t -~\200-\377' | cmp - /dev/null
		for shell in 'LC_ALL=C dash' 'LC_ALL=C bash' 'LC_ALL=C.UTF-8 bash'; do
			# shellcheck disable=SC2086
			env ODD_0=inherited $shell script | cmp - "$file" || fail "$shell: $(cat script)"
		done
	done
}

fails_again() {
	mkdir -m 777 include 'sub dir'
	echo '#define WORD broken' >include/word.h
	printf '#include <word.h>\nint x = WORD + EXTRA;\n' >'sub dir/bad.c'
	echo 'int y;' >'sub dir/good.c'
	printf '%s\n' 'export CPATH = ../include' 'all:' $'\t-false' \
		$'\tcd "sub dir" && for f in good bad; do gcc -DEXTRA="1 + 1" -c $$f.c || exit; done' >Makefile
	run -2 record -F 0 -- make -s
	stackpulse-analyze rerun >script
	contains "$(<script)" $'\tgcc \'-DEXTRA=1 + 1\' -c bad.c\n'
	[ ! -e 'sub dir/bad.o' ]
	run -1 env -C / sh "$PWD/script"
	contains "$output" 'undeclared'
	echo '#define WORD 1' >include/word.h
	# This variable was not set in the build, and would hide the header.
	mkdir other && echo '#error' >other/stdc-predef.h
	C_INCLUDE_PATH=$PWD/other sh script
	[ -e 'sub dir/bad.o' ]
}

@test "by default it gives the compiler that failed, with its directory and variables" {
	each_mode fails_again self:bpf confined:ptrace
}

@test "a response file is restored when it is gone, and one that has changed is put back" {
	mkdir flags
	echo 'const char *word = WORD;' >a.c
	printf '%s\n' "-DWORD='\"it%s \$HOME\"'" '@flags/more' >flags/main
	printf -- '-S a.c' >flags/more
	record -F 0 -- sh -c 'gcc @flags/main && rm -r a.s flags'
	rerun_process "tool = 'gcc'" | sh
	grep -F '"it%s $HOME"' a.s
	equal "$(<flags/more)" '-S a.c'
	rm a.s
	echo mine >flags/main
	rerun_process "tool = 'gcc'" | bash
	grep -F '"it%s $HOME"' a.s
	equal "$(ls flags && cat flags/main)" $'main\nmore\nmine'
}

@test "ninja's response file is restored for the compiler, and for the shell around it" {
	need_command ninja
	echo 'int x = VALUE;' >a.c
	printf '%s\n' 'rule cc' '  command = gcc @$out.rsp -c $in -o $out && true' '  rspfile = $out.rsp' \
		'  rspfile_content = -DVALUE=7' 'build a.o: cc a.c' >build.ninja
	record -F 0 -- ninja
	mv a.o first.o
	for tool in gcc sh; do
		[ ! -e a.o.rsp ]
		rerun_process "tool = '$tool'" | sh
		cmp a.o first.o
		rm a.o a.o.rsp
	done
}

@test "advice points to it when the failed command had a response file" {
	echo '-c missing.c' >flags
	run -1 record -F 0 -- gcc @flags
	rm flags
	stackpulse-analyze advice --format json | jq -r '.[0].command' | sh >script
	run -1 sh script
	contains "$output" 'missing.c: No such file'
}

keeps_changes() {
	local reader=(sh -c 'cat /proc/$$/environ | tr "\0" "\n" | grep "^MY_" | sort >>"$0"')
	local outer='MY_SET="a b" MY_CHANGED=new; export MY_SET; unset MY_GONE; "$@"; true'
	export MY_CHANGED=old MY_GONE=1 MY_KEPT=never-stored
	record -F 0 --env -- sh -c "$outer" sh "${reader[@]}" first
	run -1 grep -a never-stored run.db
	rerun_process "tool = 'sh' AND depth = 1" | sed 's/ first$/ second/' | sh
	equal "$(<second)" $'MY_CHANGED=new\nMY_KEPT=never-stored\nMY_SET=a b'
	cmp first second
}

@test "--env keeps what the build changed, and not what it inherited" {
	each_mode keeps_changes self:bpf confined:ptrace
}

@test "without --env only the listed variables are stored, and they are those of the manual" {
	local names name
	names=$(sed -n '/^## Variables/,/^## [^V]/{/^|/p}' "$TESTS/../docs/failures.md" |
		grep -oE '`[A-Z][A-Z0-9_*]+`' | tr -d '`' | sed 's/\*/DIR/' | sort)
	for name in $names UNLISTED; do echo "export $name='${name/#PATH/$PATH}'"; done >settings
	echo '/bin/true; :' >>settings
	record -F 0 -- env -i /bin/sh settings
	equal "$(query "SELECT environment FROM execs WHERE tool = 'true'" | xargs -n 1 | cut -d= -f1 |
		sort)" "$names"
	run -1 grep -a UNLISTED run.db
}

@test "it says what it cannot restore" {
	record -F 0 -- bash -c 'echo b | sort; cat <(echo a); /bin/echo @list; (cd /; :); true'
	contains "$(rerun_process "tool = 'sort'")" '# A shell started this. A pipe on standard input'
	contains "$(rerun_process "tool = 'cat'")" 'was an open file or a pipe, and is not restored'
	contains "$(rerun_process "tool = 'echo'")" '# If @list names a response file'
	contains "$(rerun_process "id = (SELECT max(id) FROM processes)")" '# The process only forked'
}

@test "a made-up name, env's variables and a program that shells have built in are run as they were" {
	cp /bin/echo a=b
	record -F 0 -- bash -c '(exec -a -title cat /proc/self/cmdline); env MINE=1 printenv MINE
		./a=b hello; PATH=/usr/bin:/bin timeout 9 echo "\\c"; true'
	equal "$(rerun_process "tool = 'cat'" | dash | tr '\0' ' ')" '-title /proc/self/cmdline '
	equal "$(rerun_process "tool = 'printenv'" | dash)" 1
	equal "$(rerun_process "tool = 'a=b'" | dash)" hello
	equal "$(rerun_process "tool = 'echo'" | dash)" '\c'
}

@test "a make runs again without the job server of the one above it" {
	printf '%s\n' 'all:; +$(MAKE) -s inner' 'inner:; echo $(WORD)' >Makefile
	record -F 0 -- make -s -j2 WORD=hello
	rerun_process "tool = 'make' AND depth > 0" >script
	equal "$(sh script 2>&1)" hello
}

@test "it asks which process is meant when nothing failed, or when several pass the filters" {
	record -F 0 -- sh -c '/bin/echo one; /bin/echo two; true'
	run -1 stackpulse-analyze rerun
	contains "$output" 'did not fail'
	run -1 stackpulse-analyze rerun --tool echo
	contains "$output" "several processes pass the filters: $(pid_of "tool = 'echo'") (echo"
	equal "$(stackpulse-analyze rerun --tool echo --match two | sh)" two
	run -1 stackpulse-analyze rerun --pid 1
	contains "$output" 'no process with pid 1'
}

@test "compile_commands.json has the variables of a compiler whose name is unknown" {
	mkdir include
	echo 'int x;' >a.c
	cp "$(realpath "$(command -v gcc)")" translate
	record -F 0 -- sh -c 'CPATH=include ./translate "$@"; true' sh -S a.c \
		-B "$(dirname "$(gcc -print-prog-name=cc1)")"
	equal "$(stackpulse-analyze export --format compile-commands | jq -c '.[].arguments[-2:]')" \
		'["-I","include"]'
}
