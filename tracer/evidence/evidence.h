/*
 * Gathering the evidence of why each step ran. The record thread calls these functions, and a
 * thread of the evidence's own reads the files, a little after each step has ended.
 */
#pragma once

#include "schema/write/writer.h"
#include "tracer/model/model.h"

struct evidence *evidence_create(void);
void evidence_destroy(struct evidence *evidence);

/*
 * Call it before the command runs. `holds_execs` says that the capture keeps a process stopped
 * until its exec has been described. `command` is NULL when attaching.
 */
void evidence_begin(struct evidence *evidence, bool holds_execs, pid_t root,
		    const struct event_exec *command);

/* Call it for each EVENT_EXEC, EVENT_FACTS and EVENT_FILE of a process, which may be NULL. */
void evidence_see(struct evidence *evidence, const struct model *model,
		  const struct process *process, const struct event *event);

void evidence_retire(struct evidence *evidence, const struct process *process);

/*
 * Stores what has been gathered, and starts on what is due. If `last`, it waits for all of that, as
 * long as the file system answers. `start_ns` is the event time that is stored as 0.
 */
void evidence_flush(struct evidence *evidence, struct writer *writer, int64_t start_ns, bool last);
