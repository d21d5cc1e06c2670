/* Dependency files, ninja's two logs, and what BPF reads of make's targets. */
#include "toolchain/records/depfile.h"
#include "toolchain/records/ninja_logs.h"
#include "tracer/probe/make_verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void measure_path(void *total, const char *path)
{
	*(size_t *)total += strlen(path);
}

static void measure_entry(void *total, const struct ninja_log_entry *entry)
{
	measure_path(total, entry->output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(ninja_deps_deinit) struct ninja_deps deps = ninja_deps_parse(data, size);
	AUTO(make_verdicts_deinit) struct make_verdicts verdicts = {};
	const char *text = (const char *)data;
	size_t totals[3] = {};

	depfile_visit(text, size, measure_path, &totals[0]);
	build_script_output_visit(text, size, measure_path, &totals[1]);
	ninja_log_visit(text, size, measure_entry, &totals[2]);
	if (MAX(totals[0], MAX(totals[1], totals[2])) > size)
		abort();
	vec_for_each(entry, &deps.entries)
		for (uint32_t path; ninja_deps_next_input(&deps, &entry->inputs, &path);)
			measure_path(&totals[0], deps.paths.items[path]);
	make_verdict_decode(&verdicts, 0, false, cursor_over(data, size));
	return 0;
}
