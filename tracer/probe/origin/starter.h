/* Reading the origins of a process's children, for a capture that holds it still at each fork. */
#pragma once

#include "tracer/probe/reader.h"

/* A process whose program may be able to tell why it forks. */
struct starter;

/* Both return NULL for a process that cannot tell, and make no system call. */
struct starter *starter_create(pid_t pid, const struct event_exec *exec, struct inbox *inbox);
struct starter *starter_for_child(const struct starter *parent, pid_t pid);

/* It accepts NULL. */
void starter_destroy(struct starter *starter);

/*
 * Posts the origin of the child that thread `tid` has just forked. But if the child is a job of
 * make, returns a ticket for it, to be freed. make must not wait for the job until that is
 * redeemed.
 */
struct job_ticket *starter_read_fork(struct starter *starter, struct reader *reader, pid_t tid,
				     pid_t child_pid);

/* Whether make has listed the job, or never will. Any thread may ask. */
bool job_ticket_is_due(const struct job_ticket *ticket, struct reader *reader);

/* The first line of a recipe becomes make's newest job, and a later line keeps its place. */
enum job_search { SEARCH_NEWEST_JOB, SEARCH_ALL_JOBS };

/* Posts the origin of the job. Returns false if it is not found. */
bool job_ticket_redeem(const struct job_ticket *ticket, struct reader *reader,
		       enum job_search search);
