#!/usr/bin/env bats
# --files, under each capture that has it.
load common

# The accesses below this directory, in order, with their paths made relative.
accesses() {
	query "SELECT access || ' ' || coalesce(old_path || ' ', '') || path FROM files
		WHERE path LIKE '$(pwd -P)/%' ORDER BY time_ns" | sed "s|$(pwd -P)/||g"
}

check_calls() {
	record --files -- file_calls
	diff <(accesses) - <<-EOF
		write link
		write d/plain
		read d/plain
		write d/sub/both
		write d/sub/at
		write d/sub/how
		rename d/plain d/sub/moved
		rename d/sub/at d/moved-at
		delete d/sub/both
		delete d/sub/how
		write d/threaded
		read d/threaded
	EOF
	equal "$(query "SELECT count(*) FROM files WHERE path NOT LIKE '/%' OR path LIKE '/dev/%'")" 0
}

@test "opens, renames and deletes that succeed are recorded once, by their real paths" {
	workload file_calls
	each_mode check_calls ptrace bpf
}

# The tools with this kind of access to the file.
tools_that() {
	query "SELECT group_concat(tool) FROM files JOIN processes ON id = process_id
		WHERE access = '$1' AND path = '$(pwd -P)/$2'"
}

check_compile() {
	echo '#define ZERO 0' >'a b.h'
	printf '#include "a b.h"\nint f(void) { return ZERO; }\n' >f.c
	record --files -- sh -c 'gcc -c f.c && mv f.o g.o && rm g.o'
	equal "$(tools_that read 'a b.h') $(tools_that write f.o)" "cc1 as"
	equal "$(tools_that rename g.o) $(tools_that delete g.o)" "mv rm"
}

@test "each file of a compilation goes to the process that used it" {
	each_mode check_compile ptrace bpf
}

check_no_filter() {
	equal "$(record --files -- grep -E 'Seccomp|NoNewPrivs' /proc/self/status)" \
		"$(as "$USER_KIND" grep -E 'Seccomp|NoNewPrivs' /proc/self/status)"
}

@test "--files puts no seccomp filter on the workload" {
	each_mode check_no_filter ptrace bpf
}

@test "without --files, no file is recorded" {
	record -- sh -c ': >file'
	equal "$(query 'SELECT count(*) FROM files')" 0
}
