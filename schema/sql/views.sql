-- The public views, which docs/schema.md describes. A column may be added, never changed.
-- Syntax that an older SQLite cannot parse would make it refuse the whole file.

CREATE VIEW run AS
SELECT run_id, version, command, cwd, started_at, host, kernel, arch, cpus, wall_ns, exit_code,
	signal, state, capture, sampler, event, frequency_hz, lost_records, recorder_cpu_ns,
	command_cpu_ns, memory_bytes, attached_pid, kernel_sampled, files_recorded, off_cpu_recorded,
	cpu_quota, throttled_ns, memory_limit_bytes, oom_kills, cpu_model
FROM recording;

CREATE VIEW labels AS SELECT name, value FROM label;

CREATE VIEW notes AS SELECT time_ns, kind, message FROM note;

CREATE VIEW processes AS
SELECT p.id, p.parent_id, p.depth, p.pid,
	(SELECT name FROM tool WHERE id = p.tool_id) AS tool,
	(SELECT text FROM string WHERE id = p.exe_id) AS exe,
	(SELECT cmdline FROM command WHERE id = p.command_id) AS cmdline,
	(SELECT coalesce(argv, CASE WHEN plain THEN '["' || replace(cmdline, ' ', '","') || '"]' END)
		FROM command WHERE id = p.command_id) AS argv,
	(SELECT text FROM string WHERE id = p.cwd_id) AS cwd,
	(SELECT text FROM string WHERE id = p.source_id) AS source,
	(SELECT text FROM string WHERE id = p.output_id) AS output,
	p.start_ns, p.end_ns, p.end_ns - p.start_ns AS wall_ns,
	p.cpu_ns, p.user_ns, p.cpu_ns - p.user_ns AS sys_ns, p.queued_ns,
	p.max_rss_bytes, p.read_bytes, p.write_bytes, p.threads, p.exit_code, p.signal, p.samples,
	CASE WHEN p.partial THEN 'partial' ELSE 'full' END AS observed,
	max(p.end_ns - max(p.start_ns, 0) - p.cpu_ns - p.queued_ns - coalesce(p.held_ns, 0), 0)
		AS blocked_ns,
	p.held_ns, p.oom_killed, (SELECT text FROM string WHERE id = p.target_id) AS target,
	(SELECT text FROM string WHERE id = p.origin_file_id) AS origin_file, p.origin_line,
	(SELECT text FROM string WHERE id = p.rule_id) AS rule,
	CASE p.cache WHEN 1 THEN 'hit' WHEN 2 THEN 'miss' END AS cache,
	(SELECT text FROM string WHERE id = p.origin_variable_id) AS origin_variable
FROM process p;

CREATE VIEW execs AS
SELECT e.id, e.process_id, e.seq, e.start_ns, e.cpu_ns,
	(SELECT name FROM tool WHERE id = e.tool_id) AS tool,
	(SELECT text FROM string WHERE id = e.exe_id) AS exe,
	c.cmdline,
	coalesce(c.argv, CASE WHEN c.plain THEN '["' || replace(c.cmdline, ' ', '","') || '"]' END)
		AS argv,
	coalesce(c.argv_raw, CASE WHEN c.plain
		THEN CAST(replace(c.cmdline || ' ', ' ', char(0)) AS BLOB) END) AS argv_raw,
	(SELECT text FROM string WHERE id = e.cwd_id) AS cwd,
	(SELECT cmdline FROM command WHERE id = e.resolved_command_id) AS resolved_cmdline,
	(SELECT cmdline FROM command WHERE id = e.variables_id) AS variables,
	(SELECT cmdline FROM command WHERE id = e.environment_id) AS environment
FROM exec e LEFT JOIN command c ON c.id = e.command_id;

CREATE VIEW threads AS
SELECT t.id, t.process_id, t.tid, (SELECT text FROM string WHERE id = t.name_id) AS name,
	t.start_ns, t.end_ns, t.cpu_ns
FROM thread t;

CREATE VIEW modules AS SELECT id, path, build_id, symbols FROM module
WHERE symbols IS NOT 'script';

CREATE VIEW frames AS
SELECT f.id, fn.name AS function,
	(SELECT path FROM module WHERE id = fn.module_id) AS module,
	(SELECT text FROM string WHERE id = f.file_id) AS file, f.line, f.inlined,
	CASE f.kind WHEN 0 THEN 'native' WHEN 1 THEN 'kernel' WHEN 2 THEN 'jit' WHEN 3 THEN 'header'
		WHEN 4 THEN 'template' WHEN 5 THEN 'function' WHEN 6 THEN 'pass' WHEN 7 THEN 'macro'
		WHEN 8 THEN 'script' END AS kind
FROM frame f LEFT JOIN function fn ON fn.id = f.function_id;

-- The casts and limits let SQLite index the nodes once for a query that looks many up.
CREATE VIEW stacks AS
WITH chain AS (
	SELECT *, id - coalesce(length(callers) * 2 / width, 0) AS first_id FROM stack LIMIT -1
), node AS (
	SELECT CAST(k.id - f.key AS INTEGER) AS id,
		CAST(CASE k.id - f.key WHEN first_id THEN parent_id ELSE k.id - f.key - 1 END
			AS INTEGER) AS parent_id,
		CAST(f.value AS INTEGER) AS frame_id
	FROM chain k, json_each(
		'["' || frame_id || replace(rtrim(hex(callers), 'F'), 'A', '","') || '"]'
	) f
	ORDER BY 1 LIMIT -1
)
SELECT id, parent_id, frame_id FROM node;

CREATE VIEW samples AS
SELECT process_id, exec_id, thread_id, time_ns, weight, stack_id,
	CASE stack_end WHEN 0 THEN 'complete' WHEN 1 THEN 'truncated' WHEN 2 THEN 'failed'
		WHEN 3 THEN 'kernel' END AS stack_end,
	(SELECT name FROM exec e JOIN tool t ON t.id = e.tool_id WHERE e.id = exec_id) AS tool,
	(SELECT (SELECT function FROM frames WHERE id = CASE k.id WHEN stack_id THEN frame_id
			ELSE substr(hex(callers), (k.id - stack_id - 1) * width + 2, width - 1) END)
		FROM stack k WHERE k.id >= stack_id ORDER BY k.id LIMIT 1) AS function,
	(SELECT (SELECT module FROM frames WHERE id = CASE k.id WHEN stack_id THEN frame_id
			ELSE substr(hex(callers), (k.id - stack_id - 1) * width + 2, width - 1) END)
		FROM stack k WHERE k.id >= stack_id ORDER BY k.id LIMIT 1) AS module
FROM (
	SELECT CAST(process_id + ifnull(substr(value, 1, process_to), 0)
			AS INTEGER) AS process_id,
		CAST(nullif(exec_id + ifnull(substr(value, process_to + 1, exec_to - process_to), 0), 0)
			AS INTEGER) AS exec_id,
		CAST(nullif(stack_id + ifnull(substr(value, exec_to + 1, stack_to - exec_to), 0), 0)
			AS INTEGER) AS stack_id,
		CAST(weight + ifnull(substr(value, stack_to + 1, weight_to - stack_to), 0)
			AS INTEGER) AS weight,
		CAST(time_ns + ifnull(substr(value, weight_to + 1, time_to - weight_to), 0)
			AS INTEGER) AS time_ns,
		CAST(nullif(thread_id + ifnull(substr(value, time_to + 1, thread_to - time_to), 0), 0)
			AS INTEGER) AS thread_id,
		stack_end + ifnull(substr(value, thread_to + 1, end_to - thread_to), 0)
			AS stack_end
	FROM sample LEFT JOIN json_each(
		'["' || replace(nullif(rtrim(substr(hex(batch), 2), 'F'), ''), 'A', '","') || '"]'
	)
);

-- json_each over a correlated walk, rather than one recursive query, lets SQLite walk only the
-- stacks that a query asks for. Each row of the walk has the frames that one row holds.
CREATE VIEW stack_frames AS
WITH used AS (
	SELECT stack_id FROM samples UNION SELECT stack_id FROM wait
	UNION SELECT stack_id FROM code_sample LIMIT -1
)
SELECT used.stack_id, place.key AS depth, f.function, f.module, f.file, f.line, f.kind
FROM used
CROSS JOIN json_each((
	WITH RECURSIVE walk (next_id, frame_ids) AS (
		SELECT used.stack_id, ''
		UNION ALL
		SELECT k.parent_id, rtrim(CASE k.id WHEN next_id THEN 'A' || k.frame_id || hex(k.callers)
			ELSE substr(hex(k.callers), (k.id - next_id - 1) * k.width + 1) END, 'F')
		FROM walk JOIN stack k ON k.id = (SELECT min(id) FROM stack WHERE id >= next_id)
		WHERE ifnull(k.parent_id, 0) < next_id
	)
	SELECT '["' || replace(substr(group_concat(frame_ids, ''), 2), 'A', '","') || '"]' FROM walk
)) place
CROSS JOIN frames f ON f.id = place.value;

CREATE VIEW waits AS
SELECT w.process_id, w.exec_id, w.thread_id, w.time_ns, w.weight AS wait_ns, w.stack_id,
	(SELECT name FROM exec e JOIN tool t ON t.id = e.tool_id WHERE e.id = w.exec_id) AS tool
FROM wait w;

CREATE VIEW wait_causes AS
SELECT process_id, thread_id, start_ns, wait_ns,
	CASE kind WHEN 1 THEN 'sleep' WHEN 2 THEN 'child' WHEN 3 THEN 'pipe' WHEN 4 THEN 'socket'
		WHEN 5 THEN 'lock' WHEN 6 THEN 'disk' WHEN 7 THEN 'terminal' ELSE 'other' END AS kind,
	(SELECT text FROM string WHERE id = object_id) AS object, holder_pid,
	(SELECT text FROM string WHERE id = holder_name_id) AS holder_name, holder_id
FROM wait_cause;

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
WITH sampled AS (
	SELECT tool, stack_id, count(*) AS samples FROM samples GROUP BY 1, 2
), once_per_stack AS (
	SELECT tool, function, module, min(depth) = 0 AS leaf, samples
	FROM sampled CROSS JOIN stack_frames USING (stack_id)
	GROUP BY tool, stack_id, function, module
)
SELECT tool, function, module, sum(leaf * samples) AS self_samples, sum(samples) AS total_samples
FROM once_per_stack GROUP BY tool, function, module;

CREATE VIEW gauges AS SELECT process_id, time_ns, cpu_ns, rss_bytes FROM gauge;

CREATE VIEW counters AS
SELECT process_id, (SELECT text FROM string WHERE id = name_id) AS name, value, scaled
FROM counter;

CREATE VIEW files AS
SELECT process_id, time_ns, (SELECT text FROM string WHERE id = path_id) AS path,
	CASE access WHEN 0 THEN 'read' WHEN 1 THEN 'write' WHEN 2 THEN 'rename'
		WHEN 3 THEN 'delete' WHEN 4 THEN 'link' END AS access,
	(SELECT text FROM string WHERE id = old_path_id) AS old_path
FROM (
	SELECT CAST(process_id + ifnull(substr(value, 1, process_to), 0)
			AS INTEGER) AS process_id,
		CAST(time_ns + ifnull(substr(value, process_to + 1, time_to - process_to), 0)
			AS INTEGER) AS time_ns,
		path_id + ifnull(substr(value, time_to + 1, path_to - time_to), 0)
			AS path_id,
		access + ifnull(substr(value, path_to + 1, access_to - path_to), 0)
			AS access,
		old_path_id + ifnull(substr(value, access_to + 1, old_path_to - access_to), 0)
			AS old_path_id
	FROM file_access LEFT JOIN json_each(
		'["' || replace(nullif(rtrim(substr(hex(batch), 2), 'F'), ''), 'A', '","') || '"]'
	)
);
