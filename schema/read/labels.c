/* Reading the labels of a run. */
#include "schema/read/labels.h"

struct error *labels_load(struct db *db, label_vec *labels)
{
	AUTO_QUERY struct query query = db_query(db, "SELECT name, value FROM label");

	while (query_next(&query))
		vec_push(labels, (struct label){ xstrdup(query_text(&query, 0) ?: ""),
						 xstrdup(query_text(&query, 1) ?: "") });
	return query_error(&query);
}

void labels_deinit(label_vec *labels)
{
	vec_for_each(label, labels) {
		free(label->name);
		free(label->value);
	}
	vec_deinit(labels);
}
