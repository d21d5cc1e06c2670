-- The private tables of a recording. Only the views in views.sql are public.
-- A release may add tables, and columns that may be NULL, without a new format number: readers
-- take whatever a file lacks as no rows and NULL (read/upgrade.c).
-- Times are nanoseconds since the command started. NULL means not known.
--
-- A row of `sample` or `file_access` whose `batch` is not NULL stands for many rows. The batch is
-- a list as in digits.h, with an item for each of them. The item has a field for each column before
-- `batch`, which is added to the value in that column. The *_to columns say after how many digits
-- each field ends. An empty field is 0, and an id of 0 is NULL.

CREATE TABLE recording (
	id INTEGER PRIMARY KEY, -- always 1
	run_id TEXT NOT NULL,
	version TEXT NOT NULL,
	command TEXT,
	cwd TEXT,
	started_at TEXT,
	host TEXT,
	kernel TEXT,
	arch TEXT,
	cpus INTEGER,
	wall_ns INTEGER, -- so far, while recording
	exit_code INTEGER,
	signal INTEGER,
	state TEXT NOT NULL,
	capture TEXT,
	sampler TEXT,
	event TEXT,
	frequency_hz INTEGER,
	lost_records INTEGER,
	recorder_cpu_ns INTEGER,
	command_cpu_ns INTEGER, -- wait4's figure for the command and all that it reaped
	memory_bytes INTEGER, -- of the machine
	attached_pid INTEGER,
	kernel_sampled INTEGER,
	files_recorded INTEGER,
	off_cpu_recorded INTEGER,
	-- These four are about the command's cgroup and its ancestors.
	cpu_quota REAL, -- in CPUs
	throttled_ns INTEGER,
	memory_limit_bytes INTEGER,
	oom_kills INTEGER,
	cpu_model TEXT,
	started_unix_ns INTEGER -- started_at, with the fraction of a second
);

CREATE TABLE label (name TEXT NOT NULL, value TEXT NOT NULL);

-- The secrets of the recorder's environment that some other table holds, for readers to mask.
CREATE TABLE value_to_mask (value BLOB NOT NULL);

CREATE TABLE note (id INTEGER PRIMARY KEY, time_ns INTEGER, kind TEXT, message TEXT);

-- Paths and names. The same text may have several ids: the recorder's cache is bounded.
CREATE TABLE string (id INTEGER PRIMARY KEY, text TEXT NOT NULL);

-- One row for each name.
CREATE TABLE tool (id INTEGER PRIMARY KEY, name TEXT NOT NULL);

CREATE TABLE command (
	id INTEGER PRIMARY KEY,
	cmdline TEXT,
	argv TEXT,
	argv_raw BLOB,
	plain INTEGER -- no argument needs quotes, so the two above are left to follow from cmdline
);

-- Ids count from 1 with no gaps, in the order of discovery, so a parent's is below its child's.
CREATE TABLE process (
	id INTEGER PRIMARY KEY,
	parent_id INTEGER,
	depth INTEGER NOT NULL,
	pid INTEGER NOT NULL,
	start_ns INTEGER,
	end_ns INTEGER,
	cpu_ns INTEGER,
	user_ns INTEGER, -- the rest of cpu_ns is system time
	tool_id INTEGER,
	command_id INTEGER,
	max_rss_bytes INTEGER,
	samples INTEGER NOT NULL,
	-- The part of the CPU time that came before the first exec, and the parent's tool that used it.
	fork_tool_id INTEGER,
	fork_cpu_ns INTEGER,
	fork_user_ns INTEGER,
	execs INTEGER NOT NULL,
	partial INTEGER NOT NULL,
	exit_code INTEGER,
	signal INTEGER,
	threads INTEGER,
	queued_ns INTEGER,
	read_bytes INTEGER,
	write_bytes INTEGER,
	exe_id INTEGER,
	cwd_id INTEGER,
	source_id INTEGER,
	output_id INTEGER,
	held_ns INTEGER,
	oom_killed INTEGER,
	target_id INTEGER,
	origin_file_id INTEGER,
	origin_line INTEGER,
	rule_id INTEGER,
	cache INTEGER, -- enum cache_result
	origin_variable_id INTEGER
);

-- Ids are in time order, and may have gaps.
CREATE TABLE exec (
	id INTEGER PRIMARY KEY,
	process_id INTEGER NOT NULL,
	tool_id INTEGER,
	cpu_ns INTEGER,
	user_ns INTEGER,
	seq INTEGER NOT NULL, -- from 1
	start_ns INTEGER,
	command_id INTEGER,
	exe_id INTEGER,
	cwd_id INTEGER,
	-- The rest are ids of commands. Only compilers, linkers and the like have the first three.
	resolved_command_id INTEGER, -- the arguments with response files expanded, if there were any
	variables_id INTEGER, -- NAME=VALUE for each variable that steers the tool
	response_files_id INTEGER, -- for each one: @PATH, a newline, and its text
	environment_id INTEGER -- since the exec that it came from: NAME=VALUE if set, NAME if removed
);

-- A second copy of a block of rows of `process` or `exec`, laid out as packed.h says. Only large
-- recordings have any. No view reads it, and a reader takes a block without one from its table.
CREATE TABLE packed (
	table_name TEXT NOT NULL,
	block INTEGER NOT NULL,
	bytes BLOB, -- NULL if one of the rows has changed since
	PRIMARY KEY (table_name, block)
);

CREATE TABLE thread (
	id INTEGER PRIMARY KEY,
	process_id INTEGER NOT NULL,
	tid INTEGER NOT NULL,
	name_id INTEGER,
	start_ns INTEGER,
	end_ns INTEGER,
	cpu_ns INTEGER
);

CREATE TABLE module (id INTEGER PRIMARY KEY, path TEXT, build_id TEXT, symbols TEXT);

-- One row for each name in a module. The ids of function, frame and stack have no gaps.
CREATE TABLE function (id INTEGER PRIMARY KEY, name TEXT, module_id INTEGER);

CREATE TABLE frame (
	id INTEGER PRIMARY KEY,
	function_id INTEGER NOT NULL,
	file_id INTEGER,
	line INTEGER,
	inlined INTEGER NOT NULL,
	kind INTEGER NOT NULL, -- enum frame_kind
	last_line INTEGER, -- of the function's definition
	first_line INTEGER -- the same, for a function of a script
);

-- A prefix tree: the parent is the caller, and has the lower id. One call path may have several
-- nodes, since the recorder's cache is bounded.
-- A row is a chain of nodes with consecutive ids, each the parent of the next. So node N is in the
-- first row whose id is N or more.
CREATE TABLE stack (
	id INTEGER PRIMARY KEY, -- of the last node
	parent_id INTEGER, -- of the first node
	frame_id INTEGER NOT NULL, -- of the last node
	callers BLOB, -- the frames of the nodes id - 1, id - 2 and so on, listed as in digits.h
	width INTEGER -- of each of those in half-bytes, with the A before it
);

-- In time order. A process that has not yet executed anything has the exec of an ancestor.
CREATE TABLE sample (
	process_id INTEGER NOT NULL,
	exec_id INTEGER,
	stack_id INTEGER,
	weight INTEGER NOT NULL, -- nanoseconds for the CPU clock, or else events
	time_ns INTEGER NOT NULL,
	thread_id INTEGER,
	stack_end INTEGER NOT NULL, -- enum stack_end
	batch BLOB,
	process_to INTEGER,
	exec_to INTEGER,
	stack_to INTEGER,
	weight_to INTEGER,
	time_to INTEGER,
	thread_to INTEGER,
	end_to INTEGER
);

-- A thread's time asleep, like a sample: it blocked at time_ns, and the weight is how long.
CREATE TABLE wait (
	process_id INTEGER NOT NULL,
	exec_id INTEGER,
	stack_id INTEGER,
	weight INTEGER NOT NULL,
	time_ns INTEGER NOT NULL,
	thread_id INTEGER,
	stack_end INTEGER NOT NULL
);

-- A stretch in which a thread was seen blocked. Its row is replaced as the stretch grows.
CREATE TABLE wait_cause (
	id INTEGER PRIMARY KEY,
	process_id INTEGER NOT NULL,
	thread_id INTEGER,
	start_ns INTEGER NOT NULL,
	wait_ns INTEGER NOT NULL,
	kind INTEGER NOT NULL, -- enum cause_kind
	object_id INTEGER,
	-- The process that holds the lock, or is at the other end. It may be outside the recording.
	holder_pid INTEGER,
	holder_name_id INTEGER,
	holder_id INTEGER
);

-- A probe's reading of what a process was working on, and the time that it stands for. One that
-- could not be read has no stack. These are not in time order.
CREATE TABLE code_sample (
	process_id INTEGER NOT NULL,
	exec_id INTEGER,
	stack_id INTEGER,
	weight INTEGER NOT NULL, -- nanoseconds of CPU
	time_ns INTEGER NOT NULL,
	thread_id INTEGER,
	stack_end INTEGER NOT NULL,
	wall_ns INTEGER
);

-- Samples counted by tool and leaf function, so that a summary need not read them. 0 is unknown.
CREATE TABLE sample_total (
	tool_id INTEGER,
	function_id INTEGER,
	stack_end INTEGER,
	samples INTEGER NOT NULL,
	weight INTEGER,
	PRIMARY KEY (tool_id, function_id, stack_end)
) WITHOUT ROWID;

-- Readings of live processes, in time order: several a second, when a figure has changed.
CREATE TABLE gauge (
	process_id INTEGER NOT NULL,
	time_ns INTEGER NOT NULL,
	cpu_ns INTEGER, -- so far
	rss_bytes INTEGER
);

CREATE TABLE counter (
	process_id INTEGER NOT NULL,
	name_id INTEGER NOT NULL,
	value INTEGER,
	scaled INTEGER NOT NULL -- estimated, since the counter was multiplexed
);

-- In time order. A rename or a link is listed under its new path.
CREATE TABLE file_access (
	process_id INTEGER NOT NULL,
	time_ns INTEGER NOT NULL,
	path_id INTEGER NOT NULL,
	access INTEGER NOT NULL, -- enum file_access
	old_path_id INTEGER,
	batch BLOB,
	process_to INTEGER,
	time_to INTEGER,
	path_to INTEGER,
	access_to INTEGER,
	old_path_to INTEGER
);

-- What was seen of the files of a build's steps, from which `why` tells why each ran. The process
-- is the command whose files these are, or else the make or ninja that judged them.
CREATE TABLE file_fact (
	process_id INTEGER NOT NULL,
	kind INTEGER NOT NULL, -- enum fact_kind, in facts.h
	output_id INTEGER,
	input_id INTEGER,
	modified_ns INTEGER, -- of the input if there is one, or else of the output; often negative
	hash INTEGER -- XXH3 of the same file's contents
);
