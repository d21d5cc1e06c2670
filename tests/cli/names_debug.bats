#!/usr/bin/env bats
# Debug information: inside a binary, beside it, in a directory, on a server, or missing in part.
load names

teardown() {
	[ -z "${server:-}" ] || kill "$server"
}

# separate NAME DEBUG_FILE [FLAG...]: builds bin/NAME stripped, with a build ID of its own.
separate() {
	mkdir -p bin "$(dirname "$2")"
	split_as "bin/$1" -g "-Dlight=light_${1//-/_}" "${@:3}"
	objcopy --only-keep-debug --compress-debug-sections "bin/$1" "$2"
	strip "bin/$1"
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

record_separate() {
	separate by-id file
	id=$(build_id bin/by-id)
	install -D file "debug/.build-id/${id:0:2}/${id:2}.debug"
	separate by-link bin/.debug/by-link.debug -Wl,--build-id=none
	objcopy --add-gnu-debuglink=bin/.debug/by-link.debug bin/by-link
	separate by-name debug/by-name.debug
	objcopy --add-gnu-debuglink=debug/by-name.debug bin/by-name
	separate outdated bin/.debug/outdated.debug
	objcopy --add-gnu-debuglink=bin/.debug/outdated.debug bin/outdated
	cp file bin/.debug/outdated.debug
	separate piped bin/.debug/piped.debug
	objcopy --add-gnu-debuglink=bin/.debug/piped.debug bin/piped
	rm bin/.debug/piped.debug
	mkfifo bin/.debug/piped.debug
	separate mini mini.debug
	strip --strip-debug mini.debug
	xz mini.debug
	objcopy --add-section .gnu_debugdata=mini.debug.xz bin/mini
	separate exported file -rdynamic
	sample_each --debug-dir debug
}

@test "a debug file is found by build ID, by link, and by name in --debug-dir" {
	recorded separate
	for tool in by-id by-link by-name; do
		has_split_stack $tool
		equal "$(call_places $tool heavy spin)" \
			"$(marked "$TESTS/workloads/split.c" 'ms * 3 / 4') 0"
	done
	equal "$(symbols_of by-id)" build-id+dwarf
	equal "$(symbols_of by-link)" debuglink+dwarf
	equal "$(query "SELECT build_id FROM modules WHERE path GLOB '*/by-id'")" \
		"$(build_id bin/by-id)"
}

@test "the debug file of another build, or a FIFO in its place, is not used" {
	recorded separate
	has_stack outdated '^complete .*;outdated[+]0x[0-9a-f]+$'
	has_stack piped '^complete .*;piped[+]0x[0-9a-f]+$'
}

@test "MiniDebugInfo, and last .dynsym" {
	recorded separate
	has_split_stack mini
	equal "$(symbols_of mini)" minidebuginfo
	has_stack exported '^complete _start;.*;main;exported[+]0x[0-9a-f]+;exported[+]0x[0-9a-f]+$'
	equal "$(symbols_of exported)" dynsym
}

record_inlined() {
	local source=$SOURCES/inlined.cc
	mkdir bin
	c++ -O2 -g -o bin/gcc "$source"
	c++ -O2 -gdwarf-4 -gz -o bin/compressed "$source"
	if command -v clang++; then clang++ -O2 -g -o bin/clang "$source"; fi
	c++ -O2 -g -fdebug-prefix-map="$PWD=./here" -fdebug-prefix-map="$SOURCES=." -o bin/relative \
		"$source"
	for name in dwo dwo-missing; do
		c++ -O2 -g -gsplit-dwarf -c -o $name.o "$source"
		c++ -o bin/$name $name.o
	done
	rm dwo-missing.dwo
	if command -v dwz; then
		for name in dwz dwz-missing; do
			cp bin/gcc bin/$name
			cp bin/gcc twin
			dwz -m $name.shared -M ../$name.shared bin/$name twin
		done
		rm dwz-missing.shared
	fi
	printf '%s\n' bin/* | sample -- xargs -P2 -n1 env
}

has_inlined_calls() {
	local source=$SOURCES/inlined.cc
	has_stack "$1" '^complete _start;.*;main;shop::open;shop::Oven<long>::bake;burn_ms$'
	equal "$(call_places "$1" main shop::open)" "$(marked "$source" 'line of main') 0"
	contains "$(places "$1" shop::open)" "$(marked "$source" 'line of open') 0"
	equal "$(places "$1" 'shop::Oven<long>::bake')" "$(marked "$source" 'line of bake') 1"
	contains "$(places "$1" burn_ms)" "$TESTS/workloads/burn.h:"
}

@test "inlined C++ calls have their names, files and lines" {
	recorded inlined
	for tool in gcc compressed dwo; do has_inlined_calls $tool; done
}

@test "a relative source path is not made absolute" {
	recorded inlined
	[[ $(places relative main) = .*/inlined.cc:* ]]
}

@test "inlined calls from clang" {
	need_command clang++
	recorded inlined
	has_inlined_calls clang
}

@test "a missing .dwo file costs only the inlined calls" {
	recorded inlined
	has_stack dwo-missing '^complete _start;.*;main;shop::open$'
	equal "$(call_places dwo-missing main shop::open)" \
		"$(marked "$SOURCES/inlined.cc" 'line of main') 0"
}

@test "a dwz file is followed, and a missing one costs only the detail" {
	need_command dwz
	recorded inlined
	has_inlined_calls dwz
	has_stack dwz-missing '^complete _start;.*;main;shop::open'
}

record_scopes() {
	mkdir bin
	c++ -O2 -g -o bin/scopes "$SOURCES/scopes.cc"
	c++ -O2 -g -flto -o bin/scopes-lto "$SOURCES/scopes.cc"
	sample_each
}

@test "inlined methods and lambdas without a linkage name keep their scopes" {
	c++ --version | grep -q 'Free Software' || skip "needs GCC"
	recorded scopes
	for tool in scopes scopes-lto; do
		for class in Reader Writer; do
			has_stack $tool ";main;[(]anonymous namespace[)]::$class::run;burn_ms$"
		done
		has_stack $tool ';main;shop::sweep;burn_ms$'
		equal "$(places $tool 'main::{lambda#1}::operator()')" \
			"$(marked "$SOURCES/scopes.cc" 'first lambda') 1"
		equal "$(places $tool 'main::{lambda#2}::operator()<int>')" \
			"$(marked "$SOURCES/scopes.cc" 'second lambda') 1"
	done
}

@test "a function that the linker dropped lends no line to live code" {
	local linker
	mkdir bin
	{
		echo 'volatile long sum; void dropped(void) {'
		seq 1500 | sed 's/.*/sum += &;/'
		echo '}'
		echo 'int main(void) { for (long i = 0; i < 60000000; i++) sum += i; return 0; }'
	} >long.c
	for version in 4 5; do
		cc -O1 -gdwarf-$version -ffunction-sections -c long.c
		for linker in bfd gold lld; do
			if command -v ld.$linker; then
				cc -fuse-ld=$linker -Wl,--gc-sections -o bin/$linker-$version long.o
			fi
		done
	done
	sample_each
	for tool in bin/*; do equal "$(places "${tool#bin/}" main)" "$PWD/long.c:1503 0"; done
}

@test "folded functions show all their names, and an internal alias does not" {
	need_command ld.gold
	cc -O1 -ffunction-sections -fuse-ld=gold -Wl,--icf=all -o folded "$SOURCES/folded.c"
	equal "$(nm folded | awk '/ (busy|idle)$/ { print $1 }' | uniq | wc -l)" 1
	sample -- ./folded
	has_stack folded ';main;busy or idle$'
	has_stack folded ';main;public_name$'
}

@test "root follows a debug link only as far as the process could" {
	need_root
	for tool in open secret; do
		separate $tool $tool.debug
		objcopy --add-gnu-debuglink=$tool.debug bin/$tool
		ln -s "$PWD/$tool.debug" bin/
	done
	chmod 600 secret.debug
	sample -- setpriv --reuid=65534 --regid=65534 --clear-groups \
		sh -c 'bin/open 300 & bin/secret 300; wait'
	equal "$(symbols_of open)" debuglink+dwarf
	has_stack secret ';secret[+]0x[0-9a-f]+$'
	[[ $(symbols_of secret) != debuglink* ]]
}

# serve DELAY_MS: builds bin/remote, and starts a debuginfod server that has its debug file.
serve() {
	need_command node
	/sbin/ldconfig -p | grep -q libdebuginfod.so.1 || skip "needs libdebuginfod"
	separate remote remote.debug
	install -D remote.debug "served/buildid/$(build_id bin/remote)/debuginfo"
	# The debuginfod program would listen on every interface. The protocol is plain GETs.
	node -e 'const server = http.createServer((request, response) => {
			fs.appendFileSync("requests", request.url + "\n");
			fs.readFile("served" + request.url, (error, bytes) => setTimeout(
				() => response.writeHead(error ? 404 : 200).end(bytes),
				error ? 0 : process.argv[1]));
		}).listen(0, "127.0.0.1", () => console.log(server.address().port))' "$1" >port 3>&- &
	server=$!
	eventually test -s port
	DEBUGINFOD_URLS=http://127.0.0.1:$(cat port)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy='*'
	await_download="until [ -s cache/$(build_id bin/remote)/debuginfo ]; do sleep .1; done"
}

@test "a debug file that comes late renames the frames" {
	serve 700
	sample --debuginfod -- sh -c "bin/remote 60; $await_download"
	has_split_stack remote
	equal "$(symbols_of remote)" debuginfod+dwarf
	equal "$(call_places remote heavy spin)" \
		"$(marked "$TESTS/workloads/split.c" 'ms * 3 / 4') 0"
}

has_remote_samples() {
	[ "$(query "SELECT count(*) FROM samples WHERE tool = 'remote'")" -ge 3 ]
}

@test "a server that never answers delays neither commits nor SIGTERM" {
	serve 1000000
	stackpulse-run -F 999 --debuginfod -- sh -c 'bin/remote 60; exec sleep 1000' 2>errors 3>&- &
	local recorder=$! status=0
	eventually has_remote_samples || status=1
	kill $recorder
	equal $status 0
	wait $recorder || status=$?
	equal $status 143
	has_stack remote 'remote[+]0x[0-9a-f]+$'
	contains "$(cat errors)" "had not been downloaded"
}

@test "a server is asked only with --debuginfod" {
	serve 0
	run -0 sample -- sh -c 'bin/remote 60; printenv DEBUGINFOD_URLS'
	contains "$output" "$DEBUGINFOD_URLS"
	has_stack remote 'remote[+]0x[0-9a-f]+$'
	[ ! -e requests ]

	sample --debuginfod -- sh -c "bin/remote 60; $await_download"
	has_split_stack remote
	equal "$(symbols_of remote)" debuginfod+dwarf
	grep -q "$(build_id bin/remote)" requests
}

@test "an option that cannot work is refused before the command runs" {
	run -125 stackpulse-run --debuginfod -- touch ran
	contains "$output" DEBUGINFOD_URLS
	run -125 stackpulse-run --debug-dir nowhere -- touch ran
	contains "$output" "cannot read nowhere"
	[ ! -e ran ]
}
