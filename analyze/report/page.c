/* Keeping count of a page's size. */
#include "analyze/report/page.h"

#include "base/markdown.h"
#include "base/units.h"

/* A comment holds 65,536 characters, and a job's summary 1 MiB. The rest is for who posts it. */
#define MAX_PAGE_BYTES 60000
#define MAX_TEXT_BYTES 1000
#define MAX_CODE_BYTES 200
#define MAX_LINES_BYTES 6000
#define MAX_CELL_WIDTH 100

void page_deinit(struct page *page)
{
	vec_for_each(section, &page->sections)
		vec_deinit(&section->markdown);
	vec_deinit(&page->sections);
}

void page_begin_section(struct page *page, const char *name, const char *heading)
{
	AUTO_TEXT struct text block = {};

	vec_push(&page->sections, (struct page_section){ name });
	if (!heading)
		return;
	text_add(&block, heading);
	page_add_block(page, &block);
}

void page_add_block(struct page *page, struct text *block)
{
	if (!block->count)
		return;
	text_add(block, vec_last(block) == '\n' ? "\n" : "\n\n");
	if (page->bytes + block->count <= MAX_PAGE_BYTES) {
		text_append(&vec_last(&page->sections).markdown, block->items, block->count);
		page->bytes += block->count;
	} else {
		page->overflowed = true;
	}
	text_truncate(block, 0);
}

/* Cuts between characters. The caller frees the copy. */
static char *shorten(const char *string, size_t max_bytes)
{
	size_t length = strnlen(string, max_bytes);

	if (!string[length])
		return xstrdup(string);
	while (length && (string[length] & 0xc0) == 0x80)
		length--;
	return xasprintf("%.*s [cut short]", (int)length, string);
}

void page_add_lines(struct page *page, const char *language, const char *lines)
{
	AUTO_FREE char *shown = shorten(lines, MAX_LINES_BYTES);
	AUTO_TEXT struct text block = {};

	markdown_add_block(&block, language, shown);
	page_add_block(page, &block);
}

void page_add_table(struct page *page, const struct table *table, size_t rows)
{
	AUTO_TEXT struct text block = {};
	size_t shown = MIN(rows, table_row_count(table));

	for (;; shown /= 2) {
		table_to_markdown(table, shown, MAX_CELL_WIDTH, &block);
		/* Half of the room is kept for the sections that follow. */
		if (!shown || block.count <= (MAX_PAGE_BYTES - page->bytes) / 2)
			break;
		text_truncate(&block, 0);
	}
	if (shown < table_row_count(table))
		text_printf(&block, "\nThese are the first %zu of %s.", shown,
			    format_count(table_row_count(table)).text);
	page_add_block(page, &block);
}

void block_add_text(struct text *block, const char *string)
{
	AUTO_FREE char *shown = shorten(string, MAX_TEXT_BYTES);

	markdown_add_text(block, shown, MARKDOWN_LINE);
}

void block_add_code(struct text *block, const char *string)
{
	AUTO_FREE char *shown = shorten(string, MAX_CODE_BYTES);

	markdown_add_code(block, shown, MARKDOWN_LINE);
}

void page_write(const struct page *page, enum table_format format, FILE *out)
{
	static const struct column columns[] = {
		{ "section", COLUMN_TEXT },
		{ "markdown", COLUMN_TEXT },
		{},
	};

	if (table_format_is_for_people(format)) {
		vec_for_each(section, &page->sections)
			fputs(text_string(&section->markdown), out);
		if (page->overflowed)
			fputs("Some parts were too long for this page, and are left out.\n", out);
		return;
	}

	AUTO_TABLE struct table *table = table_create(columns);

	table_stream(table, out, format);
	vec_for_each(section, &page->sections) {
		table_text(table, section->name);
		table_text(table, text_string(&section->markdown));
	}
	table_end_stream(table);
}
