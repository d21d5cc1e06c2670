#!/usr/bin/env bats
# stackpulse-analyze html: the file and its data here, and the page in a browser in tests/page/.
# shellcheck disable=SC2154 # run sets stderr.
load common
load checked
load views

setup() {
	views_setup
}

# data FILTER: asks jq about the data in page.html.
data() {
	page_data "$1" <page.html
}

# A build with a compile, a link, forty jobs at once, a failure that it ignores and one that ends it.
record_build() {
	printf '#include <%s>\n' map regex string >main.cc
	echo 'int main() { return std::map<std::string, int>()["x"]; }' >>main.cc
	mkfifo gate
	cat >Makefile <<-'END'
		NUMBERS := $(shell seq 40)
		WAITERS = $(NUMBERS:%=waiter%)
		all: app $(WAITERS)
		>-false
		>/bin/true job --password=hunter2
		>cmp -s main.cc Makefile
		app: main.o; g++ main.o -o app
		main.o: ; g++ -c main.cc && for _ in $(NUMBERS); do echo; done >&3
		$(WAITERS): ; read -r $@ <&3
	END
	sed -i 's/^>/\t/' Makefile
	! record -- make -s -j42 3<>gate
}

# bats test_tags=once
@test "the page works in a browser" {
	[ "${PAGE_BROWSER:-}" = firefox ] || need_command chromium
	[ -e "$TESTS/page/node_modules/playwright-core" ] || skip "needs 'make lint-page' once"
	once views-build record_build
	cp "$SHARED/views-build/run.db" build.db
	stackpulse-analyze html -o build.html build.db
	cp run.db short.db
	sqlite3 short.db "INSERT INTO process (parent_id, depth, pid, start_ns, end_ns, cpu_ns, tool_id,
		samples, execs, partial) VALUES (1, 1, 1, 1000, 2000, 1000, 1, 0, 0, 0)"
	cp run.db lighter.db
	sqlite3 lighter.db "UPDATE process SET cpu_ns = cpu_ns / 10, user_ns = user_ns / 10;
		UPDATE exec SET cpu_ns = cpu_ns / 10, user_ns = user_ns / 10; UPDATE recording SET run_id = 'old'"
	cp run.db chain.db
	make_chain 10000 chain.db
	MARKUP=$MARKUP node "$TESTS/page/report.test.js"
}

@test "the page says what changed, why steps were rebuilt and what they waited for, as the reports do" {
	echo 'app.o: app.c app.h; gcc -c app.c && sleep 0.6' >Makefile
	touch -d yesterday app.c app.h
	record -o old.db -- make -s
	touch -d '1 hour ago' app.o
	echo 'int added;' >app.h
	record -- make -s
	stackpulse-analyze html --baseline old.db -o page.html
	equal "$(data '.rebuilds[0] | "\(.cause) \(.path)"')" "changed $PWD/app.h"
	equal "$(data '.boxes | .rebuild[2:] + .target[2:] | unique | join(" ")')" 1
	equal "$(data '[.waits[].wait_ns] | add')" \
		"$(stackpulse-analyze waits --format json | jq 'map(.wait_ns) | add')"
	contains "$(stackpulse-analyze report --baseline old.db --format table)" "$(data .comparison.headline)"
	contains "$(data .comparison.headline)" "CPU time"
	run -1 stackpulse-analyze html --baseline missing.db
	contains "$output" missing.db
}

@test "html writes to a file, to standard output, or for a terminal to the recording's name" {
	run -0 stackpulse-analyze html -o page.html
	equal "$output" ""
	checked stackpulse-analyze html | cmp - page.html
	zstd -q run.db -o other.db.zst
	contains "$(checked script -qec 'stackpulse-analyze html other.db.zst' /dev/null)" "wrote other.html"
	cmp other.html page.html
}

@test "html says why it cannot write, and spares the recording" {
	run -1 stackpulse-analyze html -o missing/page.html
	contains "$output" "cannot write missing/page.html"
	run -1 stackpulse-analyze html -o /dev/full
	contains "$output" "No space left"
	run -2 stackpulse-analyze html -o run.db
	cmp run.db "$SHARED/views/run.db"
	run -2 stackpulse-analyze html --max-processes 0
	run -1 stackpulse-analyze html --match "no such command"
	contains "$output" "no process"
}

@test "the page holds every process and sample, and no text of the workload outside its data" {
	stackpulse-analyze html -o page.html
	equal "$(data '.boxes.count | add')" "$(query 'SELECT count(*) FROM processes')"
	equal "$(data '.native.samples.weight | "\(length)|\(add)"')" \
		"$(query 'SELECT count(*), sum(weight) FROM samples')"
	contains "$(data '.strings[]')" "$MARKUP"
	run -1 grep -E 'onerror|https?:' page.html
}

@test "past its limits the page folds processes and thins samples, keeps the totals, and says so" {
	run -0 --separate-stderr stackpulse-analyze html -o page.html --max-processes 4 --max-samples 20
	contains "$stderr" "folded together"
	contains "$(data '.notes[]')" "folded together"
	contains "$(data '.notes[]')" "of the $(query 'SELECT printf("%,d", count(*)) FROM samples') samples"
	between "$(data '.boxes.id | length - 1')" 3 4
	between "$(data '.native.samples.weight | length')" 15 30
	equal "$(data '.boxes.count | add')" "$(query 'SELECT count(*) FROM processes')"
	equal "$(data '.native.samples.weight | add')" "$(query 'SELECT sum(weight) FROM samples')"
	between $(($(query 'SELECT sum(cpu_ns) / 1000 FROM processes') - $(data '.boxes.cpu | add'))) 0 4
}

@test "a filtered page keeps the ancestors of what it selects" {
	stackpulse-analyze html -o page.html --tool cc1
	# shellcheck disable=SC2016 # jq's variable.
	equal "$(data '.toolNames as $names | [.boxes.tool[1:][] | $names[.]] | join(" ")')" "sh gcc cc1"
	equal "$(data '.boxes.count | join(" ")')" "0 0 0 1"
	equal "$(data '.run.samples')" "$(query "SELECT count(*) FROM samples WHERE tool = 'cc1'")"
}

@test "the page tells of a container's limits, of held time and of a kill for lack of memory" {
	sqlite3 run.db "UPDATE recording SET cpus = 2, cpu_quota = 0.25, throttled_ns = NULL,
			memory_bytes = 1 << 30, memory_limit_bytes = 256 << 20, oom_kills = 1;
		UPDATE process SET start_ns = 0, end_ns = 9e9, cpu_ns = 1e9, queued_ns = 2e9,
			held_ns = 0.5e9, signal = 9, oom_killed = 1 WHERE id = 1"
	stackpulse-analyze html -o page.html
	equal "$(data '.run | "\(.cpus): \(.limits)"')" \
		"0.25: a quota of 0.25 CPUs on a machine with 2, 256 MiB of memory, 1 OOM kill"
	equal "$(data '.boxes | "\(.queued[1]) \(.held[1]) \(.blocked[1])"')" "2000000 500000 5500000"
	equal "$(data '.strings[.boxes.status[1]]')" "killed by the OOM killer"
}

@test "the page words durations and sizes as the terminal does" {
	need_command node
	local figures=(350 999999 1000000 9940000 10180 12345678 999400000 4200000000 119990000000 3725000000000)
	workload format_figures -I"$TESTS/.." "$TESTS"/../base/{units,text,alloc,error}.c -lm
	cp "$TESTS/../analyze/html/page/words.js" words.mjs
	# shellcheck disable=SC2016 # JavaScript's own substitutions.
	node --input-type=module -e 'import { formatDuration, formatSize } from "./words.mjs";
		for (const figure of process.argv.slice(1).map(Number))
			console.log(`${formatDuration(figure)}, ${formatSize(figure)}`)' "${figures[@]}" >page
	format_figures "${figures[@]}" >terminal
	diff terminal page
	equal "$(tail -n 1 page)" "62 min 05 s, 3.4 TiB"
}

@test "a command line too long for the page is cut, and the page says so" {
	local word
	word=$(printf '%0100000d' 0)
	# shellcheck disable=SC2016 # The recorded shell expands it.
	record -F 0 -- sh -c '/bin/true "$0" "$0"' "$word"
	run -0 stackpulse-analyze html -o page.html
	contains "$output" "1 command line is cut at 128 KiB"
	equal "$(data '[.strings[] | select(endswith("0 [cut]"))] | length')" 1
}
