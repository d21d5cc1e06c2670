/* A page of Markdown that cannot outgrow a comment on GitHub. */
#pragma once

#include "base/table.h"
#include "base/text.h"

struct page_section {
	const char *name; /* for programs */
	struct text markdown;
};

/* A zeroed one is empty. */
struct page {
	VEC(struct page_section) sections;
	size_t bytes;
	bool overflowed; /* some block was left out */
};

void page_deinit(struct page *page);
#define AUTO_PAGE AUTO(page_deinit)

/* `heading` is Markdown, or NULL for none. */
void page_begin_section(struct page *page, const char *name, const char *heading);

/* Adds a paragraph, list or the like, and empties `block`. One that does not fit is left out. */
void page_add_block(struct page *page, struct text *block);

/* Each of these takes any text, and shortens what is long. */
void page_add_lines(struct page *page, const char *language, const char *lines);
void page_add_table(struct page *page, const struct table *table, size_t rows);

/* The same, for a part of a block. */
void block_add_text(struct text *block, const char *string);
void block_add_code(struct text *block, const char *string);

/* Markdown for people; for programs, a row for each section. */
void page_write(const struct page *page, enum table_format format, FILE *out);
