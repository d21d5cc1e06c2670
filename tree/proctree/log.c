/*
 * Parsing proctree's logs. wspy traces with ptrace, and writes a task's lines at two moments:
 *
 *   when it stops on its way out:  comm, cmdline, any figures, exit
 *   when it is reaped:             exited; or, if a signal killed it, comm, cmdline and signal
 *
 * The first group may be missing, as after SIGKILL. Either may come before the task's fork.
 */
#include "tree/proctree/log.h"

#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/map.h"
#include "base/path.h"
#include "base/proc_stat.h"
#include "base/text.h"
#include "base/units.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"
#define DIGITS "0123456789"
#define NS_PER_TICK (NS_PER_S / 100) /* USER_HZ, which is 100 wherever wspy runs */
#define MAX_SECONDS 100000000 /* three years */

#define MAX_SIGNAL 127

struct parser;

struct line {
	int64_t time_ns;
	uint32_t pid;
	const struct event *event; /* NULL for one that is of no use here */
	const char *rest;
};

struct event {
	const char *name;
	/* Returns what is wrong with the line, or NULL. */
	const char *(*take)(struct parser *parser, const struct line *line);
};

/* Which lines of a task have been seen. */
struct progress {
	bool forked, stopped, reaped;
	int64_t named_ns; /* the time written on its last comm line, or UNKNOWN */
};

struct parser {
	struct proctree_log log;
	VEC(struct progress) progress; /* of each of log.processes */
	size_t line_number;
	int64_t logged_ns, now_ns; /* the last line's time as written, and as used */
	struct map places; /* of the last task that had each pid */

	/* The text of the last event, if line breaks in it may make it go on over more lines. */
	enum { TEXT_NONE, TEXT_CMDLINE, TEXT_PATH } open_text;
	uint32_t text_pid;
	struct text cmdline;
	size_t cmdline_size; /* without the blank lines and comments at its end */
};

static const struct event *find_event(const char *name, size_t length);

static bool ends_word(char byte)
{
	return strchr(BLANKS "\r\n", byte);
}

/* Moves past the pid and returns it, or returns 0. */
static uint32_t read_pid(const char **at)
{
	const char *start = *at + strspn(*at, BLANKS);
	size_t length = strspn(start, DIGITS);

	if (!length || length > 9 || !ends_word(start[length]))
		return 0;
	*at = start + length;
	return strtoul(start, NULL, 10);
}

static bool read_line(const char *at, struct line *line)
{
	const char *sign = at + strspn(at, BLANKS); /* its clock can be set back */
	const char *start = sign + (*sign == '-');
	char *end;
	double seconds = strtod(start, &end);

	at = start + strspn(start, DIGITS ".");
	if (at == start || at != end || seconds > MAX_SECONDS || !(line->pid = read_pid(&at)))
		return false;
	at += strspn(at, BLANKS);

	size_t length = strcspn(at, BLANKS "\r\n");

	line->time_ns = start == sign ? llround(seconds * NS_PER_S) : 0;
	line->rest = at + length + (at[length] == ' ' || at[length] == '\t');
	line->event = find_event(at, length);
	return length;
}

static size_t mark_length(const char *text)
{
	return starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
}

bool proctree_log_detect(const char *text)
{
	struct line line;

	for (text += mark_length(text); *text; text += strspn(text, "\r\n")) {
		if (read_line(text, &line) && line.event)
			return true;
		text += strcspn(text, "\r\n");
	}
	return false;
}

static void complain(struct parser *parser, const char *complaint)
{
	if (parser->log.complaints.count < MAX_COMPLAINTS)
		vec_push(&parser->log.complaints,
			 xasprintf("line %zu: %s", parser->line_number, complaint));
}

static struct logged_process *process_at(struct parser *parser, uint32_t place)
{
	return &parser->log.processes.items[place - 1];
}

static struct progress *progress_at(struct parser *parser, uint32_t place)
{
	return &parser->progress.items[place - 1];
}

static uint32_t add_process(struct parser *parser, uint32_t pid)
{
	vec_push(&parser->log.processes, (struct logged_process){ .pid = pid,
								  .start_ns = parser->now_ns,
								  .end_ns = UNKNOWN,
								  .user_ns = UNKNOWN,
								  .sys_ns = UNKNOWN,
								  .queued_ns = UNKNOWN,
								  .max_rss_bytes = UNKNOWN,
								  .threads = UNKNOWN,
								  .exit_code = UNKNOWN,
								  .signal = UNKNOWN });
	vec_push(&parser->progress, (struct progress){ .named_ns = UNKNOWN });
	return map_at(&parser->places, pid)->number = parser->log.processes.count;
}

/* The last task that had this pid, or 0. */
static uint32_t last_process(const struct parser *parser, uint32_t pid)
{
	const union map_value *place = map_find(&parser->places, pid);

	return place ? place->number : 0;
}

/* The task that a line is about. Once one has ended in full, its pid is that of a new one. */
static uint32_t find_process(struct parser *parser, uint32_t pid)
{
	uint32_t place = last_process(parser, pid);
	const struct progress *progress = place ? progress_at(parser, place) : NULL;

	return progress && !(progress->stopped && progress->reaped) ? place :
								      add_process(parser, pid);
}

/* The task that a fork starts: one that was logged ahead of it, or else a new one. */
static uint32_t start_process(struct parser *parser, uint32_t pid)
{
	uint32_t place = last_process(parser, pid);

	if (!place || progress_at(parser, place)->forked)
		place = add_process(parser, pid);
	progress_at(parser, place)->forked = true;
	return place;
}

static const char *take_root(struct parser *parser, const struct line *line)
{
	start_process(parser, line->pid);
	return NULL;
}

static const char *take_fork(struct parser *parser, const struct line *line)
{
	const char *at = line->rest;
	uint32_t child_pid = read_pid(&at);

	if (!child_pid || child_pid == line->pid)
		return "fork must be followed by the child's pid";

	uint32_t parent = find_process(parser, line->pid), child = start_process(parser, child_pid);

	process_at(parser, child)->parent = parent;
	return NULL;
}

/* An empty value replaces nothing: a zombie shows no command line. */
static void replace(char **string, const char *value)
{
	size_t length = strlen(value);

	while (length && strchr(BLANKS, value[length - 1]))
		length--;
	if (length)
		free(TAKE(*string, xmemdup(value, length)));
}

static bool ticks_valid(int64_t ticks)
{
	return ticks >= 0 && ticks <= MAX_SECONDS * (NS_PER_S / NS_PER_TICK);
}

static const char *take_exit(struct parser *parser, const struct line *line)
{
	uint32_t place = find_process(parser, line->pid);
	struct logged_process *process = process_at(parser, place);
	struct proc_stat stat;

	process->end_ns = MAX(parser->now_ns, process->start_ns);
	progress_at(parser, place)->stopped = true;
	if (!proc_stat_parse(line->rest, &stat) || !ticks_valid(stat.user_ticks) ||
	    !ticks_valid(stat.sys_ticks) || stat.threads < 0 || stat.threads > INT32_MAX)
		return "exit must be followed by a /proc/PID/stat line";
	if (!known(progress_at(parser, place)->named_ns))
		replace(&process->name, stat.name);
	/* A thread's line has the times of its whole process, as the process's own line does. */
	if (stat.exit_signal != -1) {
		process->user_ns = stat.user_ticks * NS_PER_TICK;
		process->sys_ns = stat.sys_ticks * NS_PER_TICK;
	}
	process->threads = stat.threads;
	/* The line is read at a ptrace stop, when old kernels show that stop's code instead. */
	if (stat.wait_status > 0 && stat.wait_status <= UINT8_MAX)
		process->signal = WTERMSIG(stat.wait_status);
	else if (stat.wait_status >= 0 && WIFEXITED(stat.wait_status))
		process->exit_code = WEXITSTATUS(stat.wait_status);
	return NULL;
}

static void reap(struct parser *parser, uint32_t place)
{
	struct logged_process *process = process_at(parser, place);

	process->end_ns = known_or(process->end_ns, MAX(parser->now_ns, process->start_ns));
	progress_at(parser, place)->reaped = true;
}

static const char *take_exited(struct parser *parser, const struct line *line)
{
	reap(parser, find_process(parser, line->pid));
	return NULL;
}

/* The same word tells of a signal that a task received, and of the one that killed it. */
static const char *take_signal(struct parser *parser, const struct line *line)
{
	long signal = strtol(line->rest, NULL, 10);
	uint32_t place = last_process(parser, line->pid);
	const struct progress *progress = place ? progress_at(parser, place) : NULL;

	if (signal <= 0 || signal > MAX_SIGNAL)
		return "signal must be followed by a signal's number";
	if (!progress || progress->reaped || signal == SIGCHLD)
		return NULL;
	if (signal == SIGKILL || progress->stopped || progress->named_ns == line->time_ns) {
		process_at(parser, place)->signal = signal;
		process_at(parser, place)->exit_code = UNKNOWN;
		reap(parser, place);
	}
	return NULL;
}

static const char *take_comm(struct parser *parser, const struct line *line)
{
	uint32_t place = find_process(parser, line->pid);

	replace(&process_at(parser, place)->name, line->rest);
	progress_at(parser, place)->named_ns = line->time_ns;
	return NULL;
}

static const char *take_cmdline(struct parser *parser, const struct line *line)
{
	find_process(parser, line->pid);
	parser->open_text = TEXT_CMDLINE;
	text_add(&parser->cmdline, line->rest);
	parser->cmdline_size = parser->cmdline.count;
	return NULL;
}

static const char *take_path(struct parser *parser, __attribute__((unused)) const struct line *line)
{
	parser->open_text = TEXT_PATH;
	return NULL;
}

/* It names a task that is still running when the log ends. Its pid goes on after a thread's exec.
 */
static const char *take_exec(struct parser *parser, const struct line *line)
{
	uint32_t place = find_process(parser, line->pid);
	struct logged_process *process = process_at(parser, place);

	if (*line->rest == '/')
		replace(&process->name, path_base(line->rest));
	process->end_ns = process->exit_code = UNKNOWN;
	progress_at(parser, place)->named_ns = UNKNOWN;
	progress_at(parser, place)->stopped = false;
	return take_path(parser, line);
}

/* Returns the number at that place in the rest of a line, times `unit`; or UNKNOWN. */
static int64_t read_figure(const char *at, int place, double unit)
{
	double figure = 0;

	for (char *end; place--; at = end) {
		figure = strtod(at, &end) * unit;
		if (end == at)
			return UNKNOWN;
	}
	return figure >= 0 && figure <= (double)MAX_SECONDS * NS_PER_S ? llround(figure) : UNKNOWN;
}

/* Seconds on a CPU, seconds queued for one, and turns. */
static const char *take_schedstat(struct parser *parser, const struct line *line)
{
	process_at(parser, find_process(parser, line->pid))->queued_ns = read_figure(line->rest, 2,
										     NS_PER_S);
	return NULL;
}

/* Peak resident memory in KiB, and then its parts. */
static const char *take_vmsize(struct parser *parser, const struct line *line)
{
	process_at(parser, find_process(parser, line->pid))->max_rss_bytes = read_figure(line->rest,
											 1, KIB);
	return NULL;
}

static const struct event events[] = {
	{ "root", take_root },	   { "fork", take_fork },	{ "exec", take_exec },
	{ "comm", take_comm },	   { "cmdline", take_cmdline }, { "schedstat", take_schedstat },
	{ "vmsize", take_vmsize }, { "exit", take_exit },	{ "exited", take_exited },
	{ "signal", take_signal }, { "open", take_path },
};

static const struct event *find_event(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (strlen(events[i].name) == length && starts_with(name, events[i].name))
			return &events[i];
	return NULL;
}

static void end_text(struct parser *parser)
{
	text_truncate(&parser->cmdline, parser->cmdline_size);
	if (TAKE(parser->open_text, TEXT_NONE) == TEXT_CMDLINE)
		replace(&process_at(parser, last_process(parser, parser->text_pid))->cmdline,
			text_string(&parser->cmdline));
	parser->cmdline_size = 0;
	text_truncate(&parser->cmdline, 0);
}

static const char *take_event(struct parser *parser, const struct line *line)
{
	end_text(parser);
	if (!line->event)
		return NULL;
	/* Events with one timestamp keep their order, a nanosecond apart. */
	parser->now_ns = line->time_ns == parser->logged_ns ? parser->now_ns + 1 : line->time_ns;
	parser->logged_ns = line->time_ns;
	parser->log.end_ns = MAX(parser->log.end_ns, parser->now_ns);
	parser->text_pid = line->pid;
	return line->event->take(parser, line);
}

static const char *take_line(struct parser *parser, const char *text)
{
	bool skipped = strchr("#", text[strspn(text, BLANKS)]);
	bool in_cmdline = parser->open_text == TEXT_CMDLINE;
	struct line line;

	/* A line of a script may start with two numbers, but hardly with the task's own pid. */
	if (read_line(text, &line) && (!in_cmdline || line.event || line.pid == parser->text_pid))
		return take_event(parser, &line);
	if (in_cmdline)
		text_printf(&parser->cmdline, "\n%s", text);
	if (skipped)
		return NULL;
	if (parser->open_text == TEXT_NONE)
		return "expected SECONDS PID EVENT";
	parser->cmdline_size = parser->cmdline.count;
	complain(parser, in_cmdline ?
				 "not an event, so taken as more of the command line above it" :
				 "not an event, so taken as more of the path above it");
	return NULL;
}

/* With no line end, only a comment, a bare word or an exit with its last field is surely whole. */
static bool is_whole(const char *text)
{
	struct proc_stat stat;
	struct line line;

	if (!read_line(text, &line))
		return strchr("#", text[strspn(text, BLANKS)]);
	if (!line.event || line.event->take != take_exit)
		return line.event &&
		       (line.event->take == take_root || line.event->take == take_exited);
	return proc_stat_parse(line.rest, &stat) && known(stat.wait_status);
}

/* A child that was logged before its fork may precede its parent. A cycle is cut. */
static void put_parents_first(struct proctree_log *log)
{
	const uint32_t waiting = UINT32_MAX;
	AUTO_VEC logged_process_vec old = TAKE(log->processes, (logged_process_vec){});
	AUTO_FREE uint32_t *new_place = xcalloc(old.count + 1, sizeof(*new_place));
	AUTO_VEC u32_vec chain = {};

	for (uint32_t place = 1; place <= old.count; place++) {
		for (uint32_t up = place; up && !new_place[up]; up = old.items[up - 1].parent) {
			new_place[up] = waiting;
			vec_push(&chain, up);
		}
		while (chain.count) {
			uint32_t next = vec_pop(&chain);
			struct logged_process process = old.items[next - 1];

			process.parent = new_place[process.parent] == waiting ?
						 0 :
						 new_place[process.parent];
			vec_push(&log->processes, process);
			new_place[next] = log->processes.count;
		}
	}
}

struct proctree_log proctree_log_parse(char *text, size_t size)
{
	struct parser parser = { .logged_ns = UNKNOWN };
	const char *end = text + size;
	char line_end = memchr(text, '\n', size) ? '\n' : '\r';

	for (text += mark_length(text); text < end;) {
		char *found = memchr(text, line_end, end - text);
		size_t length = (found ?: end) - text, step = length + !!found;
		const char *problem = NULL;

		while (length && text[length - 1] == '\r')
			length--;
		text[length] = '\0';
		parser.line_number++;
		if (!found && !is_whole(text))
			complain(&parser, "the last line is cut short, and was left out");
		else if (!*text && length)
			problem = "it holds NUL bytes";
		else
			problem = take_line(&parser, text);
		if (problem) {
			parser.log.bad_lines++;
			complain(&parser, problem);
		}
		text += step;
	}
	end_text(&parser);
	put_parents_first(&parser.log);
	map_deinit(&parser.places);
	vec_deinit(&parser.progress);
	vec_deinit(&parser.cmdline);
	return parser.log;
}

void proctree_log_deinit(struct proctree_log *log)
{
	vec_for_each(process, &log->processes) {
		free(process->name);
		free(process->cmdline);
	}
	vec_deinit(&log->processes);
	string_vec_deinit(&log->complaints);
}
