#!/usr/bin/env bats
# The findings `needless-order` and `cache`, and the `cache` column.
# shellcheck disable=SC2016 # Make expands what is in single quotes.
load common
load schedule

# build [OPTION...]: records make -j2, and reports as if on 2 CPUs.
build() {
	record -F 0 --capture ptrace "$@" -- make -s -j2
	set_cpus 2
}

# directories RIGHT_RECIPE: a loop over two directories.
directories() {
	mkdir -p left right
	echo 'all: ; job left 150 >out' >left/Makefile
	echo "all: ; $1" >right/Makefile
	printf '%s\n' all: $'\tfor d in left right; do echo $$d | cat; $(MAKE) -C $$d; done' >Makefile
}

@test "needless-order: a loop builds directories that share no file" {
	directories 'job right 150 >out'
	build --files
	contains "$(finding needless-order message)" "right waits for left"
	contains "$(finding needless-order next_step)" "at Makefile:2,"
	between "$(finding needless-order gain_ns)" 1e8 4e8
	equal "$(finding serial kind)" ""
}

@test "needless-order: not if one directory reads, replaces or deletes a file of the other's" {
	for use in 'cat ../left/out' 'echo >../left/out' 'rm ../left/out'; do
		directories "$use; job right 150 >out"
		build --files
		equal "$(finding needless-order kind)" ""
	done
}

@test "needless-order: without --files there is no finding, but a note that asks for it" {
	printf '%s\n' 'second: first ; job second 150 >$@' 'first: ; job first 150 >$@' >Makefile
	build
	equal "$(finding needless-order kind)" ""
	says "record with --files" advice
	rm first second
	build --files
	contains "$(finding needless-order message)" "second waits for first"
	run -0 stackpulse-analyze advice
	lacks "$output" "record with --files"
}

@test "needless-order: objects wait for a library that only their link reads" {
	echo 'all: ; job library 200 >lib.a' >lib.mk
	printf '%s\n' 'app: main.o ; cat main.o lib.a >$@' 'main.o: ; job main 200 >$@' >app.mk
	printf '%s\n' 'program: library ; $(MAKE) -f app.mk' 'library: ; $(MAKE) -f lib.mk' >both.mk
	printf '%s\n' 'all: check ; $(MAKE) -f both.mk' 'check: ; job check 1' >Makefile
	build --files
	contains "$(finding needless-order message)" "program waits for library"
	contains "$(finding needless-order next_step)" "near both.mk:1 "
	between "$(finding needless-order gain_ns)" 1.3e8 5e8
}

@test "needless-order: not if a nested make read a makefile that the earlier step wrote" {
	printf '%s\n' 'second: first ; $(MAKE) -f first' \
		'first: ; job first 150; echo "all: ; job second 150" >$@' >Makefile
	build --files
	equal "$(finding needless-order kind)" ""
}

# sources COMPILER: a makefile that compiles a.c and b.c, and links them.
sources() {
	echo 'int main(void) { return 0; }' >a.c
	seq -f 'int f%g(int x) { return x * x + 1; }' 400 >b.c
	printf '%s\n' "app: a.o b.o ; $1 -o \$@ \$^" "%.o: %.c ; $1 -O2 -c \$< -o \$@" >Makefile
}

results() {
	query "SELECT target, cache FROM processes WHERE cache NOT NULL ORDER BY 1" | paste -sd ' '
}

@test "cache: ccache's hits and misses are those that it counts itself" {
	need_command ccache
	check() {
		export CCACHE_DIR=$PWD/cache
		sources 'ccache gcc'
		record -- make -s
		equal "$(results)" "a.o|miss b.o|miss"
		contains "$(finding cache message)" "ccache had 0 hits and 2 misses. The dearest: b.c"
		contains "$(finding cache next_step)" "at Makefile:2 "
		echo 'int more;' >>b.c
		CCACHE_NODIRECT=1 record -- make -s -B
		equal "$(results)" "a.o|hit b.o|miss"
		ln -s "$(command -v ccache)" gcc
		sources ./gcc
		record -- make -s -B
		equal "$(results)" "a.o|hit b.o|hit"
		equal "$(finding cache kind)" ""
		equal "$(ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { hits += $2 }
			/^cache_miss/ { misses = $2 } END { print hits, misses }')" "3 3"
		CCACHE_DISABLE=1 record -- make -s -B a.o
		equal "$(results)" ""
	}
	each_mode_at_once check confined
}

@test "cache: the compiles of sccache's server belong to the clients that asked for them" {
	need_command sccache
	sources 'sccache gcc'
	export SCCACHE_DIR=$PWD/cache SCCACHE_IDLE_TIMEOUT=20
	unshare -rn true 2>/dev/null || skip "needs a network namespace, for a server of its own"
	record --capture ptrace -- unshare -rn sh -ec 'ip link set lo up; make -s -j2
		echo "int more;" >>b.c; make -s -B; sccache --stop-server >statistics'
	equal "$(results)" "a.o|miss a.o|hit b.o|miss b.o|miss"
	equal "$(awk '/^Cache (hits|misses) +[0-9]/ { print $3 }' statistics | paste -sd ' ')" "1 3"
	equal "$(query "SELECT DISTINCT replace(source, '$PWD/', ''), target FROM processes
		WHERE tool = 'cc1' AND source LIKE '$PWD/%' ORDER BY 1" | paste -sd ' ')" "a.c|a.o b.c|b.o"
	contains "$(finding cache message)" "sccache had 1 hit and 3 misses"
}
