#!/usr/bin/env bats
# stackpulse-analyze browse, driven by keys in tmux and judged by what is on the screen.
load common
load views

setup() {
	views_setup
	export LC_ALL=C.UTF-8
	unset NO_COLOR TMUX
}

teardown() {
	terminal kill-server 2>/dev/null || true
}

terminal() {
	tmux -u -f /dev/null -S "$BATS_TEST_TMPDIR/tmux" "$@" 3>&-
}

# browse [ARG...]: starts it at 80x24, and keeps its pid, its status and the terminal's modes.
# Later commands go to the newest session.
browse() {
	rm -f status
	cat >session <<-'END'
		trap : INT
		stty -g >modes-before
		sh -c 'echo $$ >pid; exec env $SETTINGS stackpulse-analyze browse "$@"' sh "$@"
		status=$?
		stty -g >modes-after
		echo $status >status
		read -r _
	END
	terminal set -g status off \; set -g default-terminal tmux-256color \; \
		new-session -d -x 80 -y 24 -e "SETTINGS=${SETTINGS:-}" sh session "$@"
	shows "${FIRST_WORDS:-q quit}"
}

press() {
	terminal send-keys "$@"
}

screen_matches() {
	local screen
	screen=$(terminal capture-pane -p)
	grep -qE -- "$1" <<<"$screen" || { printf '%s\nlacks: %s\n' "$screen" "$1" >&2 && false; }
}

# shows PATTERN...: waits for a line that matches each.
shows() {
	local pattern
	for pattern; do eventually screen_matches "$pattern"; done
}

lacks() {
	local screen
	screen=$(terminal capture-pane -p) || return
	! grep -E -- "$1" <<<"$screen"
}

# share_of PATTERN: the percentage on the first row that matches.
share_of() {
	terminal capture-pane -p | grep -E -m 1 -- "^[> ].*%.*$1" | grep -oE -m 1 '[0-9.]+%' | tr -d %
}

# click BUTTON COLUMN LINE, counted from 1, in the encoding that the program asked for.
click() {
	if [ "$(terminal display -p '#{mouse_sgr_flag}')" = 1 ]; then
		press -l $'\e'"[<$1;$2;$3M"$'\e'"[<$1;$2;$3m"
	else
		# shellcheck disable=SC2046 # One word for each byte.
		press -H $(printf '1b 5b 4d %x %x %x ' $((32 + $1)) $((32 + $2)) $((32 + $3)) \
			35 $((32 + $2)) $((32 + $3)))
	fi
}

# ends_with STATUS: and leaves the terminal as it found it.
ends_with() {
	eventually test -s status
	equal "$(cat status)" "$1"
	equal "$(cat modes-after)" "$(cat modes-before)"
	eventually terminal_is_restored
}

terminal_is_restored() {
	equal "$(terminal display -p '#{alternate_on} #{cursor_flag} #{mouse_any_flag}')" "0 1 0"
}

@test "browse starts with two levels open, heaviest first, and a pane on the selected process" {
	browse
	shows '^>100\.0% .*█+ ▾ cpu-clock' '▾ sh -c' '├ ▸ split 1000' '▸ gcc 日本語\.c$' 'exit 1'
	lacks cc1
	terminal capture-pane -p | grep -oE '^[> ] *[0-9.]+%' | tr -d '>%' | sort -c -rn
	equal "$(share_of '▸ split')" "$(query "SELECT printf('%.1f',
		100.0 * sum(cpu_ns * (tool = 'split')) / sum(cpu_ns)) FROM processes")"

	press / 'split 1000' Enter n
	shows "process +split, pid $(query "SELECT pid FROM processes WHERE tool = 'split'")," \
		'peak memory [0-9.]+ .iB, exit 0' 'time +[0-9.]+ s wall' 'directory .*/views' \
		'command +split 1000'
	press q
	ends_with 0
}

@test "browse goes down into functions, zooms, and inverts to callers" {
	browse
	press / heavy Enter
	shows '^>.* heavy split' '▾ main split' 'function +heavy' 'process +split'
	press k z
	shows '^>100\.0% .* main split' 'zoom [0-9.]+%:.* main$'
	between "$(share_of heavy)" 65 85
	between "$(share_of light)" 15 35

	press j l j
	shows '^>.* spin split'
	press i
	shows 'inverted' '100\.0% .*▾ spin split' '▸ light split'
	between "$(share_of heavy)" 65 85
	press i u
	shows '^>.* spin split' '100\.0% .* __libc_start[a-z_]*main|100\.0% .* libc'
	lacks inverted
}

@test "browse groups by tool and by source, and keeps its place in each" {
	browse
	press Tab
	shows '├ ▸ cc1$' '├ ▸ as$'
	press Tab / views/日本 Enter l
	shows '^>.*▾ 日本語\.c' '▸ cc1 ' '▸ as ' '\[no source file\]' 'source .*/views/日本語\.c: 3 processes'
	press 1
	shows '^>100\.0% .* cpu-clock' '▸ split 1000'
	press 3
	shows '^>.*▾ 日本語\.c'
	press / 'no such thing' Enter
	shows "No match for 'no such thing'"
}

@test "browse draws a flame graph whose boxes are as wide as their shares" {
	SETTINGS=NO_COLOR=1 browse --tool split
	press / heavy Enter k z f
	shows '^>main 100\.0%_+$' '^\|heavy [0-9.]+%_+\|light [0-9.]+%_*'
	local heavy
	heavy=$(terminal capture-pane -p | grep -oE '^\|heavy [0-9.]+%_+')
	between "${#heavy}" 52 68
	press Down Right Enter
	shows '^>light 100\.0%_+$' '^\|spin'
	run ! grep -E $'\e''\[([0-9]+;)*[34][0-8]' <(terminal capture-pane -p -e)
}

@test "browse answers the mouse" {
	browse
	click 0 40 5
	shows '^>.*▸ split|^>.*▸ gcc'
	click 0 40 5
	shows '^>.*▾ '
	click 0 18 2
	shows '├ ▸ cc1$'
	click 65 40 5
	shows 'tool +[a-z0-9]+: 1 process'
}

@test "browse shows help and whole command lines, and text from the workload stays inert" {
	browse
	press '?'
	shows 'zoom in' 'q, \^Q +quit'
	press Escape
	shows cpu-clock
	press / '<b>' Enter n d
	shows 'process +odd\\x1b\]2;retitled\\x07<b>' '</script><img' "'it'\\\\''s'" 'Esc back'
	[ "$(terminal display -p '#{pane_title}')" != retitled ]
	press -H ff
	press C-q
	ends_with 0
}

@test "browse follows the size of the terminal, down to one that holds nothing" {
	browse
	terminal resize-window -x 140 -y 40
	shows '^─{140}$' 'e hot path'
	terminal resize-window -x 3 -y 2
	press e f j l i '?' j q f G d q
	terminal resize-window -x 60 -y 12
	shows '^ stackpulse .* processes$' '\? help q quit'
	lacks ─
	press q
	ends_with 0
}

@test "browse keeps to ASCII outside a UTF-8 locale" {
	SETTINGS=LC_ALL=C browse
	shows '^>100\.0% .* #+ - cpu-clock' '\+ gcc \?\?\?\.c'
	run ! env LC_ALL=C grep '[^ -~]' <(terminal capture-pane -p)
}

@test "browse restores the terminal when a signal ends it" {
	browse
	press C-c
	ends_with 130
	for signal in TERM HUP; do
		browse
		kill -s $signal "$(cat pid)"
		ends_with $((128 + $(kill -l $signal)))
	done
}

@test "browse reads no sample until one is needed, and reports a failure after the screen is gone" {
	sqlite3 run.db 'UPDATE frame SET id = 1000000000 WHERE id = 1'
	browse
	shows '▸ split 1000'
	press e
	ends_with 1
	shows 'stackpulse-analyze: .*run\.db'
}

@test "browse walks a chain of 10,000 processes" {
	make_chain 10000
	browse
	press e
	shows '^> +0\.0% +1 us .*· \[sh itself\]$' 'pid 9999,'
	press f g
	shows '>sh 100\.0%|>cpu-clock'
	press q
	ends_with 0
}

@test "browse says what to use without a terminal" {
	run -1 --separate-stderr stackpulse-analyze browse
	# shellcheck disable=SC2154 # Set by run.
	contains "$stderr" "profile --tree"
	equal "$output" ""
	SETTINGS=TERM=dumb FIRST_WORDS="cannot draw on a terminal of type 'dumb'" browse
	ends_with 1
}

@test "browse opens with the answers, and folds each step into one row" {
	# shellcheck disable=SC2016 # make's variable.
	printf '%s\n' 'all: app.o; cmp -s app.c Makefile' 'app.o: ; gcc -c app.c && : $@' >Makefile
	echo 'int main(void) { return 0; }' >app.c
	run ! record -- make -s
	browse
	shows '^ failed +The build failed in .*cmp' '^ dearest +app\.o [0-9]' '▸ app\.o: gcc app\.c$'
	press a
	shows '^ +cmp \(pid [0-9]+\) ended' 'Esc back'
	press Escape / 'gcc -c' Enter l
	shows '▾ app\.o: gcc app\.c$' ' cc1 -quiet' ' as .*app\.o' 'step +4 processes' 'from +target app\.o'
	press 4
	shows '├ ▸ app\.o$'
}

@test "browse shows a compile by the user's headers, and the compiler's functions on request" {
	echo '#include <regex>' >slow.cc
	record -- g++ -c slow.cc
	[ "$(query 'SELECT count(*) FROM code_samples')" != 0 ] || skip "no probe reads this g++"
	browse
	press / /regex Enter
	shows '^>.* regex[a-z_.]* /usr/include' '▾ parsing'
	press c / toplev::main Enter
	shows '^>.* toplev::main'
	lacks '▾ parsing'
}

@test "browse follows a growing recording, and keeps the user's place" {
	rm run.db
	# The workload goes on at each line that it is sent, and ends with this test at the latest.
	exec 7> >(record -- sh -c 'gcc -c -xc /dev/null; read -r _; split 300; read -r _' 3>&-)
	eventually stackpulse-tree --tool as
	browse
	shows ', following' '▸ gcc /dev/null'
	press / 'cc1 -quiet' Enter
	shows '^>.* cc1 '
	echo >&7
	shows '▸ split 300' '^>.* cc1 ' '▾ gcc'
	echo >&7
	eventually lacks following
	shows '^>.* cc1 ' '5 processes'
	press q
	ends_with 0
	equal "$(query 'SELECT state FROM run')" complete
}
