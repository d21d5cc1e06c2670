/* Reading a tool's response files and variables while it runs. */
#include "tracer/capture/tool/tool_context.h"

#include <fcntl.h>

#include "base/deadline.h"
#include "base/path.h"
#include "toolchain/environment.h"
#include "toolchain/resolve.h"
#include "tracer/evidence/before.h"
#include "tracer/procfs/procfs.h"
#include "tracer/procfs/workload_file.h"

static bool keeps_environments;

/* Most tools name no file that has to be opened, so the rights are read when first needed. */
struct opener {
	pid_t pid;
	bool used;
	struct process_rights rights;
	struct text *response_files; /* those read so far, as in struct event_exec */
};

static const struct process_rights *rights_of(struct opener *opener)
{
	if (!TAKE(opener->used, true))
		opener->rights = process_rights_read(opener->pid);
	return opener->rights.known ? &opener->rights : NULL;
}

/* The working directory of a process in a chroot is recorded from outside it. */
static const char *inside_root(const struct process_rights *rights, const char *path)
{
	AUTO_FREE char *root = rights->in_our_root ? NULL : procfs_link(rights->pid, "root");
	const char *below = path_below(root, path);

	return below == path ? path : below - 1;
}

static bool read_response_file(void *context, const char *path, size_t limit, struct text *out)
{
	struct opener *opener = context;
	const struct process_rights *rights = rights_of(opener);

	if (!rights || !workload_file_read(rights, inside_root(rights, path), limit, out))
		return false;
	if (out->count < limit && strlen(text_string(out)) == out->count && !strchr(path, '\n')) {
		text_printf(opener->response_files, "@%s\n%s", path, text_string(out));
		text_add_char(opener->response_files, '\0');
	}
	return true;
}

struct directory_search {
	struct process_rights rights;
	char *path, *real_path;
};

static void find_directory(void *context)
{
	struct directory_search *search = context;
	struct stat status;
	AUTO_CLOSE int fd = workload_file_open(&search->rights, -1, search->path, O_DIRECTORY,
					       &status);
	AUTO_FREE char *link = xasprintf("fd/%d", fd);

	search->real_path = fd >= 0 ? procfs_link(getpid(), link) : NULL;
}

static void directory_search_destroy(void *context)
{
	struct directory_search *search = context;

	free(search->path);
	free(search->real_path);
	free(search);
}

static char *real_directory(void *context, const char *path)
{
	const struct process_rights *rights = rights_of(context);

	if (!rights)
		return NULL;

	struct directory_search *search = NEW(struct directory_search);

	*search = (struct directory_search){ *rights, xstrdup(inside_root(rights, path)) };
	if (!call_with_deadline(&(struct deadline_call){ find_directory, directory_search_destroy,
							 search, rights->pid }))
		return NULL;

	char *real_path = TAKE_PTR(search->real_path);

	directory_search_destroy(search);
	return real_path;
}

/*
 * Once a tool has ended, the build may have rewritten its files. And a set-user-ID program would
 * lend its rights to whoever chose its name and arguments.
 */
static bool files_are_trusted(const struct opener *opener)
{
	struct proc_status status;

	return !opener->used || (procfs_status(opener->pid, &status) && known(status.rss_bytes) &&
				 status.uid == opener->rights.uid);
}

static struct invocation invocation_of(const struct event_exec *exec)
{
	return (struct invocation){ exec->filename, exec->exe, exec->cwd, exec->argv_raw,
				    exec->argv_size };
}

void tool_context_deinit(struct tool_context *context)
{
	vec_deinit(&context->resolved);
	vec_deinit(&context->variables);
	vec_deinit(&context->response_files);
	vec_deinit(&context->environment);
	vec_deinit(&context->steering);
	vec_deinit(&context->facts);
}

void tool_context_keep_environments(void)
{
	keeps_environments = true;
}

void tool_context_add_environment(struct tool_context *context, struct event_exec *exec,
				  const char *environment, size_t size)
{
	const char *last_end = memrchr(environment, '\0', size);

	exec->environment_raw = environment;
	exec->environment_size = last_end ? last_end + 1 - environment : 0;
	if (keeps_environments)
		return;
	environment_pick_steering(environment, exec->environment_size, &context->steering);
	exec->environment_raw = text_string(&context->steering);
	exec->environment_size = context->steering.count;
}

static bool lacks_environment(const struct event_exec *exec)
{
	return keeps_environments && !exec->environment_raw;
}

bool tool_context_wanted(const struct event_exec *exec)
{
	const struct invocation invocation = invocation_of(exec);

	return lacks_environment(exec) || invocation_needs_resolving(&invocation) ||
	       before_is_wanted(&invocation);
}

void tool_context_read(struct tool_context *context, pid_t pid, struct event_exec *exec,
		       const char *environment, size_t environment_size)
{
	const struct invocation invocation = invocation_of(exec);
	struct opener opener = { pid, .response_files = &context->response_files };
	const struct tool_files files = { read_response_file, real_directory, &opener };

	/* That of a process which has ended reads as empty. */
	if (!environment && (lacks_environment(exec) || invocation_reads_variables(&invocation)) &&
	    procfs_read(&context->environment, pid, "environ") && context->environment.count) {
		environment = context->environment.items;
		environment_size = context->environment.count;
	}
	if (environment && !exec->environment_raw)
		tool_context_add_environment(context, exec, environment, environment_size);
	if (!invocation_needs_resolving(&invocation))
		return before_add_facts(pid, exec, context->may_hang, &context->facts);
	text_truncate(&context->response_files, 0);
	invocation_pick_variables(&invocation, environment ?: "",
				  environment ? environment_size : 0, &context->variables);
	if (context->variables.count) {
		exec->variables_raw = context->variables.items;
		exec->variables_size = context->variables.count;
	}
	if (invocation_reads_manifest(&invocation) && rights_of(&opener) &&
	    files_are_trusted(&opener)) {
		context->rights = opener.rights;
		exec->rights = &context->rights;
		exec->rights_size = sizeof(context->rights);
	}
	if (invocation_resolve(&invocation, &files, &context->resolved) &&
	    files_are_trusted(&opener)) {
		exec->resolved_raw = context->resolved.items;
		exec->resolved_size = context->resolved.count;
		exec->response_files_raw = context->response_files.items;
		exec->response_files_size = context->response_files.count;
	}
	before_add_facts(pid, exec, context->may_hang, &context->facts);
}
