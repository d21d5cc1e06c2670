# shellcheck shell=bash
# What every command-line test shares. Each test runs in an empty directory that any user may write.
bats_require_minimum_version 1.8.0

export BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-180}
# On emulated processors, a test that weighs work against time stretches both by this factor.
export SLOWDOWN=${SLOWDOWN:-1}
# The options that stretch the time between samples in the same way.
SLOWER_SAMPLES=()
# shellcheck disable=SC2034 # The tests use it.
[ "$SLOWDOWN" = 1 ] || SLOWER_SAMPLES=(-F $((999 / SLOWDOWN)))
# What `record` is given in every test of a file.
RECORD_OPTIONS=()
TESTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# Holds the programs and workloads where an unprivileged user can reach them.
SHARED=$BATS_RUN_TMPDIR/shared
PATH=$SHARED/bin:$PATH
unset MAKEFLAGS MAKELEVEL MFLAGS DEBUGINFOD_URLS

# once NAME COMMAND...: runs the command in $SHARED/NAME, unless a test of this run already has.
once() {
	local directory=$SHARED/$1
	shift
	mkdir -p "$directory"
	(
		flock 9
		[ -e "$directory/.done" ] && exit
		cd "$directory" && "$@" 9>&- && touch .done
	) 9>"$directory.lock"
}

copy_programs() {
	find "${STACKPULSE_BUILD:-$TESTS/../build}/" -maxdepth 1 -type f -executable \
		-name 'stackpulse-*' -exec cp -t . {} +
	cp "$TESTS/../packaging/ci/stackpulse-ci" .
}

common_setup() {
	chmod a+x "$BATS_RUN_TMPDIR"
	once bin copy_programs
	mkdir -m 777 "$BATS_TEST_TMPDIR/work"
	cd "$BATS_TEST_TMPDIR/work" || return
}

setup() {
	common_setup
}

# workload NAME [FLAG...]: builds tests/workloads/NAME.c once, and puts it on the PATH.
workload() {
	once "built-$1" cc -D_GNU_SOURCE -O2 -g -pthread -o "$SHARED/bin/$1" \
		"$TESTS/workloads/$1.c" "${@:2}"
}

# words_for USER: sets the array AS_USER to what runs a command as that user, keeping its pid.
#   self          the user who runs the tests
#   unprivileged  nobody, if the tests run as root
#   confined      as in most containers: unprivileged, with perf and BPF denied by seccomp
words_for() {
	AS_USER=()
	[[ $1 =~ ^(self|unprivileged|confined)$ ]] || fail "there is no user $1" || return
	if [[ $1 != self && $EUID = 0 ]]; then
		AS_USER=(setpriv --reuid=65534 --regid=65534 --clear-groups env HOME="$PWD")
	fi
	if [ "$1" = confined ]; then
		workload deny
		AS_USER+=(deny 'perf_event_open,bpf')
	fi
}

# as USER COMMAND...
as() {
	local AS_USER
	words_for "$1" && "${AS_USER[@]}" "${@:2}"
}

unprivileged() {
	as unprivileged "$@"
}

confined() {
	as confined "$@"
}

fail() {
	echo "$1" >&2
	return 1
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "needs root"
}

# LeakSanitizer needs ptrace, so a test that denies it to the programs must do without.
without_leak_checks() {
	export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0
}

need_command() {
	command -v "$1" >/dev/null || skip "needs $1"
}

# perf_allowed USER: whether that user may sample. Asks the kernel's settings, not the product.
perf_allowed() {
	[ "$1" != confined ] || return 1
	[ "$1" = self ] && [ "$(id -u)" = 0 ] && return
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ]
}

# A mode is a way of recording, written USER:CAPTURE.
ALL_MODES=(self:bpf self:ptrace self:proc unprivileged:ptrace unprivileged:proc confined:ptrace)

# mode_lacks MODE: prints why the mode cannot run here, or nothing if it can.
mode_lacks() {
	local user=${1%:*} capture=${1#*:}
	if [[ $1 != *"${ONLY_MODE:-}"* ]]; then
		echo "ONLY_MODE is $ONLY_MODE"
	elif [[ $EUID != 0 && ($user = unprivileged || $capture = bpf) ]]; then
		echo "needs root"
	elif [[ $capture = bpf && -e ${STACKPULSE_BUILD:-$TESTS/../build}/bpf.off ]]; then
		echo "was built without the bpf capture"
	elif [[ $capture = bpf && ! -e /sys/kernel/btf/vmlinux ]]; then
		echo "needs a kernel with BTF"
	elif [ "$capture" = proc ] && ! perf_allowed "$user"; then
		echo "needs perf"
	fi
}

# modes_named [NAME...]: prints the modes with one of these users, captures or whole names, or all.
modes_named() {
	local name
	for name; do
		[[ " ${ALL_MODES[*]} " = *[\ :]"$name"[\ :]* ]] || fail "there is no mode $name" || return
	done
	printf '%s\n' "${ALL_MODES[@]}" | grep -E "(^|:)($(IFS='|' && echo "${*:-.*}"))(:|\$)"
}

# skip_mode REASON: says that the current mode was left out. Its function must then return.
skip_mode() {
	echo "$1" >"$BATS_TEST_TMPDIR/skipped-$USER_KIND:$CAPTURE"
}

# in_mode MODE FUNCTION: calls it in a new directory, with $USER_KIND and $CAPTURE set for `record`.
in_mode() {
	local USER_KIND=${1%:*} CAPTURE=${1#*:} mode_lack
	mode_lack=$(mode_lacks "$1")
	if [ -n "$mode_lack" ]; then
		skip_mode "$mode_lack"
		return
	fi
	echo "mode $1"
	mkdir -m 777 "$USER_KIND-$CAPTURE"
	cd "$USER_KIND-$CAPTURE" || return
	"$2"
	cd ..
}

# show_skipped_modes MODE...: names those that were left out, and skips the test if all were.
show_skipped_modes() {
	local mode file skipped=()
	for mode; do
		file=$BATS_TEST_TMPDIR/skipped-$mode
		[ ! -e "$file" ] || skipped+=("$mode ($(<"$file"))")
		rm -f "$file"
	done
	[ "${#skipped[@]}" != $# ] || skip "${skipped[*]}"
	[[ ${#skipped[@]} = 0 || -n ${ONLY_MODE:-} ]] ||
		echo "# skipped modes of '$BATS_TEST_DESCRIPTION': ${skipped[*]}" >&3
}

# each_mode FUNCTION [NAME...]: calls it in each mode, or in those that modes_named gives.
# shellcheck disable=SC2086 # Modes hold no spaces.
each_mode() {
	local mode chosen_modes
	chosen_modes=$(modes_named "${@:2}") || return
	for mode in $chosen_modes; do in_mode "$mode" "$1"; done
	show_skipped_modes $chosen_modes
}

# The same side by side, for a function that mostly waits, as none does on emulated processors.
# shellcheck disable=SC2086
each_mode_at_once() {
	local mode chosen_modes job jobs=()
	if [ "$SLOWDOWN" != 1 ]; then
		each_mode "$@"
		return
	fi
	chosen_modes=$(modes_named "${@:2}") || return
	for mode in $chosen_modes; do
		in_mode "$mode" "$1" > >(sed -u "s/^/$mode: /") 2>&1 3>&- &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do wait "$job"; done
	show_skipped_modes $chosen_modes
}

# Skips the test unless `limited` can work here.
need_cgroups() {
	"$TESTS/in-cgroup" --cpus 1 --memory 64M true 2>/dev/null ||
		skip "needs to make cgroups with the cpu and memory controllers"
}

# limited [--cpus N] [--memory SIZE] COMMAND...: runs a program or a function in a new cgroup below
# this one, as in `limited --cpus 0.25 --memory 256M confined stackpulse-run -- make`.
limited() (
	# shellcheck source=tests/in-cgroup
	source "$TESTS/in-cgroup"
)

# record [OPTION...] -- COMMAND...: records into run.db, quietly, in the current mode.
record() {
	as "${USER_KIND:-self}" stackpulse-run -q --capture "${CAPTURE:-auto}" "${RECORD_OPTIONS[@]}" "$@"
}

# silent OUTPUT: it is empty, but for the recorder's line on a machine that denies it perf.
silent() {
	perf_allowed "${USER_KIND:-self}" || set -- "$(sed '1{/sampling with ptrace/d}' <<<"$1")"
	equal "$1" ""
}

# query SQL [DB]: asks the stock sqlite3 shell.
query() {
	sqlite3 -readonly -nullvalue NULL "${2:-run.db}" "$1"
}

equal() {
	[ "$1" = "$2" ] && return
	printf 'got:      %s\nexpected: %s\n' "$1" "$2" >&2
	return 1
}

contains() {
	[[ $1 = *"$2"* ]] && return
	printf 'got:              %s\nexpected to hold: %s\n' "$1" "$2" >&2
	return 1
}

# between VALUE LOW HIGH
between() {
	[[ $1 =~ ^-?[0-9] ]] && awk -v v="$1" -v l="$2" -v h="$3" 'BEGIN { exit v < l || v > h }' &&
		return
	printf 'got %s, expected from %s to %s\n' "$1" "$2" "$3" >&2
	return 1
}

# eventually COMMAND...: retries for up to 30 seconds.
eventually() {
	for _ in $(seq 600); do
		"$@" 2>/dev/null && return
		sleep 0.05
	done
	"$@"
}
