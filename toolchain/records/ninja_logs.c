/* The formats of .ninja_log and .ninja_deps, as ninja 1.9 and later and samurai write them. */
#include "toolchain/records/ninja_logs.h"

#include "base/text.h"

#define LOG_HEADING "# ninja log v"
#define OLDEST_LOG_VERSION 5
#define NEWEST_LOG_VERSION 7

#define DEPS_HEADING "# ninjadeps\n"
#define DEPS_VERSION 4
#define DEPS_ENTRY_FLAG 0x80000000u /* in the size of a record that is not a path */

enum { START, END, MODIFIED, OUTPUT, COMMAND_HASH, LOG_FIELDS };

static void visit_line(char *line, ninja_log_visitor *visit, void *context)
{
	const char *fields[LOG_FIELDS];

	for (size_t i = 0; i < LOG_FIELDS; i++)
		if (!(fields[i] = strsep(&line, "\t")))
			return;
	visit(context,
	      &(struct ninja_log_entry){ fields[OUTPUT], strtoll(fields[MODIFIED], NULL, 10),
					 strtoull(fields[COMMAND_HASH], NULL, 16),
					 strtoull(fields[START], NULL, 10) << 32 ^
						 strtoull(fields[END], NULL, 10) });
}

int ninja_log_visit(const char *text, size_t size, ninja_log_visitor *visit, void *context)
{
	AUTO_FREE char *copy = xmemdup(text, size);
	char *rest = copy;
	long version = starts_with(copy, LOG_HEADING) ?
			       strtol(copy + strlen(LOG_HEADING), NULL, 10) :
			       0;

	if (version < OLDEST_LOG_VERSION || version > NEWEST_LOG_VERSION)
		return 0;
	/* A last line with no newline is still being written. */
	for (char *line; (line = strsep(&rest, "\n")) && rest;)
		visit_line(line, visit, context);
	return (int)version;
}

/* A path is padded with NULs, and followed by the complement of its index. */
static bool add_path(struct ninja_deps *deps, struct cursor record)
{
	size_t length = record.left - MIN(record.left, sizeof(uint32_t));
	const char *path = cursor_take(&record, length);

	if (cursor_read(&record, uint32_t) != ~(uint32_t)deps->paths.count || record.overrun)
		return false;
	vec_push(&deps->paths, xmemdup(path, length));
	return true;
}

static bool add_entry(struct ninja_deps *deps, struct cursor record)
{
	uint32_t output = cursor_read(&record, uint32_t);
	int64_t modified_ns = cursor_read(&record, int64_t);

	if (record.overrun || output >= deps->paths.count)
		return false;
	vec_push(&deps->entries, (struct ninja_deps_entry){ output, modified_ns, record });
	return true;
}

struct ninja_deps ninja_deps_parse(const void *bytes, size_t size)
{
	struct cursor file = cursor_over(bytes, size);
	const char *heading = cursor_take(&file, strlen(DEPS_HEADING));
	struct ninja_deps deps = {};
	bool good = heading && !memcmp(heading, DEPS_HEADING, strlen(DEPS_HEADING)) &&
		    cursor_read(&file, uint32_t) == DEPS_VERSION;

	while (good && file.left) {
		uint32_t word = cursor_read(&file, uint32_t), length = word & ~DEPS_ENTRY_FLAG;
		struct cursor record = cursor_over(cursor_take(&file, length), length);

		good = !file.overrun &&
		       (word & DEPS_ENTRY_FLAG ? add_entry : add_path)(&deps, record);
	}
	return deps;
}

void ninja_deps_deinit(struct ninja_deps *deps)
{
	string_vec_deinit(&deps->paths);
	vec_deinit(&deps->entries);
}

bool ninja_deps_next_input(const struct ninja_deps *deps, struct cursor *inputs, uint32_t *path)
{
	*path = cursor_read(inputs, uint32_t);
	return !inputs->overrun && *path < deps->paths.count;
}
