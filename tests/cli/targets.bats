#!/usr/bin/env bats
# Targets: the names that ninja, CMake, Meson, Cargo and Go give their steps, and the reports on them.
# shellcheck disable=SC2016 # Dollars are ninja's and make's.
load common

# pairs SQL_CONDITION: "FILE TARGET" for each such process that has a source.
pairs() {
	query "SELECT DISTINCT replace(source, rtrim(source, replace(source, '/', '')), '') || ' ' ||
		ifnull(target, 'NULL') FROM processes WHERE source NOT NULL AND $1 ORDER BY 1" |
		paste -sd,
}

# The targets of all that a tool started, at any depth.
targets_below() {
	query "WITH RECURSIVE below(id) AS (
			SELECT id FROM processes WHERE tool = '$1' UNION
			SELECT p.id FROM processes p JOIN below ON p.parent_id = below.id)
		SELECT DISTINCT target FROM processes WHERE id IN below AND tool != '$1' ORDER BY 1" |
		paste -sd,
}

write_sources() {
	mkdir -p src/lib
	echo 'int core(void) { return 0; }' >src/lib/core.c
	echo 'int extra(void) { return 0; }' >src/lib/extra.c
	echo 'int core(void), extra(void); int main(void) { return core() + extra(); }' >src/main.c
}

write_cmake_project() {
	write_sources
	cat >src/CMakeLists.txt <<-'EOF'
		cmake_minimum_required(VERSION 3.13)
		set(CMAKE_C_COMPILER_WORKS 1)
		project(demo C)
		add_subdirectory(lib)
		add_executable(app main.c)
		set_target_properties(app PROPERTIES OUTPUT_NAME other-name)
		target_link_libraries(app core extra)
		add_custom_target(manual ALL COMMAND sleep 0)
	EOF
	cat >src/lib/CMakeLists.txt <<-'EOF'
		add_library(core STATIC core.c)
		add_library(extra SHARED extra.c)
		set_target_properties(extra PROPERTIES VERSION 1.2 SOVERSION 1)
	EOF
}

@test "each step of a hand-written ninja file has its output, its line, and helpers that share them" {
	need_command ninja
	check() {
		mkdir -m 777 'b d'
		cat >'b d/rules.ninja' <<-'EOF'
			flags = -a
			rule copy
			  # A comment, with a dollar at its end $
			  command = cp $flags $in $out && sleep ${pause}
		EOF
		printf '%s\r\n' 'flags = -f' 'build sub/x/../é$:1: copy in' >'b d/sub.ninja'
		cat >'b d/other.ninja' <<-'EOF'
			include rules.ninja
			build ./plain | implicit: copy in
			build it's$ $name: copy $
			    plain | in || sub/é$:1
			  name = odd
			  flags = $flags -p
			subninja sub.ninja
			pause = 0.1
		EOF
		touch 'b d/in'
		record -- ninja -C 'b d' -f other.ninja
		equal "$(query "SELECT target, rule, replace(origin_file, cwd, ''), origin_line
			FROM processes WHERE depth = 1 ORDER BY 1")" "it's odd|it's odd|/other.ninja|3
plain|plain|/other.ninja|2
sub/é:1|sub/é:1|/sub.ninja|2"
		equal "$(targets_below ninja)" "it's odd,plain,sub/é:1"
	}
	each_mode_at_once check ptrace bpf
}

@test "two ninja steps with one command have no target, rather than a wrong one" {
	need_command ninja
	printf '%s\n' 'rule run' '  command = $line' 'build a: run' '  line = sleep 0' \
		'build b: run' '  line = sleep 0' 'build c: run' '  line = touch c' >build.ninja
	confined stackpulse-run -q -- ninja
	equal "$(query "SELECT target FROM processes WHERE depth = 1 ORDER BY 1" | paste -sd,)" \
		NULL,NULL,c
}

@test "a manifest that ninja writes anew is read again" {
	need_command ninja
	printf '%s\n' 'rule again' '  command = sleep 1 && cp next build.ninja' '  generator = 1' \
		'build build.ninja: again next' >build.ninja
	cat build.ninja - >next <<<$'rule touch\n  command = touch $out\nbuild late: touch'
	touch -d '1 minute ago' build.ninja
	record -- ninja
	equal "$(query "SELECT target FROM processes WHERE tool = 'touch'")" late
}

@test "CMake's targets are named under ninja and under make" {
	need_command cmake
	need_command ninja
	write_cmake_project
	for generator in Ninja 'Unix Makefiles'; do
		confined cmake -S src -B "$generator" -G "$generator" >/dev/null
		confined stackpulse-run -q -- cmake --build "$generator" -j 2
		equal "$(pairs "tool IN ('cc', 'cc1', 'as') AND source LIKE '%.c'")" \
			"core.c core,extra.c extra,main.c app"
		equal "$(query "SELECT DISTINCT tool, target FROM processes
			WHERE tool IN ('ar', 'ld', 'sleep') OR cmdline LIKE '%cmake_symlink_library%'
			AND tool = 'cmake' ORDER BY 1, 2" | paste -sd,)" \
			"ar|core,cmake|extra,ld|app,ld|extra,sleep|manual"
		equal "$(stackpulse-analyze sources --target core --format json run.db |
			jq -r '[.[].source | select(endswith(".c"))] | join(" ")')" "$PWD/src/lib/core.c"
	done
}

@test "Meson's targets have the names that meson.build gives them" {
	need_command meson
	write_sources
	cat >src/meson.build <<-'EOF'
		project('demo', 'c')
		core = static_library('core', 'lib/core.c')
		extra = shared_library('extra', 'lib/extra.c', version: '1.2.3')
		executable('libre', 'main.c', link_with: [core, extra])
		custom_target('naïve stamp', output: 'stamp', command: ['touch', '@OUTPUT@'],
			build_by_default: true)
	EOF
	CC=cc confined meson setup build src >/dev/null
	confined stackpulse-run -q -- ninja -C build
	equal "$(pairs "tool = 'cc1'")" "core.c core,extra.c extra,main.c libre"
	equal "$(targets_below ninja)" "core,extra,libre,naïve stamp"
}

@test "Cargo's steps are named after their package, and its build script apart from it" {
	need_command cargo
	mkdir -p app/src my-lib/src
	printf '[workspace]\nmembers = ["app", "my-lib"]\nresolver = "2"\n' >Cargo.toml
	printf '[package]\nname = "%s"\nversion = "0.1.0"\n' my-lib >my-lib/Cargo.toml
	printf '[package]\nname = "%s"\nversion = "0.1.0"\n' app >app/Cargo.toml
	printf '[dependencies]\nmy-lib = { path = "../my-lib" }\n' >>app/Cargo.toml
	echo 'fn main() { std::process::Command::new("sleep").arg("0").status().unwrap(); }' \
		>my-lib/build.rs
	touch my-lib/src/lib.rs app/src/lib.rs
	CARGO_PKG_NAME=outer record --capture ptrace -- cargo test --offline -q --lib -p app >/dev/null
	equal "$(query "SELECT DISTINCT replace(source, '$PWD/', ''), target FROM processes
		WHERE source LIKE '%.rs' ORDER BY 1" | paste -sd,)" \
		"app/src/lib.rs|app,my-lib/build.rs|my-lib (build script),my-lib/src/lib.rs|my-lib"
	equal "$(query "SELECT target FROM processes WHERE tool = 'sleep'")" "my-lib (build script)"
	equal "$(query "SELECT target FROM processes WHERE exe LIKE '%/deps/app-%'")" app
	equal "$(query "SELECT count(*) FROM processes WHERE target LIKE 'outer%'")" 0
	equal "$(stackpulse-analyze targets --target my-lib --format json run.db |
		jq -r '[.[].target] | sort | join(",")')" "my-lib,my-lib (build script)"
}

@test "Go's steps are named after their package, which is charged for all its files" {
	need_command go
	mkdir -p one many
	printf 'module example.com/demo\ngo 1.16\n' >go.mod
	echo 'package one' >one/only.go
	echo 'package many' | tee many/a.go >many/b.go
	GOCACHE=$PWD/cache GOFLAGS=-buildvcs=false confined stackpulse-run -q -- go build ./...
	equal "$(query "SELECT replace(source, '$PWD/', ''), target FROM processes
		WHERE tool = 'compile' AND source NOT NULL ORDER BY 1" | paste -sd,)" \
		"many/|example.com/demo/many,one/only.go|example.com/demo/one"
	printf 'package main\nfunc main() {}\n' >main.go
	GOCACHE=$PWD/cache GOFLAGS=-buildvcs=false confined stackpulse-run -q -- go run .
	equal "$(query "SELECT tool, target FROM processes WHERE target NOT NULL AND tool != 'buildid'" |
		paste -sd,)" "compile|example.com/demo,link|example.com/demo,demo|example.com/demo"
}

@test "the make of a link-time optimization is part of the link's target" {
	write_sources
	printf 'app: src/main.c src/lib/core.c src/lib/extra.c\n\t%s\n' \
		'gcc -O2 -flto=2 -flto-partition=max -o $@ $^' >Makefile
	confined stackpulse-run -q -- make
	between "$(query "SELECT count(*) FROM processes WHERE tool = 'lto1'")" 2 99
	equal "$(query "SELECT DISTINCT target FROM processes WHERE depth > 0")" app
}

@test "targets adds up each target, counts a recipe as one step, and names steps in other reports" {
	printf '%s\n' 'all: slow quick' slow: $'\tsleep 0.3' $'\tsleep 0.2' quick: $'\tsleep 0.1' >Makefile
	confined stackpulse-run -q -- make
	stackpulse-analyze targets --format json run.db >targets.json
	equal "$(jq -c 'map([.target, .steps, .processes]) | sort' targets.json)" \
		'[["quick",1,1],["slow",1,2]]'
	equal "$(jq '.[] | select(.target == "slow") | "\(.cpu_ns)|\(.wall_ns)"' -r targets.json)" \
		"$(query "SELECT sum(cpu_ns), sum(end_ns - start_ns) FROM processes WHERE target = 'slow'")"
	equal "$(stackpulse-analyze critical-path --all --format json run.db |
		jq -c '[.[] | select(.target) | .target]')" '["slow","quick"]'
	contains "$(stackpulse-analyze critical-path run.db)" "slow: sleep 0."
	equal "$(stackpulse-analyze targets --by directory --format json run.db |
		jq -r '.[] | "\(.directory) \(.steps)"')" "$PWD 2"
	equal "$(stackpulse-analyze targets --target 'q*' --format json run.db | jq -r '.[].target')" quick
	run -1 stackpulse-tree --target slwo run.db
	contains "$output" "no target named 'slwo'"
	contains "$output" "slow"
}
