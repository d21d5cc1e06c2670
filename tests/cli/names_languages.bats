#!/usr/bin/env bats
# The names that users of Rust, Go and JIT compilers expect.
load names

teardown() {
	[ -e run.db ] || return 0
	for pid in $(query 'SELECT pid FROM processes'); do rm -f "/tmp/perf-$pid.map"; done
}

@test "Rust, in both manglings" {
	need_command rustc
	mkdir bin
	rustc -O -g -o bin/default "$SOURCES/spin.rs"
	rustc -O -C symbol-mangling-version=v0 -o bin/v0 "$SOURCES/spin.rs"
	sample_each
	has_stack default '^complete _start;.*;spin::main;spin::shop::open;<?spin::shop::Oven<.*>::bake'
	has_stack v0 '^complete _start;.*;spin::main;<spin::shop::Oven<u8>>::bake$'
}

# build_go CGO_ENABLED ARGUMENT...
build_go() {
	GOTOOLCHAIN=local CGO_ENABLED=$1 go build "${@:2}"
}

@test "Go, stripped or not" {
	need_command go
	mkdir bin
	build_go 0 -o bin/whole "$SOURCES/spin.go"
	build_go 0 -ldflags='-s -w' -o bin/stripped "$SOURCES/spin.go"
	sample_each
	for tool in whole stripped; do
		has_stack $tool '^complete runtime.goexit;runtime.main;main.main;main.[(][*]oven[)].bake$'
		equal "$(places $tool main.main)" "$(marked "$SOURCES/spin.go" 'line of main') 0"
	done
	equal "$(symbols_of stripped)" gopclntab
}

build_cgo() {
	build_go 1 -o whole "$SOURCES/cgo.go" &&
		build_go 1 -buildmode=pie -ldflags='-s -w' -o stripped "$SOURCES/cgo.go"
}

check_cgo() {
	local main='^complete runtime.goexit;runtime.main;main.main'
	# shellcheck disable=SC2016
	sample -- sh -c '$0/whole & $0/stripped; wait' "$SHARED/cgo"
	for tool in whole stripped; do
		has_stack $tool "$main;main.bakeInGo$"
		has_stack $tool "$main;main._Cfunc_bake_in_c;runtime.cgocall;runtime.asmcgocall;[^;]*$"
		has_stack $tool "$main;main.count;runtime.ReadMemStats;(.*;)?runtime.systemstack;"
	done
	has_stack whole ';runtime.asmcgocall;bake_in_c$'
	# The C library keeps no frame pointer, so the kernel's chain of them is lost to perf.
	perf_allowed "$USER_KIND" || has_stack whole "$main;main._Cfunc_sort_in_c;.*;sort_in_c;qsort"
}

@test "C called from Go, and Go's system stack, keep their Go callers" {
	need_command go
	once cgo build_cgo
	each_mode check_cgo self:ptrace confined
}

check_maps() {
	# shellcheck disable=SC2016
	sample -- sh -c 'for when in early late stale damaged; do
		cp "$0" $when; ./$when $when & done; wait' "$SHARED/jit/jit"
	has_stack early '^complete _start;.*;main;compiled early$'
	has_stack late '^complete _start;.*;main;compiled late$'
	has_stack stale '^complete _start;.*;main;[[]unknown]$'
	has_stack damaged '^complete _start;.*;main;[[]unknown]$'
	equal "$(query "SELECT DISTINCT kind FROM frames WHERE function GLOB 'compiled *'")" jit
	contains "$(stackpulse-tree --summary | grep ' late ')" "compiled late"
	teardown
}

build_jit() {
	cc -O0 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-stack-protector \
		-o jit "$SOURCES/jit.c"
}

@test "a perf map counts if it comes early or late, and not if it is stale or damaged" {
	once jit build_jit
	each_mode check_maps ptrace
}

@test "a perf map in a container's own /tmp, under its own pid" {
	unshare -Urmpf true || skip "needs user namespaces"
	once jit build_jit
	cp "$SHARED/jit/jit" .
	sample -- unshare -Urmpf sh -ec 'mount -t tmpfs none /tmp; ./jit late'
	has_stack jit ';main;compiled late$'
}

@test "a stuck thread's stack is named from the perf map" {
	need_command node
	node --perf-basic-prof -e 'function hang() { for (let x = 0; ; ) x = (x + 1) | 0; } hang();' 3>&- &
	local pid=$! status=0
	eventually grep -q '[*+]hang ' "/tmp/perf-$pid.map" || status=$?
	stackpulse-stuck -n 3 -g -i 100ms $pid >report || status=$?
	kill $pid
	rm "/tmp/perf-$pid.map"
	equal $status 0
	grep -E '#0 +[A-Za-z]+:[*^~+]hang ' report
}

@test "Node" {
	need_command node
	sample -- node --perf-basic-prof -e 'function bake(heat) {
			for (let i = 0; i < 1e8; i++) heat = (heat * 31 + i) | 0;
			return heat;
		}
		bake(1);'
	has_stack node '^complete .*;node::Start;.*;[A-Za-z]+:[*^~+]bake [^;]*$'
}

@test "Java" {
	need_command javac
	javac -d . "$SOURCES/Spin.java"
	sample -- java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions \
		-XX:+DumpPerfMapAtExit Spin
	has_stack java '^complete .*;JavaCalls::call_helper;.*;long Spin.bake[(]long[)]$'
}

@test "a trampoline like Python's" {
	# Like Python's, it has a frame pointer on aarch64, and none on x86-64.
	local frames=-fomit-frame-pointer
	[ "$(uname -m)" != aarch64 ] || frames=-fno-omit-frame-pointer
	cc -O2 "$frames" -DTRAMPOLINE -o python-like "$SOURCES/jit.c"
	sample -- ./python-like early
	has_stack python-like '^complete _start;.*;main;compiled early;interpret$'
}

@test "Python" {
	python3 -c 'import sys; sys.activate_stack_trampoline' || skip "needs Python 3.12"
	sample -- "$(python3 -c 'import sys; print(sys.executable)')" -X perf -c '
def bake():
    for _ in range(5_000_000): pass
def shop(): bake()
shop()'
	has_stack "$(query 'SELECT tool FROM processes')" '^complete .*;py::shop:.*;py::bake:'
}
