/* Turns the records of the programs in the kernel into events. */
#include "tracer/capture/bpf/decode.h"

#include "base/cursor.h"
#include "base/path.h"
#include "base/text.h"
#include "tracer/capture/bpf/records.h"
#include "tracer/probe/origin/site_reader.h"

struct process {
	struct text argv, environment; /* the pieces so far of the exec that is to come */
	int64_t max_rss_pages; /* from RECORD_PEAK, or 0 */
	struct cpu_times cpu; /* of its dead threads */
	int exiting; /* threads between the two halves of their exit */
	bool any_exited, all_dead;
};

static struct process *process_of(struct bpf_decoder *decoder, const struct record_header *header)
{
	union map_value *value = map_at(&decoder->processes, header->process);

	if (!value->pointer)
		value->pointer = NEW(struct process);
	return value->pointer;
}

static void process_destroy(struct process *process)
{
	if (!process)
		return;
	vec_deinit(&process->argv);
	vec_deinit(&process->environment);
	free(process);
}

static void forget_process(struct bpf_decoder *decoder, const struct record_header *header)
{
	process_destroy(map_remove(&decoder->processes, header->process).pointer);
}

void bpf_decoder_deinit(struct bpf_decoder *decoder)
{
	map_for_each(slot, &decoder->processes)
		process_destroy(slot->value.pointer);
	map_deinit(&decoder->processes);
	make_verdicts_deinit(&decoder->verdicts);
	tool_context_deinit(&decoder->tool_context);
}

static void post(struct bpf_decoder *decoder, const struct record_header *header,
		 struct event *event)
{
	event->pid = header->pid;
	event->tid = header->tid;
	event->time_ns = (int64_t)(header->time_ns + decoder->clock_offset_ns);
	inbox_post(decoder->inbox, event);
}

static int64_t figure(int64_t value)
{
	return value < 0 ? UNKNOWN : value;
}

/* The next piece, if it was read and ends in a NUL. */
static const char *take_string(struct cursor *text, size_t size)
{
	const char *piece = cursor_take(text, size);

	return piece && size && !piece[size - 1] ? piece : NULL;
}

static char *take_path(struct cursor *text, size_t size)
{
	const char *names = take_string(text, size);
	struct text path = {};

	if (!names)
		return NULL;
	for (size_t end = size - 1; end;) {
		const char *before = memrchr(names, '\0', end - 1);
		size_t start = before ? before + 1 - names : 0;

		text_add_char(&path, '/');
		text_append(&path, names + start, end - 1 - start);
		end = start;
	}
	if (!path.count)
		text_add_char(&path, '/');
	return text_take(&path);
}

/*
 * The path that a rename, link or delete was given. The kernel reports opened files without
 * symbolic links, so these must lose theirs to match, for which their directory has to be there
 * still.
 */
static char *take_argument(struct cursor *text, const __u16 sizes[2])
{
	AUTO_FREE char *start = take_path(text, sizes[0]);
	const char *given = take_string(text, sizes[1]);

	if (!start || !given)
		return NULL;
	given += strspn(given, "/");

	const char *name = path_base(given);
	AUTO_FREE char *directory = xasprintf("%s/%.*s", start, (int)(name - given), given);
	AUTO_FREE char *real = name == given ? NULL : realpath(directory, NULL);

	return real ? path_absolute(real, name) : path_absolute(start, given);
}

/* A link can be made from a descriptor, by way of procfs or an empty path. That has no name. */
static char *take_link_source(struct cursor *text, const __u16 sizes[2])
{
	struct cursor peek = *text;
	AUTO_FREE char *path = take_argument(text, sizes);

	cursor_take(&peek, sizes[0]);

	const char *given = take_string(&peek, sizes[1]);

	if (!path || !*given || starts_with(given, "/dev/fd/") || starts_with(path, "/proc/") ||
	    starts_with(given, "/proc/"))
		return NULL;
	return TAKE_PTR(path);
}

static void decode_file(struct bpf_decoder *decoder, const struct text_record *record,
			struct cursor *text, enum file_access access)
{
	AUTO_FREE char *old_path = NULL;
	AUTO_FREE char *path = NULL;

	if (access == FILE_RENAME || access == FILE_LINK) {
		old_path = (access == FILE_LINK ? take_link_source : take_argument)(text,
										    record->sizes);
		path = take_argument(text, record->sizes + 2);
	} else if (access == FILE_DELETE || record->header.type == RECORD_SYMLINK) {
		path = take_argument(text, record->sizes);
	} else {
		path = take_path(text, record->sizes[0]);
	}
	if (path && (old_path || access != FILE_RENAME))
		post(decoder, &record->header,
		     &(struct event){ .type = EVENT_FILE, .file = { access, path, old_path } });
	else
		post(decoder, &record->header, &(struct event){ .type = EVENT_LOST, .lost = 1 });
}

static void decode_strings(struct text *strings, const struct text_record *record,
			   struct cursor *text)
{
	const char *piece = cursor_take(text, record->sizes[0]);

	if (!record->number)
		strings->count = 0;
	if (piece && record->number == strings->count)
		text_append(strings, piece, record->sizes[0]);
}

static void decode_exec(struct bpf_decoder *decoder, const struct text_record *record,
			struct cursor *text)
{
	struct process *process = process_of(decoder, &record->header);
	const char *filename = take_string(text, record->sizes[0]);
	AUTO_FREE char *exe = take_path(text, record->sizes[1]);
	AUTO_FREE char *cwd = take_path(text, record->sizes[2]);
	bool has_environment = process->environment.count == record->environment_size;
	struct event event = {
		.type = EVENT_EXEC,
		.exec = { .filename = filename,
			  .exe = exe,
			  .cwd = cwd,
			  .cpu_ns = record->cpu_ns,
			  .origins_follow = decoder->has_origins },
	};

	if (process->argv.count == record->number) {
		event.exec.argv_raw = process->argv.items;
		event.exec.argv_size = process->argv.count;
		tool_context_read(&decoder->tool_context, (pid_t)record->header.pid, &event.exec,
				  has_environment ? text_string(&process->environment) : NULL,
				  process->environment.count);
	}
	post(decoder, &record->header, &event);
	vec_deinit(&process->argv);
	vec_deinit(&process->environment);
	process->max_rss_pages = 0;
}

static void decode_origin(struct bpf_decoder *decoder, struct record_header header,
			  struct cursor *text)
{
	struct origin_piece piece = cursor_read(text, struct origin_piece);
	struct event event = site_event((pid_t)header.pid, (pid_t)piece.child_pid, piece.numbers,
					*text);

	event.origin.has_our_user = piece.parent_uid == decoder->uid;
	header.pid = header.tid = piece.child_pid;
	post(decoder, &header, &event);
}

static void decode_verdict(struct bpf_decoder *decoder, const struct text_record *record,
			   struct cursor *text)
{
	const struct text *facts = make_verdict_decode(&decoder->verdicts,
						       (pid_t)record->header.pid,
						       record->number == decoder->uid, *text);

	post(decoder, &record->header,
	     &(struct event){ EVENT_FACTS, .reading = { facts->items, facts->count } });
}

static void decode_fork(struct bpf_decoder *decoder, struct fork_record record)
{
	struct event event = { .type = EVENT_FORK,
			       .fork = { record.parent_pid, record.parent_tid } };

	/* Only after a loss is anything left of an earlier process at this address. */
	if (record.header.pid == record.header.tid)
		forget_process(decoder, &record.header);
	post(decoder, &record.header, &event);
}

static void decode_name(struct bpf_decoder *decoder, struct name_record record)
{
	record.name[sizeof(record.name) - 1] = '\0';
	post(decoder, &record.header, &(struct event){ .type = EVENT_RENAME, .name = record.name });
}

static void decode_peak(struct bpf_decoder *decoder, struct peak_record record)
{
	process_of(decoder, &record.header)->max_rss_pages = record.max_rss_pages;
}

static void decode_exit_begin(struct bpf_decoder *decoder, struct exit_begin_record record)
{
	struct process *process = process_of(decoder, &record.header);
	struct event event = { .type = EVENT_THREAD_EXIT, .thread_exit = THREAD_EXIT_UNKNOWN };
	int64_t pages = MAX(record.max_rss_pages, process->max_rss_pages);

	/* The first exit tells of the threads that ended before the process was followed. */
	if (!process->any_exited)
		process->cpu = record.gone;
	process->any_exited = true;
	process->exiting++;
	if (pages > 0)
		event.thread_exit.max_rss_bytes = (uint64_t)pages * getpagesize();
	event.thread_exit.read_bytes = figure(record.read_bytes);
	event.thread_exit.write_bytes = figure(record.write_bytes);
	post(decoder, &record.header, &event);
}

static void decode_exit_end(struct bpf_decoder *decoder, struct exit_end_record record)
{
	struct process *process = process_of(decoder, &record.header);
	struct event event = { .type = EVENT_THREAD_EXIT, .thread_exit = THREAD_EXIT_UNKNOWN };
	struct cpu_times *cpu = &process->cpu;

	event.thread_exit.cpu_ns = record.own.exact_ns;
	event.thread_exit.queued_ns = figure(record.queued_ns);
	if (record.header.tid)
		post(decoder, &record.header, &event);
	cpu->exact_ns += record.own.exact_ns;
	cpu->user_ticks += record.own.user_ticks;
	cpu->sys_ticks += record.own.sys_ticks;
	process->all_dead |= record.last;
	if (--process->exiting > 0 || !process->all_dead)
		return;
	event.type = EVENT_PROCESS_EXIT;
	event.process_exit = (struct event_process_exit){ record.wait_status, cpu->exact_ns,
							  cpu->user_ticks, cpu->sys_ticks };
	record.header.tid = record.header.pid;
	post(decoder, &record.header, &event);
	forget_process(decoder, &record.header);
}

static void decode_text(struct bpf_decoder *decoder, struct cursor *cursor)
{
	struct text_record record = cursor_read(cursor, struct text_record);

	switch (record.header.type) {
	case RECORD_ARGV:
		return decode_strings(&process_of(decoder, &record.header)->argv, &record, cursor);
	case RECORD_ENVIRONMENT:
		return decode_strings(&process_of(decoder, &record.header)->environment, &record,
				      cursor);
	case RECORD_EXEC:
		return decode_exec(decoder, &record, cursor);
	case RECORD_ORIGIN:
		return decode_origin(decoder, record.header, cursor);
	case RECORD_VERDICT:
		return decode_verdict(decoder, &record, cursor);
	case RECORD_READ:
		return decode_file(decoder, &record, cursor, FILE_READ);
	case RECORD_WRITE:
	case RECORD_SYMLINK:
		return decode_file(decoder, &record, cursor, FILE_WRITE);
	case RECORD_RENAME:
		return decode_file(decoder, &record, cursor, FILE_RENAME);
	case RECORD_LINK:
		return decode_file(decoder, &record, cursor, FILE_LINK);
	case RECORD_DELETE:
		return decode_file(decoder, &record, cursor, FILE_DELETE);
	}
}

void bpf_decode(struct bpf_decoder *decoder, const void *record, size_t size)
{
	struct cursor cursor = cursor_over(record, size), peek = cursor;
	struct record_header header = cursor_read(&peek, struct record_header);

	if (decoder->wakes_only && header.type != RECORD_WAKE)
		return;
	switch (header.type) {
	case RECORD_WAKE:
		return post(decoder, &header, &(struct event){ .type = EVENT_RESUME });
	case RECORD_FORK:
		return decode_fork(decoder, cursor_read(&cursor, struct fork_record));
	case RECORD_NAME:
		return decode_name(decoder, cursor_read(&cursor, struct name_record));
	case RECORD_PEAK:
		return decode_peak(decoder, cursor_read(&cursor, struct peak_record));
	case RECORD_EXIT_BEGIN:
		return decode_exit_begin(decoder, cursor_read(&cursor, struct exit_begin_record));
	case RECORD_EXIT_END:
		return decode_exit_end(decoder, cursor_read(&cursor, struct exit_end_record));
	default:
		return decode_text(decoder, &cursor);
	}
}
