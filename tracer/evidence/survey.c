/* What is looked at for each scheduler. It may wait for this, so the limits are low. */
#include "tracer/evidence/survey.h"

#include "base/clock.h"
#include "base/dict.h"
#include "base/path.h"
#include "toolchain/records/command_files.h"
#include "toolchain/records/ninja_logs.h"
#include "tracer/evidence/file_state.h"

/* An output takes about 2 microseconds, and so does 10 KiB of a generated source. */
#define MAX_NINJA_OUTPUTS 50000
#define MAX_NINJA_OBJECTS 1000 /* the rest are looked at as their compilers start */
#define MAX_NINJA_HASHED_BYTES (16 * MIB)
#define MAX_NINJA_WAIT_NS (500 * NS_PER_MS) /* for a slow file system */
#define MAX_MANIFEST_HEAD_BYTES (16 * KIB)
#define BUILD_DIRECTORY_LINE "\nbuilddir = "

#define MAX_CARGO_FILES 20000

#define MAX_MAKE_FILES 500
#define MAX_MAKE_HASHED_BYTES MIB

/* A manifest may move the logs with a variable, which generators set near its top. */
static char *find_log_directory(const struct process_rights *rights,
				const struct build_place *build)
{
	AUTO_TEXT struct text head = {};

	file_read(rights, build->manifest, MAX_MANIFEST_HEAD_BYTES, &head);

	AUTO_FREE char *lines = xasprintf("\n%s", text_string(&head));
	char *value = strstr(lines, BUILD_DIRECTORY_LINE);

	if (!value)
		return xstrdup(build->directory);
	value += strlen(BUILD_DIRECTORY_LINE);
	value[strcspn(value, "\r\n")] = '\0';
	return path_absolute(build->directory, value);
}

static void add_logged_output(void *outputs, const struct ninja_log_entry *entry)
{
	dict_at_string(outputs, entry->output);
}

static void hash_within(const struct process_rights *rights, const char *path,
			struct file_state *state, int64_t *room_bytes)
{
	if (!file_exists(state) || state->size > *room_bytes)
		return;
	file_state_hash(rights, path, state);
	*room_bytes -= state->size;
}

void survey_ninja(const struct process_rights *rights, const struct build_place *build,
		  struct text *out)
{
	AUTO_FREE char *log_directory = find_log_directory(rights, build);
	AUTO_FREE char *log_path = path_absolute(log_directory, NINJA_LOG);
	AUTO(dict_deinit) struct dict outputs = {};
	AUTO_TEXT struct text log = {};
	int64_t room_bytes = MAX_NINJA_HASHED_BYTES,
		deadline_ns = clock_now_ns() + MAX_NINJA_WAIT_NS;

	if (file_read(rights, log_path, NINJA_LOG_MAX_BYTES, &log) &&
	    log.count == NINJA_LOG_MAX_BYTES)
		return;
	facts_begin(out, rights, log_directory, text_string(&log));
	dict_at_string(&outputs, build->manifest);
	ninja_log_visit(text_string(&log), log.count, add_logged_output, &outputs);
	for (size_t i = 0;
	     i < MIN(outputs.entries.count, MAX_NINJA_OUTPUTS) && clock_now_ns() < deadline_ns;
	     i++) {
		if (i >= MAX_NINJA_OBJECTS && file_is_compiled(outputs.entries.items[i]->key))
			continue;

		AUTO_FREE char *path = path_absolute(build->directory,
						     outputs.entries.items[i]->key);
		struct file_state state = file_state_read(rights, path);

		if (file_is_source(path))
			hash_within(rights, path, &state, &room_bytes);
		file_state_add_fact(rights, path, &state, path, out);
	}
}

static void add_missing_crate(const struct process_rights *rights, const char *directory,
			      const char *stem, const struct dict *names, struct text *out)
{
	AUTO(string_vec_deinit) string_vec paths = {};

	vec_push(&paths, xasprintf("%s/%s", directory, stem));
	vec_push(&paths, xasprintf("%s/lib%s.rlib", directory, stem));
	vec_push(&paths, xasprintf("%s/lib%s.so", directory, stem));
	vec_for_each(path, &paths)
		if (dict_find_string(names, path_base(*path)))
			return;
	vec_for_each(path, &paths)
		file_state_add_fact(rights, *path, &(struct file_state){ PRESENCE_MISSING }, *path,
				    out);
}

/* Each crate that has ever been compiled has left a dependency file there. */
static void survey_crates(const struct process_rights *rights, const char *directory,
			  struct text *out)
{
	AUTO(string_vec_deinit) string_vec list = {};
	AUTO(dict_deinit) struct dict names = {};

	if (!directory_list(rights, directory, MAX_CARGO_FILES, &list))
		return;
	vec_for_each(name, &list)
		dict_intern(&names, *name);
	vec_for_each(name, &list)
		if (ends_with(*name, ".d")) {
			*strrchr(*name, '.') = '\0';
			add_missing_crate(rights, directory, *name, &names, out);
		}
}

/* A short build script has ended, and Cargo has replaced what it printed, before it is seen. */
static void survey_build_scripts(const struct process_rights *rights, const char *directory,
				 struct text *out)
{
	AUTO(string_vec_deinit) string_vec names = {};

	directory_list(rights, directory, MAX_CARGO_FILES, &names);
	vec_for_each(name, &names) {
		AUTO_FREE char *output = xasprintf("%s/%s/output", directory, *name);
		struct file_state state = file_state_read(rights, output);

		if (state.presence == PRESENCE_FILE)
			file_state_add_fact(rights, output, &state, output, out);
	}
}

static void survey_profile(const struct process_rights *rights, const char *target,
			   const char *profile, struct text *out)
{
	AUTO_FREE char *crates = xasprintf("%s/%s/deps", target, profile);
	AUTO_FREE char *scripts = xasprintf("%s/%s/build", target, profile);

	survey_crates(rights, crates, out);
	survey_build_scripts(rights, scripts, out);
}

/* A workspace's `target` lies beside its topmost manifest, which may be above this one. */
void survey_cargo(const struct process_rights *rights, const struct build_place *build,
		  struct text *out)
{
	AUTO_FREE char *above = xstrdup(build->manifest);

	facts_begin(out, rights, "", "");
	for (char *slash; (slash = strrchr(above, '/'));) {
		*slash = '\0';

		AUTO_FREE char *target = xasprintf("%s/target", above);

		if (file_state_read(rights, target).presence == PRESENCE_DIRECTORY) {
			survey_profile(rights, target, "debug", out);
			survey_profile(rights, target, "release", out);
			return;
		}
	}
}

void survey_make(const struct process_rights *rights, const struct build_place *build,
		 struct text *out)
{
	int64_t makefile_ns = file_state_read(rights, build->manifest).modified_ns;
	int64_t room_bytes = MAX_MAKE_HASHED_BYTES;
	AUTO(string_vec_deinit) string_vec paths = {};

	facts_begin(out, rights, "", "");
	vec_push(&paths, xstrdup(build->directory));
	for (size_t i = 0; known(makefile_ns) && i < paths.count; i++) {
		const char *path = paths.items[i];
		bool is_source = file_is_source(path);
		AUTO(string_vec_deinit) string_vec names = {};

		if (i && !is_source && strchr(path_base(path), '.'))
			continue;

		struct file_state state = file_state_read(rights, path);

		if (is_source && state.modified_ns >= makefile_ns)
			hash_within(rights, path, &state, &room_bytes);
		if (known(state.hash))
			facts_add(out, (struct fact){ FACT_CONTENTS, NULL, path, state.modified_ns,
						      state.hash, state.changed_ns });
		if (state.presence == PRESENCE_DIRECTORY)
			directory_list(rights, path, MAX_MAKE_FILES - paths.count, &names);
		vec_for_each(name, &names)
			vec_push(&paths, path_absolute(path, *name));
	}
}
