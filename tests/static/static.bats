#!/usr/bin/env bats
# The static programs, in a root that holds nothing else.
load ../cli/common

setup() {
	common_setup
	need_root
	unshare --mount true 2>/dev/null || skip "needs mount namespaces"
	workload deny -static
	workload split -static
	mkdir -m 777 root root/proc
	cp "$SHARED"/bin/{stackpulse-*,deny,split} root
}

# in_root USER COMMAND...: runs it with no environment, in the root, where only /proc is mounted.
in_root() {
	# shellcheck disable=SC2016 # The inner shell expands it.
	unshare --mount sh -ec 'mount --rbind /proc root/proc && exec env -i "$@"' - \
		"$(command -v chroot)" --userspec="$1:$1" root "${@:2}"
}

answers() {
	run -0 in_root "$1" /stackpulse-tree --summary
	[[ $output = *split* ]]
	run -0 in_root "$1" /stackpulse-analyze profile
	[[ $output = *burn* ]]
	in_root "$1" /stackpulse-analyze html -o page.html
	grep -q '</html>' root/page.html
}

@test "no program needs a loader or a shared library" {
	for name in run tree analyze stuck; do
		run -0 readelf --program-headers --dynamic "root/stackpulse-$name"
		[[ $output = *LOAD* && $output != *INTERP* && $output != *NEEDED* ]]
	done
}

@test "they record and report in an empty root, unprivileged and with perf denied" {
	in_root 65534 /deny perf_event_open,bpf /stackpulse-run -q -- /split 400
	[ "$(sqlite3 root/run.db 'SELECT capture, sampler FROM run')" = 'ptrace|ptrace' ]
	answers 65534
}

@test "the bpf capture works in an empty root that has /sys" {
	lack=$(STACKPULSE_BUILD=$STACKPULSE_BUILD/.. mode_lacks self:bpf)
	[ -z "$lack" ] || skip "$lack"
	mkdir root/sys
	unshare --mount sh -ec 'mount --rbind /proc root/proc && mount --rbind /sys root/sys &&
		exec chroot root /stackpulse-run -q --capture bpf -- /split 400'
	[ "$(sqlite3 root/run.db 'SELECT capture FROM run')" = bpf ]
	answers 0
}

@test "--debuginfod says that a static program cannot do it" {
	DEBUGINFOD_URLS=file://$PWD run ! stackpulse-run --debuginfod -- true
	[[ $output = *"a static program loads no libraries"* ]]
}
