/* Watching a recording's files, and keeping the cost of reading them again small. */
#include "analyze/browse/reloader.h"

#include <sys/stat.h>

#include "base/clock.h"

#define LOOK_INTERVAL_NS NS_PER_S
/* The build shares the machine, so a reading is followed by a pause this many times as long. */
#define PAUSE_RATIO 10

static struct file_marks read_marks(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_FREE char *log = xasprintf("%s-wal", real ?: path);
	const char *paths[] = { path, log };
	struct file_marks marks = {};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct stat status;

		if (stat(paths[i], &status))
			continue;
		marks.modified_ns[i] = (uint32_t)status.st_mtim.tv_sec * NS_PER_S +
				       status.st_mtim.tv_nsec;
		marks.sizes[i] = status.st_size;
	}
	return marks;
}

struct error *reloader_read(struct reloader *reloader, struct costs **out)
{
	struct file_marks marks = read_marks(reloader->path);

	reloader->began_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	TRY(costs_open(reloader->path, reloader->filter, out));
	reloader->marks = marks;
	return NULL;
}

int reloader_wait_ms(struct reloader *reloader)
{
	int64_t now_ns = clock_now_ns();

	if (reloader->began_ns) {
		int64_t used_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) -
				  TAKE(reloader->began_ns, 0);

		reloader->next_look_ns = now_ns + MAX(used_ns * PAUSE_RATIO, LOOK_INTERVAL_NS);
	}
	return MAX(reloader->next_look_ns - now_ns, 0) / NS_PER_MS + 1;
}

bool reloader_is_due(struct reloader *reloader)
{
	if (clock_now_ns() < reloader->next_look_ns)
		return false;
	reloader->next_look_ns = clock_now_ns() + LOOK_INTERVAL_NS;

	struct file_marks marks = read_marks(reloader->path);

	return memcmp(&marks, &reloader->marks, sizeof(marks)) != 0;
}
