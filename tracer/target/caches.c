/* Matching compilers with the caches that ran them. */
#include "tracer/target/caches.h"

#include "toolchain/command_line.h"

struct request {
	struct exec *exec;
	bool client; /* of a server */
	bool served; /* there was a server in the recording to see */
	bool compiled;
	bool uncacheable; /* a client ran the compiler itself */
	uint32_t unseen_children; /* those that are not known to have run a program */
};

/* As opposed to preprocessing, linking, or answering a question. */
static bool compiles(const struct exec *exec)
{
	const struct invocation invocation = exec_invocation(exec);
	AUTO(command_line_deinit) struct command_line line = command_line_parse(&invocation);

	if (!line.tool->gcc_options)
		return line.tool->kind == TOOL_COMPILER && exec->paths.output;

	enum compiler_stage stage = command_line_stage(&line);

	return stage > STAGE_PREPROCESS && stage < STAGE_LINK;
}

/* A link to a cache may have a compiler's name. */
static const struct tool *find_cache(const struct exec *exec)
{
	const struct tool *tool = tool_find(exec->exe);

	return tool->caches ? tool : NULL;
}

void caches_forget(struct caches *caches, uint32_t process_id)
{
	struct request *request = map_remove(&caches->requests, process_id).pointer;

	map_remove(&caches->waiting, process_id);
	map_remove(&caches->servers, process_id);
	if (request)
		exec_release(request->exec);
	free(request);
}

void caches_deinit(struct caches *caches)
{
	map_for_each(slot, &caches->requests) {
		exec_release(((struct request *)slot->value.pointer)->exec);
		free(slot->value.pointer);
	}
	map_deinit(&caches->requests);
	map_deinit(&caches->waiting);
	map_deinit(&caches->servers);
}

bool caches_is_server(const struct caches *caches, uint32_t process_id)
{
	return map_find(&caches->servers, process_id);
}

void caches_see_fork(struct caches *caches, const struct process *process)
{
	struct request *parent = map_get(&caches->requests, process->parent_id);

	if (parent)
		parent->unseen_children++;
	if (caches_is_server(caches, process->parent_id))
		map_at(&caches->servers, process->id);
}

void caches_see_exit(struct caches *caches, const struct process *process)
{
	struct request *request = map_remove(&caches->waiting, process->id).pointer;

	map_remove(&caches->servers, process->id);
	if (request)
		request->served = caches->servers.count;
}

/* A server preprocesses each source, or has rustc list its inputs, to a file of its own or none. */
static uint32_t serve(struct caches *caches, const struct exec *exec)
{
	uint32_t client_id = 0, same_source = 0, same_output = 0;

	map_for_each(slot, &caches->waiting) {
		struct request *request = slot->value.pointer;
		const struct step_paths *asked = &request->exec->paths;

		if (exec->paths.output && string_equal(asked->output, exec->paths.output)) {
			request->compiled = true;
			same_output++;
			client_id = slot->key;
		} else if (string_equal(asked->source, exec->paths.source)) {
			same_source++;
			client_id = same_output ? client_id : slot->key;
		}
	}
	return (same_output ?: same_source) == 1 ? client_id : 0;
}

static void add_request(struct caches *caches, const struct process *process, bool client)
{
	struct request *request = NEW(struct request);

	*request = (struct request){ exec_share(process_exec(process)), client };
	map_at(&caches->requests, process->id)->pointer = request;
	if (client)
		map_at(&caches->waiting, process->id)->pointer = request;
}

uint32_t caches_see_exec(struct caches *caches, const struct process *process)
{
	const struct exec *exec = process_exec(process);
	const struct tool *cache = find_cache(exec);
	struct request *parent = map_get(&caches->requests, process->parent_id);

	/* A cache that cannot help replaces itself by the compiler. */
	caches_forget(caches, process->id);
	if (parent) {
		parent->unseen_children -= process->execs.count == 1;
		if (!cache && compiles(exec))
			*(parent->client ? &parent->uncacheable : &parent->compiled) = true;
	}
	if (cache && cache->server && exec->argv_size == strlen(exec->argv_raw ?: "") + 1)
		map_at(&caches->servers, process->id);
	else if (cache && exec->paths.source && compiles(exec))
		add_request(caches, process, cache->server);
	return caches_is_server(caches, process->parent_id) ? serve(caches, exec) : 0;
}

enum cache_result caches_result(const struct caches *caches, const struct process *process)
{
	const struct request *request = map_get(&caches->requests, process->id);

	if (!request || request->exec != process_exec(process) || process->usage.wait_status ||
	    request->uncacheable)
		return CACHE_UNKNOWN;
	if (request->compiled)
		return CACHE_MISS;
	if (process->partial || request->unseen_children || (request->client && !request->served))
		return CACHE_UNKNOWN;
	return CACHE_HIT;
}
