#!/usr/bin/env bats
# Whole stacks, whatever the linker, the layout and the kind of frame.
load names

check_split() {
	sample -- split $((240 * SLOWDOWN))
	local heavy light
	heavy=$(count_stacks split '^complete _start;.*;main;heavy;spin')
	light=$(count_stacks split '^complete _start;.*;main;light;spin')
	between "$(query "SELECT 100 * sum(weight * (f.function = 'heavy')) / sum(weight)
		FROM samples JOIN stack_frames f USING (stack_id)
		WHERE f.function IN ('heavy', 'light')")" 65 85
	equal "$(count_stacks split 'spin')" $((heavy + light))
}

@test "a program without frame pointers shows its 3:1 split, with the right callers" {
	workload split
	each_mode check_split ptrace
}

record_layouts() {
	mkdir bin
	cc -O2 -fomit-frame-pointer -fPIC -c -o split.o "$TESTS/workloads/split.c"
	cc -o bin/pie split.o -pie
	cc -o bin/fixed split.o -no-pie
	cc -o bin/static split.o -static
	cc -o bin/one-segment split.o -Wl,-z,noseparate-code
	cc -o bin/far split.o -Wl,-z,max-page-size=0x200000,--section-start=.text=0x5000000
	cc -o bin/no-header split.o -Wl,--no-eh-frame-hdr
	for linker in lld gold; do
		if command -v ld.$linker; then cc -o bin/$linker split.o -fuse-ld=$linker; fi
	done
	strip -o bin/stripped bin/pie
	strip -o bin/stripped-no-header bin/no-header
	split_as bin/debug-frame -g -fno-asynchronous-unwind-tables -fno-unwind-tables
	split_as bin/frame-pointers -fno-asynchronous-unwind-tables -fno-unwind-tables \
		-fno-omit-frame-pointer
	sample_each
}

@test "PIE or not, static, and with unusual segments" {
	recorded layouts
	for tool in pie fixed static one-segment far; do has_split_stack $tool; done
}

@test "linked by lld" {
	need_command ld.lld
	recorded layouts
	has_split_stack lld
}

@test "linked by gold" {
	need_command ld.gold
	recorded layouts
	has_split_stack gold
}

@test "without .eh_frame_hdr, with only .debug_frame, and with no CFI at all" {
	recorded layouts
	for tool in no-header debug-frame frame-pointers; do has_split_stack $tool; done
}

@test "a function without a symbol is named by its start, and not after a neighbour" {
	recorded layouts
	for pair in stripped:pie stripped-no-header:no-header; do
		tool=${pair%:*} path=
		for function in main heavy spin; do
			start=$(nm "bin/${pair#*:}" | awk -v name=$function '$3 == name { print $1 }')
			path+=$(printf ';%s[+]0x%x' "$tool" "0x$start")
		done
		has_stack "$tool" "^complete .*$path$"
	done
}

record_frames() {
	cc -D_GNU_SOURCE -O2 -pthread -o frames "$SOURCES/frames.c"
	split_as libsplit.so -shared -fPIC
	cc -D_GNU_SOURCE -O2 -fno-pie -no-pie -Wl,-z,norelro,-z,now -o stub "$SOURCES/stub.c"
	if command -v ld.lld; then
		cc -D_GNU_SOURCE -O2 -fno-pie -no-pie -Wl,-z,norelro,-z,now -fuse-ld=lld -o stub-lld \
			"$SOURCES/stub.c"
	fi
	# shellcheck disable=SC2016
	sample -- sh -ec 'as() { ln frames "$1"; name=$1; shift; "./$name" "$@"; }
		as signal signal & as vdso vdso; as kernel kernel /dev/zero &
		as loader loader ./libsplit.so; as library library ./libsplit.so & as thread thread
		as shallow recursion 100 & as deep recursion 5000; as large large & as fiber fiber
		for stub in ./stub*; do $stub; done; wait'
}

@test "a signal handler, a thread and a library from dlopen" {
	recorded frames
	has_stack signal '^complete _start;.*;main;in_signal;.*;handler;spin$'
	has_stack thread '^complete .*;thread_body;spin$'
	has_stack library '^complete _start;.*;main;in_library;main;heavy;spin$'
}

@test "a fiber's stack is whole" {
	recorded frames
	has_stack fiber '^complete [^;]*;fiber_body;spin$'
	equal "$(count_stacks fiber '^(failed|truncated) .*fiber_body')" 0
}

record_assembly() {
	local build=(cc -O2 "$SOURCES/assembly_caller.c")
	mkdir bin
	"${build[@]}" "$SOURCES/assembly.S" -o bin/frame-pointers -fno-omit-frame-pointer
	"${build[@]}" "$SOURCES/assembly.S" -o bin/plain -fomit-frame-pointer
	strip -N frameless -N pushing -N late_push -N framed -o bin/unnamed bin/frame-pointers
	cc -shared -o libassembly.so "$SOURCES/assembly.S"
	"${build[@]}" "$PWD/libassembly.so" -o bin/library -fno-omit-frame-pointer
	sample_each
}

@test "assembly without CFI keeps its caller, or else its stack is not called whole" {
	[ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
	recorded assembly
	for tool in frame-pointers plain library; do
		for function in frameless pushing framed; do
			has_stack $tool "^complete _start;.*;main;call_$function;$function$"
		done
		has_stack $tool '^complete _start;.*;main;call_pointer;frameless$'
	done
	has_stack plain '^complete _start;.*;main;call_late_push;late_push$'
	for function in frameless pushing late_push framed pointer; do
		has_stack unnamed "^complete _start;.*;main;call_$function;unnamed[+]0x[0-9a-f]+$"
	done
	for tool in frame-pointers plain library unnamed; do
		equal "$(count_stacks $tool ';main;(frameless|pushing|late_push|framed|unnamed[+].*)$')" 0
	done
}

@test "the vdso and the loader" {
	recorded frames
	local wrapper='clock_gettime;'
	[ "$(uname -m)" != aarch64 ] || wrapper= # There, glibc jumps to the vdso and leaves no frame.
	has_stack vdso "^complete _start;.*;main;in_vdso;$wrapper.*clock_gettime$"
	between "$(query "SELECT count(*) FROM samples WHERE module = '[vdso]'")" 3 1000
	has_stack loader '^complete _start;.*;main;in_loader;dlopen;'
	between "$(query "SELECT count(*) FROM samples s JOIN stack_frames f USING (stack_id)
		WHERE tool = 'loader' AND f.module GLOB '*/ld-*' AND stack_end = 'complete'")" 3 1e6
}

@test "a PLT stub, with CFI and without" {
	recorded frames
	for stub in stub*; do has_stack "$stub" '^complete _start;.*;main;getppid@plt$'; done
}

@test "kernel frames stand above the user stack where they are permitted" {
	need_root
	recorded frames
	[ "$(query 'SELECT sampler FROM run')" = perf ] || skip "needs perf_event_open"
	between "$(query "SELECT count(*) FROM samples s
		JOIN stack_frames kernel USING (stack_id) JOIN stack_frames user USING (stack_id)
		WHERE stack_end = 'complete' AND kernel.function GLOB '*sys_read'
		AND user.function = 'in_kernel' AND kernel.depth < user.depth")" 3 1000
	equal "$(query "SELECT DISTINCT kind FROM frames WHERE module = '[kernel]'")" kernel
}

@test "deep recursion and a large frame are truncated under one marker" {
	recorded frames
	has_stack shallow '^complete _start;.*;main;in_recursion(;recurse)+;spin$'
	has_stack deep '^truncated [[]truncated];recurse;recurse;.*;spin$'
	# On aarch64 the return address lies below the locals, and so within the sample.
	local caller=
	[ "$(uname -m)" != aarch64 ] || caller='main;'
	has_stack large "^truncated [[]truncated];${caller}in_large_frame;spin$"
	equal "$(query "SELECT count(*) FROM frames WHERE function = '[truncated]'")" 1
}

@test "a 32-bit program has its leaf function" {
	[ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
	cc -m32 -O1 -nostdlib -static -o bare "$SOURCES/bare.c"
	ulimit -c 0
	run sample -- ./bare
	[ "$status" != 126 ] || skip "needs a kernel that runs 32-bit programs"
	[ "$(query 'SELECT sampler FROM run')" = perf ] || skip "needs perf_event_open"
	has_stack bare ' spin$'
}
