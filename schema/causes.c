/* Putting the cause of a wait into words. */
#include "schema/causes.h"

static const struct wording {
	const char *name;
	const char *without_object, *before_object, *before_holder;
} wordings[CAUSE_KIND_COUNT] = {
	[CAUSE_OTHER] = { "other", "something unknown", "", ", from " },
	[CAUSE_SLEEP] = { "sleep", "a timer", "", ", in " },
	[CAUSE_CHILD] = { "child", "its children", "its child ", ", " },
	[CAUSE_PIPE] = { "pipe", "a pipe", "a pipe to ", ", shared with " },
	[CAUSE_SOCKET] = { "socket", "a socket", "a socket to ", ", served by " },
	[CAUSE_LOCK] = { "lock", "a lock", "a lock on ", ", held by " },
	[CAUSE_DISK] = { "disk", "the disk", "the disk, for ", ", served by " },
	[CAUSE_TERMINAL] = { "terminal", "a terminal", "the terminal ", ", shared with " },
};

const char *cause_kind_name(enum cause_kind kind)
{
	return wordings[kind].name;
}

char *cause_name_process(const char *name, uint32_t pid)
{
	return xasprintf("%s (%u)", name ?: "process", pid);
}

bool cause_object_is_holder(const struct cause *cause)
{
	AUTO_FREE char *holder = cause_name_process(cause->holder_name, cause->holder_pid);

	return string_equal(cause->object, holder);
}

void cause_describe(struct text *out, const struct cause *cause)
{
	const struct wording *wording = &wordings[cause->kind];
	AUTO_FREE char *holder = cause_name_process(cause->holder_name, cause->holder_pid);

	if (cause->object && cause->kind == CAUSE_PIPE && !cause_object_is_holder(cause))
		text_printf(out, "the FIFO %s", cause->object);
	else if (cause->object)
		text_printf(out, "%s%s", wording->before_object, cause->object);
	else
		text_add(out, wording->without_object);
	if (cause->holder_pid && !cause_object_is_holder(cause))
		text_printf(out, "%s%s", wording->before_holder, holder);
}
