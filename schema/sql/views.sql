-- The public views, which docs/schema.md describes. A column may be added, never changed.

CREATE VIEW run AS
SELECT run_id, version, command, cwd, started_at, host, kernel, arch, cpus, wall_ns, exit_code,
	signal, state, capture, sampler, event, frequency_hz, lost_records, recorder_cpu_ns,
	command_cpu_ns, memory_bytes, attached_pid, kernel_sampled, files_recorded, off_cpu_recorded,
	cpu_quota, throttled_ns, memory_limit_bytes, oom_kills
FROM recording;

CREATE VIEW notes AS SELECT time_ns, kind, message FROM note;

CREATE VIEW processes AS
SELECT p.id, p.parent_id, p.depth, p.pid,
	(SELECT name FROM tool WHERE id = p.tool_id) AS tool,
	(SELECT text FROM string WHERE id = p.exe_id) AS exe,
	(SELECT cmdline FROM command WHERE id = p.command_id) AS cmdline,
	(SELECT argv FROM command WHERE id = p.command_id) AS argv,
	(SELECT text FROM string WHERE id = p.cwd_id) AS cwd,
	(SELECT text FROM string WHERE id = p.source_id) AS source,
	(SELECT text FROM string WHERE id = p.output_id) AS output,
	p.start_ns, p.end_ns, p.end_ns - p.start_ns AS wall_ns,
	p.cpu_ns, p.user_ns, p.cpu_ns - p.user_ns AS sys_ns, p.queued_ns,
	p.max_rss_bytes, p.read_bytes, p.write_bytes, p.threads, p.exit_code, p.signal, p.samples,
	CASE WHEN p.partial THEN 'partial' ELSE 'full' END AS observed,
	max(p.end_ns - max(p.start_ns, 0) - p.cpu_ns - p.queued_ns - coalesce(p.held_ns, 0), 0)
		AS blocked_ns,
	p.held_ns, p.oom_killed, (SELECT text FROM string WHERE id = p.target_id) AS target
FROM process p;

CREATE VIEW execs AS
SELECT e.id, e.process_id, e.seq, e.start_ns, e.cpu_ns,
	(SELECT name FROM tool WHERE id = e.tool_id) AS tool,
	(SELECT text FROM string WHERE id = e.exe_id) AS exe,
	c.cmdline, c.argv, c.argv_raw,
	(SELECT text FROM string WHERE id = e.cwd_id) AS cwd,
	(SELECT cmdline FROM command WHERE id = e.resolved_command_id) AS resolved_cmdline,
	(SELECT cmdline FROM command WHERE id = e.variables_id) AS variables
FROM exec e LEFT JOIN command c ON c.id = e.command_id;

CREATE VIEW threads AS
SELECT t.id, t.process_id, t.tid, (SELECT text FROM string WHERE id = t.name_id) AS name,
	t.start_ns, t.end_ns, t.cpu_ns
FROM thread t;

CREATE VIEW modules AS SELECT id, path, build_id, symbols FROM module;

CREATE VIEW frames AS
SELECT f.id, fn.name AS function,
	(SELECT path FROM module WHERE id = fn.module_id) AS module,
	(SELECT text FROM string WHERE id = f.file_id) AS file, f.line, f.inlined,
	CASE f.kind WHEN 0 THEN 'native' WHEN 1 THEN 'kernel' WHEN 2 THEN 'jit' WHEN 3 THEN 'header'
		WHEN 4 THEN 'template' WHEN 5 THEN 'function' WHEN 6 THEN 'pass' WHEN 7 THEN 'macro'
		WHEN 8 THEN 'script' END AS kind
FROM frame f LEFT JOIN function fn ON fn.id = f.function_id;

CREATE VIEW stacks AS SELECT id, parent_id, frame_id FROM stack;

-- json_each over a correlated walk, rather than one recursive query, lets SQLite walk only the
-- stacks that a query asks for.
CREATE VIEW stack_frames AS
SELECT s.id AS stack_id, step.key AS depth, f.function, f.module, f.file, f.line, f.kind
FROM stack s
CROSS JOIN json_each((
	WITH RECURSIVE walk (parent_id, frame_id) AS (
		SELECT s.parent_id, s.frame_id
		UNION ALL
		SELECT up.parent_id, up.frame_id FROM walk JOIN stack up ON up.id = walk.parent_id
		WHERE coalesce(up.parent_id, 0) < up.id
	)
	SELECT json_group_array(frame_id) FROM walk
)) step
CROSS JOIN frames f ON f.id = step.value
WHERE +s.id IN (
	SELECT stack_id FROM sample UNION SELECT stack_id FROM wait
	UNION SELECT stack_id FROM code_sample
);

CREATE VIEW samples AS
SELECT s.process_id, s.exec_id, s.thread_id, s.time_ns, s.weight, s.stack_id,
	CASE s.stack_end WHEN 0 THEN 'complete' WHEN 1 THEN 'truncated' WHEN 2 THEN 'failed'
		WHEN 3 THEN 'kernel' END AS stack_end,
	(SELECT name FROM exec e JOIN tool t ON t.id = e.tool_id WHERE e.id = s.exec_id) AS tool,
	(SELECT function FROM stack k JOIN frames f ON f.id = k.frame_id WHERE k.id = s.stack_id)
		AS function,
	(SELECT module FROM stack k JOIN frames f ON f.id = k.frame_id WHERE k.id = s.stack_id)
		AS module
FROM sample s;

CREATE VIEW waits AS
SELECT w.process_id, w.exec_id, w.thread_id, w.time_ns, w.weight AS wait_ns, w.stack_id,
	(SELECT name FROM exec e JOIN tool t ON t.id = e.tool_id WHERE e.id = w.exec_id) AS tool
FROM wait w;

CREATE VIEW code_samples AS
SELECT c.process_id, c.thread_id, c.time_ns, c.weight AS cpu_ns, c.wall_ns, c.stack_id, c.exec_id,
	(SELECT name FROM exec e JOIN tool t ON t.id = e.tool_id WHERE e.id = c.exec_id) AS tool
FROM code_sample c;

CREATE VIEW tools AS
SELECT (SELECT name FROM tool WHERE id = tool_id) AS tool, sum(processes) AS processes,
	sum(cpu_ns) AS cpu_ns, sum(user_ns) AS user_ns, sum(cpu_ns - user_ns) AS sys_ns,
	sum(wall_ns) AS wall_ns, max(max_rss_bytes) AS max_rss_bytes, sum(samples) AS samples
FROM (
	SELECT tool_id, 1 AS processes, NULL AS cpu_ns, NULL AS user_ns,
		end_ns - start_ns AS wall_ns, max_rss_bytes, 0 AS samples FROM process
	UNION ALL
	SELECT fork_tool_id, 0, fork_cpu_ns, fork_user_ns, NULL, NULL, 0 FROM process
	WHERE fork_cpu_ns > 0
	UNION ALL
	SELECT tool_id, 0, cpu_ns, user_ns, NULL, NULL, 0 FROM exec
	UNION ALL
	SELECT nullif(tool_id, 0), 0, NULL, NULL, NULL, NULL, samples FROM sample_total
)
GROUP BY tool_id;

CREATE VIEW functions AS
WITH RECURSIVE walk (tool_id, stack_id, samples, leaf, parent_id, frame_id) AS (
	SELECT tool_id, stack_id, samples, 1, k.parent_id, k.frame_id
	FROM (
		SELECT e.tool_id, s.stack_id, count(*) AS samples
		FROM sample s LEFT JOIN exec e ON e.id = s.exec_id GROUP BY 1, 2
	) JOIN stack k ON k.id = stack_id
	UNION ALL
	SELECT tool_id, stack_id, samples, 0, up.parent_id, up.frame_id
	FROM walk JOIN stack up ON up.id = walk.parent_id WHERE coalesce(up.parent_id, 0) < up.id
), once_per_stack AS (
	SELECT tool_id, f.function_id, max(leaf) AS leaf, max(samples) AS samples
	FROM walk JOIN frame f ON f.id = frame_id GROUP BY tool_id, stack_id, f.function_id
)
SELECT (SELECT name FROM tool WHERE id = tool_id) AS tool, fn.name AS function, m.path AS module,
	sum(leaf * samples) AS self_samples, sum(samples) AS total_samples
FROM once_per_stack JOIN function fn ON fn.id = function_id
LEFT JOIN module m ON m.id = fn.module_id
GROUP BY tool_id, fn.name, m.path;

CREATE VIEW gauges AS SELECT process_id, time_ns, cpu_ns, rss_bytes FROM gauge;

CREATE VIEW counters AS
SELECT process_id, (SELECT text FROM string WHERE id = name_id) AS name, value, scaled
FROM counter;

CREATE VIEW files AS
SELECT process_id, time_ns, (SELECT text FROM string WHERE id = path_id) AS path,
	CASE access WHEN 0 THEN 'read' WHEN 1 THEN 'write' WHEN 2 THEN 'rename'
		WHEN 3 THEN 'delete' WHEN 4 THEN 'link' END AS access,
	(SELECT text FROM string WHERE id = old_path_id) AS old_path
FROM file_access;
