/* Gathering the steps of each side, and pairing them by ever looser keys. */
#include "analyze/diff/pairing.h"

#include "analyze/diff/flags.h"
#include "analyze/diff/variables.h"
#include "analyze/graph/sources.h"
#include "base/path.h"
#include "toolchain/temporary.h"

/* A step of one side. If it ran several times, with the same source and output, all its runs. */
struct step {
	const char *source, *output; /* interned by the moves; one may be NULL */
	const char *tool;
	uint32_t process_id; /* of its first run */
	int64_t cost, processes;
	u32_vec command_ids;
	uint64_t commands_hash;
	struct step *partner;
};

struct matcher {
	struct diff *diff;
	VEC(struct step) steps[SIDES];
};

static void matcher_deinit(struct matcher *matcher)
{
	for_each_side(side) {
		vec_for_each(step, &matcher->steps[side])
			vec_deinit(&step->command_ids);
		vec_deinit(&matcher->steps[side]);
	}
}

static const char *add_path(struct matcher *matcher, enum side side, uint32_t string_id)
{
	const char *path = db_string(matcher->diff->sides[side].scope->db, string_id);
	AUTO_TEXT struct text masked = {};

	if (path)
		temporary_mask(&masked, path);
	return moves_add_path(&matcher->diff->moves, side, masked.items);
}

/* Returns the number of the step, from 1, that this process is a run of. */
static uint32_t start_step(struct matcher *matcher, enum side side, struct dict *keys,
			   const struct process_row *process)
{
	const struct forest *forest = matcher->diff->sides[side].scope->forest;
	const char *paths[] = { add_path(matcher, side, process->source_id),
				add_path(matcher, side, process->output_id) };
	uint32_t index = dict_at(keys, paths, sizeof(paths))->index;

	if (index == matcher->steps[side].count)
		vec_push(&matcher->steps[side],
			 (struct step){ paths[0], paths[1], forest->tools[process->tool_id],
					process->id });

	struct step *step = &matcher->steps[side].items[index];

	vec_push(&step->command_ids, process->command_id);
	step->commands_hash += flags_hash_command(matcher->diff, side, process->command_id);
	return index + 1;
}

static struct error *gather_steps(void *context, enum side side)
{
	struct matcher *matcher = context;
	const struct diff_side *from = &matcher->diff->sides[side];
	const struct forest *forest = from->scope->forest;
	AUTO_FREE uint32_t *owners = sources_find_owners(forest);
	AUTO_FREE uint32_t *numbers = xcalloc((size_t)forest->process_count + 1, sizeof(*numbers));
	AUTO(dict_deinit) struct dict keys = {};

	TRY(db_preload_strings(forest->db));
	forest_for_each(process, forest) {
		uint32_t id = process->id;

		if (!owners[id])
			continue;
		numbers[id] = owners[id] == id ? start_step(matcher, side, &keys, process) :
						 numbers[owners[id]];

		struct step *step = &matcher->steps[side].items[numbers[id] - 1];

		step->cost += known_or(from->costs[id], 0);
		step->processes += known(from->costs[id]) ||
				   selection_has(&from->scope->selection, id);
	}
	return NULL;
}

enum key_part { KEY_SOURCE = 1, KEY_OUTPUT = 2, KEY_OUTPUT_NAME = 4 };

/* Returns false if the step has none of the parts. */
static bool make_key(const struct step *step, unsigned parts, struct text *key)
{
	const char *source = parts & KEY_SOURCE ? step->source : NULL;
	const char *output = parts & (KEY_OUTPUT | KEY_OUTPUT_NAME) ? step->output : NULL;

	if (output && parts & KEY_OUTPUT_NAME)
		output = path_base(output);
	text_truncate(key, 0);
	text_add(key, source ?: "");
	text_add_char(key, '\0');
	text_add(key, output ?: "");
	return source || output;
}

/* Pairs the steps that are still single, where a key fits exactly one on each side. */
static void pair_by(struct matcher *matcher, unsigned parts)
{
	struct dict singles[SIDES] = {};
	AUTO_TEXT struct text key = {};

	for_each_side(side) {
		vec_for_each(step, &matcher->steps[side]) {
			if (step->partner || !make_key(step, parts, &key))
				continue;

			size_t before = singles[side].entries.count;
			struct dict_entry *entry = dict_at(&singles[side], key.items, key.count);

			entry->value.pointer = entry->index == before ? step : NULL;
		}
	}
	vec_for_each(entry, &singles[OLD_SIDE].entries) {
		struct dict_entry *other = dict_find(&singles[NEW_SIDE], (*entry)->key,
						     (*entry)->size);
		struct step *old = (*entry)->value.pointer,
			    *new = other ? other->value.pointer : NULL;

		if (old && new) {
			old->partner = new;
			new->partner = old;
		}
	}
	for_each_side(side)
		dict_deinit(&singles[side]);
}

static void pair_steps(struct matcher *matcher)
{
	const struct diff_side *sides = matcher->diff->sides;

	moves_infer(&matcher->diff->moves, sides[OLD_SIDE].scope->run->cwd,
		    sides[NEW_SIDE].scope->run->cwd);
	vec_for_each(step, &matcher->steps[OLD_SIDE]) {
		step->source = moves_follow_path(&matcher->diff->moves, step->source);
		step->output = moves_follow_path(&matcher->diff->moves, step->output);
	}
	pair_by(matcher, KEY_SOURCE | KEY_OUTPUT);
	pair_by(matcher, KEY_SOURCE | KEY_OUTPUT_NAME);
	pair_by(matcher, KEY_SOURCE);
	pair_by(matcher, KEY_OUTPUT);
}

/* Either step may be NULL. */
static struct error *add_row(struct diff *diff, struct variables *variables, const struct step *old,
			     const struct step *new, struct changes *changes)
{
	const struct step *named = new ?: old;
	struct change row = {
		.cost = { old ? old->cost : 0, new ? new->cost : 0 },
		.count = { old ? old->processes : 0, new ? new->processes : 0 },
	};

	if (!named || (!row.count[OLD_SIDE] && !row.count[NEW_SIDE]))
		return NULL;
	if (new) {
		const struct forest *forest = diff->sides[NEW_SIDE].scope->forest;

		row.process_id = new->process_id;
		row.target = db_string(forest->db, forest->processes[new->process_id].target_id);
	}
	row.tool = named->tool;
	row.source = named->source;
	row.output = named->output;
	if (old && new && old->commands_hash != new->commands_hash)
		TRY(flags_compare(diff, &old->command_ids, &new->command_ids, &row));
	if (old && new)
		row.environment = variables_compare(variables, (uint32_t[]){ old->process_id,
									     new->process_id });
	vec_push(&changes->rows, row);
	return NULL;
}

struct error *diff_steps(struct diff *diff, struct changes *changes)
{
	AUTO(matcher_deinit) struct matcher matcher = { diff };

	moves_deinit(&diff->moves);
	TRY(on_both_sides(gather_steps, &matcher));
	pair_steps(&matcher);

	AUTO_VARIABLES struct variables *variables = variables_create(diff);

	vec_for_each(step, &matcher.steps[NEW_SIDE])
		TRY(add_row(diff, variables, step->partner, step, changes));
	vec_for_each(step, &matcher.steps[OLD_SIDE])
		if (!step->partner)
			TRY(add_row(diff, variables, step, NULL, changes));
	return NULL;
}
