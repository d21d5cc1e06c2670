# shellcheck shell=bash
# What the tests of make's and bash's origins share.

# marked FILE: writes standard input to the file. Each HERE becomes a word that names its own line.
marked() {
	mkdir -p "$(dirname "$1")"
	NAME=$1 awk '{ gsub(/HERE/, "at/" ENVIRON["NAME"] "/" NR); print }' >"$1"
}

# Prints "WORD ORIGIN" for each process whose last argument is such a word, with the origin written
# in the same way, or NULL.
marks_and_origins() {
	query "SELECT argv ->> '\$[#-1]' || ' ' ||
		coalesce('at' || replace(origin_file, (SELECT cwd FROM run), '') || '/' || origin_line, 'NULL')
		FROM processes WHERE argv ->> '\$[#-1]' LIKE 'at/%' ORDER BY id"
}

# all_marks_hold COUNT: that many processes have a mark, and each was started by the line it names.
all_marks_hold() {
	marks_and_origins >marks
	equal "$(awk '$1 != $2' marks)" ""
	equal "$(wc -l <marks)" "$1"
}

no_mark_is_contradicted() {
	equal "$(marks_and_origins | awk '$1 != $2 && $2 != "NULL"')" ""
}

# as_release PROGRAM OLD NEW: copies the program here, with its version changed to an unknown one.
as_release() {
	OLD=$2 NEW=$3 perl -0777 -pe 's/\Q$ENV{OLD}\E\0/$ENV{NEW}\0/g' "$(command -v "$1")" >"${1##*/}"
	chmod +x "${1##*/}"
}

take_script_frames() {
	stackpulse-stuck -g -n 3 -i 50ms "$1" | sed -n 's/^    in   //p' | head -n 2 >script-frames
	[ -s script-frames ]
}

# diagnose COMMAND...: writes the frames of a script that hangs in `cat started go` to script-frames.
diagnose() {
	mkfifo started go
	"$@" 3>&- &
	: >started
	eventually grep -q '^State:.S' "/proc/$!/status"
	eventually take_script_frames $! || true
	: >go
	wait $!
}
