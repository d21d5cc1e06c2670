/* pprof's gzipped profile.proto, with each sample labelled by its tool and source file. */
#include "analyze/export/export.h"

#include <zlib.h>

#include "analyze/export/protobuf.h"
#include "base/escape.h"
#include "base/units.h"

#define FLUSH_BYTES (64 * KIB)
#define MAX_SUMS 16384
#define GZIP_WINDOW_BITS (15 + 16)

/* The field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING_TABLE,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS,
	PROFILE_COMMENT = 13,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR };
enum { MAPPING_ID = 1, MAPPING_FILENAME = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID, LOCATION_LINE = 4 };
enum { LINE_FUNCTION_ID = 1, LINE_LINE };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILENAME = 4 };

struct profile {
	struct scope *scope;
	struct weights seen; /* only the sums */
	FILE *out;
	z_stream gzip;
	struct dict strings;
	bool *frame_used;
	VEC(struct stack_weight) sums; /* of the latest samples */
	struct map places; /* in sums, from 1, by process and stack */
	struct text pending; /* fields of the profile, yet to be compressed */
	struct text message, part; /* the field being built, and a field of that */
};

static void compress_pending(struct profile *profile, int flush)
{
	unsigned char block[FLUSH_BYTES];

	profile->gzip.next_in = (unsigned char *)profile->pending.items;
	profile->gzip.avail_in = TAKE(profile->pending.count, 0);
	do {
		profile->gzip.next_out = block;
		profile->gzip.avail_out = sizeof(block);
		deflate(&profile->gzip, flush);
		fwrite(block, 1, sizeof(block) - profile->gzip.avail_out, profile->out);
	} while (!profile->gzip.avail_out);
}

static void end_message(struct profile *profile, unsigned field)
{
	protobuf_nest(&profile->pending, field, &profile->message);
	if (profile->pending.count >= FLUSH_BYTES)
		compress_pending(profile, Z_NO_FLUSH);
}

static uint32_t string_number(struct profile *profile, const char *string)
{
	return dict_at_string(&profile->strings, string ?: "")->index;
}

static void add_string(struct profile *profile, struct text *out, unsigned field,
		       const char *string)
{
	protobuf_number(out, field, string_number(profile, string));
}

static void write_sample_type(struct profile *profile, const char *type, const char *unit)
{
	add_string(profile, &profile->message, VALUE_TYPE_TYPE, type);
	add_string(profile, &profile->message, VALUE_TYPE_UNIT, unit);
	end_message(profile, PROFILE_SAMPLE_TYPE);
}

static void write_run(struct profile *profile)
{
	const struct run_row *run = profile->scope->run;
	int64_t start_ns = export_start_unix_ns(run);

	if (start_ns)
		protobuf_number(&profile->pending, PROFILE_TIME_NANOS, start_ns);
	protobuf_number(&profile->pending, PROFILE_DURATION_NANOS, profile->scope->forest->end_ns);
	add_string(profile, &profile->pending, PROFILE_COMMENT, run->command);
}

static void add_label(struct profile *profile, const char *key, const char *value)
{
	if (!value || !*value)
		return;
	add_string(profile, &profile->part, LABEL_KEY, key);
	add_string(profile, &profile->part, LABEL_STR, value);
	protobuf_nest(&profile->message, SAMPLE_LABEL, &profile->part);
}

/* Ids must not be 0, so a frame's location, and a module's mapping, has its id plus one. */
static void add_location(struct profile *profile, uint32_t frame_id)
{
	profile->frame_used[frame_id] = true;
	protobuf_varint(&profile->part, frame_id + 1);
}

static void write_sample(struct profile *profile, const struct stack_weight *entry)
{
	const struct scope *scope = profile->scope;

	if (!entry->stack_id)
		add_location(profile, 0);
	stack_for_each(id, scope->stacks, entry->stack_id)
		add_location(profile, scope->stacks->nodes.items[id].frame_id);
	protobuf_nest(&profile->message, SAMPLE_LOCATION_ID, &profile->part);
	protobuf_varint(&profile->part, entry->samples);
	protobuf_varint(&profile->part, entry->weight);
	protobuf_nest(&profile->message, SAMPLE_VALUE, &profile->part);
	add_label(profile, "tool", forest_tool_name(scope->forest, entry->tool_id));
	add_label(profile, "source",
		  db_string(scope->db, scope->forest->processes[entry->process_id].source_id));
	end_message(profile, PROFILE_SAMPLE);
}

static void write_sums(struct profile *profile)
{
	vec_for_each(sum, &profile->sums)
		write_sample(profile, sum);
	profile->sums.count = 0;
	map_clear(&profile->places);
}

/* pprof adds up equal samples itself, so merging them only saves space, and may be partial. */
static void add_sample(void *context, const struct sample_row *sample)
{
	struct profile *profile = context;
	uint32_t tool_id = forest_exec_tool(profile->scope->forest, sample->exec_id);

	weights_count(&profile->seen, profile->scope->forest, sample);
	if (profile->sums.count == MAX_SUMS)
		write_sums(profile);

	uint64_t key = map_pair(sample->process_id, sample->stack_id);
	int64_t *place = &map_at(&profile->places, key)->number;

	if (!*place || profile->sums.items[*place - 1].tool_id != tool_id) {
		vec_push(&profile->sums, (struct stack_weight){ .tool_id = tool_id,
								.process_id = sample->process_id,
								.stack_id = sample->stack_id });
		*place = (int64_t)profile->sums.count;
	}
	profile->sums.items[*place - 1].samples++;
	profile->sums.items[*place - 1].weight += sample->weight;
}

/* A function has no system name, or pprof would demangle it again and drop its parameters. */
static uint64_t function_of(struct profile *profile, struct map *ids, const struct frame_row *frame)
{
	const struct scope *scope = profile->scope;
	uint32_t name = string_number(profile,
				      stacks_function_name(scope->stacks, frame->function_id));
	uint32_t file = string_number(profile, db_string(scope->db, frame->file_id));
	int64_t *id = &map_at(ids, map_pair(name, file))->number;

	if (!*id) {
		*id = (int64_t)ids->count;
		protobuf_number(&profile->message, FUNCTION_ID, *id);
		protobuf_number(&profile->message, FUNCTION_NAME, name);
		protobuf_number(&profile->message, FUNCTION_FILENAME, file);
		end_message(profile, PROFILE_FUNCTION);
	}
	return *id;
}

static uint64_t mapping_of(struct profile *profile, struct map *written, uint32_t module_id)
{
	const struct stack_module *module = &profile->scope->stacks->modules.items[module_id];

	if (!map_at(written, module_id)->number++) {
		protobuf_number(&profile->message, MAPPING_ID, module_id + 1);
		add_string(profile, &profile->message, MAPPING_FILENAME, module->path);
		add_string(profile, &profile->message, MAPPING_BUILD_ID, module->build_id);
		protobuf_number(&profile->message, MAPPING_HAS_FUNCTIONS, true);
		end_message(profile, PROFILE_MAPPING);
	}
	return module_id + 1;
}

static void write_locations(struct profile *profile)
{
	const struct stacks *stacks = profile->scope->stacks;
	AUTO(map_deinit) struct map functions = {}, mappings = {};

	/* pprof takes the first mapping for the program, and a build has none. */
	mapping_of(profile, &mappings, 0);
	for (uint32_t id = 0; id < stacks->frames.count; id++) {
		const struct frame_row *frame = &stacks->frames.items[id];

		if (!profile->frame_used[id])
			continue;

		uint64_t function_id = function_of(profile, &functions, frame);
		uint64_t mapping_id = mapping_of(
			profile, &mappings, stacks->functions.items[frame->function_id].module_id);

		protobuf_number(&profile->message, LOCATION_ID, id + 1);
		protobuf_number(&profile->message, LOCATION_MAPPING_ID, mapping_id);
		protobuf_number(&profile->part, LINE_FUNCTION_ID, function_id);
		protobuf_number(&profile->part, LINE_LINE, frame->line);
		protobuf_nest(&profile->message, LOCATION_LINE, &profile->part);
		end_message(profile, PROFILE_LOCATION);
	}
}

/* pprof prints names to a terminal as they are. */
static void write_strings(struct profile *profile)
{
	vec_for_each(entry, &profile->strings.entries) {
		escape_terminal(&profile->message, (*entry)->key);
		end_message(profile, PROFILE_STRING_TABLE);
	}
}

static struct error *write_profile(struct profile *profile, const struct export_job *job)
{
	string_number(profile, "");
	write_sample_type(profile, "samples", "count");
	write_sample_type(profile, export_weight_name(job),
			  weights_are_time(job->scope, job->kind) ? "nanoseconds" : "count");
	write_run(profile);
	TRY(weights_scan(job->scope, job->kind, add_sample, profile));
	TRY(export_review_samples(job, &profile->seen));
	write_sums(profile);
	write_locations(profile);
	write_strings(profile);
	compress_pending(profile, Z_FINISH);
	return NULL;
}

struct error *export_pprof(const struct export_job *job)
{
	TRY(scope_load_stacks(job->scope));

	AUTO_FREE bool *used = xcalloc(job->scope->stacks->frames.count, sizeof(*used));
	struct profile profile = { job->scope, .out = job->out, .frame_used = used };

	if (deflateInit2(&profile.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return error_new("cannot start zlib");

	struct error *error = write_profile(&profile, job);

	deflateEnd(&profile.gzip);
	weights_deinit(&profile.seen);
	dict_deinit(&profile.strings);
	vec_deinit(&profile.sums);
	map_deinit(&profile.places);
	vec_deinit(&profile.pending);
	vec_deinit(&profile.message);
	vec_deinit(&profile.part);
	return error;
}
