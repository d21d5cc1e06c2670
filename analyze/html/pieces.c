/* Turning the bursts and levels of processes into the pieces of boxes. */
#include "analyze/html/pieces.h"

#define MAX_PIECES 100000

enum resource { RESOURCE_CPU, RESOURCE_MEMORY };

struct shortener {
	enum resource resource;
	const struct boxes *boxes;
	const struct forest *forest;
};

static int compare_pieces(const void *a, const void *b)
{
	const struct piece *left = a, *right = b;

	return COMPARE(left->box, right->box) ?: COMPARE(left->start_ns, right->start_ns);
}

static bool is_whole_box(const struct shortener *shortener, const struct piece *piece)
{
	const struct process_row *process = shortener->boxes->all.items[piece->box].process;

	return process->id && piece->start_ns == forest_start_ns(process) &&
	       piece->end_ns == forest_end_ns(shortener->forest, process) &&
	       piece->amount == (shortener->resource == RESOURCE_CPU ? process->cpu_ns :
								       process->max_rss_bytes);
}

static void drop_whole_boxes(const struct shortener *shortener, struct pieces *pieces)
{
	size_t kept = 0;

	vec_for_each(piece, &pieces->all) {
		if (!is_whole_box(shortener, piece))
			pieces->all.items[kept++] = *piece;
	}
	pieces->all.count = kept;
}

static void join_neighbours(const struct shortener *shortener, struct pieces *pieces)
{
	struct piece *last = pieces->all.items;

	for (size_t i = 1; i < pieces->all.count; i++) {
		struct piece next = pieces->all.items[i];

		if (next.box != last->box || next.end_ns - last->start_ns > pieces->grain_ns) {
			*++last = next;
			continue;
		}
		last->end_ns = MAX(last->end_ns, next.end_ns);
		last->amount = shortener->resource == RESOURCE_CPU ?
				       known_sum(last->amount, next.amount) :
				       MAX(last->amount, next.amount);
	}
	pieces->all.count = last + 1 - pieces->all.items;
}

/* However long the grain, each box keeps a piece, so boxes do not count against the limit. */
static void shorten(const struct shortener *shortener, struct pieces *pieces)
{
	drop_whole_boxes(shortener, pieces);
	vec_sort(&pieces->all, compare_pieces);
	while (pieces->all.count > MAX_PIECES + shortener->boxes->all.count &&
	       pieces->grain_ns < INT64_MAX / 2) {
		pieces->grain_ns = 2 * pieces->grain_ns ?: 10 * NS_PER_MS;
		join_neighbours(shortener, pieces);
	}
}

struct pieces pieces_of_cpu(const struct cpu_load *load, const struct boxes *boxes,
			    const struct forest *forest)
{
	struct pieces pieces = {};

	vec_for_each(burst, &load->bursts)
		vec_push(&pieces.all,
			 (struct piece){ boxes->by_process[burst->process_id], burst->start_ns,
					 burst->end_ns, burst->cpu_ns });
	shorten(&(struct shortener){ RESOURCE_CPU, boxes, forest }, &pieces);
	return pieces;
}

struct pieces pieces_of_memory(const struct memory_load *load, const struct boxes *boxes,
			       const struct forest *forest)
{
	AUTO_FREE int64_t *held = xcalloc((size_t)forest->process_count + 1, sizeof(*held));
	AUTO_FREE struct piece *latest = xcalloc(boxes->all.count, sizeof(*latest));
	struct pieces pieces = {};

	vec_for_each(level, &load->levels) {
		uint32_t box = boxes->by_process[level->process_id];
		struct piece *piece = &latest[box];
		int64_t growth = level->rss_bytes - TAKE(held[level->process_id], level->rss_bytes);

		if (!growth)
			continue;
		piece->end_ns = level->time_ns;
		if (piece->amount && piece->end_ns > piece->start_ns)
			vec_push(&pieces.all, *piece);
		*piece = (struct piece){ box, level->time_ns, .amount = piece->amount + growth };
	}
	shorten(&(struct shortener){ RESOURCE_MEMORY, boxes, forest }, &pieces);
	return pieces;
}
