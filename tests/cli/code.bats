#!/usr/bin/env bats
# The probes under each way of recording, and clang's traces.
load common
load code

HEADERS_ONLY=(-DNO_TEMPLATE -DNO_FUNCTION -fsyntax-only planted.cc)

readings() {
	query 'SELECT count(*) FROM code_samples'
}

reads_headers() {
	plant 3
	record "$@" -- g++ "${HEADERS_ONLY[@]}"
	equal "$(names header | head -n 1)" "$PWD/large.h"
}

@test "every capture and user gets readings" {
	each_mode reads_headers
}

@test "readings need no samples, and no process_vm_readv" {
	reads_headers -F 0
	workload deny
	deny process_vm_readv stackpulse-run -q -- g++ "${HEADERS_ONLY[@]}"
	has_name header "$PWD/large.h"
}

@test "--no-probes takes none, and the report says how to get them" {
	plant 2
	record --no-probes -- g++ "${HEADERS_ONLY[@]}"
	equal "$(readings)" 0
	run -1 stackpulse-analyze code
	contains "$output" --no-probes
}

# Runs a copy of the system's cc1plus from a directory of this name, twice.
record_as_release() {
	mkdir "$1"
	cp "$(g++ -print-prog-name=cc1plus)" "$1"
	record -- sh -c 'g++ "$@" && g++ "$@"' - "-B$PWD/$1" "${HEADERS_ONLY[@]}"
	equal "$(query "SELECT count(*) FROM code_samples JOIN stack_frames USING (stack_id)
		WHERE function != 'start-up'")" 0
	query "SELECT message FROM notes WHERE kind = 'probe'" >note
	equal "$(wc -l <note)" 1
}

@test "an unknown release, and one that is not what it seems, give one note and no names" {
	plant 2
	record_as_release 99
	contains "$(<note)" "only releases 9 to"
	run -1 stackpulse-analyze code
	contains "$output" "$(<note)"
	record_as_release "$(($(g++ -dumpversion | cut -d. -f1) < 15 ? 16 : 9))"
}

@test "clang's traces give the same rows, and without them the report says how" {
	need_command clang++
	plant 2
	mkdir objects
	record -- clang++ -O1 -ftime-trace -c planted.cc -o objects/any.o
	equal "$(names header | head -n 1)" "$PWD/large.h"
	equal "$(field_of header "$PWD/small.h" through)" "$PWD/outer.h"
	equal "$(names template | head -n 1)" plant::Tree
	equal "$(names function | head -n 1)" plant::Mill::grind
	# The trace is now stale, and this compile fails before it writes another.
	record -- clang++ -ftime-trace -c missing.cc -o objects/any.o 2>errors || true
	equal "$(readings)" 0
	record -- clang++ "${HEADERS_ONLY[@]}"
	run -1 stackpulse-analyze code
	contains "$output" -ftime-trace
}
