#!/usr/bin/env bats
# What the probe reads from a real CPython: the system's, or the one at $PROBED_PYTHON.
load common
load code

PYTHON=${PROBED_PYTHON:-/usr/bin/python3}

@test "the release's row is what its own headers give" {
	"$TESTS/../scripts/python-layout" "$PYTHON" >row
	contains "$(<row)" ".minor = $("$PYTHON" -c 'import sys; print(sys.version_info.minor)'),"
	contains "$(<"$TESTS/../tracer/probe/python/layouts.inc")" "$(<row)"
}

# The lines are far apart and out of order, which takes the rarer forms of a line table.
matches_traceback() {
	mkdir 'é 漢'
	{
		cat <<-'EOF'
			import sys, time
			def describe(frame):
			    code = frame.f_code
			    name = getattr(code, "co_qualname", code.co_name)
			    outer = describe(frame.f_back) if frame.f_back else ""
			    return f"{outer}{name} {code.co_filename}:{frame.f_lineno}\n"
			def générateur():
			    text = describe(sys._getframe()); yield text, spin(time.process_time() + 0.2)
			def spin(end):
			    while time.process_time() < end: sum(range(99999))
			class 漢:
			    def __init__(self):
			        self.text, _ = max(
		EOF
		yes '' | head -n 700
		cat <<-'EOF'
			            générateur())
			sys.stdout.buffer.write(漢().text.encode())
		EOF
	} >'é 漢/a.py'
	record -- "$PYTHON" 'é 漢/a.py' >traceback
	equal "$(dearest_stack)" "$(<traceback)
spin $PWD/é 漢/a.py:10"
}

@test "a stack is Python's own traceback, for every capture and user" {
	each_mode matches_traceback
}

@test "each thread and forked worker is charged with its own CPU time, and sleep with none" {
	cat >a.py <<-EOF
		import os, threading, time
		def spin(seconds):
		    end = time.thread_time() + seconds * $SLOWDOWN
		    while time.thread_time() < end: sum(range(9999))
		def heavy(): spin(0.6)
		def light(): spin(0.2)
		def worker(): spin(0.3)
		def sleeper(): done.wait()
		if not os.fork():
		    worker()
		    os._exit(0)
		os.wait()
		done = threading.Event()
		threads = [threading.Thread(target=target) for target in (sleeper, heavy, light)]
		for thread in threads: thread.start()
		threads[1].join(), threads[2].join(), done.set()
	EOF
	USER_KIND=confined record -- "$PYTHON" a.py
	between "$(field_of script heavy "total_ns / $SLOWDOWN")" 400e6 700e6
	between "$(field_of script light "total_ns / $SLOWDOWN")" 100e6 300e6
	between "$(field_of script worker "total_ns / $SLOWDOWN")" 180e6 400e6
	between "$(code '[.[] | select(.name == "sleeper") | .total_ns] | add // 0' --by script)" 0 50e6
	equal "$(query "SELECT count(DISTINCT thread_id), count(DISTINCT process_id)
		FROM code_samples JOIN stack_frames USING (stack_id) WHERE function = 'spin'")" "3|2"
	equal "$(code '.[0] | "\(.kind) \(.name) \(.file):\(.line)"' --by script)" "script spin $PWD/a.py:2"
	equal "$(code '.[0] | "\(.kind) \(.name) \(.file):\(.line)"' --by line)" "line spin $PWD/a.py:4"
	equal "$(code '.[] | select(.name == "heavy") | .line' --by line --limit 0)" 5
}

@test "functions of one name stay apart, in code and in profiles" {
	for name in a b; do
		cat >$name.py <<-EOF
			import time
			def main():
			    end = time.process_time() + 0.15 * $SLOWDOWN
			    while time.process_time() < end: sum(range(9999))
			main()
		EOF
	done
	record -- "$PYTHON" -B -c 'import a, b'
	equal "$(field_of script main file | grep -F "$PWD" | sort | xargs)" "$PWD/a.py $PWD/b.py"
	stackpulse-analyze profile --code --format json >profile.json
	equal "$(jq -r '.[] | select(.function == "main") | .module' profile.json |
		grep -F "$PWD" | sort | xargs)" "$PWD/a.py $PWD/b.py"
	equal "$(query "SELECT count(*) FROM modules WHERE path GLOB '*.py'")" 0
	contains "$(stackpulse-analyze export --code --format folded)" ';<module>;main '
	contains "$(stackpulse-analyze profile --code --tree)" "main in b.py"
	contains "$(stackpulse-analyze code)" "a.py:4"
}

@test "a stack that is too deep keeps its innermost frames" {
	cat >a.py <<-EOF
		import time
		def spin():
		    while time.process_time() < 0.3 * $SLOWDOWN: sum(range(99999))
		def down(depth):
		    return down(depth - 1) if depth else spin()
		down(900)
	EOF
	record -F 0 -- "$PYTHON" a.py
	equal "$(dearest_stack | uniq -c | xargs)" "1 [truncated] 255 down $PWD/a.py:5 1 spin $PWD/a.py:3"
	equal "$(field_of script down total_ns)" "$(code '[.[] | select(.name == "down" or
		.name == "spin") | .self_ns] | add' --by script --limit 0)"
}

@test "a process has the line of the script that started it, not that of subprocess.py" {
	cat >a.py <<-'EOF'
		import os, subprocess, threading
		os.chdir("/")
		subprocess.run(["true", "first"])
		def later():
		    subprocess.check_output(["true", "second"])
		thread = threading.Thread(target=later)
		thread.start(), thread.join()
		os.waitpid(os.posix_spawnp("true", ["true", "third"], {}), 0)
	EOF
	USER_KIND=confined CAPTURE=ptrace record -- "$PYTHON" a.py
	equal "$(origin_of first) $(origin_of second) $(origin_of third)" \
		"$PWD/a.py:3 $PWD/a.py:5 $PWD/a.py:8"
}

@test "an unknown release gives one note and no names" {
	refuses_release python3.99 'long Py_Version = 0x036300f0, _PyRuntime[999], PyCode_Type;'
	contains "$(<note)" "not CPython 3.9 to"
	refuses_release python2.7 'long PyCode_Type;'
}
