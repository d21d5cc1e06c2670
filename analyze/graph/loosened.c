/* Taking the waits out of a graph, and putting in the order that files require. */
#include "analyze/graph/loosened.h"

#include "analyze/graph/accesses.h"
#include "analyze/graph/edges.h"
#include "toolchain/files.h"

static const struct scheduler *scheduler_of(const struct steps *steps, uint32_t id)
{
	return steps->places[id].role == ROLE_SCHEDULER ?
		       steps->schedulers[steps->forest->processes[id].tool_id] :
		       NULL;
}

/* Cargo and Go work the order out for themselves, so there is nothing to change. */
static bool is_above_units(const struct steps *steps, uint32_t id)
{
	const struct scheduler *scheduler = scheduler_of(steps, id);

	if (!scheduler)
		return steps->places[id].has_scheduler;
	return scheduler->naming == NAMED_BY_RULE || scheduler->naming == NAMED_BY_MANIFEST;
}

/* Nested builds in one directory, such as "all" and then "install", keep their order. */
static bool are_builds_apart(const struct loosened *loosened, uint32_t id, uint32_t other_id)
{
	const struct steps *steps = &loosened->original->steps;

	return steps->places[other_id].has_scheduler &&
	       !string_equal(db_string(steps->forest->db, loosened->directory_ids[id]),
			     db_string(steps->forest->db, loosened->directory_ids[other_id]));
}

bool loosened_drops(const struct loosened *loosened, const struct edge *edge)
{
	const struct graph *graph = loosened->original;
	const struct place *places = graph->steps.places;
	uint32_t from_id = graph->nodes.items[edge->from].process_id;
	uint32_t to_id = graph->nodes.items[edge->to].process_id;
	uint32_t driver_id = places[to_id].parent_id;

	if (edge->kind != EDGE_WAITED || edge->to != graph->members[to_id].first ||
	    loosened->unit_ids[driver_id])
		return false;
	if (places[driver_id].role == ROLE_SCHEDULER && !graph->members[to_id].previous_line_id)
		return loosened->has_rules[driver_id];
	if (!places[from_id].scheduled || !places[from_id].has_scheduler)
		return false;
	/* A loop may run small commands between its builds. */
	return are_builds_apart(loosened, from_id, to_id) ||
	       (places[driver_id].role == ROLE_SCRIPT && !places[to_id].has_scheduler);
}

static void add_edge(struct loosened *loosened, uint32_t from, uint32_t to, enum edge_kind kind)
{
	graph_add_edge(&loosened->graph, (struct edge){ from, to, kind });
}

/* A file that joins two nested builds is needed by only some of their units. */
static void copy_edges(struct loosened *loosened)
{
	const struct graph *graph = loosened->original;

	vec_for_each(edge, &graph->edges) {
		uint32_t from_id = graph->nodes.items[edge->from].process_id;
		uint32_t to_id = graph->nodes.items[edge->to].process_id;
		uint32_t driver_id = graph->steps.places[to_id].parent_id;

		if (edge->kind > EDGE_WAITED && !loosened->unit_ids[driver_id])
			continue;
		if (!loosened_drops(loosened, edge))
			vec_push(&loosened->graph.edges, *edge);
		else if (scheduler_of(&graph->steps, driver_id) &&
			 !graph->members[to_id].previous_line_id)
			add_edge(loosened, graph->members[driver_id].first, edge->to, EDGE_DRIVER);
		else
			add_edge(loosened, graph->members[from_id].first, edge->to, EDGE_DRIVER);
	}
}

/* Make can start nothing while it waits for the output of a $(shell), which has no target. */
static void follow_shell_calls(struct loosened *loosened, uint32_t make_id)
{
	const struct graph *graph = loosened->original;
	const struct forest *forest = graph->steps.forest;
	uint32_t call_id = 0;

	forest_for_each_child(id, forest, make_id) {
		if (call_id)
			add_edge(loosened, graph->members[call_id].last, graph->members[id].first,
				 EDGE_WAITED);
		if (!forest->processes[id].rule_id &&
		    steps_end_ns(&graph->steps, id) <=
			    steps_start_ns(&graph->steps, forest->links[id].next_sibling))
			call_id = id;
	}
}

/* A nested make that held a slot while its jobs waited for another's files could starve that one.
 */
static void give_slots_to_units(struct loosened *loosened)
{
	struct graph *graph = &loosened->graph;

	vec_for_each(node, &graph->nodes) {
		if (!loosened->unit_ids[node->process_id])
			node->takes_slot = node->frees_slot = false;
		else if (loosened->unit_ids[node->process_id] == node->process_id)
			node->scheduler_id = graph->pools.items[node->pool].process_id;
	}
}

void loosened_init(struct loosened *loosened, const struct graph *original)
{
	const struct steps *steps = &original->steps;
	size_t count = steps->forest->process_count + 1;
	struct graph *graph = &loosened->graph;

	*loosened = (struct loosened){ *original, original, xcalloc(count, sizeof(uint32_t)),
				       steps_first_directories(steps),
				       xcalloc(count, sizeof(bool)) };
	graph->nodes = (__typeof__(graph->nodes)){};
	graph->edges = (__typeof__(graph->edges)){};
	graph->first_edge = NULL;
	vec_for_each(node, &original->nodes)
		vec_push(&graph->nodes, *node);
	forest_for_each(process, steps->forest) {
		loosened->unit_ids[process->id] = loosened->unit_ids[process->parent_id] ?:
							  is_above_units(steps, process->id) ?
							  0 :
							  process->id;
		loosened->has_rules[process->parent_id] |= process->rule_id != 0;
	}
	give_slots_to_units(loosened);
	copy_edges(loosened);
	forest_for_each(process, steps->forest)
		if (!loosened->unit_ids[process->id] && scheduler_of(steps, process->id) &&
		    scheduler_of(steps, process->id)->recipes)
			follow_shell_calls(loosened, process->id);
	graph_sort_edges(graph);
}

void loosened_deinit(struct loosened *loosened)
{
	vec_deinit(&loosened->graph.nodes);
	vec_deinit(&loosened->graph.edges);
	free(loosened->graph.first_edge);
	free(loosened->unit_ids);
	free(loosened->directory_ids);
	free(loosened->has_rules);
}

/* Who last wrote a file, and who has read it since. Each is a unit, or a driver above them. */
struct file_state {
	uint32_t writer_id;
	u32_vec reader_ids;
};

struct orderer {
	struct loosened *loosened;
	struct map pairs; /* the edges that have been added */
	/* By driver: the latest unit to write what the driver itself has read, such as a makefile.
	 */
	uint32_t *awaited_ids;
	uint32_t next_id; /* the first process that has not been given its parent's */
};

/* Each is a unit or a driver. If they overlapped, the build kept no order between them. */
static void keep_order(struct orderer *orderer, uint32_t earlier_id, uint32_t later_id)
{
	struct loosened *loosened = orderer->loosened;
	const struct graph *graph = loosened->original;
	const struct member *earlier = &graph->members[earlier_id];
	uint32_t from = loosened->unit_ids[earlier_id] ? earlier->last : earlier->first;
	uint32_t to = graph->members[later_id].first;

	if (earlier_id && earlier_id != later_id &&
	    graph->recorded[from].end_ns <= graph->recorded[to].start_ns &&
	    !map_at(&orderer->pairs, map_pair(from, to))->number++)
		add_edge(loosened, from, to, EDGE_FILE);
}

static void start_children_until(struct orderer *orderer, int64_t time_ns)
{
	const struct steps *steps = &orderer->loosened->original->steps;

	for (; orderer->next_id <= steps->forest->process_count &&
	       steps_start_ns(steps, orderer->next_id) <= time_ns;
	     orderer->next_id++)
		keep_order(orderer, orderer->awaited_ids[steps->places[orderer->next_id].parent_id],
			   orderer->next_id);
}

static void see_read(struct orderer *orderer, struct file_state *file, uint32_t id)
{
	const struct loosened *loosened = orderer->loosened;
	const struct steps *steps = &loosened->original->steps;
	uint32_t *awaited_id = &orderer->awaited_ids[id];

	keep_order(orderer, file->writer_id, id);
	if (!loosened->unit_ids[id] && loosened->unit_ids[file->writer_id] &&
	    (!*awaited_id ||
	     steps_end_ns(steps, file->writer_id) > steps_end_ns(steps, *awaited_id)))
		*awaited_id = file->writer_id;
	if (!file->reader_ids.count || vec_last(&file->reader_ids) != id)
		vec_push(&file->reader_ids, id);
}

static void see_change(struct orderer *orderer, struct file_state *file, uint32_t id)
{
	keep_order(orderer, TAKE(file->writer_id, id), id);
	while (file->reader_ids.count)
		keep_order(orderer, vec_pop(&file->reader_ids), id);
}

static uint32_t unit_or_driver(const struct loosened *loosened, uint32_t id)
{
	return loosened->unit_ids[id] ?: id;
}

/* Those who use a library wait for the summary of it too. */
static uint32_t changed_file(const struct accesses *accesses, uint32_t file)
{
	const char *path = accesses_path(accesses, file);
	size_t length = file_summarized_length(path);
	const struct dict_entry *library = length ? dict_find(&accesses->paths, path, length) :
						    NULL;

	return library ? library->index : file;
}

static struct error *order_by_accesses(struct orderer *orderer)
{
	AUTO_ACCESSES struct accesses accesses = {};

	TRY(accesses_read(orderer->loosened->original->steps.scope, &accesses));

	size_t count = accesses_file_count(&accesses);
	AUTO_FREE struct file_state *files = xcalloc(count + 1, sizeof(*files));
	AUTO_FREE bool *matters = xcalloc(count + 1, sizeof(*matters));

	vec_for_each(access, &accesses.list)
		matters[access->file] |= access->kind != FILE_READ;
	for (size_t i = 0; i < count; i++)
		matters[i] = matters[i] && !file_is_bookkeeping(accesses_path(&accesses, i));
	vec_for_each(access, &accesses.list) {
		start_children_until(orderer, access->time_ns);
		if (!matters[access->file])
			continue;

		uint32_t id = unit_or_driver(orderer->loosened, access->process_id);

		if (access->kind == FILE_READ)
			see_read(orderer, &files[access->file], id);
		else
			see_change(orderer, &files[changed_file(&accesses, access->file)], id);
	}
	start_children_until(orderer, INT64_MAX);
	for (size_t i = 0; i < count; i++)
		vec_deinit(&files[i].reader_ids);
	return NULL;
}

struct error *loosened_add_files(struct loosened *loosened)
{
	const struct graph *graph = loosened->original;
	AUTO_FREE uint32_t *awaited_ids = xcalloc(graph->steps.forest->process_count + 1,
						  sizeof(*awaited_ids));
	struct orderer orderer = { loosened, .awaited_ids = awaited_ids, .next_id = 1 };
	struct error *error = graph->steps.scope->run->files_recorded ?
				      order_by_accesses(&orderer) :
				      NULL;

	vec_for_each(use, &graph->named_uses)
		keep_order(&orderer, unit_or_driver(loosened, use->maker_id),
			   unit_or_driver(loosened, use->user_id));
	map_deinit(&orderer.pairs);
	graph_sort_edges(&loosened->graph);
	return error;
}
