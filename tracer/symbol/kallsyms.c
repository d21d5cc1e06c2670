/* Reading lines of "ADDRESS TYPE NAME", with a tab and "[MODULE]" after some. */
#include "tracer/symbol/kallsyms.h"

#include "base/search.h"

/* The list gives no sizes, and leaves out some code that is made at run time. */
#define MAX_FUNCTION_BYTES (256 << 10)

static uint32_t add_string(struct kallsyms *kallsyms, const char *string, size_t length)
{
	text_add_char(&kallsyms->strings, '\0');

	uint32_t offset = kallsyms->strings.count;

	text_append(&kallsyms->strings, string, length);
	return offset;
}

static void add_line(struct kallsyms *kallsyms, const char *line)
{
	char *rest;
	struct kernel_symbol symbol = { .start = strtoull(line, &rest, 16) };

	if (!symbol.start || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return;

	const char *name = rest + 3;
	size_t length = strcspn(name, "\t\n");

	/* The padding before each function has a symbol of its own. */
	if (starts_with(name, "__pfx_") || starts_with(name, "__cfi_"))
		return;
	/* Data is listed without its name, to end the function before it. */
	if (strchr("tTwW", rest[1]) && !starts_with(name, "_etext"))
		symbol.name = add_string(kallsyms, name, length);
	if (symbol.name && name[length] == '\t')
		symbol.module = add_string(kallsyms, name + length + 1,
					   strcspn(name + length + 1, "\n"));
	vec_push(&kallsyms->symbols, symbol);
}

void kallsyms_read(struct kallsyms *kallsyms, FILE *file)
{
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	bool sorted = true;

	while (getline(&line, &capacity, file) > 0)
		add_line(kallsyms, line);
	for (size_t i = 1; i < kallsyms->symbols.count; i++)
		sorted &= kallsyms->symbols.items[i - 1].start <= kallsyms->symbols.items[i].start;
	if (!sorted)
		vec_sort(&kallsyms->symbols, compare_starts);
}

void kallsyms_load(struct kallsyms *kallsyms)
{
	char buffer[16384]; /* stdio would read procfs a kilobyte at a time */
	AUTO_FCLOSE FILE *file = fopen("/proc/kallsyms", "re");

	if (file && !setvbuf(file, buffer, _IOFBF, sizeof(buffer)))
		kallsyms_read(kallsyms, file);
}

void kallsyms_deinit(struct kallsyms *kallsyms)
{
	vec_deinit(&kallsyms->symbols);
	vec_deinit(&kallsyms->strings);
}

struct kernel_name kallsyms_find(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct kernel_symbol *symbol = last_starting_by(&kallsyms->symbols, address);
	struct kernel_name found = { NULL, KERNEL_MODULE, address, address + 1 };

	if (!kallsyms->symbols.count)
		return (struct kernel_name){ NULL, KERNEL_MODULE, 0, UINT64_MAX };
	if (!symbol || !symbol->name || address - symbol->start > MAX_FUNCTION_BYTES)
		return found;
	found.function = kallsyms->strings.items + symbol->name;
	if (symbol->module)
		found.module = kallsyms->strings.items + symbol->module;
	found.start = symbol->start;
	if (symbol != &vec_last(&kallsyms->symbols))
		found.end = MIN(symbol[1].start, symbol->start + MAX_FUNCTION_BYTES + 1);
	return found;
}
