/* Walking make's files and their prerequisites, and turning them into facts. */
#include "tracer/probe/make_verdict.h"

#include <limits.h>

#include "base/path.h"
#include "toolchain/records/command_files.h"
#include "tracer/evidence/facts.h"
#include "tracer/probe/make_file.h"

#define MAX_READS 200000 /* for one verdict; a prerequisite takes up to four */
#define MAX_OTHER_PREREQUISITES 512 /* of one target, that are read only for their contents */
#define MAX_LIST 100000
#define MAX_REMEMBERED_FILES 200000

/* What has been posted of a file, or learnt. */
enum { POSTED_CONTENTS = 1, POSTED_VERDICT = 2, KNOWN_PHONY = 4 };

/* The facts of one target, which comes first, and of its prerequisites. */
struct verdict {
	struct text *facts;
	const char *directory;
	char *target;
	struct make_file file; /* of the target */
};

struct walk {
	struct make_verdicts *verdicts;
	const struct make_process *make;
	struct memory *memory;
	struct make_file_layout layout;
	struct verdict verdict;
	struct text directory, name;
	VEC(uint64_t) targets; /* those that are left to do */
};

void make_verdicts_deinit(struct make_verdicts *verdicts)
{
	map_deinit(&verdicts->files);
	vec_deinit(&verdicts->facts);
}

static int64_t mtime_ns(uint64_t mtime)
{
	uint64_t seconds = (mtime - MTIME_FIRST_ORDINARY) >> MTIME_NS_BITS;

	if (mtime < MTIME_FIRST_ORDINARY || seconds > INT64_MAX / NS_PER_S / 2)
		return UNKNOWN;
	return (int64_t)(seconds * NS_PER_S +
			 (mtime - MTIME_FIRST_ORDINARY) % (1 << MTIME_NS_BITS));
}

static void add_fact(const struct verdict *verdict, enum fact_kind kind, const char *input,
		     uint64_t mtime)
{
	facts_add(verdict->facts,
		  (struct fact){ kind, kind == FACT_CONTENTS ? NULL : verdict->target, input,
				 mtime_ns(mtime), UNKNOWN });
}

/* make leaves an intermediate file missing until one of its inputs is newer than its user. */
static bool is_intermediate(const struct make_file *target)
{
	return target->old_mtime == MTIME_NONEXISTENT && known(mtime_ns(target->user_mtime));
}

static void add_target(const struct verdict *verdict)
{
	const struct make_file *file = &verdict->file;

	if (known(mtime_ns(file->old_mtime)))
		add_fact(verdict, FACT_EXISTED, NULL, file->old_mtime);
	else if (file->old_mtime == MTIME_NONEXISTENT)
		add_fact(verdict, file->phony ? FACT_PHONY : FACT_MISSING, NULL, MTIME_UNKNOWN);
}

/* Under .SECONDARY, a phony prerequisite has no mark, though it makes the target out of date. */
static void add_prerequisite(const struct verdict *verdict, const struct make_file *file,
			     const char *path)
{
	const struct make_file *target = &verdict->file;
	bool absent = file->mtime == MTIME_NONEXISTENT ||
		      (file->old_mtime == MTIME_NONEXISTENT && !file->has_recipe);

	if (!absent)
		add_fact(verdict, FACT_CONTENTS, path, MTIME_UNKNOWN);
	/* An output that is up to date shows that the build was not clean. */
	if (target->old_mtime == MTIME_NONEXISTENT && file->has_recipe &&
	    file->mtime == file->old_mtime && known(mtime_ns(file->mtime)) &&
	    file_is_generic_output(path))
		facts_add(verdict->facts, (struct fact){ FACT_EXISTED, path, NULL,
							 mtime_ns(file->mtime), UNKNOWN });
	if (is_intermediate(target) ?
		    known(mtime_ns(file->mtime)) && file->mtime > target->user_mtime :
		    known(mtime_ns(target->old_mtime)) &&
			    (file->role == MAKE_CHANGED || file->phony))
		add_fact(verdict, absent ? FACT_ABSENT : FACT_NEWER, path, file->mtime);
}

static void add_file(struct verdict *verdict, const struct make_file *file, const char *name)
{
	AUTO_FREE char *path = path_absolute(verdict->directory, name);

	if (file->role == MAKE_TARGET) {
		free(verdict->target);
		verdict->target = TAKE_PTR(path);
		verdict->file = *file;
		add_target(verdict);
	} else if (file->role == MAKE_ALSO_MADE) {
		add_fact(verdict, FACT_ALSO_MADE, path, MTIME_UNKNOWN);
	} else {
		add_prerequisite(verdict, file, path);
	}
}

static struct verdict begin_verdict(struct make_verdicts *verdicts, pid_t pid, bool has_our_user,
				    const char *directory)
{
	if (verdicts->rights.pid != pid) {
		verdicts->rights = process_rights_read(pid);
		/* A short make may have ended before its record is read. */
		if (!verdicts->rights.known && has_our_user)
			verdicts->rights = process_rights_read(getpid());
		verdicts->rights.pid = pid;
	}
	facts_begin(&verdicts->facts, &verdicts->rights, "", "");
	return (struct verdict){ &verdicts->facts, directory };
}

const struct text *make_verdict_decode(struct make_verdicts *verdicts, pid_t pid, bool has_our_user,
				       struct cursor files)
{
	const char *directory = cursor_string(&files);
	struct verdict verdict = begin_verdict(verdicts, pid, has_our_user, directory);

	while (directory && *directory == '/') {
		struct make_file file = cursor_read(&files, struct make_file);
		const char *name = cursor_string(&files);

		if (!name || (!verdict.target && file.role != MAKE_TARGET))
			break;
		add_file(&verdict, &file, name);
	}
	free(verdict.target);
	return &verdicts->facts;
}

/* Adds marks to a file, and returns those that it had. */
static int64_t mark(const struct walk *walk, uint64_t file, int64_t added)
{
	uint64_t make = map_pair(walk->make->pid, walk->make->directory >> 4) * 0x9e3779b97f4a7c15u;
	int64_t *marks = &map_at(&walk->verdicts->files, make ^ file)->number;

	return TAKE(*marks, *marks | added);
}

static bool is_new_verdict(const struct walk *walk, uint64_t file)
{
	return !(mark(walk, file, POSTED_VERDICT) & POSTED_VERDICT);
}

static __u64 read_word(void *memory, __u64 address)
{
	return memory_pointer(memory, address);
}

static const char *read_string(struct walk *walk, uint64_t pointer, struct text *out)
{
	return memory_string(walk->memory, memory_pointer(walk->memory, pointer), PATH_MAX, out);
}

static void walk_file(struct walk *walk, uint64_t address, enum make_role role)
{
	struct make_file file = make_file_read(read_word, walk->memory, address, walk->layout,
					       role);
	const char *name = read_string(walk, address + FILE_NAME, &walk->name);
	bool was_remade = file.old_mtime != file.mtime || file.old_mtime == MTIME_NONEXISTENT;

	if (walk->memory->failed)
		return;
	add_file(&walk->verdict, &file, name);
	mark(walk, address,
	     (role >= MAKE_UNCHANGED ? POSTED_CONTENTS : 0) | (file.phony ? KNOWN_PHONY : 0));
	if (role == MAKE_CHANGED && file.has_recipe && was_remade && is_new_verdict(walk, address))
		vec_push(&walk->targets, address);
}

/* Declares `dep` as the address of each element of a list. */
#define for_each_dep(dep, walk, head)                                                           \
	for (uint64_t dep = memory_pointer((walk)->memory, head), left = MAX_LIST; dep && left; \
	     dep = memory_pointer((walk)->memory, dep + DEP_NEXT), left--)

/* make marks all the prerequisites of a missing target as changed, which tells nothing. */
static bool is_worth_reading(struct walk *walk, uint64_t file, bool changed, int *others)
{
	if (changed && (walk->verdict.file.old_mtime != MTIME_NONEXISTENT ||
			is_intermediate(&walk->verdict.file)))
		return true;

	int64_t marks = mark(walk, file, 0);

	if (marks & KNOWN_PHONY)
		return true;
	return (changed || !(marks & POSTED_CONTENTS)) && ++*others <= MAX_OTHER_PREREQUISITES;
}

static void walk_target(struct walk *walk, uint64_t target)
{
	int others = 0;

	walk_file(walk, target, MAKE_TARGET);
	for_each_dep(dep, walk, target + FILE_ALSO_MAKE) {
		uint64_t file = memory_pointer(walk->memory, dep + walk->layout.dep_file);

		mark(walk, file, POSTED_VERDICT);
		walk_file(walk, file, MAKE_ALSO_MADE);
	}
	for_each_dep(dep, walk, target + FILE_DEPS) {
		uint64_t file = memory_pointer(walk->memory, dep + walk->layout.dep_file);
		uint32_t flags = memory_integer(walk->memory, dep + walk->layout.dep_flags,
						sizeof(flags));

		if (!(flags & DEP_ORDER_ONLY) &&
		    is_worth_reading(walk, file, flags & DEP_CHANGED, &others))
			walk_file(walk, file, flags & DEP_CHANGED ? MAKE_CHANGED : MAKE_UNCHANGED);
	}
}

static void post_verdicts(struct walk *walk)
{
	const struct make_process *make = walk->make;
	const struct text *facts = &walk->verdicts->facts;
	uint64_t version = memory_pointer(walk->memory, make->version);

	walk->layout = make_file_layout(
		(char)memory_integer(walk->memory, version + MAKE_MINOR_OFFSET, 1));
	if (*read_string(walk, make->directory, &walk->directory) != '/')
		return;
	walk->verdict = begin_verdict(walk->verdicts, make->pid, false, walk->directory.items);
	while (walk->targets.count && !walk->memory->failed)
		walk_target(walk, vec_pop(&walk->targets));
	inbox_post_now(make->inbox, &(struct event){ EVENT_FACTS, make->pid, make->pid,
						     .reading = { facts->items, facts->count } });
}

void make_verdict_post(struct make_verdicts *verdicts, const struct make_process *make,
		       uint64_t file)
{
	struct walk walk = { verdicts, make, make->memory };

	if (verdicts->files.count > MAX_REMEMBERED_FILES)
		map_clear(&verdicts->files);
	if (!file || !is_new_verdict(&walk, file))
		return;
	vec_push(&walk.targets, file);
	memory_begin_walk(walk.memory);
	walk.memory->reads_left = MAX_READS;
	post_verdicts(&walk);
	memory_begin_walk(walk.memory);
	free(walk.verdict.target);
	vec_deinit(&walk.targets);
	vec_deinit(&walk.directory);
	vec_deinit(&walk.name);
}
