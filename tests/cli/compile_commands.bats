#!/usr/bin/env bats
# export --format compile-commands: which entries real builds give, and that each one compiles.
load common

unset CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH OBJC_INCLUDE_PATH OBJCPLUS_INCLUDE_PATH
unset COMPILER_PATH LIBRARY_PATH

# sources NAME...: writes a C file for each.
sources() {
	local name
	for name; do echo "int ${name//[^a-z]/_};" >"$name"; done
}

# build <SCRIPT: records the script, and exports compile_commands.json and its notes.
build() {
	record -F 0 -- sh -ec "$(cat)"
	stackpulse-analyze export --format compile-commands -o compile_commands.json 2>notes
}

# entries <EXPECTED: compares with "FILE: ARGUMENTS" for each entry, without this directory.
entries() {
	jq -r '.[] | "\(.file): \(.arguments | join(" "))"' compile_commands.json >listed
	diff -u - <(sed "s|$(pwd -P)/||g" listed)
}

# Runs each entry in its directory, where it must succeed and write its output.
replay() {
	jq -r '.[] | @sh "cd \(.directory)" + (.output // "" | @sh "; output=\(.)") +
		"; [ -z \"$output\" ] || rm -f \"$output\"; " + (.arguments | @sh) +
		"; [ -z \"$output\" ] || test -s \"$output\""' compile_commands.json >replay.sh
	[ -s replay.sh ]
	sh -ex replay.sh
}

@test "clang-tidy compiles each file with the flags in compile_commands.json" {
	need_command clang-tidy
	mkdir include 'sub dir'
	echo '#define ANSWER 42' >include/answer.h
	printf '#include "answer.h"\nint one(void) { return ANSWER + FLAG; }\n' >one.c
	printf 'int one(void);\nint main(void) { return one() - 43; }\n' >main.c
	printf 'int sign(int x) { if (x) return 1; else return FLAG; }\n' >'sub dir/two.cc'
	build <<-'EOF'
		cc -E -Iinclude one.c >/dev/null
		cc -Iinclude -DFLAG=1 one.c main.c -o program -lm
		cd 'sub dir' && clang -DFLAG=0 -c two.cc
	EOF
	entries <<-'EOF'
		one.c: cc -c -Iinclude -DFLAG=1 one.c
		main.c: cc -c -Iinclude -DFLAG=1 main.c
		sub dir/two.cc: clang -DFLAG=0 -c two.cc
	EOF
	equal "$(<notes)" ""
	replay
	run -0 clang-tidy --quiet -p . --config='{Checks: "-*,readability-else-after-return"}' \
		one.c main.c 'sub dir/two.cc'
	contains "$output" "two.cc:1:36: warning: do not use 'else' after 'return'"
	equal "$(stackpulse-analyze export --format compile-commands --match two.cc | jq length)" 1
}

@test "a cache's hits and misses give the command that the build asked for" {
	need_command ccache
	export CCACHE_DIR=$PWD/cache
	sources hit.c miss.c plain.c masked.c
	mkdir bin
	ln -s "$(command -v ccache)" bin/gcc
	ccache gcc -c hit.c
	ccache gcc -c masked.c
	build <<-'EOF'
		ccache gcc -c hit.c
		CCACHE_NOCPP2=1 ccache gcc -c miss.c
		ccache gcc --ccache-skip -O1 -c plain.c
		PATH=$PWD/bin:$PATH gcc -c masked.c
	EOF
	entries <<-'EOF'
		hit.c: gcc -c hit.c
		miss.c: gcc -c miss.c
		plain.c: gcc -O1 -c plain.c
		masked.c: gcc -c masked.c
	EOF
	equal "$(<notes)" ""
	replay
}

@test "a driver is found by any name, and behind wrappers that add flags" {
	need_command clang
	sources {a..g}.c
	mkdir bin
	for name in gcc12 x86_64-w64-mingw32-gcc-posix arm-gcc.br_real; do
		ln -s "$(command -v gcc)" "bin/$name"
	done
	ln -s "$(command -v clang)" bin/vendor
	cp "$(command -v gcc)" bin/anything
	# shellcheck disable=SC2016 # For the scripts.
	printf '#!/bin/sh\nexec "$0.br_real" -DEXEC "$@"\n' >bin/arm-gcc
	printf '#!/bin/sh\ngcc -DCHILD "$@" && exit\n' >bin/my-cc
	chmod +x bin/arm-gcc bin/my-cc
	ln -s "$(dirname "$(gcc -print-prog-name=cc1)")" lib
	build <<-'EOF'
		bin/gcc12 -c a.c
		bin/x86_64-w64-mingw32-gcc-posix -c b.c
		bin/arm-gcc -c c.c
		bin/my-cc -c d.c
		bin/vendor -c e.c
		bin/anything -Blib/ -c f.c
		env nice gcc -c g.c
		wc -c a.c >/dev/null
	EOF
	entries <<-'EOF'
		a.c: bin/gcc12 -c a.c
		b.c: bin/x86_64-w64-mingw32-gcc-posix -c b.c
		c.c: bin/arm-gcc.br_real -DEXEC -c c.c
		d.c: gcc -DCHILD -c d.c
		e.c: bin/vendor -c e.c
		f.c: bin/anything -Blib/ -c f.c
		g.c: gcc -c g.c
	EOF
	replay
}

@test "assembly, Fortran, modules, long options and any suffix after -x" {
	need_command clang
	need_command gfortran
	sources a.c b.c c.c text config.h
	echo nop >d.S
	printf 'program p\nend program\n' >e.f95
	echo 'export module m;' >m.cppm
	build <<-'EOF'
		clang --include config.h -c a.c
		clang -fno-integrated-cc1 --imacros config.h -c b.c
		clang -cc1 -emit-obj -o c.o c.c
		gcc -c d.S
		gfortran -c e.f95
		clang++ -std=c++20 --precompile m.cppm
		gcc --language c text --compile --output=text.obj
	EOF
	entries <<-'EOF'
		a.c: clang --include config.h -c a.c
		b.c: clang -fno-integrated-cc1 --imacros config.h -c b.c
		c.c: clang -cc1 -emit-obj -o c.o c.c
		d.S: gcc -c d.S
		e.f95: gfortran -c e.f95
		m.cppm: clang++ -std=c++20 --precompile m.cppm
		text: gcc --language c text --compile --output=text.obj
	EOF
	replay
}

check_context() {
	mkdir -p include system real/deep tools
	echo 'int q;' >include/q.h
	echo 'int s;' >system/s.h
	printf '#include <q.h>\n#include <s.h>\n' | tee a.c >b.c
	sources c.c d.c real/c.c
	ln -s real/deep link
	ln -s "$(command -v gcc)" tools/cross-gcc
	build <<-'EOF'
		CPATH=include: C_INCLUDE_PATH=system CPLUS_INCLUDE_PATH=no SECRET=hunter2 gcc -c a.c
		echo "-Iinclude @more" >args; echo "-Isystem -c 'b.c'" >more; gcc @args
		echo "-c link/../c.c" >args; gcc @args; rm args more
		PATH=$PWD/tools:$PATH cross-gcc -c d.c
	EOF
	entries <<-'EOF'
		a.c: gcc -c a.c -I include -I . -isystem system
		b.c: gcc -Iinclude -Isystem -c b.c
		real/c.c: gcc -c real/c.c
		d.c: tools/cross-gcc -c d.c
	EOF
	replay
	equal "$(query "SELECT variables FROM execs WHERE tool = 'gcc' ORDER BY id LIMIT 1" |
		xargs -n 1 | LC_ALL=C sort | xargs)" \
		"CPATH=include: CPLUS_INCLUDE_PATH=no C_INCLUDE_PATH=system"
}

@test "an entry needs neither the variables, the response files nor the links that its command had" {
	each_mode check_context ptrace
}

@test "what is left out is counted, and a link's temporary files are no sources" {
	sources a.c conftest.c
	mkdir -p CMakeFiles/CMakeTmp
	build <<-'EOF'
		gcc -c conftest.c
		gcc -c -x c /dev/null -o null.o
		(cd CMakeFiles/CMakeTmp && gcc -c ../../a.c)
		gcc -c -x c - -o piped.o <a.c
		file=$(mktemp --suffix=.c); gcc -c $file -o temporary.o; rm $file
		gcc -flto -c a.c
		gcc -flto=2 -shared a.o -o a.so
	EOF
	entries <<<'a.c: gcc -flto -c a.c'
	diff - notes <<-'EOF'
		stackpulse-analyze: left out 3 compilations by the checks of configure, CMake or the like
		stackpulse-analyze: left out 1 compilation of temporary files
		stackpulse-analyze: left out 1 compilation of standard input or of a system header
	EOF
	equal "$(query "SELECT DISTINCT output FROM processes WHERE tool = 'lto1'")" "$(pwd -P)/a.so"
	equal "$(query "SELECT count(*) FROM processes WHERE source GLOB '*ltrans*'")" 0
}

@test "an output in a tool's temporary directory is dropped" {
	sources a.c
	build <<-'EOF'
		mkdir go-build123; gcc -c a.c -o $PWD/go-build123/a.o; rm -r go-build123
	EOF
	entries <<<'a.c: gcc -c a.c'
	replay
}

@test "a project in a temporary directory is kept" {
	directory=$(mktemp -d -p "$PWD")
	sources "$directory/a.c"
	build <<<"cd $directory && gcc -c a.c"
	equal "$(jq -r '.[].file' compile_commands.json)" "$(realpath "$directory")/a.c"
}

@test "it lists every file that Bear does, in a build by ninja with response files" {
	need_command bear
	need_command ninja
	sources a.c b.cc c.c
	echo nop >d.s
	cat >build.ninja <<-'EOF'
		rule plain
		  command = gcc -c $in -o $out
		rule long
		  command = gcc @$out.rsp
		  rspfile = $out.rsp
		  rspfile_content = -c $in -o $out
		build a.o: plain a.c
		build b.o: plain b.cc
		build c.o: long c.c
		build d.o: plain d.s
	EOF
	bear --output bear.json -- ninja >/dev/null
	rm ./*.o
	CAPTURE=ptrace build <<<'ninja -j1 >/dev/null'
	equal "$(jq -s '(.[0] | map(.file)) as $bear | ($bear | length >= 3) and
		($bear - (.[1] | map(.file)) == [])' bear.json compile_commands.json)" true
	equal "$(jq length compile_commands.json)" 4
	replay
}
