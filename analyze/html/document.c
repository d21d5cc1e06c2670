/* Putting the page together. */
#include "analyze/html/document.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"

#define STYLE_MARK "<!-- style -->"
#define SCRIPT_MARK "<!-- data and script -->"
/* The default level takes twice as long, for a page that is a few percent smaller. */
#define GZIP_LEVEL 4
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

EMBED(page_index, "analyze/html/page/index.html");
EMBED(page_base_style, "analyze/html/page/base.css");
EMBED(page_layout_style, "analyze/html/page/layout.css");
EMBED(page_tables_style, "analyze/html/page/tables.css");
EMBED(page_recording, "analyze/html/page/recording.js");
EMBED(page_words, "analyze/html/page/words.js");
EMBED(page_dom, "analyze/html/page/dom.js");
EMBED(page_view, "analyze/html/page/view.js");
EMBED(page_address, "analyze/html/page/address.js");
EMBED(page_colours, "analyze/html/page/colours.js");
EMBED(page_surface, "analyze/html/page/surface.js");
EMBED(page_selection, "analyze/html/page/selection.js");
EMBED(page_usage, "analyze/html/page/usage.js");
EMBED(page_lanes, "analyze/html/page/lanes.js");
EMBED(page_viewport, "analyze/html/page/viewport.js");
EMBED(page_gestures, "analyze/html/page/gestures.js");
EMBED(page_graphs, "analyze/html/page/graphs.js");
EMBED(page_strips, "analyze/html/page/strips.js");
EMBED(page_painter, "analyze/html/page/painter.js");
EMBED(page_timeline, "analyze/html/page/timeline.js");
EMBED(page_profile, "analyze/html/page/profile.js");
EMBED(page_frames, "analyze/html/page/frames.js");
EMBED(page_flame, "analyze/html/page/flame.js");
EMBED(page_hottest, "analyze/html/page/hottest.js");
EMBED(page_failures, "analyze/html/page/failures.js");
EMBED(page_details, "analyze/html/page/details.js");
EMBED(page_inspector, "analyze/html/page/inspector.js");
EMBED(page_table, "analyze/html/page/table.js");
EMBED(page_reports, "analyze/html/page/reports.js");
EMBED(page_causes, "analyze/html/page/causes.js");
EMBED(page_answers, "analyze/html/page/answers.js");
EMBED(page_search, "analyze/html/page/search.js");
EMBED(page_header, "analyze/html/page/header.js");
EMBED(page_main, "analyze/html/page/main.js");

/* They become one module, in which each comes after those that it imports. */
static const char *const modules[] = {
	page_recording, page_words,	page_dom,      page_view,     page_address,   page_colours,
	page_surface,	page_selection, page_usage,    page_lanes,    page_viewport,  page_gestures,
	page_graphs,	page_strips,	page_painter,  page_timeline, page_profile,   page_frames,
	page_flame,	page_hottest,	page_failures, page_details,  page_inspector, page_table,
	page_reports,	page_causes,	page_answers,  page_search,   page_header,    page_main,
};

static void write_without_imports(const char *module, FILE *out)
{
	for (const char *import; (import = strstr(module, "\nimport "));) {
		fwrite(module, 1, import - module, out);
		module = strchr(import, ';') + 1;
	}
	fputs(module, out);
}

static void write_base64(const unsigned char *bytes, size_t size, FILE *out)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		size_t count = MIN(size - at, 3);
		uint32_t bits = 0;

		for (size_t i = 0; i < count; i++)
			bits |= bytes[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
	}
}

struct packer {
	z_stream stream;
	struct text packed;
};

static void pack(struct packer *packer, int flush)
{
	do {
		unsigned char chunk[BUFSIZ];

		packer->stream.next_out = chunk;
		packer->stream.avail_out = sizeof(chunk);
		deflate(&packer->stream, flush);
		text_append(&packer->packed, chunk, sizeof(chunk) - packer->stream.avail_out);
	} while (!packer->stream.avail_out);
}

static ssize_t pack_bytes(void *cookie, const char *bytes, size_t size)
{
	struct packer *packer = cookie;

	packer->stream.next_in = (const unsigned char *)bytes;
	packer->stream.avail_in = size;
	pack(packer, Z_NO_FLUSH);
	return size;
}

/* As base64, no text of the workload's is ever seen by the HTML parser. */
static void write_data(const struct content *content, FILE *out)
{
	struct packer packer = {};
	FILE *plain = must_allocate(
		fopencookie(&packer, "w", (cookie_io_functions_t){ .write = pack_bytes }));
	struct json *json = json_create(plain, false);

	if (deflateInit2(&packer.stream, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		must_allocate(NULL);
	content_write_json(content, json);
	json_destroy(json);
	fclose(plain);
	pack(&packer, Z_FINISH);
	deflateEnd(&packer.stream);
	write_base64((const unsigned char *)packer.packed.items, packer.packed.count, out);
	vec_deinit(&packer.packed);
}

/* Writes the template up to a mark, and returns what follows that. */
static const char *write_until(const char *template, const char *mark, FILE *out)
{
	const char *found = strstr(template, mark);

	fwrite(template, 1, found - template, out);
	return found + strlen(mark);
}

void document_write(const struct content *content, FILE *out)
{
	const char *rest = write_until(page_index, STYLE_MARK, out);

	fprintf(out, "<style>\n%s%s%s</style>", page_base_style, page_layout_style,
		page_tables_style);
	rest = write_until(rest, SCRIPT_MARK, out);
	fputs("<script id=\"recording\" type=\"text/plain\">", out);
	write_data(content, out);
	fputs("</script>\n<script type=\"module\">\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++)
		write_without_imports(modules[i], out);
	fprintf(out, "</script>%s", rest);
}
