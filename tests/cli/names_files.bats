#!/usr/bin/env bats
# Binaries that are deleted, overwritten, out of sight or damaged.
load names

# Two programs of one size and layout that differ in the name of a function.
build_twins() {
	for id in sha1 none; do
		split_as first-$id -Dheavy=first -Wl,--build-id=$id
		split_as other-$id -Dheavy=other -Wl,--build-id=$id
	done
}

# Prints which of the twins each process of the tool ran, in order.
twins_seen() {
	query "SELECT group_concat(function, ' ') FROM (
		SELECT DISTINCT process_id, f.function FROM samples s JOIN stack_frames f USING (stack_id)
		WHERE tool = '$1' AND f.function IN ('first', 'other') ORDER BY process_id)"
}

check_replaced() {
	# shellcheck disable=SC2016
	sample -- sh -ec 'for id in sha1 none; do
		for twin in first other; do
			cat $0/$twin-$id >overwritten-$id; chmod +x overwritten-$id; ./overwritten-$id $1
			cp $0/$twin-$id deleted-$id; ./deleted-$id $1; rm deleted-$id
		done &
	done; wait' "$SHARED/twins" $((50 * SLOWDOWN))
	for tool in {overwritten,deleted}-{sha1,none}; do
		equal "$(twins_seen "$tool")" "first other"
	done
}

@test "each run of a deleted or overwritten binary has its own names" {
	once twins build_twins
	each_mode check_replaced ptrace bpf
}

@test "a binary that is deleted before it runs" {
	once twins build_twins
	cp "$SHARED/twins/first-none" gone
	sample -- sh -ec 'exec 5<gone; rm gone; /proc/self/fd/5 100'
	has_stack "$(query 'SELECT tool FROM execs ORDER BY id DESC LIMIT 1')" '^complete .*;first;spin$'
}

check_hidden() {
	mkdir -m 777 mount
	cp "$SHARED/twins/other-none" mount/hidden
	as "$USER_KIND" unshare -Urm true || { skip_mode "needs user namespaces"; return; }
	# shellcheck disable=SC2016
	sample -- unshare -Urm sh -ec 'mount -t tmpfs none mount; cp $0/first-none mount/hidden
		mount/hidden 100; umount mount' "$SHARED/twins"
	equal "$(twins_seen hidden)" first
}

check_overlay() {
	local mount='mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none mount'
	mkdir -m 777 mount lower upper work
	as "$USER_KIND" unshare -Urm sh -c "$mount" || { skip_mode "needs to mount an overlay"; return; }
	as "$USER_KIND" cp "$SHARED/twins/first-none" lower/layered
	as "$USER_KIND" cp "$SHARED/twins/other-none" lower/copied-up
	sample -- unshare -Urm sh -ec "$mount; touch mount/copied-up
		mount/layered 200 & mount/copied-up 200; wait"
	equal "$(twins_seen layered)" first
	equal "$(twins_seen copied-up)" other
}

@test "a binary in an overlay, copied up or not" {
	once twins build_twins
	each_mode check_overlay self:ptrace confined
}

@test "a binary in another mount namespace is not mistaken for ours" {
	once twins build_twins
	each_mode check_hidden ptrace
}

# in_own_mounts FUNCTION: calls it in a private mount namespace, with the tests' helpers.
in_own_mounts() {
	need_root
	unshare -m true || skip "needs a mount namespace"
	unshare -m bash -ec "$(declare -f); $(declare -p SHARED RECORD_OPTIONS); $1"
}

# Programs of 10 MiB: mostly data, which names do not need; and mostly code, which they may.
build_large() {
	for section in rodata text; do
		printf '.section .%s\n.fill 10485760, 1, 1\n.section .note.GNU-stack\n' $section >$section.s
		split_as $section $section.s
	done
}

# shellcheck disable=SC2016
run_and_unmount() {
	mkdir mount
	sample -- sh -ec 'for program in rodata text; do
		mount -t tmpfs -o size=16m none mount
		for copy in 1 2 3; do cp $0/$program mount/$program; mount/$program $1; rm mount/*; done
		cp $0/$program mount/last; mount/last $1
		umount mount
	done' "$SHARED/large" $((100 * SLOWDOWN))
}

@test "a deleted binary gives its space back, and its file system unmounts, at once" {
	once large build_large
	in_own_mounts run_and_unmount
	for tool in rodata text last; do has_split_stack $tool; done
}

check_released() {
	# shellcheck disable=SC2016
	sample -- sh -ec 'cp $0/text .; ./text 100; rm text
		recorder=$(pgrep -P $PPID -x stackpulse-run)
		for try in $(seq 300); do
			ls -l /proc/$recorder/fd/ >held; cat /proc/$recorder/maps >>held
			grep -q "/text (deleted)" held || exit 0
			sleep .1
		done; exit 1' "$SHARED/large"
	has_split_stack text
}

@test "a binary that is too large to copy is closed once it is deleted" {
	once large build_large
	each_mode check_released self:ptrace confined
}

# The server never reads a request. The debug link leads there, and so does the second program's path.
# shellcheck disable=SC2016
run_beside_dead_fuse() {
	mkdir dead
	cp linked dead/covered
	sample -- sh -ec 'cd dead; exec 7<>/dev/fuse
		mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 none "$PWD"
		sleep 1000 & echo $! >../server
		../linked 100; ./covered 100'
	kill "$(cat server)"
}

@test "a FUSE file system that never answers does not keep the recording from ending" {
	[ -w /dev/fuse ] || skip "needs /dev/fuse"
	split_as linked
	objcopy --add-gnu-debuglink=/bin/true linked
	ln -s dead/file true
	in_own_mounts run_beside_dead_fuse
	equal "$(query 'SELECT state FROM run')" complete
	has_split_stack linked
}

# overwrite FILE OFFSET SIZE: fills that part with bytes of all ones.
overwrite() {
	head -c $(($3)) /dev/zero | tr '\0' '\377' |
		dd of="$1" bs=64K seek=$(($2)) oflag=seek_bytes conv=notrunc status=none
}

@test "a damaged binary loses only the names that were damaged" {
	mkdir bin
	split_as whole -g
	for section in symtab strtab shstrtab eh_frame eh_frame_hdr debug_info debug_line; do
		read -r offset size < <(readelf -SW whole | sed 's/^.*\] //' |
			awk -v name=.$section '$1 == name { print "0x" $4, "0x" $5 }')
		cp whole bin/$section
		overwrite bin/$section "$offset" "$size"
	done
	head -c -1000 whole >bin/cut
	chmod +x bin/cut
	sample_each
	for tool in symtab strtab shstrtab debug_info debug_line; do
		has_stack $tool '^complete .*;main;heavy;spin(;burn_ms)?$'
	done
	has_stack eh_frame 'spin(;burn_ms)?$'
	has_stack eh_frame_hdr 'spin(;burn_ms)?$'
	has_stack cut '^complete .*;cut[+]0x[0-9a-f]+$'
}
