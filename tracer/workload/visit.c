/* Handing a visit to the tracer's thread, which alone may stop a tracee and read its registers. */
#include "tracer/workload/visit.h"

bool visit_ask(struct visit *visit, pid_t tid, task_visitor *function, void *context)
{
	pthread_mutex_lock(&visit->lock);

	bool vacant = visit->state == VISIT_NONE;

	if (vacant) {
		visit->tid = tid;
		visit->function = function;
		visit->context = context;
		visit->state = VISIT_ASKED;
	}
	pthread_mutex_unlock(&visit->lock);
	return vacant;
}

bool visit_answered(const struct visit *visit)
{
	return visit->state >= VISIT_MADE;
}

bool visit_close(struct visit *visit)
{
	pthread_mutex_lock(&visit->lock);

	bool made = visit->state == VISIT_MADE;

	visit->state = VISIT_NONE;
	pthread_mutex_unlock(&visit->lock);
	return made;
}

void visit_serve(struct visit *visit, struct tracer *tracer, pid_t stopped)
{
	if (visit->state == VISIT_NONE)
		return;
	pthread_mutex_lock(&visit->lock);
	if (visit->state == VISIT_ASKED) {
		bool ours = tracer && tracer_interrupt(tracer, visit->tid);

		visit->state = ours ? VISIT_INTERRUPTED : VISIT_REFUSED;
	}
	if (visit->state == VISIT_INTERRUPTED && visit->tid == stopped) {
		visit->function(visit->context, stopped);
		visit->state = VISIT_MADE;
	}
	pthread_mutex_unlock(&visit->lock);
}
