/* Short names for headers and places. */
#include "analyze/code/words.h"

#include "base/path.h"
#include "toolchain/files.h"
#include "toolchain/headers.h"

bool code_is_installed(const struct scope *scope, const char *path)
{
	bool is_below_command = !string_equal(scope->run->cwd, "/") &&
				path_below(scope->run->cwd, path) != path;

	return header_included_name(path) &&
	       (header_is_of_compiler(path) || (file_is_system(path) && !is_below_command));
}

void code_add_header(struct text *out, const struct scope *scope, const char *path)
{
	if (code_is_installed(scope, path))
		text_printf(out, "<%s>", header_included_name(path));
	else if (path_below(scope->run->cwd, path) != path)
		text_add(out, path_below(scope->run->cwd, path));
	else
		text_add(out, header_included_name(path) ?: path);
}

void code_add_place(struct text *out, const struct scope *scope, const char *file, uint32_t line)
{
	if (file)
		code_add_header(out, scope, file);
	if (file && line)
		text_printf(out, ":%u", line);
}

void code_add_definition(struct text *out, const struct scope *scope, const struct code_row *row)
{
	if (!code_kind_is_interpreted(row->kind))
		code_add_place(out, scope, row->file, row->line);
	else if (row->file && row->line)
		text_printf(out, "%s:%u", path_below(scope->run->cwd, row->file), row->line);
	else if (row->file)
		text_add(out, path_below(scope->run->cwd, row->file));
}

void code_add_route(struct text *out, const struct code_costs *costs, uint32_t chain,
		    enum route_style style)
{
	AUTO_VEC u32_vec links = {};

	code_chain_for_each(id, costs, chain) vec_push(&links, id);
	for (size_t i = links.count; i-- > 1;) {
		const char *header = code_chain_header(costs, links.items[i]);
		uint32_t line = costs->chains.items[links.items[i - 1]].line;

		if (style == ROUTE_BRIEF && i > 1 && i < links.count - 1) {
			text_add(out, i == 2 ? "... > " : "");
			continue;
		}
		if (style == ROUTE_ABSOLUTE)
			text_add(out, header);
		else
			code_add_header(out, costs->scope, header);
		if (line)
			text_printf(out, ":%u", line);
		if (i > 1)
			text_add(out, " > ");
	}
}
