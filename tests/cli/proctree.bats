#!/usr/bin/env bats
# stackpulse-tree on proctree's text logs.
load common
load tree

LOG=$TESTS/fixtures/proctree.log

@test "a log gives its tree, with a reused pid and a name that holds parentheses" {
	prints -Su --status "$LOG" <<-'EOF'
		make -j2: exit 2, 1.00 s wall, 0.87 s CPU, 0.9 CPUs busy
		5 processes
		  count tool          user     sys   cpu%
		      1 cc1           0.45    0.04   56.3
		      1 a (b) c) 7    0.20    0.07   31.0
		      1 as            0.05    0.02    8.0
		      1 make          0.02    0.01    3.4
		      1 gcc           0.01    0.00    1.1
		0 processes running
		3 maximum processes
		coverage: 100% of command lines

		100) make start=0.00 finish=1.00 utime=0.02 stime=0.01 exit=2
		  101) gcc start=0.01 finish=0.61 utime=0.01 stime=0.00 exit=0
		    102) cc1 start=0.02 finish=0.52 utime=0.45 stime=0.04 exit=0
		    103) as start=0.52 finish=0.60 utime=0.05 stime=0.02 exit=0
		  102) a (b) c) 7 start=0.62 finish=0.90 utime=0.20 stime=0.07 exit=3
	EOF
	prints -Cf --match check "$LOG" <<<$'100) make -j2\n  102) ./check > out; exit 3'
}

@test "line ends, blank lines, a byte order mark and pipes change nothing" {
	stackpulse-tree -SCu "$LOG" >expected
	sed 's/$/\r/' "$LOG" >crlf.log
	tr '\n' '\r' <"$LOG" >cr.log
	sed 's/^/\n \n/' "$LOG" >blank.log
	{ printf '\xef\xbb\xbf' && sed 1d "$LOG"; } >bom.log
	head -c -1 "$LOG" >unended.log
	for log in *.log; do
		stackpulse-tree -SCu "$log" 2>&1 | diff expected -
	done
	stackpulse-tree -SCu - <"$LOG" | diff expected -
	stackpulse-tree -SCu <(cat "$LOG") | diff expected -
}

@test "a real stat line is read" {
	cp "$(command -v cat)" 'a) (b'
	printf '0.0 1 root\n0.5 1 exit %s\n' "$('./a) (b' /proc/self/stat)" >real.log
	prints --threads real.log <<<'1) a) (b start=0.00 finish=0.50 threads=1'
}

@test "a cut last line is left out, with a note" {
	head -c -60 "$LOG" >cut.log
	run -0 stackpulse-tree -S cut.log
	contains "${lines[0]}" "cut.log: line $(wc -l <"$LOG"): the last line is cut short"
	contains "$output" "100) make start=0.00 finish=- (running)"
	printf '0.0 100 root\n0.1 100 fork 10' >cut.log
	contains "$(stackpulse-tree --summary cut.log)" $'\n1 processes\n'
}

@test "a line that makes no sense is reported with its number, and the rest is shown" {
	sed -e '3a what is this' -e '4a 0.021 101 fork nobody' -e '5a 0.03 7 exit 7 (cut) S 1' \
		"$LOG" >bad.log
	run -1 stackpulse-tree bad.log
	contains "${lines[0]}" "bad.log: line 4: expected SECONDS PID EVENT"
	contains "${lines[1]}" "bad.log: line 6: fork must be followed by"
	contains "${lines[2]}" "bad.log: line 8: exit must be followed by"
	contains "$output" "    103) as start=0.52"
}

@test "a command line may run over several lines" {
	sed '/cmdline gcc/a -o hello.o' "$LOG" >long.log
	run -0 stackpulse-tree -Cf long.log
	contains "${lines[0]}" "line 15: not an event"
	contains "$output" '101) gcc -c hello.c\n-o hello.o'
}

@test "a child may be logged before its fork, and forks that form a cycle end" {
	printf '%s\n' '0 1 root' '1 3 comm c' '1 2 fork 3' '2 1 fork 2' '3 8 fork 9' '4 9 fork 8' \
		'5 2 comm b' >early.log
	prints -f early.log <<-'EOF'
		1) [unknown] (running)
		  2) b (running)
		    3) c (running)
		9) [unknown] (running)
		  8) [unknown] (running)
	EOF
}

# exit_line SECONDS PID NAME USER_TICKS WAIT_STATUS [EXIT_SIGNAL]: with a stat line of 52 fields.
exit_line() {
	echo "$1 $2 exit $2 ($3) t 1 1 1 0 -1 0 0 0 0 0 $4 0 0 0 20 0 1 0 5 0 0" \
		"0 0 0 0 0 0 0 0 0 0 0 0 0 ${6:-17} 0 0 0 0 0 0 0 0 0 0 0 0 0 $5"
}

@test "a task that a signal killed is one process, with or without an exit line" {
	cat >killed.log <<-EOF
		0.000 1 root
		0.010 1 fork 2
		0.010 1 fork 3
		0.010 1 fork 4
		0.010 1 fork 5
		0.020 2 unknown 57f
		0.100 5 signal 10
		0.500 2 signal 15
		0.500 2 comm helper
		0.500 2 cmdline helper --serve
		$(exit_line 0.500 2 helper 7 15)
		0.510 2 comm helper
		0.510 2 cmdline
		0.510 2 signal 15
		0.510 1 signal 17
		0.600 3 comm hog
		0.600 3 cmdline
		0.600 3 signal 9
		0.700 4 exited
		0.800 1 fork 2
		0.900 2 comm again
		$(exit_line 0.900 2 again 1 256)
		0.900 2 exited
	EOF
	prints -Cu --status killed.log <<-'EOF'
		1) [unknown] start=0.00 finish=- utime=- stime=- exit=- (running)
		  2) helper --serve start=0.01 finish=0.50 utime=0.07 stime=0.00 signal=SIGTERM
		  3) hog start=0.01 finish=0.60 utime=- stime=- signal=SIGKILL
		  4) [unknown] start=0.01 finish=0.70 utime=- stime=- exit=-
		  5) [unknown] start=0.01 finish=- utime=- stime=- exit=- (running)
		  2) again start=0.80 finish=0.90 utime=0.01 stime=0.00 exit=1
	EOF
}

@test "a task may be reaped before its fork, and its exit held back until after it" {
	cat >late.log <<-EOF
		0.000 1 root
		0.100 2 exited
		0.100 3 comm killed
		0.100 3 cmdline
		0.100 3 signal 13
		0.200 1 fork 2
		0.090 2 comm quick
		0.090 2 cmdline quick a
		$(exit_line 0.090 2 quick 0 512)
		0.200 1 fork 3
		0.090 3 comm killed
		0.090 3 cmdline killed b
		$(exit_line 0.090 3 killed 0 13)
	EOF
	prints -Cf --status late.log <<-'EOF'
		1) [unknown] exit=- (running)
		  2) quick a exit=2
		  3) killed b signal=SIGPIPE
	EOF
}

@test "a thread's line does not count its process's CPU time again" {
	cat >threads.log <<-EOF
		0.000 1 root
		0.100 1 fork 2
		$(exit_line 2.000 2 ld.lld 300 0 -1)
		$(exit_line 2.000 1 ld.lld 300 0)
	EOF
	contains "$(stackpulse-tree --summary threads.log)" "2.00 s wall, 3.00 s CPU"
}

@test "every other line that wspy writes is read or passed over" {
	cat >all.log <<-EOF
		-0.000 1 root
		0.010 1 fork 2
		0.020 2 exec /usr/bin/sleep
		0.020 1 exec ?
		0.030 1 continued
		0.040 1 open /etc/passwd
		1.000 1 comm make
		1.000 1 cmdline make all
		1.000 1 futex 2 0.100000
		1.000 1 io_wait 1 0.100000 1 0.100000
		1.000 1 connect 1 0.100000
		1.000 1 nanosleep 1 0.100000
		1.000 1 wait 1 0.100000
		1.000 1 poll 1 0.100000
		1.000 1 io 1 2 3 4 5 6 7
		1.000 1 schedstat 0.500000 0.250000 9
		1.000 1 vmsize 2048 1 2 3 0
		1.000 1 targetcounter ipc instructions 12
		1.000 1 targetsample cycles 401000 3
		1.000 1 targetsamplelost cycles 1
		1.000 1 targetmap 400000 402000 0 /usr/bin/make
		$(exit_line 1.000 1 make 50 0)
		1.000 1 exited
		# ptrace-summary fork_events=1 exit_events=1 exec_events=2 unknown_traps=0 wait_eintr=0
	EOF
	prints -Cf --memory --waits all.log <<-'EOF'
		1) make all running=0.50 queued=0.25 blocked=0.25 rss=2.0MiB
		  2) sleep running=- queued=- blocked=- rss=- (running)
	EOF
}

@test "a script in a command line keeps its comments, blank lines and numbers" {
	printf '%s\n' '0 1 root' '1 1 cmdline sh -c a' '' '# b' '1 2 3' 'c' '1 1 exited' >script.log
	run -0 --separate-stderr stackpulse-tree -Cf script.log
	equal "$output" '1) sh -c a\n\n# b\n1 2 3\nc'
}
