/* Handing an inspection to the tracer's thread, which alone may stop a tracee and read its
 * registers. */
#include "tracer/capture/ptrace/inspection.h"

bool inspection_ask(struct inspection *inspection, pid_t tid, inspector *function, void *context)
{
	pthread_mutex_lock(&inspection->lock);

	bool vacant = inspection->state == INSPECTION_NONE;

	if (vacant) {
		inspection->tid = tid;
		inspection->function = function;
		inspection->context = context;
		inspection->state = INSPECTION_ASKED;
	}
	pthread_mutex_unlock(&inspection->lock);
	return vacant;
}

bool inspection_answered(const struct inspection *inspection)
{
	return inspection->state >= INSPECTION_MADE;
}

bool inspection_close(struct inspection *inspection)
{
	pthread_mutex_lock(&inspection->lock);

	bool made = inspection->state == INSPECTION_MADE;

	inspection->state = INSPECTION_NONE;
	pthread_mutex_unlock(&inspection->lock);
	return made;
}

void inspection_serve(struct inspection *inspection, struct tracer *tracer, pid_t stopped)
{
	if (inspection->state == INSPECTION_NONE)
		return;
	pthread_mutex_lock(&inspection->lock);
	if (inspection->state == INSPECTION_ASKED) {
		bool ours = tracer_interrupt(tracer, inspection->tid);

		inspection->state = ours ? INSPECTION_INTERRUPTED : INSPECTION_REFUSED;
	}
	if (inspection->state == INSPECTION_INTERRUPTED && inspection->tid == stopped) {
		inspection->function(inspection->context, stopped);
		inspection->state = INSPECTION_MADE;
	}
	pthread_mutex_unlock(&inspection->lock);
}
