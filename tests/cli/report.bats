#!/usr/bin/env bats
# stackpulse-analyze report, and --format markdown, as GitHub's own parser reads them.
# shellcheck disable=SC2016 # Backquotes are Markdown here.
load common
load reports
load gate

as_html() {
	need_command cmark-gfm
	cmark-gfm --unsafe -e table -e autolink -e strikethrough "$@"
}

# Prints the names of the tags in the HTML on standard input, each once.
tags() {
	grep -oP '<\K[a-z0-9!]+' | sort -u | xargs
}

MARKUP='<img src=x> [a](b) ![c](d) *e* __f__ ~~g~~ `h` ``` a|b \| &amp; http://i.example www.j.example @k #1'

@test "the page has the verdict, what changed and the dearest targets, and gates as diff does" {
	COMMON="INSERT INTO string VALUES (20, 'core'); UPDATE process SET target_id = 20 WHERE id > 1"
	baselines 99 100 101
	timed new 100 "$COMMON; $(grow 4 4); INSERT INTO label VALUES ('commit', 'abc123')"
	rejects 3 "FAILED: CPU time" report --fail-above 10 "${BASELINES[@]}" new.db
	contains "$(head -1 shown)" "too slow"
	contains "$(cat shown)" "**FAILED**: CPU time went from 8.00 s to 12.00 s (+50.00%)"
	contains "$(cat shown)" "What grew most: target core (+4.00 s)"
	contains "$(as_html shown)" "commit <code>abc123</code>"
	contains "$(cat shown)" '| 5.00 s | 9.00 s | +4.00 s | file | `/old/src/a.c` |'
	contains "$(rows .section report "${BASELINES[@]}" new.db)" "run verdict changes"
	contains "$(rows 'select(.section == "targets") | .markdown' report new.db)" '`core`'

	rejects 0 "" report -o page.md "${BASELINES[@]}" new.db
	contains "$(cat page.md)" "**slower**"
	rejects 0 "" report "${BASELINES[@]}" b2.db
	contains "$(cat shown)" "**no change beyond noise**"
	rejects 2 "needs a --baseline" report --fail-above 10 new.db
}

@test "a build that failed has its failure on the page, and no verdict" {
	printf 'all: a.o\n' >Makefile
	echo 'int a;' >a.c
	record -o good.db -- make -s
	echo 'int a(' >a.c
	run -2 record -- make -sB
	rejects 1 "no verdict" report --fail-above 10 --baseline good.db
	contains "$(head -1 shown)" "failed (exit 2)"
	contains "$(sed -n '/^### What failed/,$p' shown)" "-c -o a.o a.c"
}

@test "secrets are masked, those of a baseline too, unless that is turned off" {
	timed old 100 "UPDATE command SET cmdline = cmdline || ' -DAPI_TOKEN=oldsecret123' WHERE id = 2"
	timed new 100 "UPDATE recording SET command = 'deploy --password=newsecret456'"
	rejects 0 "" report --baseline old.db new.db
	contains "$(cat shown)" "API_TOKEN"
	run -1 grep -E 'oldsecret|newsecret' shown
	rejects 0 "" report --no-redact --baseline old.db new.db
	equal "$(grep -cE 'oldsecret|newsecret' shown)" 2
}

@test "the workload's words stay text, on the page and in a table" {
	timed old 100
	timed new 100 "$(grow 4 4); UPDATE recording SET command = '$MARKUP' || char(10) || '# x';
		UPDATE string SET text = '/old/$MARKUP.c' WHERE id = 1; UPDATE tool SET name = '$MARKUP' WHERE id = 3;
		INSERT INTO label VALUES ('$MARKUP', '$MARKUP');
		INSERT INTO note (time_ns, kind, message) VALUES (0, 'stuck', 'x' || char(10) || '\`\`\`' || char(10) || '$MARKUP')"
	stackpulse-analyze report --baseline old.db new.db | as_html >page.html
	equal "$(tags <page.html)" "code h2 h3 p pre strong table tbody td th thead tr"

	stackpulse-analyze sql --format markdown "SELECT '$MARKUP' AS a, 7 AS b" new.db | as_html >table.html
	equal "$(tags <table.html)" "code table tbody td th thead tr"
	equal "$(sed -n 's/<\/\?code>//g; s/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g; s/<td[^>]*>\(.*\)<\/td>/\1/p' \
		table.html)" "$MARKUP"$'\n7'
}

@test "the page fits a comment on GitHub, whatever the recording holds" {
	local long="replace(hex(zeroblob(40000)), '0', '*' || char(1, 769))"
	timed old 100
	timed new 100 "UPDATE recording SET command = $long; UPDATE tool SET name = $long || id;
		UPDATE string SET text = '/' || $long || id; INSERT INTO note (time_ns, kind, message) VALUES (0, 'stuck', $long);
		INSERT INTO label SELECT $long, $long FROM generate_series(1, 20)"
	stackpulse-analyze report --limit 0 --baseline old.db new.db >page.md
	between "$(wc -c <page.md)" 1000 65536
	iconv -f UTF-8 -t UTF-8 page.md >/dev/null
	contains "$(cat page.md)" "### Verdict"
}

@test "every report with --format markdown prints a table, and nothing in a fixed-width layout" {
	local command
	cp "$TESTS/fixtures/format-2.db.zst" run.db
	cp run.db old.db
	for command in profile phases sources timeline critical-path memory advice code \
		"diff old.db run.db" "trend old.db run.db"; do
		# shellcheck disable=SC2086 # Some commands have arguments.
		stackpulse-analyze $command --format markdown >page.md
		contains "$command: $(as_html page.md | tags)" " table "
		run -1 grep -E '^[^|].*   ' page.md
	done
}
