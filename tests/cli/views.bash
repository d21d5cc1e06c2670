# shellcheck shell=bash
# The recording that the tests of both views share: a real compile, a program whose split between
# two callers is known, and a failure whose name and arguments would be markup if they could.

MARKUP='</script><img src=x onerror="window.ran=1"><!--'
ESCAPES=$'odd\e]2;retitled\a<b>'

record_for_views() {
	awk 'BEGIN { for (i = 0; i < 60; i++)
		printf "int f%d(int *v, int n) { int s = 0; while (n--) s += v[n] * %d / (s | 1); return s; }\n", i, i }' \
		>日本語.c
	cp /bin/false "$ESCAPES"
	# shellcheck disable=SC2016 # The recorded shell expands them.
	record -- sh -c 'split 1000; gcc -O2 -c 日本語.c; "./$1" "$2" "it'\''s"; /bin/true last; :' \
		sh "$ESCAPES" "$MARKUP"
}

views_setup() {
	common_setup
	workload split
	once views record_for_views
	cp "$SHARED/views/run.db" .
}

# page_data FILTER: asks jq about the data in the page on standard input.
page_data() {
	sed -n 's|.*<script id="recording"[^>]*>\([^<]*\)</script>.*|\1|p' | base64 -d | gzip -d |
		jq -r "$1"
}

# make_chain COUNT [DB]: replaces the processes by a chain with no samples, each the child of the last.
make_chain() {
	sqlite3 "${2:-run.db}" "UPDATE recording SET frequency_hz = 0; DELETE FROM code_sample;
		DELETE FROM exec; DELETE FROM sample; DELETE FROM gauge; DELETE FROM process;
		INSERT INTO process (id, parent_id, depth, pid, start_ns, end_ns, cpu_ns, user_ns,
			tool_id, samples, execs, partial)
		SELECT value, nullif(value - 1, 0), value - 1, value, value, 1000000000 - value, 1000,
			1000, 1, 0, 0, 0 FROM generate_series(1, $1)"
}
