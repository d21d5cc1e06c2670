#!/usr/bin/env bats
# stackpulse-analyze why, where the nearest newer file is not the root cause.
# shellcheck disable=SC2016 # The dollar signs are make's and ninja's.
load common
load why

export CAPTURE=ptrace

@test "the input of a stamp is the root of what its generator wrote" {
	echo 1 >table.txt
	echo 'cat table.txt >table.h' >generate.sh
	for generator in 'cp table.txt table.h' 'sh generate.sh'; do
		printf '%s\n' 'out: table.h; cp $< $@' 'table.h: stamp; @:' 'stamp: table.txt' \
			$'\t'"$generator" $'\ttouch $@' >Makefile
		make -s
		echo more >>table.txt
		newer table.txt
		build make
		equal "$(causes)" "changed table.txt 2"
	done
	ln -s . link
	equal "$(causes --file link/out)" "changed stamp 1, changed table.txt 1"
}

@test "a file that is rewritten outside any rule has the same bytes, and is the only row" {
	echo 'out: a.h; cp $< $@' >Makefile
	echo one >a.h
	make -s
	newer .unused
	build sh -c 'touch a.h; make'
	equal "$(causes)" "same-bytes a.h 1"

	echo '$(shell echo one >a.h)' >>Makefile
	newer .unused
	build make
	equal "$(causes)" "same-bytes a.h 1"

	# This edit came after the output was made, so it is no matter that the bytes then stay.
	echo 'out: a.h; cp $< $@' >Makefile
	echo two >a.h
	newer a.h
	build sh -c 'touch a.h; make'
	equal "$(causes)" "changed a.h 1"
}

@test "an input that is touched after ninja has run its step is not the cause" {
	need_command ninja
	printf '%s\n' 'rule join' '  command = cat $in >$out' 'rule spoil' \
		'  command = sleep 0.03; touch late $out' 'build out: join early late' \
		'build last: spoil out' >build.ninja
	touch early late
	ninja
	touch -r early late
	newer early
	build ninja
	equal "$(causes)" "changed early 2"
}

@test "a lost .ninja_deps is one row" {
	need_command ninja
	printf '%s\n' 'rule make' '  command = echo $out: in >$out.d; touch $out' '  deps = gcc' \
		'  depfile = $out.d' 'build a: make' 'build b: make' >build.ninja
	touch in
	ninja
	rm .ninja_deps
	newer .unused
	build ninja
	equal "$(causes)" "missing .ninja_deps 2"
}

@test "a build that keeps one of its pages is not clean" {
	need_command ninja
	touch a.in b.in
	printf '%s\n' 'all.txt: a.txt b.txt; cat $^ >$@' '%.txt: %.in; cp $< $@' >Makefile
	printf '%s\n' 'rule join' '  command = cat $in >$out' 'build a.txt: join a.in' \
		'build b.txt: join b.in' 'build all.txt: join a.txt b.txt' >build.ninja
	for tool in make ninja; do
		rm -f ./*.txt
		build "$tool"
		equal "$(causes)" "missing - 3"
		rm a.txt all.txt
		newer .unused
		build "$tool"
		equal "$(causes)" "missing a.txt 1, missing all.txt 1"
	done
}

@test "a build script that names no file runs always, and --file knows Cargo's own names" {
	need_command cargo
	mkdir src
	printf '%s\n' '[package]' 'name = "my-app"' 'version = "0.1.0"' '[profile.dev]' \
		'debug = false' 'incremental = false' >Cargo.toml
	echo 'fn main() {}' >src/main.rs
	echo 'fn main() { println!("cargo:rerun-if-changed=gone"); }' >build.rs
	cargo build --offline
	newer .unused
	build cargo build --offline
	equal "$(causes)" "always output 2"
	contains "$(details --file target/debug/my-app)" "depends on gone, which is no file"
}
