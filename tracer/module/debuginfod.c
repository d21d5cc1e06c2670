/* libdebuginfod through dlopen: linking it would load curl and a TLS library at every start. */
#include "tracer/module/debuginfod.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/clock.h"
#include "tracer/module/elf_file.h"

#define LIBRARY "libdebuginfod.so.1"
#define MAX_RUNNING_DOWNLOADS 4
#define FIRST_WAIT_NS (200 * NS_PER_MS)
/* Once a server has been slow, only the client's cache is waited for. */
#define LATER_WAIT_NS (10 * NS_PER_MS)
#define EXIT_WAIT_NS (50 * NS_PER_MS)

struct client_calls {
	void *(*begin)(void);
	/* A size of 0 says that the build ID is in hexadecimal. Returns a descriptor. */
	int (*find_debuginfo)(void *client, const char *build_id, int size, char **path);
	void (*set_progressfn)(void *client, int (*should_stop)(void *client, long done, long all));
	void (*end)(void *client);
};

struct download {
	char *build_id, *path;
	bool ended, released;
};

/* All downloads share these. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int running_count;
static bool server_was_slow, exiting;

static bool load_client(struct client_calls *calls)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY);

	if (!library)
		return false;
	calls->begin = dlsym(library, "debuginfod_begin");
	calls->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
	calls->end = dlsym(library, "debuginfod_end");
	calls->set_progressfn = dlsym(library, "debuginfod_set_progressfn");
	return calls->begin && calls->find_debuginfo && calls->set_progressfn && calls->end;
}

struct error *debuginfod_check(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	struct client_calls calls;

	if (!urls || !*urls)
		return error_remedy(error_new("--debuginfod has no server to ask"),
				    "set DEBUGINFOD_URLS to the address of one");
	if (!load_client(&calls))
		return error_remedy(error_new("--debuginfod cannot load " LIBRARY ": %s",
					      dlerror()),
				    "it needs programs that are not static and, on Debian and "
				    "Ubuntu, the package libdebuginfod1");
	return NULL;
}

/* Needs the lock. Returns false if the time has come. */
static bool wait_for_change(int64_t deadline_ns)
{
	int64_t left_ns = deadline_ns - clock_now_ns();
	struct timespec until = timespec_from_ns(clock_read_ns(CLOCK_REALTIME) + MAX(left_ns, 0));

	return left_ns > 0 && !pthread_cond_timedwait(&changed, &lock, &until);
}

static int should_stop(void *client, long done, long all)
{
	(void)client, (void)done, (void)all;
	pthread_mutex_lock(&lock);

	bool stop = exiting;

	pthread_mutex_unlock(&lock);
	return stop;
}

/* The TLS library frees its state at exit, which a transfer in progress would not survive. */
static void stop_downloads(void)
{
	int64_t deadline_ns = clock_now_ns() + EXIT_WAIT_NS;

	pthread_mutex_lock(&lock);
	exiting = true;
	while (running_count && wait_for_change(deadline_ns))
		continue;
	pthread_mutex_unlock(&lock);
}

/* Called once the client has started, so that it runs before that library's own handler. */
static void stop_downloads_at_exit(void)
{
	atexit(stop_downloads);
}

static char *fetch(const char *build_id)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct client_calls calls;
	void *client = build_id && load_client(&calls) ? calls.begin() : NULL;
	char *path = NULL;

	if (!client)
		return NULL;
	pthread_once(&once, stop_downloads_at_exit);
	calls.set_progressfn(client, should_stop);

	AUTO_CLOSE int fd = calls.find_debuginfo(client, build_id, 0, &path);

	calls.end(client);
	return fd < 0 ? NULL : path;
}

static void fetch_shared_file(const char *debug_path)
{
	AUTO_PTR(elf_file_destroy) struct elf_file *file = elf_file_from_path(debug_path);
	AUTO_FREE char *build_id = NULL;

	if (file && elf_file_shared_link(file, &build_id))
		free(fetch(build_id));
}

static void download_destroy(struct download *download)
{
	free(download->build_id);
	free(download->path);
	free(download);
}

static void *run_download(void *context)
{
	struct download *download = context;

	pthread_mutex_lock(&lock);
	while (running_count == MAX_RUNNING_DOWNLOADS || exiting)
		pthread_cond_wait(&changed, &lock);
	running_count++;
	pthread_mutex_unlock(&lock);

	char *path = fetch(download->build_id);

	if (path)
		fetch_shared_file(path);
	pthread_mutex_lock(&lock);
	running_count--;
	download->path = path;
	download->ended = true;
	if (download->released)
		download_destroy(download);
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
	return NULL;
}

struct download *download_start(const char *build_id)
{
	struct download *download = NEW(struct download);
	pthread_t thread;

	download->build_id = xstrdup(build_id);
	if (pthread_create(&thread, NULL, run_download, download))
		download->ended = true;
	else
		pthread_detach(thread);
	pthread_mutex_lock(&lock);

	int64_t deadline_ns = clock_now_ns() + (server_was_slow ? LATER_WAIT_NS : FIRST_WAIT_NS);

	while (!download->ended && wait_for_change(deadline_ns))
		continue;
	server_was_slow |= !download->ended;
	pthread_mutex_unlock(&lock);
	return download;
}

bool download_wait(struct download *download, int64_t deadline_ns)
{
	pthread_mutex_lock(&lock);
	while (!download->ended && wait_for_change(deadline_ns))
		continue;

	bool ended = download->ended;

	pthread_mutex_unlock(&lock);
	return ended;
}

const char *download_path(const struct download *download)
{
	return download->path;
}

void download_release(struct download *download)
{
	if (!download)
		return;
	pthread_mutex_lock(&lock);
	if (download->ended)
		download_destroy(download);
	else
		download->released = true;
	pthread_mutex_unlock(&lock);
}
