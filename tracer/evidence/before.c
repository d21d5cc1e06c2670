/* The state of outputs at an exec. Under ptrace the process waits for this, so it is kept short. */
#include "tracer/evidence/before.h"

#include "base/deadline.h"
#include "toolchain/records/builds.h"
#include "toolchain/records/command_files.h"
#include "tracer/evidence/file_state.h"
#include "tracer/evidence/survey.h"

struct look {
	struct process_rights rights;
	struct command_files files;
	struct build_place build;
	struct text facts;
};

struct invocation exec_event_invocation(const struct event_exec *exec)
{
	return (struct invocation){ exec->filename,
				    exec->exe,
				    exec->cwd,
				    exec->resolved_raw ?: exec->argv_raw,
				    exec->resolved_raw ? exec->resolved_size : exec->argv_size,
				    exec->variables_raw,
				    exec->variables_size };
}

/* A build may have thousands of makes, so only the recorded command's is surveyed. */
bool before_is_wanted(const struct invocation *invocation)
{
	enum build_system system = invocation_build_system(invocation);

	return system ? system != BUILD_BY_MAKE : invocation_may_write_files(invocation);
}

static void look_at_output(struct look *look, const char *output)
{
	const char *path = look->files.stamp ?: output;
	struct file_state state = file_state_read(&look->rights, path);

	if (!look->files.stamp)
		file_state_hash(&look->rights, path, &state);
	if (state.presence != PRESENCE_DIRECTORY)
		file_state_add_fact(&look->rights, path, &state, output, &look->facts);
}

static void look_at_files(void *context)
{
	static typeof(survey_make) *const surveys[] = {
		[BUILD_BY_MAKE] = survey_make,
		[BUILD_BY_NINJA] = survey_ninja,
		[BUILD_BY_CARGO] = survey_cargo,
	};
	struct look *look = context;

	if (look->build.system)
		return surveys[look->build.system](&look->rights, &look->build, &look->facts);
	facts_begin(&look->facts, &look->rights, "", "");
	vec_for_each(output, &look->files.outputs)
		look_at_output(look, *output);
	vec_for_each(output, &look->files.possible_outputs)
		look_at_output(look, *output);
}

static void look_destroy(void *context)
{
	struct look *look = context;

	command_files_deinit(&look->files);
	build_place_deinit(&look->build);
	vec_deinit(&look->facts);
	free(look);
}

static void read_facts(const struct process_rights *rights, const struct invocation *invocation,
		       bool may_hang, struct text *out)
{
	struct look *look = NEW(struct look);

	*look = (struct look){ *rights, command_files_find(invocation),
			       build_place_find(invocation) };

	/* A compiler or a build script that has ended is still worth it, for its list of inputs. */
	bool reachable = rights->known ? rights->in_our_root :
					 look->files.compiles || look->files.build_script;
	bool wanted = reachable && (look->build.system || look->files.outputs.count ||
				    look->files.possible_outputs.count);

	text_truncate(out, 0);
	if (wanted && may_hang && !look->build.system)
		look_at_files(look);
	else if (wanted && !call_with_deadline(&(struct deadline_call){ look_at_files, look_destroy,
									look, rights->pid }))
		return;
	look->facts = TAKE(*out, look->facts);
	look_destroy(look);
}

void before_add_facts(pid_t pid, struct event_exec *exec, bool may_hang, struct text *facts)
{
	const struct invocation invocation = exec_event_invocation(exec);

	if (!before_is_wanted(&invocation))
		return;

	const struct process_rights rights = file_state_rights(pid);

	read_facts(&rights, &invocation, may_hang, facts);
	exec->facts = facts->count ? facts->items : NULL;
	exec->facts_size = facts->count;
}

static void look_ahead_for(struct look_ahead *ahead, pid_t pid, const struct invocation *invocation,
			   bool holds_execs)
{
	AUTO(build_place_deinit) struct build_place build = build_place_find(invocation);
	bool is_ninja = build.system == BUILD_BY_NINJA && !holds_execs;

	if (!is_ninja && build.system != BUILD_BY_MAKE)
		return;

	const struct process_rights rights = process_rights_read(pid);

	read_facts(&rights, invocation, false, is_ninja ? &ahead->ninja_facts : &ahead->make_facts);
	if (is_ninja && ahead->ninja_facts.count)
		ahead->ninja_directory = TAKE_PTR(build.directory);
}

struct look_ahead look_ahead_read(pid_t pid, const struct event_exec *command, bool holds_execs)
{
	static const char *const cmake_runs[] = { "ninja", "make" };
	const struct invocation invocation = exec_event_invocation(command);
	AUTO_FREE char *built = cmake_build_directory(&invocation);
	struct look_ahead ahead = {};

	look_ahead_for(&ahead, pid, &invocation, holds_execs);
	for (size_t i = 0; built && i < ARRAY_SIZE(cmake_runs); i++)
		look_ahead_for(&ahead, pid,
			       &(struct invocation){ cmake_runs[i], NULL, built, "", 1 },
			       holds_execs);
	return ahead;
}

void look_ahead_deinit(struct look_ahead *ahead)
{
	vec_deinit(&ahead->make_facts);
	vec_deinit(&ahead->ninja_facts);
	free(TAKE_PTR(ahead->ninja_directory));
}
