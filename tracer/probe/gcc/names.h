/* Naming GCC's trees as their authors would: qualified, and without template arguments. */
#pragma once

#include "tracer/probe/gcc/locations.h"

struct gcc_name {
	const char *qualified; /* empty for the global scope */
	const char *own; /* the last part of it */
	struct gcc_place place;
	bool is_instance; /* of a template. Only gcc_name_compiled knows. */
};

/* Set the first three fields, and zero the rest. */
struct gcc_names {
	struct gcc_locations *locations;
	uint64_t structures_variable; /* tree_contains_struct */
	bool scopes_are_dropped; /* as in lto1, where a method's tree no longer leads to its class
				  */

	struct map is_decl_by_code;
	struct map by_uid;
	struct dict strings;
	struct text scratch;
};

void gcc_names_deinit(struct gcc_names *names);

/* Call it between walks. It bounds the memory that names take, and ends the life of every name. */
void gcc_names_trim(struct gcc_names *names);

/* Names a declaration or a class. Any other tree, and a failed walk, give NULL. */
const struct gcc_name *gcc_name_tree(struct gcc_names *names, uint64_t tree);

/* Names a function that has left the front end, from its symbol if that is mangled. */
const struct gcc_name *gcc_name_compiled(struct gcc_names *names, uint64_t function);

/* Whether the tree is the built-in type `int`, which tells that the layout fits. */
bool gcc_tree_is_int(struct gcc_names *names, uint64_t type);
