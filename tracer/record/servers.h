/* Noticing that work was handed to a server that was already running, outside the tree. */
#pragma once

#include "tracer/events/inbox.h"
#include "tracer/model/model.h"

struct servers;

/* Call it before `root` runs: the sockets that it was given lead to no server of its own. */
struct servers *servers_create(const struct model *model, pid_t root);
void servers_destroy(struct servers *servers);

/* Looks at the other ends of the sockets of a process that is waiting. */
void servers_search(struct servers *servers, const struct process *client);

/* Looks for well-known clients among the programs that a process has run. */
void servers_check_names(struct servers *servers, const struct process *process);

/* Posts a note for each server that did work, or whose well-known client ran. */
void servers_report(struct servers *servers, struct inbox *inbox);
