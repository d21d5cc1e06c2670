/*
 * Simulates a build on 16 CPUs: a make for each directory compiles and archives, and one link ends
 * it all. Time moves from event to event, so that rows come in the order of a real recording.
 */
#include "bench/synthesize/build.h"

#include <math.h>

#include "base/path.h"
#include "base/program.h"
#include "base/text.h"
#include "base/units.h"
#include "bench/synthesize/random.h"
#include "bench/synthesize/recipes.h"

#define PROCESSES_PER_COMMIT 2000
#define SLOTS 16
#define JOBS_PER_DIRECTORY 150
#define FREQUENCY_HZ 999
#define PERIOD_NS (NS_PER_S / FREQUENCY_HZ)
#define START_UP_NS (400 * NS_PER_US) /* the CPU time of each process that no sample sees */
#define SAMPLES_PER_GAUGE 100
#define HEADERS 2000
#define HEADERS_PER_SOURCE 10
#define PID_MAX 4194304

struct directory {
	struct process_row make;
	char *path;
	string_vec products; /* what its last job gathers */
	int jobs_left, running;
};

struct slot {
	struct directory *directory; /* NULL while the slot is free */
	const struct recipe *recipe;
	char name[24];
	struct process_row rows[MAX_PROGRAMS];
	int running; /* which program of the recipe, or -1 before the first */
	int64_t samples_taken, next_ns;
};

struct build {
	struct writer *writer;
	struct code *code;
	bool files;
	struct slot slots[SLOTS];
	struct directory top, *open; /* `open` has jobs that are yet to start */
	int64_t now_ns, cpu_ns, processes_left, samples_left;
	uint32_t last_id, last_name;
	uint64_t random;
};

/* Replaces '@' by the name, and bars by NULs. */
static void expand(struct text *out, const char *pattern, const char *name)
{
	for (; *pattern; pattern++) {
		if (*pattern == '@')
			text_add(out, name);
		else
			text_add_char(out, *pattern == '|' ? '\0' : *pattern);
	}
	text_add_char(out, '\0');
}

static char *expand_path(const char *directory, const char *pattern, const char *name)
{
	AUTO_TEXT struct text path = {};

	if (!pattern)
		return NULL;
	expand(&path, pattern, name);
	return path_absolute(directory, path.items);
}

static void open_file(struct build *build, const char *path, enum file_access access)
{
	if (build->files && path)
		writer_add_file(build->writer, build->last_id, build->now_ns, path, access, NULL);
}

static void open_files(struct build *build, const struct invocation *program, const char *directory,
		       const char *name)
{
	AUTO_FREE char *read = expand_path(directory, program->reads, name);
	AUTO_FREE char *written = expand_path(directory, program->writes, name);
	uint64_t random = build->last_id; /* so that --files changes nothing else */

	open_file(build, read, FILE_READ);
	open_file(build, written, FILE_WRITE);
	for (uint32_t i = 0;
	     i < HEADERS_PER_SOURCE && (program->tool == CC1 || program->tool == CC1PLUS); i++) {
		uint32_t number = random_skewed(&random, HEADERS / HEADERS_PER_SOURCE);
		AUTO_FREE char *header = xasprintf(TOP_DIRECTORY "/include/h%u.h",
						   number * HEADERS_PER_SOURCE + i);

		open_file(build, header, FILE_READ);
	}
}

/* Starts a process, whose row is written when it ends. `inputs` may be NULL. */
static struct process_row spawn(struct build *build, const struct process_row *parent,
				const struct invocation *program, const char *directory,
				const char *name, const string_vec *inputs, int64_t samples)
{
	struct writer *writer = build->writer;
	const struct tool_facts *tool = &tool_facts[program->tool];
	AUTO_FREE char *source = expand_path(directory, program->source, name);
	AUTO_FREE char *output = expand_path(directory, program->output, name);
	AUTO_TEXT struct text argv = {};
	uint32_t id = ++build->last_id;
	int64_t cpu_ns = START_UP_NS + samples * PERIOD_NS;

	expand(&argv, program->command, name);
	open_files(build, program, directory, name);
	for (size_t i = 0; inputs && i < inputs->count; i++) {
		expand(&argv, "@", path_below(directory, inputs->items[i]));
		open_file(build, inputs->items[i], FILE_READ);
	}
	build->cpu_ns += cpu_ns;
	build->samples_left -= samples;

	struct process_row row = {
		.id = id,
		.parent_id = parent ? parent->id : 0,
		.depth = parent ? parent->depth + 1 : 0,
		.pid = 1000 + id % (PID_MAX - 1000),
		.tool_id = writer_tool(writer, tool->name),
		.fork_tool_id = parent ? parent->tool_id : 0,
		.command_id = writer_command(writer, argv.items, argv.count),
		.exe_id = writer_string(writer, tool->exe),
		.cwd_id = writer_string(writer, directory),
		.source_id = writer_string(writer, source),
		.output_id = writer_string(writer, output),
		.execs = 1,
		.start_ns = build->now_ns,
		.cpu_ns = cpu_ns,
		.user_ns = cpu_ns * 9 / 10,
		.max_rss_bytes =
			(int64_t)((0.5 + random_fraction(&build->random)) * tool->rss_mib * MIB),
		.read_bytes = 4096 + samples * 20000,
		.write_bytes = samples * 3000,
		.threads = 1,
		.samples = samples,
		.signal = UNKNOWN,
	};

	writer_put_exec(writer,
			&(struct exec_row){ id, id, 1, row.tool_id, row.command_id, row.exe_id,
					    row.cwd_id, row.start_ns, cpu_ns, row.user_ns });
	return row;
}

static void reap(struct build *build, struct process_row *row, enum tool tool)
{
	uint32_t name_id = writer_string(build->writer, tool_facts[tool].name);

	row->end_ns = build->now_ns;
	writer_put_process(build->writer, row);
	/* A failure shows at the last commit too. */
	if (!(row->id % PROCESSES_PER_COMMIT))
		error_destroy(writer_commit(build->writer));
	writer_put_thread(build->writer,
			  &(struct thread_row){ row->id, row->id, row->pid, name_id, row->start_ns,
						row->end_ns, row->cpu_ns });
}

/* Costs have a long tail. The link, which comes last, takes the samples that are left. */
static int64_t draw_samples(struct build *build, const struct invocation *program)
{
	double mean = (double)build->samples_left / (double)(build->processes_left + 20 * SLOTS);
	double drawn = mean * program->cost * -log(1 - random_fraction(&build->random));

	if (program->tool == LD)
		return build->samples_left;
	return MIN((int64_t)(drawn + random_fraction(&build->random)), build->samples_left);
}

static void start_job(struct build *build, struct slot *slot, struct directory *directory,
		      const struct recipe *recipe, const char *stem)
{
	*slot = (struct slot){ directory, recipe, .running = -1,
			       .next_ns = build->now_ns + 50 * NS_PER_US };
	snprintf(slot->name, sizeof(slot->name), "%s%u", stem, ++build->last_name);
	directory->running++;
	build->processes_left -= recipe->count;
}

static void open_directory(struct build *build)
{
	AUTO_FREE char *name = xasprintf("module%u", ++build->last_name);
	struct directory *directory = NEW(struct directory);

	directory->path = path_absolute(TOP_DIRECTORY, name);
	directory->jobs_left = JOBS_PER_DIRECTORY;
	directory->make = spawn(build, &build->top.make, &sub_make, TOP_DIRECTORY, name, NULL, 0);
	build->processes_left -= 1 + archive.count;
	build->open = directory;
}

static const struct recipe *draw_recipe(struct build *build)
{
	int point = (int)(random_fraction(&build->random) * 100);
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(directory_recipes) &&
	       (point -= directory_recipes[i]->percent) >= 0)
		i++;
	return directory_recipes[i]->count <= build->processes_left ? directory_recipes[i] : &probe;
}

static void fill_slot(struct build *build, struct slot *slot)
{
	if (!build->processes_left)
		return;
	if (!build->open && build->processes_left <= 1 + archive.count) {
		start_job(build, slot, &build->top, &probe, "probe");
		return;
	}
	if (!build->open)
		open_directory(build);
	start_job(build, slot, build->open, draw_recipe(build), "unit");
	if (!--build->open->jobs_left || !build->processes_left)
		build->open = NULL;
}

static void end_job(struct build *build, struct slot *slot)
{
	struct directory *directory = TAKE_PTR(slot->directory);
	struct directory *gatherer = slot->recipe == &archive ? &build->top : directory;
	char *product = expand_path(directory->path, slot->recipe->programs[0].output, slot->name);

	if (product)
		vec_push(&gatherer->products, product);
	directory->running--;
	if (slot->recipe == &archive) {
		reap(build, &directory->make, MAKE);
		string_vec_deinit(&directory->products);
		free(directory->path);
		free(directory);
	} else if (!directory->running && directory != build->open && directory != &build->top) {
		build->processes_left +=
			archive.count; /* set aside when the directory was opened */
		start_job(build, slot, directory, &archive, "lib");
		return;
	}
	fill_slot(build, slot);
}

/* Ends the program that ran, and those above it that have no more to run; then starts the next. */
static void next_program(struct build *build, struct slot *slot)
{
	const struct recipe *recipe = slot->recipe;
	const struct invocation *program = &recipe->programs[slot->running + 1];
	bool done = slot->running + 1 == recipe->count;
	const struct process_row *parent = &slot->directory->make;

	for (int i = slot->running; i >= 0; i--) {
		if (slot->rows[i].end_ns)
			continue;
		if (!done && recipe->programs[i].depth < program->depth) {
			parent = &slot->rows[i];
			break;
		}
		reap(build, &slot->rows[i], recipe->programs[i].tool);
	}
	if (done) {
		end_job(build, slot);
		return;
	}
	slot->rows[++slot->running] =
		spawn(build, parent, program, slot->directory->path, slot->name,
		      recipe == &archive || recipe == &link_all ? &slot->directory->products : NULL,
		      draw_samples(build, program));
	slot->samples_taken = 0;
	slot->next_ns += START_UP_NS;
}

static void take_sample(struct build *build, struct slot *slot)
{
	const struct process_row *row = &slot->rows[slot->running];
	struct sample_row sample = { row->id, row->id, row->id, .time_ns = build->now_ns,
				     .weight = PERIOD_NS };
	uint32_t leaf = code_draw_stack(build->code, slot->recipe->programs[slot->running].tool,
					&sample);

	writer_add_sample(build->writer, &sample, row->tool_id, leaf);
	if (++slot->samples_taken % SAMPLES_PER_GAUGE == 0)
		writer_add_gauge(build->writer, row->id, build->now_ns,
				 build->now_ns - row->start_ns,
				 row->max_rss_bytes / row->samples * slot->samples_taken);
	slot->next_ns += PERIOD_NS;
}

static void run_jobs(struct build *build)
{
	for (;;) {
		struct slot *first = NULL;

		for (struct slot *slot = build->slots; slot < build->slots + SLOTS; slot++)
			if (slot->directory && (!first || slot->next_ns < first->next_ns))
				first = slot;
		if (!first)
			return;
		build->now_ns = first->next_ns;
		if (first->running >= 0 &&
		    first->samples_taken < first->rows[first->running].samples)
			take_sample(build, first);
		else
			next_program(build, first);
	}
}

static void put_run(const struct build *build)
{
	struct run_row run = {
		.run_id = "00000000-0000-4000-8000-000000000000",
		.version = STACKPULSE_VERSION,
		.command = "make -j16",
		.cwd = TOP_DIRECTORY,
		.started_at = "2026-01-01T00:00:00Z",
		.host = "synthetic",
		.state = "complete",
		.capture = "bpf",
		.sampler = "perf",
		.event = CPU_CLOCK_EVENT,
		.cpus = SLOTS,
		.wall_ns = build->now_ns,
		.signal = UNKNOWN,
		.throttled_ns = UNKNOWN,
		.memory_limit_bytes = UNKNOWN,
		.oom_kills = UNKNOWN,
		.frequency_hz = FREQUENCY_HZ,
		.recorder_cpu_ns = UNKNOWN,
		.command_cpu_ns = build->cpu_ns,
		.memory_bytes = 32 * GIB,
		.attached_pid = UNKNOWN,
		.files_recorded = build->files,
	};

	writer_put_run(build->writer, &run);
	writer_add_note(build->writer, 0, "synthetic", "this build was simulated, not recorded");
}

void build_simulate(struct writer *writer, const struct build_size *size)
{
	char top_path[] = TOP_DIRECTORY;
	struct build build = {
		.writer = writer,
		.code = code_create(writer),
		.files = size->files,
		.top.path = top_path,
		.processes_left = size->processes - 1 - link_all.count,
		.samples_left = size->samples,
	};

	build.top.make = spawn(&build, NULL, &top_make, top_path, "", NULL, 0);
	build.now_ns = START_UP_NS;
	for (int i = 0; i < SLOTS; i++)
		fill_slot(&build, &build.slots[i]);
	run_jobs(&build);
	start_job(&build, &build.slots[0], &build.top, &link_all, "program");
	build.processes_left = 0;
	run_jobs(&build);
	reap(&build, &build.top.make, MAKE);
	put_run(&build);
	string_vec_deinit(&build.top.products);
	code_destroy(build.code);
}
