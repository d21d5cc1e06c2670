#!/usr/bin/env bats
# The tool, source and output of real compilers' steps.
load common

# Prints "TOOL SOURCE OUTPUT" for the processes that pass the condition, without this directory.
steps() {
	query "SELECT DISTINCT tool || ' ' || coalesce(source, '-') || ' ' || coalesce(output, '-')
		FROM processes WHERE ${1:-1} ORDER BY id" | sed "s|$(pwd -P)/||g"
}

@test "gcc's helpers take its paths for their temporary files, from a response file too" {
	mkdir src
	echo 'int main(void) { return 0; }' >'src/my main.c'
	echo "'src/my main.c' -o prog" >args
	CAPTURE=ptrace record -- gcc @args
	equal "$(steps)" "$(printf '%s src/my main.c prog\n' gcc cc1 as collect2 ld)"
}

@test "a script that compiles with clang and archives" {
	need_command clang
	echo 'int f;' >a.c
	printf '%s\n' '#!/usr/bin/env sh' 'clang -c a.c && clang -shared a.c -o a.so' \
		'ar rc liba.a a.o && ranlib liba.a && exit' >a-long-name-for-a-build.sh
	chmod +x ./*.sh
	record -- ./a-long-name-for-a-build.sh
	diff - <(steps "tool NOT LIKE 'clang-%'") <<-'EOF'
		a-long-name-for-a-build.sh a-long-name-for-a-build.sh -
		clang a.c a.o
		clang a.c a.so
		ld a.c a.so
		ar a.o liba.a
		ranlib - liba.a
	EOF
}

@test "rustc's output is the file that it made" {
	need_command rustc
	echo 'pub fn f() {}' >lib.rs
	record -- rustc lib.rs --crate-name demo --crate-type lib -C extra-filename=-1 --out-dir out
	equal "$(steps "id = 1")" "rustc lib.rs $(echo out/*)"
}

check_rewritten() {
	for name in a b c d; do echo "int $name;" >$name.c; done
	# shellcheck disable=SC2016 # For the inner shell.
	record -F 0 -- sh -ec 'for file in ?.c; do echo "-c $file" >args; gcc @args; done; rm args'
	# Only ptrace holds a tool while its files are read. The others may miss one, but never guess.
	equal "$(query "SELECT count(*) FROM processes gcc JOIN processes cc1 ON cc1.parent_id = gcc.id
		WHERE gcc.tool = 'gcc' AND cc1.tool = 'cc1' AND gcc.source != cc1.source")" 0
	[ "$CAPTURE" != ptrace ] ||
		equal "$(steps "tool = 'gcc'" | xargs)" "gcc a.c a.o gcc b.c b.o gcc c.c c.o gcc d.c d.o"
}

@test "a response file is read before the build rewrites it" {
	each_mode check_rewritten
}

check_rights() {
	echo '-o SECRET' >private
	echo '-o public.o' >public
	chmod 600 private
	ln -s private link
	mkfifo pipe
	# shellcheck disable=SC2016 # For the inner shell.
	record -F 0 -- setpriv --reuid=65534 --regid=65534 --clear-groups \
		sh -c 'sleep 0.2 | as @public & for file in private link; do as @$file; done
			timeout 0.2 as @pipe; wait' 2>/dev/null
	equal "$(sqlite3 run.db .dump | grep -ci -e SECRET -e "$(printf SECRET | od -An -tx1 | tr -d ' ')")" 0
	[ "$CAPTURE" != ptrace ] || equal "$(steps "output NOT NULL")" "as - public.o"
}

@test "root reads a response file only as its process could" {
	need_root
	each_mode check_rights self
}

@test "a set-user-ID program that is named like a tool lends it no rights" {
	need_root
	echo '-o SECRET' >private
	chmod 600 private
	mkdir -m 700 owned
	touch owned/file
	install -m 4755 "$(command -v find)" ld
	[ "$(unprivileged ./ld owned -type f 2>&1)" = owned/file ] || skip "needs set-user-ID programs"
	CAPTURE=ptrace record -F 0 -- setpriv --reuid=65534 sh -c './ld @private; true' 2>/dev/null
	equal "$(query "SELECT cmdline, resolved_cmdline FROM execs WHERE tool = 'ld'")" "./ld @private|NULL"
}

check_namespace() {
	mkdir mounted
	echo '-o outer.o' >mounted/args
	record -F 0 -- unshare -m sh -ec 'mount -t tmpfs none mounted; cd mounted
		echo "-o inner.o" >args; as @args /dev/null; sleep 0.2 | as @args'
	equal "$(steps "output LIKE '%outer.o'")" ""
	[ "$CAPTURE" != ptrace ] || equal "$(steps "output NOT NULL" | tail -1)" "as - mounted/inner.o"
}

@test "a response file is read in its process's mount namespace" {
	unshare -m mount -t tmpfs none /mnt 2>/dev/null || skip "needs a mount namespace"
	each_mode check_namespace self
}

@test "the commands of an awk script are steps, as those of a perl script are" {
	need_command perl
	echo 'BEGIN { system("sleep 0.01"); system("sleep 0.02") }' | tee run.awk >run.pl
	printf 'all:\n\tawk -f run.awk\n\tperl run.pl\n' >Makefile
	record -F 0 -- make -s
	run -0 stackpulse-analyze critical-path --all --format json
	equal "$(jq -r '.[].step | select(startswith("sleep"))' <<<"$output" | xargs)" \
		"sleep 0.01 sleep 0.02 sleep 0.01 sleep 0.02"
}
