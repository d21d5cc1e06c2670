-- ClickHouse tables for `stackpulse-analyze export --format jsonl`: one for each view, with the
-- same name and columns. Ids mean something only within a run, so every key starts with run_id.

CREATE TABLE IF NOT EXISTS run (
	run_id UUID,
	version String,
	command Nullable(String),
	cwd Nullable(String),
	started_at Nullable(String),
	host Nullable(String),
	kernel Nullable(String),
	arch Nullable(String),
	cpus Nullable(UInt32),
	wall_ns Nullable(Int64),
	exit_code Nullable(Int64),
	signal Nullable(Int64),
	state String,
	capture Nullable(String),
	sampler Nullable(String),
	event Nullable(String),
	frequency_hz Nullable(UInt32),
	lost_records Nullable(Int64),
	recorder_cpu_ns Nullable(Int64),
	command_cpu_ns Nullable(Int64),
	memory_bytes Nullable(Int64),
	attached_pid Nullable(UInt32),
	kernel_sampled Nullable(UInt8),
	files_recorded Nullable(UInt8),
	off_cpu_recorded Nullable(UInt8),
	cpu_quota Nullable(Float64),
	throttled_ns Nullable(Int64),
	memory_limit_bytes Nullable(Int64),
	oom_kills Nullable(Int64),
	cpu_model Nullable(String)
) ENGINE = MergeTree ORDER BY run_id;

CREATE TABLE IF NOT EXISTS labels (
	run_id UUID,
	name String,
	value String
) ENGINE = MergeTree ORDER BY (run_id, name);

CREATE TABLE IF NOT EXISTS notes (
	run_id UUID,
	time_ns Nullable(Int64),
	kind Nullable(String),
	message Nullable(String)
) ENGINE = MergeTree ORDER BY run_id;

CREATE TABLE IF NOT EXISTS processes (
	run_id UUID,
	id UInt32,
	parent_id Nullable(UInt32),
	depth UInt32,
	pid UInt32,
	tool Nullable(String),
	exe Nullable(String),
	cmdline Nullable(String),
	argv Nullable(String),
	cwd Nullable(String),
	source Nullable(String),
	output Nullable(String),
	start_ns Nullable(Int64),
	end_ns Nullable(Int64),
	wall_ns Nullable(Int64),
	cpu_ns Nullable(Int64),
	user_ns Nullable(Int64),
	sys_ns Nullable(Int64),
	queued_ns Nullable(Int64),
	max_rss_bytes Nullable(Int64),
	read_bytes Nullable(Int64),
	write_bytes Nullable(Int64),
	threads Nullable(Int64),
	exit_code Nullable(Int64),
	signal Nullable(Int64),
	samples Int64,
	observed String,
	blocked_ns Nullable(Int64),
	held_ns Nullable(Int64),
	oom_killed Nullable(UInt8),
	target Nullable(String),
	origin_file Nullable(String),
	origin_line Nullable(UInt32),
	rule Nullable(String),
	cache Nullable(String),
	origin_variable Nullable(String)
) ENGINE = MergeTree ORDER BY (run_id, id);

CREATE TABLE IF NOT EXISTS execs (
	run_id UUID,
	id UInt32,
	process_id UInt32,
	seq UInt32,
	start_ns Nullable(Int64),
	cpu_ns Nullable(Int64),
	tool Nullable(String),
	exe Nullable(String),
	cmdline Nullable(String),
	argv Nullable(String),
	argv_raw Nullable(String),
	cwd Nullable(String),
	resolved_cmdline Nullable(String),
	variables Nullable(String),
	environment Nullable(String)
) ENGINE = MergeTree ORDER BY (run_id, id);

CREATE TABLE IF NOT EXISTS threads (
	run_id UUID,
	id UInt32,
	process_id UInt32,
	tid UInt32,
	name Nullable(String),
	start_ns Nullable(Int64),
	end_ns Nullable(Int64),
	cpu_ns Nullable(Int64)
) ENGINE = MergeTree ORDER BY (run_id, id);

CREATE TABLE IF NOT EXISTS tools (
	run_id UUID,
	tool Nullable(String),
	processes Int64,
	cpu_ns Nullable(Int64),
	user_ns Nullable(Int64),
	sys_ns Nullable(Int64),
	wall_ns Nullable(Int64),
	max_rss_bytes Nullable(Int64),
	samples Int64
) ENGINE = MergeTree ORDER BY run_id;

CREATE TABLE IF NOT EXISTS functions (
	run_id UUID,
	tool Nullable(String),
	function Nullable(String),
	module Nullable(String),
	self_samples Int64,
	total_samples Int64
) ENGINE = MergeTree ORDER BY run_id;

CREATE TABLE IF NOT EXISTS counters (
	run_id UUID,
	process_id UInt32,
	name Nullable(String),
	value Nullable(Int64),
	scaled UInt8
) ENGINE = MergeTree ORDER BY (run_id, process_id);

CREATE TABLE IF NOT EXISTS gauges (
	run_id UUID,
	process_id UInt32,
	time_ns Int64,
	cpu_ns Nullable(Int64),
	rss_bytes Nullable(Int64)
) ENGINE = MergeTree ORDER BY (run_id, process_id, time_ns);

CREATE TABLE IF NOT EXISTS files (
	run_id UUID,
	process_id UInt32,
	time_ns Int64,
	path Nullable(String),
	access String,
	old_path Nullable(String)
) ENGINE = MergeTree ORDER BY (run_id, process_id, time_ns);

CREATE TABLE IF NOT EXISTS modules (
	run_id UUID,
	id UInt32,
	path Nullable(String),
	build_id Nullable(String),
	symbols Nullable(String)
) ENGINE = MergeTree ORDER BY (run_id, id);

CREATE TABLE IF NOT EXISTS frames (
	run_id UUID,
	id UInt32,
	function Nullable(String),
	module Nullable(String),
	file Nullable(String),
	line Nullable(UInt32),
	inlined UInt8,
	kind String
) ENGINE = MergeTree ORDER BY (run_id, id);

CREATE TABLE IF NOT EXISTS stacks (
	run_id UUID,
	id UInt32,
	parent_id Nullable(UInt32),
	frame_id UInt32
) ENGINE = MergeTree ORDER BY (run_id, id);

CREATE TABLE IF NOT EXISTS stack_frames (
	run_id UUID,
	stack_id UInt32,
	depth UInt32,
	function Nullable(String),
	module Nullable(String),
	file Nullable(String),
	line Nullable(UInt32),
	kind String
) ENGINE = MergeTree ORDER BY (run_id, stack_id, depth);

CREATE TABLE IF NOT EXISTS samples (
	run_id UUID,
	process_id UInt32,
	exec_id Nullable(UInt32),
	thread_id Nullable(UInt32),
	time_ns Int64,
	weight Int64,
	stack_id Nullable(UInt32),
	stack_end String,
	tool Nullable(String),
	function Nullable(String),
	module Nullable(String)
) ENGINE = MergeTree ORDER BY (run_id, process_id, time_ns);

CREATE TABLE IF NOT EXISTS waits (
	run_id UUID,
	process_id UInt32,
	exec_id Nullable(UInt32),
	thread_id Nullable(UInt32),
	time_ns Int64,
	wait_ns Int64,
	stack_id Nullable(UInt32),
	tool Nullable(String)
) ENGINE = MergeTree ORDER BY (run_id, process_id, time_ns);

CREATE TABLE IF NOT EXISTS wait_causes (
	run_id UUID,
	process_id UInt32,
	thread_id Nullable(UInt32),
	start_ns Int64,
	wait_ns Int64,
	kind LowCardinality(String),
	object Nullable(String),
	holder_pid Nullable(UInt32),
	holder_name Nullable(String),
	holder_id Nullable(UInt32)
) ENGINE = MergeTree ORDER BY (run_id, process_id, start_ns);

CREATE TABLE IF NOT EXISTS code_samples (
	run_id UUID,
	process_id UInt32,
	thread_id Nullable(UInt32),
	time_ns Int64,
	cpu_ns Int64,
	wall_ns Nullable(Int64),
	stack_id Nullable(UInt32),
	exec_id Nullable(UInt32),
	tool Nullable(String)
) ENGINE = MergeTree ORDER BY (run_id, process_id, time_ns);
