/* Plain system calls where the recorder has the process's own rights, and careful ones elsewhere.
 */
#include "tracer/evidence/file_state.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <xxhash.h>

#include "base/path.h"
#include "toolchain/files.h"
#include "tracer/procfs/procfs.h"

#define HASH_BUFFER_BYTES (64 * KIB)
#define FILE_CAPABILITIES (1 << CAP_DAC_OVERRIDE | 1 << CAP_DAC_READ_SEARCH)

static struct process_rights our_rights;

static void read_our_rights(void)
{
	our_rights = process_rights_read(getpid());
}

static const struct process_rights *ours(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_our_rights);
	return &our_rights;
}

/* Without privileges, the kernel shows these two links only for a process of the same user. */
struct process_rights file_state_rights(pid_t pid)
{
	struct process_rights rights = *ours();

	if (rights.capabilities || !rights.uid)
		return process_rights_read(pid);

	AUTO_FREE char *root = procfs_link(pid, "root");
	AUTO_FREE char *namespace = procfs_link(pid, "ns/mnt");

	if (!root || !namespace)
		return (struct process_rights){ .pid = pid };
	rights.pid = pid;
	rights.in_our_root = string_equal(root, "/") &&
			     strtoull(namespace + strcspn(namespace, "0123456789"), NULL, 10) ==
				     rights.mount_namespace;
	return rights;
}

static bool has_our_rights(const struct process_rights *rights)
{
	return rights->known && rights->uid == ours()->uid && rights->gid == ours()->gid &&
	       !(ours()->capabilities & ~rights->capabilities & FILE_CAPABILITIES);
}

static bool may_look(const struct process_rights *rights, const char *path)
{
	errno = EACCES;
	return (rights->in_our_root || !rights->known) && !rights->is_set_user_id &&
	       !file_is_device(path);
}

static int64_t timespec_ns(struct timespec time)
{
	int64_t limit = INT64_MAX / NS_PER_S / 2;

	return MAX(MIN(time.tv_sec, limit), -limit) * NS_PER_S + time.tv_nsec;
}

static bool read_status(const struct process_rights *rights, const char *path, struct stat *status)
{
	if (!may_look(rights, path))
		return false;
	if (has_our_rights(rights))
		return !stat(path, status);

	AUTO_CLOSE int fd = workload_file_open(rights, -1, path, 0, status);

	if (fd < 0 && errno == EINVAL)
		fd = workload_file_open(rights, -1, path, O_DIRECTORY, status);
	return fd >= 0;
}

/* Only for a path that has just been seen to be a regular file. */
static int open_file(const struct process_rights *rights, const char *path)
{
	struct stat status;

	return has_our_rights(rights) ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) :
					workload_file_open(rights, -1, path, 0, &status);
}

struct file_state file_state_read(const struct process_rights *rights, const char *path)
{
	struct file_state state = { PRESENCE_UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
	struct stat status;

	if (!read_status(rights, path, &status))
		state.presence = errno == ENOENT ? PRESENCE_MISSING : PRESENCE_UNKNOWN;
	else if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
		state = (struct file_state){ S_ISDIR(status.st_mode) ? PRESENCE_DIRECTORY :
								       PRESENCE_FILE,
					     timespec_ns(status.st_mtim),
					     timespec_ns(status.st_ctim), status.st_size, UNKNOWN };
	return state;
}

void file_state_hash(const struct process_rights *rights, const char *path,
		     struct file_state *state)
{
	if (state->presence != PRESENCE_FILE || !state->size ||
	    state->size > (int64_t)MAX_HASHED_BYTES)
		return;

	AUTO_CLOSE int fd = open_file(rights, path);
	unsigned char buffer[HASH_BUFFER_BYTES];
	struct stat status;
	uint64_t hash = 0;

	for (int64_t left = state->size; left;) {
		ssize_t size = MIN(left, (int64_t)sizeof(buffer));

		if (fd < 0 || read(fd, buffer, size) != size)
			return;
		hash = XXH3_64bits_withSeed(buffer, size, hash);
		left -= size;
	}
	if (!fstat(fd, &status) && timespec_ns(status.st_ctim) == state->changed_ns)
		state->hash = (int64_t)hash;
}

/* The last time at which a missing file may have been deleted, or UNKNOWN. */
static int64_t missing_since_ns(const struct process_rights *rights, const char *path)
{
	AUTO_FREE char *directory = xstrdup(path);

	for (char *slash; (slash = strrchr(directory, '/')) && slash > directory;) {
		*slash = '\0';

		struct file_state state = file_state_read(rights, directory);

		if (state.presence != PRESENCE_MISSING)
			return state.changed_ns;
	}
	return UNKNOWN;
}

void file_state_add_fact(const struct process_rights *rights, const char *path,
			 const struct file_state *state, const char *output, struct text *facts)
{
	if (file_exists(state))
		facts_add(facts, (struct fact){ FACT_EXISTED, output, NULL, state->modified_ns,
						state->hash, state->changed_ns });
	else if (state->presence == PRESENCE_MISSING)
		facts_add(facts, (struct fact){ FACT_MISSING, output, NULL, UNKNOWN, UNKNOWN,
						missing_since_ns(rights, path) });
}

bool file_read(const struct process_rights *rights, const char *path, size_t limit,
	       struct text *out)
{
	AUTO_CLOSE int fd = file_state_read(rights, path).presence == PRESENCE_FILE ?
				    open_file(rights, path) :
				    -1;

	return fd >= 0 && text_read_fd(out, fd, limit);
}

bool directory_list(const struct process_rights *rights, const char *path, size_t limit,
		    string_vec *names)
{
	AUTO_PTR(closedir)
	DIR *directory = may_look(rights, path) && has_our_rights(rights) ? opendir(path) : NULL;

	for (struct dirent *entry; directory && (entry = readdir(directory));) {
		if (names->count == limit)
			return false;
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			vec_push(names, xstrdup(entry->d_name));
	}
	return directory;
}
