/* From costs to rows. */
#include "analyze/code/tables.h"

#include "analyze/code/words.h"
#include "base/path.h"

static enum column_audience for_people_if(bool shown)
{
	return shown ? FOR_PEOPLE : FOR_NOBODY;
}

struct table *code_table_create(enum frame_kind kind)
{
	bool header = kind == FRAME_HEADER, pass = kind == FRAME_PASS, line = kind == CODE_LINE;
	bool by_self = code_kind_ranks_by_self(kind);

	return table_create((const struct column[]){
		{ "kind", COLUMN_TEXT, FOR_PROGRAMS },
		{ "name", COLUMN_TEXT, FOR_PROGRAMS },
		{ "file", COLUMN_TEXT, FOR_PROGRAMS },
		{ "line", COLUMN_INTEGER, FOR_PROGRAMS },
		{ "total_ns", COLUMN_DURATION, by_self ? FOR_PROGRAMS : FOR_ALL },
		{ "total_percent", COLUMN_PERCENT, by_self ? FOR_PROGRAMS : FOR_ALL, "%" },
		{ "self_ns", COLUMN_DURATION, kind == FRAME_FUNCTION ? FOR_PROGRAMS : FOR_ALL },
		{ "self_percent", COLUMN_PERCENT, by_self ? FOR_ALL : FOR_PROGRAMS, "%" },
		{ "total", COLUMN_DURATION, for_people_if(by_self && !pass) },
		{ "processes", COLUMN_COUNT,
		  .title = code_kind_is_interpreted(kind) ? NULL : "compiles" },
		{ "readings", COLUMN_COUNT, FOR_PROGRAMS },
		{ "through", COLUMN_TEXT, FOR_PROGRAMS },
		{ code_kind_names[kind], header || line ? COLUMN_PATH : COLUMN_TEXT, FOR_PEOPLE },
		{ header ? "included through" :
		  line	 ? "in" :
			   "defined at",
		  header || line ? COLUMN_TEXT : COLUMN_PATH, for_people_if(!pass) },
		{},
	});
}

static void add_text(struct table *table, struct text *text)
{
	table_text(table, text->count ? text->items : NULL);
	text_truncate(text, 0);
}

static void add_row(struct table *table, const struct code_costs *costs, const struct code_row *row,
		    enum route_style style)
{
	AUTO_TEXT struct text text = {};

	table_text(table, code_kind_names[row->kind]);
	table_text(table, row->name);
	table_text(table, row->file);
	table_int(table, row->line ?: UNKNOWN);
	table_int(table, row->total.ns);
	table_percent(table, row->total.ns, costs->weights.total);
	table_int(table, row->self_ns);
	table_percent(table, row->self_ns, costs->weights.total);
	table_int(table, row->total.ns);
	table_int(table, row->total.processes);
	table_int(table, row->total.readings);
	code_add_route(&text, costs, row->dearest_chain, ROUTE_ABSOLUTE);
	add_text(table, &text);
	if (row->kind == FRAME_HEADER) {
		code_add_header(&text, costs->scope, row->name);
		add_text(table, &text);
		code_add_route(&text, costs, row->dearest_chain, style);
	} else if (row->kind == CODE_LINE) {
		code_add_definition(&text, costs->scope, row);
		add_text(table, &text);
		text_add(&text, row->name);
	} else {
		/* A makefile is among the macros, under its path. */
		table_text(table, row->kind == FRAME_MACRO ?
					  path_below(costs->scope->run->cwd, row->name) :
					  row->name);
		code_add_definition(&text, costs->scope, row);
	}
	add_text(table, &text);
}

size_t code_table_add_kind(struct table *table, const struct code_costs *costs,
			   enum frame_kind kind, size_t limit)
{
	AUTO_VEC code_row_vec rows = code_ranked_rows(costs, kind);

	for (size_t i = 0; i < MIN(rows.count, limit ?: SIZE_MAX); i++)
		add_row(table, costs, rows.items[i], ROUTE_BRIEF);
	return rows.count;
}

/* A name in angle brackets must be the whole of how it is included. */
static bool header_has_name(const struct scope *scope, const char *path, const char *name)
{
	AUTO_TEXT struct text shown = {};

	while (starts_with(name, "./"))
		name += strlen("./");
	code_add_header(&shown, scope, path);
	return !strcmp(path, name) || !strcmp(text_string(&shown), name) ||
	       (ends_with(path, name) && path[strlen(path) - strlen(name) - 1] == '/');
}

static int compare_totals(const void *a, const void *b)
{
	const struct code_row *left = a, *right = b;

	return COMPARE(right->total.ns, left->total.ns) ?:
		       COMPARE(left->dearest_chain, right->dearest_chain);
}

struct error *code_chains_table(const struct code_costs *costs, const char *name,
				struct table **out)
{
	AUTO_FREE int64_t *self_ns = xcalloc(costs->chains.count, sizeof(*self_ns));
	AUTO_VEC VEC(struct code_row) rows = {};

	vec_for_each(readings, &costs->weights.entries)
		self_ns[costs->nodes[readings->stack_id].chain] += readings->weight;
	for (uint32_t id = 1; id < costs->chains.count; id++) {
		const char *path = code_chain_header(costs, id);

		if (header_has_name(costs->scope, path, name))
			vec_push(&rows,
				 (struct code_row){ FRAME_HEADER, path, path,
						    .total = costs->chains.items[id].total,
						    .self_ns = self_ns[id], .dearest_chain = id });
	}
	if (!rows.count)
		return error_remedy(error_new("no reading was in a header called %s", name),
				    "--by header lists those that took time");
	vec_sort(&rows, compare_totals);
	*out = code_table_create(FRAME_HEADER);
	vec_for_each(row, &rows)
		add_row(*out, costs, row, ROUTE_WHOLE);
	return NULL;
}
