/* A process has the target that its build system gave it, or else its parent's. */
#include "tracer/target/namer.h"

#include "base/escape.h"
#include "toolchain/command_line.h"
#include "toolchain/files.h"
#include "toolchain/targets.h"
#include "tracer/model/origin.h"
#include "tracer/target/caches.h"
#include "tracer/target/ninja_steps.h"

#define NINJA_SHELL "/bin/sh\0-c"

/* What is known of one process. */
struct entry {
	bool born; /* its fork has been seen */
	bool is_scheduled; /* its parent was make or ninja then, and did not only exec it later */
	uint32_t exec_id; /* the last that has been seen */
	char *own_target; /* from its command, or its parent's manifest */
	char *target; /* as last worked out, for its children */
	char *output; /* of ninja's step */
	char *file; /* with `line`, the statement of the ninja step that it is or helps */
	uint32_t line;
	uint32_t client_id; /* the process that it works for, if a server started it */
	bool serves; /* it is a cache's server, or was started by one */

	/* How its children are named. */
	enum step_naming naming;
	bool has_helpers; /* they only help it, whatever they are */
	bool is_driver; /* they do not share its line */
	char *makefile_target; /* it is a make that CMake runs for this target */
	struct ninja_steps *ninja;
	struct dict programs; /* from each path that Go has linked to its package, also kept here */
};

struct namer {
	struct map entries; /* by process id */
	u32_vec retired;
	struct caches caches;
};

struct namer *namer_create(void)
{
	return NEW(struct namer);
}

static void entry_destroy(struct entry *entry)
{
	if (!entry)
		return;
	if (entry->ninja)
		ninja_steps_destroy(entry->ninja);
	free(entry->own_target);
	free(entry->target);
	free(entry->output);
	free(entry->file);
	free(entry->makefile_target);
	dict_deinit(&entry->programs);
	free(entry);
}

void namer_destroy(struct namer *namer)
{
	map_for_each(slot, &namer->entries)
		entry_destroy(slot->value.pointer);
	map_deinit(&namer->entries);
	vec_deinit(&namer->retired);
	caches_deinit(&namer->caches);
	free(namer);
}

static const struct entry *find_entry(const struct namer *namer, uint32_t id)
{
	static const struct entry none;

	return map_get(&namer->entries, id) ?: &none;
}

static struct entry *entry_of(struct namer *namer, const struct process *process)
{
	union map_value *slot = map_at(&namer->entries, process->id);

	return slot->pointer ?: (slot->pointer = NEW(struct entry));
}

static bool names_by_variables(enum step_naming naming)
{
	return naming == NAMED_BY_CARGO || naming == NAMED_BY_GO;
}

static void see_fork(struct namer *namer, struct entry *entry, const struct process *process)
{
	const struct entry *parent = find_entry(namer, process->parent_id);

	entry->is_scheduled = parent->naming == NAMED_BY_RULE ||
			      parent->naming == NAMED_BY_MANIFEST;
	/* A wrapper may stand between Cargo or Go and the compiler. */
	entry->naming = names_by_variables(parent->naming) ? parent->naming : NAMED_BY_NOBODY;
	entry->has_helpers = parent->has_helpers;
	entry->serves = parent->serves;
	entry->own_target = xstrdup(parent->makefile_target);
	if (!parent->is_driver) {
		entry->file = xstrdup(parent->file);
		entry->line = parent->line;
	}
	caches_see_fork(&namer->caches, process);
}

static void find_ninja_step(struct entry *entry, struct ninja_steps *ninja,
			    const struct process *process)
{
	const struct exec *exec = process_exec(process);
	bool whole = process->execs.count == 1 && exec->argv_size > sizeof(NINJA_SHELL) &&
		     !memcmp(exec->argv_raw, NINJA_SHELL, sizeof(NINJA_SHELL));
	const struct ninja_step *step =
		exec->cwd ? ninja_steps_find(ninja, exec->cwd,
					     whole ? exec->argv_raw + sizeof(NINJA_SHELL) : NULL,
					     exec->paths.output) :
			    NULL;

	if (!step)
		return;
	entry->own_target = xstrdup(step->target);
	entry->output = xstrdup(step->output);
	free(entry->file);
	entry->file = xstrdup(step->file);
	entry->line = step->line;
}

/* Go tells a test nothing of its package, but has just linked it. */
static char *find_go_package(struct entry *go, const struct exec *exec,
			     const struct invocation *invocation)
{
	const struct dict_entry *program = dict_find_string(&go->programs, exec->exe ?: "");
	char *package = program ? xstrdup(program->value.pointer) : go_target(invocation);
	AUTO(command_line_deinit) struct command_line line = command_line_parse(invocation);

	if (package && line.output && string_equal(exec->tool, "link")) {
		const char *name = dict_intern(&go->programs, package);

		dict_at_string(&go->programs, line.output)->value.pointer = (void *)name;
	}
	return package;
}

static char *find_package(struct namer *namer, const struct process *process,
			  const struct event_exec *told)
{
	struct entry *parent = map_get(&namer->entries, process->parent_id);
	struct invocation invocation = exec_invocation(process_exec(process));

	if (!invocation.variables_raw) {
		invocation.variables_raw = told->environment_raw;
		invocation.variables_size = told->environment_size;
	}
	if (parent->naming == NAMED_BY_GO)
		return find_go_package(parent, process_exec(process), &invocation);
	return cargo_target(&invocation);
}

static void start_scheduler(struct entry *entry, const struct invocation *invocation,
			    const struct event_exec *told)
{
	AUTO(command_line_deinit) struct command_line line = command_line_parse(invocation);
	const char *file = command_line_value(&line, line.tool->script_options, "");

	entry->naming = line.tool->scheduler.naming;
	if (entry->naming == NAMED_BY_RULE) {
		entry->makefile_target = cmake_target_of_path(file);
	} else if (entry->naming == NAMED_BY_MANIFEST) {
		const struct process_rights gone = {};

		entry->ninja = ninja_steps_create(told->rights ?: &gone, file);
	}
}

static void see_exec(struct namer *namer, struct entry *entry, const struct process *process,
		     const struct event_exec *told)
{
	const struct entry *parent = find_entry(namer, process->parent_id);
	const struct exec *exec = process_exec(process);
	const struct invocation invocation = exec_invocation(exec);
	const struct scheduler *scheduler = tool_scheduler(exec->tool);

	entry->client_id = caches_see_exec(&namer->caches, process) ?: entry->client_id;
	entry->serves |= caches_is_server(&namer->caches, process->id);
	entry->is_driver = origin_is_driver(exec);
	if (parent->has_helpers)
		return;
	if (parent->ninja && !entry->own_target)
		find_ninja_step(entry, parent->ninja, process);
	if (names_by_variables(parent->naming) && !entry->own_target)
		entry->own_target = find_package(namer, process, told);

	free(TAKE_PTR(entry->makefile_target));
	if (entry->ninja)
		ninja_steps_destroy(TAKE_PTR(entry->ninja));
	entry->naming = names_by_variables(parent->naming) && !entry->own_target ? parent->naming :
										   NAMED_BY_NOBODY;
	/* The build that a configure check runs has only a made-up target. */
	entry->has_helpers = scheduler ? file_is_configure_check(exec->cwd) :
					 exec->paths.drives && entry->naming == NAMED_BY_NOBODY;
	if (scheduler && !entry->has_helpers)
		start_scheduler(entry, &invocation, told);
}

char *namer_see(struct namer *namer, const struct process *process, const struct event *event)
{
	if (event->type == EVENT_PROCESS_EXIT)
		caches_see_exit(&namer->caches, process);
	if (event->type != EVENT_FORK && event->type != EVENT_EXEC)
		return NULL;

	struct entry *entry = entry_of(namer, process);
	const struct exec *exec = process_exec(process);

	if (!TAKE(entry->born, true))
		see_fork(namer, entry, process);
	/* A process that was found running may be reported with the program that it had already. */
	if (event->type != EVENT_EXEC || !process->execs.count ||
	    TAKE(entry->exec_id, exec->id) == exec->id)
		return NULL;
	see_exec(namer, entry, process, &event->exec);

	const struct ninja_steps *ninja = find_entry(namer, process->parent_id)->ninja;

	if (!ninja || !ninja_steps_too_large(ninja))
		return NULL;
	return xasprintf("ninja's steps have no targets: its manifest is larger than %s, or "
			 "expands to far more than its size",
			 format_size(NINJA_MAX_BYTES).text);
}

static char *find_target(const struct namer *namer, const struct entry *entry, const char *rule,
			 uint32_t parent_id)
{
	const struct entry *parent = find_entry(namer, parent_id);

	if (entry->client_id)
		return xstrdup(find_entry(namer, entry->client_id)->target);
	if (entry->serves && !parent->serves)
		return NULL;
	if (entry->own_target)
		return xstrdup(entry->own_target);
	if (rule)
		return cmake_target_of_path(rule) ?: xstrdup(rule);
	/* What make and ninja start is for a target of their own, even if that is not known. */
	if (entry->is_scheduled)
		return NULL;
	return xstrdup(parent->target);
}

/* Where the build system told nothing, the place of a compiler's output may. */
static char *target_of_output(const struct exec *exec)
{
	const char *output = exec ? exec->paths.output : NULL;
	char *target = cmake_target_of_path(output);

	if (target && file_is_configure_check(output))
		free(TAKE_PTR(target));
	return target;
}

struct step_name namer_name(struct namer *namer, const struct process *process)
{
	struct entry *entry = entry_of(namer, process);
	const char *rule = find_entry(namer, process->parent_id)->has_helpers ?
				   NULL :
				   process_rule(process);

	free(entry->target);
	entry->target = find_target(namer, entry, rule, process->parent_id) ?:
				target_of_output(process_exec(process));

	const struct origin *origin = !entry->output && process->origin && process->origin->file ?
					      process->origin :
					      NULL;

	return (struct step_name){ entry->target, rule ?: entry->output,
				   origin ? origin->file : entry->file,
				   origin ? origin->line : entry->line,
				   caches_result(&namer->caches, process) };
}

void namer_retire(struct namer *namer, const struct process *process)
{
	vec_push(&namer->retired, process->id);
}

void namer_tidy(struct namer *namer)
{
	vec_for_each(id, &namer->retired) {
		entry_destroy(map_remove(&namer->entries, *id).pointer);
		caches_forget(&namer->caches, *id);
	}
	namer->retired.count = 0;
}
