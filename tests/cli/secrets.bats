#!/usr/bin/env bats
# Masking: made-up secrets are planted in a real run, and then looked for in the bytes of each output.
# shellcheck disable=SC2016 # The dollars are for the recorded shell.
load common

# Every secret holds the mark, and nothing else does.
MARK=Zq7$((6 * 7))x

plant() {
	echo 'int x;' >a.c
	echo "-DAPI_TOKEN=${MARK}rsp -S a.c" >flags
	mkdir -m 777 "in-${MARK}env"
	cat >job <<-'END'
		m=$1
		/bin/true "${m}early"
		/bin/true "--password=it's ${m}option" --token "${m}early" "https://me:${m}url@example.com/"
		sh -c "DB_PASSWORD='$m shell' true -H \"Authorization: Bearer ${m}header\""
		/bin/true "gh"p_"$m$m$m$m$m$m" "ticket-$m-pattern"
		(cd "in-$DEPLOY_SECRET" && /bin/true "$DEPLOY_SECRET")
		NPM_TOKEN=${m}changed /bin/true
		gcc @flags
		split 60
	END
	sed -i "1s/.*/m=$MARK/" job
	DEPLOY_SECRET=${MARK}env UNUSED_TOKEN=unused-$MARK record --env --label "api-token=${MARK}label" \
		"$@" -- sh job --secret "${MARK}command"
}

PATTERN=(--redact-pattern 'ticket-[^-]+-pattern')

plant_with_ptrace() {
	CAPTURE=ptrace plant --files
}

setup() {
	common_setup
	workload split
	once planted plant_with_ptrace
	PLANTED=$SHARED/planted/run.db
}

# secrets_in: prints how many different secrets its input holds.
secrets_in() {
	grep -aoE "$MARK ?[a-z-]*" | sort -u | wc -l
}

export_as() {
	stackpulse-analyze export --format "$@" "$PLANTED"
}

page_data() {
	stackpulse-analyze html "$@" "$PLANTED" | tee page |
		sed -n 's/.*<script id="recording"[^>]*>\([^<]*\)<.*/\1/p' | base64 -d | zcat
	cat page
}

@test "a recording is exact, but holds no secret of the environment that the build did not show" {
	between "$(secrets_in <"$PLANTED")" 12 99
	run -1 grep -a "unused-$MARK" "$PLANTED"
}

@test "what is made to be shown is masked, unless --no-redact is given" {
	local format
	for format in svg pprof perfetto otlp; do
		export_as "$format" "${PATTERN[@]}" | zcat -f >masked
		equal "$format $(secrets_in <masked)" "$format 0"
		grep -aq -- '--secret REDACTED' masked
		export_as "$format" --no-redact | zcat -f | grep -a -- "--secret ${MARK}command" >/dev/null
	done
	page_data "${PATTERN[@]}" >masked
	equal "$(secrets_in <masked)" 0
	grep -aq -- '--secret REDACTED' masked
	between "$(page_data --no-redact | secrets_in)" 8 99
}

@test "rows and compile_commands.json are exact, unless --redact is given" {
	contains "$(export_as csv --view processes)" "${MARK}url"
	contains "$(export_as compile-commands)" "-DAPI_TOKEN=${MARK}rsp"
	contains "$(export_as compile-commands --redact)" '"-DAPI_TOKEN=REDACTED"'
	export_as csv "${PATTERN[@]}" -o rows
	export_as jsonl "${PATTERN[@]}" -o rows
	equal "$(cat rows/* | secrets_in)" 0
	run -1 grep -i "$(printf %s "$MARK" | od -An -tx1 | tr -d ' ')" rows/*
}

@test "scrub changes only the secrets, and leaves none in any byte" {
	cp "$PLANTED" run.db
	sqlite3 run.db "PRAGMA secure_delete = OFF;
		CREATE TABLE later (words TEXT); INSERT INTO later VALUES ('x --token=${MARK}later');
		INSERT INTO note (kind, message) VALUES ('stuck', printf('%.9000c', 'x') || ' ${MARK}freed');
		DELETE FROM note WHERE kind = 'stuck'" >/dev/null
	grep -aq "${MARK}freed" run.db
	cp run.db before.db
	TMPDIR=missing stackpulse-analyze scrub "${PATTERN[@]}" -o clean.db
	cmp run.db before.db
	equal "$(secrets_in <clean.db) $(echo clean.db*)" '0 clean.db'
	equal "$(query 'PRAGMA integrity_check; SELECT words FROM later' clean.db)" $'ok\nx --token=REDACTED'
	equal "$(query "SELECT cmdline, argv, replace(hex(argv_raw), '00', ' ') LIKE '% 5245444143544544 %'
		FROM execs WHERE cmdline LIKE '%example.com%'" clean.db)" \
		'/bin/true --password=REDACTED --token REDACTED https://me:REDACTED@example.com/|["/bin/true","--password=REDACTED","--token","REDACTED","https://me:REDACTED@example.com/"]|1'
	equal "$(query 'SELECT * FROM tools; SELECT * FROM samples' clean.db)" \
		"$(query 'SELECT * FROM tools; SELECT * FROM samples')"
	stackpulse-analyze scrub "${PATTERN[@]}" -o clean.db.zst
	zstd -dc clean.db.zst | cmp - clean.db
}

@test "scrub reads a compressed recording of the first format, and refuses to replace its input" {
	cp "$TESTS/fixtures/format-1.db.zst" run.db
	stackpulse-analyze scrub --redact-pattern 'collect[0-9]' -o clean.db
	contains "$(stackpulse-tree clean.db)" '13561) REDACTED'
	run -1 grep -aF collect2 clean.db
	run -2 stackpulse-analyze scrub -o ./run.db
	cmp run.db "$TESTS/fixtures/format-1.db.zst"
}

records_masked() {
	plant "${PATTERN[@]}"
	equal "$(cat run.db* | secrets_in)" 0
	equal "$(query 'PRAGMA integrity_check; SELECT command FROM run')" $'ok\nsh job --secret REDACTED'
}

@test "--redact stores no secret, not even one that was named only after it had been stored" {
	each_mode records_masked self:bpf confined:ptrace
}

@test "a secret of the recorder's environment is masked later, whatever its bytes" {
	local value=$'a "b" \'c\' \xff\\'$MARK
	MY_PASSWORD=$value record -F 0 -- true "$value" "<$value>"
	stackpulse-analyze scrub -o clean.db
	equal "$(secrets_in <clean.db) $(query 'SELECT command FROM run' clean.db)" \
		"0 true REDACTED '<REDACTED>'"
}

has_diagnosis() {
	[ "$(query "SELECT count(*) FROM notes WHERE kind = 'stuck' AND message LIKE '%--token%'")" -gt 0 ]
}

@test "a growing recording and its log hold no secret, in a command or in a diagnosis" {
	mkfifo gate
	MY_TOKEN=${MARK}env record -F 0 --redact --stuck-after 100ms -- \
		sh -c 'read -r line <gate' --token "it's ${MARK}option" "${MARK}env" 2>said 3>&- &
	local recorder=$! status=0
	eventually has_diagnosis || status=$?
	cat run.db run.db-wal >growing || status=$?
	stackpulse-analyze scrub -o copy.db || status=$?
	echo >gate
	wait "$recorder"
	equal "$status $(cat growing run.db said | secrets_in)" '0 0'
	equal "$(query 'SELECT state FROM run' copy.db) $(echo copy.db*)" 'recording copy.db'
}

@test "rerun leaves a masked variable to the user" {
	stackpulse-analyze rerun --redact --pid "$(query "SELECT pid FROM processes p JOIN execs e
		ON e.process_id = p.id WHERE environment LIKE '%NPM_TOKEN=%'" "$PLANTED")" "$PLANTED" >script
	contains "$(<script)" '# The value of NPM_TOKEN was masked'
	run -1 grep NPM_TOKEN= script
}

@test "a pattern that could not work is refused before anything runs" {
	run -125 stackpulse-run --redact-pattern '(' -- touch ran
	contains "$output" "not '('"
	[ ! -e ran ]
	run -2 export_as svg --redact-pattern 'id\d+'
	contains "$output" 'write [0-9]'
	run -2 export_as svg --no-redact --redact-pattern x
}
