/* Reading /tmp/perf-PID.map with the process's rights, in its own /tmp and under its own pid. */
#include "tracer/symbol/jit_map.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/deadline.h"
#include "tracer/procfs/procfs.h"
#include "tracer/procfs/workload_file.h"

#define MAX_MAP_BYTES (1024 * MIB)
#define MAX_PIECE_BYTES (4 * MIB)
/* File times come from a clock that moves once a tick. */
#define FILE_TIME_SLACK_NS (10 * NS_PER_MS)

/* All that touches the file. It is given up for good if its file system stops answering. */
struct map_reader {
	struct process_rights rights;
	int64_t start_ns;
	char name[32];
	/* Only for a /tmp that is not ours, which cannot be found once the process has gone. */
	int tmp_fd;
	ino_t inode;
	off_t read_bytes;
	/* What the last read gave. */
	bool is_new_file;
	struct text piece;
};

struct jit_map {
	struct map_reader *reader; /* or NULL */
	struct perf_map symbols;
};

static void reader_destroy(void *context)
{
	struct map_reader *reader = context;

	close_cleanup(&reader->tmp_fd);
	vec_deinit(&reader->piece);
	free(reader);
}

struct jit_map *jit_map_create(pid_t pid, int64_t start_ns)
{
	struct jit_map *map = NEW(struct jit_map);
	struct proc_status status;

	map->reader = NEW(struct map_reader);
	*map->reader = (struct map_reader){ process_rights_read(pid), start_ns, .tmp_fd = -1 };
	snprintf(map->reader->name, sizeof(map->reader->name), "perf-%d.map",
		 procfs_status(pid, &status) ? status.inner_tid : pid);
	return map;
}

void jit_map_destroy(struct jit_map *map)
{
	if (!map)
		return;
	if (map->reader)
		reader_destroy(map->reader);
	perf_map_deinit(&map->symbols);
	free(map);
}

/* Anyone may leave a file in /tmp, and pids come round again. */
static bool is_own_map(const struct map_reader *reader, const struct stat *status)
{
	int64_t started_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - reader->start_ns);
	struct timespec oldest = timespec_from_ns(started_ns - FILE_TIME_SLACK_NS);

	if (status->st_uid != reader->rights.uid && status->st_uid != geteuid() && status->st_uid)
		return false;
	return status->st_mtim.tv_sec != oldest.tv_sec ? status->st_mtim.tv_sec > oldest.tv_sec :
							 status->st_mtim.tv_nsec >= oldest.tv_nsec;
}

static int open_map(struct map_reader *reader, struct stat *status)
{
	const struct process_rights *rights = &reader->rights;

	if (rights->in_our_root || !rights->mount_namespace) {
		AUTO_FREE char *path = xasprintf("/tmp/%s", reader->name);

		return workload_file_open(rights, -1, path, O_NOFOLLOW, status);
	}
	if (reader->tmp_fd < 0)
		reader->tmp_fd = workload_file_open(rights, -1, "/tmp", O_DIRECTORY, status);
	return workload_file_open(rights, reader->tmp_fd, reader->name, O_NOFOLLOW, status);
}

static void read_piece(void *context)
{
	struct map_reader *reader = context;
	struct stat status;
	AUTO_CLOSE int fd = open_map(reader, &status);

	reader->is_new_file = false;
	if (fd < 0 || status.st_size > (off_t)MAX_MAP_BYTES || !is_own_map(reader, &status))
		return;
	if (status.st_ino != reader->inode || status.st_size < reader->read_bytes) {
		reader->is_new_file = true;
		reader->inode = status.st_ino;
		reader->read_bytes = 0;
	}
	if (status.st_size > reader->read_bytes && lseek(fd, reader->read_bytes, SEEK_SET) >= 0)
		text_read_fd(&reader->piece, fd, MAX_PIECE_BYTES);
	reader->read_bytes += (off_t)reader->piece.count;
}

void jit_map_update(struct jit_map *map)
{
	for (bool more = true; more && map->reader;) {
		struct map_reader *reader = TAKE_PTR(map->reader);

		if (!call_with_deadline(&(struct deadline_call){ read_piece, reader_destroy, reader,
								 reader->rights.pid }))
			return;
		map->reader = reader;
		if (reader->is_new_file)
			perf_map_deinit(&map->symbols);
		perf_map_feed(&map->symbols, reader->piece.items, reader->piece.count);
		more = reader->piece.count == MAX_PIECE_BYTES;
		vec_deinit(&reader->piece);
	}
}

struct perf_map *jit_map_symbols(struct jit_map *map)
{
	return &map->symbols;
}
