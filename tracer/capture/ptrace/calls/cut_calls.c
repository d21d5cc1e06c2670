/* Three tables: calls that return a short count, that lose their timeout, and their socket's. */
#include "tracer/capture/ptrace/calls/cut_calls.h"

#include <limits.h>
#include <linux/futex.h>
#include <linux/major.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "tracer/capture/ptrace/tracee/file_facts.h"
#include "tracer/capture/ptrace/tracee/stub.h"
#include "tracer/procfs/sockets.h"
#include "tracer/procfs/task_memory.h"

/* How a call is told what to move. */
enum shape {
	SHAPE_BUFFER, /* an address, and a count in the next argument */
	SHAPE_VECTOR, /* an array of struct iovec, and its length in the next argument */
	SHAPE_MESSAGE, /* a struct msghdr */
	SHAPE_COUNT, /* only a count; the kernel keeps the position */
};

/* When a call waits until all has been moved. */
enum patience {
	PATIENT_ALWAYS,
	PATIENT_TO_STREAM, /* on anything but a regular file */
	PATIENT_FROM_DEVICE, /* on a device that never ends, such as /dev/zero */
	PATIENT_IF_ASKED, /* with MSG_WAITALL, on a stream socket */
};

static const struct transfer_rule {
	int number;
	enum shape shape;
	int place; /* of the argument that has that shape */
	enum patience patience;
	int flags_place;
} transfer_rules[] = {
	{ SYS_write, SHAPE_BUFFER, 1, PATIENT_TO_STREAM },
	{ SYS_writev, SHAPE_VECTOR, 1, PATIENT_TO_STREAM },
	{ SYS_pwritev2, SHAPE_VECTOR, 1, PATIENT_TO_STREAM },
	{ SYS_sendto, SHAPE_BUFFER, 1, PATIENT_ALWAYS },
	{ SYS_sendmsg, SHAPE_MESSAGE, 1, PATIENT_ALWAYS },
	{ SYS_sendfile, SHAPE_COUNT, 3, PATIENT_ALWAYS },
	{ SYS_copy_file_range, SHAPE_COUNT, 4, PATIENT_ALWAYS },
	{ SYS_read, SHAPE_BUFFER, 1, PATIENT_FROM_DEVICE },
	{ SYS_pread64, SHAPE_BUFFER, 1, PATIENT_FROM_DEVICE },
	{ SYS_readv, SHAPE_VECTOR, 1, PATIENT_FROM_DEVICE },
	{ SYS_getrandom, SHAPE_BUFFER, 0, PATIENT_ALWAYS },
	{ SYS_recvfrom, SHAPE_BUFFER, 1, PATIENT_IF_ASKED, .flags_place = 3 },
	{ SYS_recvmsg, SHAPE_MESSAGE, 1, PATIENT_IF_ASKED, .flags_place = 2 },
};

enum timeout_unit { IN_MILLISECONDS, IN_TIMESPEC };

static const struct wait_rule {
	int number;
	enum timeout_unit unit;
	int place;
	int remainder_place; /* where the kernel has said how much is left; 0 for nowhere */
} wait_rules[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, IN_MILLISECONDS, 3 },
	{ SYS_poll, IN_MILLISECONDS, 2 },
#endif
	{ SYS_epoll_pwait, IN_MILLISECONDS, 3 },
	{ SYS_epoll_pwait2, IN_TIMESPEC, 3 },
	{ SYS_rt_sigtimedwait, IN_TIMESPEC, 2 },
	{ SYS_semtimedop, IN_TIMESPEC, 3 },
	{ SYS_io_getevents, IN_TIMESPEC, 4 },
	{ SYS_nanosleep, IN_TIMESPEC, 0, .remainder_place = 1 },
	{ SYS_clock_nanosleep, IN_TIMESPEC, 2, .remainder_place = 3 },
	{ SYS_futex, IN_TIMESPEC, 3 },
};

static const struct socket_rule {
	int number;
	int option; /* that holds the timeout */
	int errnum; /* with which it expires */
} socket_rules[] = {
	{ SYS_read, SO_RCVTIMEO, EAGAIN },	   { SYS_readv, SO_RCVTIMEO, EAGAIN },
	{ SYS_recvfrom, SO_RCVTIMEO, EAGAIN },	   { SYS_recvmsg, SO_RCVTIMEO, EAGAIN },
	{ SYS_recvmmsg, SO_RCVTIMEO, EAGAIN },	   { SYS_accept, SO_RCVTIMEO, EAGAIN },
	{ SYS_accept4, SO_RCVTIMEO, EAGAIN },	   { SYS_write, SO_SNDTIMEO, EAGAIN },
	{ SYS_writev, SO_SNDTIMEO, EAGAIN },	   { SYS_sendto, SO_SNDTIMEO, EAGAIN },
	{ SYS_sendmsg, SO_SNDTIMEO, EAGAIN },	   { SYS_sendmmsg, SO_SNDTIMEO, EAGAIN },
	{ SYS_connect, SO_SNDTIMEO, EINPROGRESS },
};

#define find_rule(rules, wanted)                                  \
	({                                                        \
		__typeof__(&(rules)[0]) found_ = NULL;            \
		for (size_t i_ = 0; i_ < ARRAY_SIZE(rules); i_++) \
			if ((rules)[i_].number == (wanted))       \
				found_ = &(rules)[i_];            \
		found_;                                           \
	})

static bool read_exactly(const struct stopped_thread *thread, uint64_t address, void *out,
			 size_t size)
{
	return address && task_memory_read(thread->tid, address, out, size) == size;
}

static bool is_endless_device(const struct file_facts *file)
{
	unsigned int number = minor(file->device_number);

	/* zero, full, random and urandom */
	return S_ISCHR(file->mode) && major(file->device_number) == MEM_MAJOR &&
	       (number == 5 || (number >= 7 && number <= 9));
}

/* Before Linux 5.15 every Unix socket is called UNIX, and might carry datagrams. */
static bool is_stream_socket(const char *path)
{
	char protocol[32] = "";

	getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	return strstr(protocol, "TCP") || !strcmp(protocol, "UNIX-STREAM");
}

static bool is_patient(const struct stopped_thread *thread, const struct transfer_rule *rule)
{
	uint64_t flags = thread->call.arguments[rule->flags_place];
	struct proc_path path = path_of_descriptor(thread->tid, (int)thread->call.arguments[0]);
	struct file_facts file;

	if (rule->patience == PATIENT_ALWAYS)
		return true;
	if (!file_facts_read(path.text, &file))
		return false;
	if (rule->patience == PATIENT_TO_STREAM)
		return !S_ISREG(file.mode);
	if (rule->patience == PATIENT_FROM_DEVICE)
		return is_endless_device(&file);
	return (flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT)) == MSG_WAITALL &&
	       S_ISSOCK(file.mode) && is_stream_socket(path.text);
}

bool transfer_was_cut(const struct stopped_thread *thread)
{
	const struct transfer_rule *rule = find_rule(transfer_rules, thread->call.number);

	if (!rule || thread->compat || thread->result <= 0)
		return false;
	if (rule->shape == SHAPE_BUFFER || rule->shape == SHAPE_COUNT)
		return (uint64_t)thread->result <
		       thread->call.arguments[rule->place + (rule->shape == SHAPE_BUFFER)];
	return true;
}

/* What is left of a vector: the end of the element that was cut, and then those after it. */
struct vector_rest {
	struct iovec cut;
	uint64_t following, following_count;
};

static bool find_vector_rest(const struct stopped_thread *thread, uint64_t address, uint64_t count,
			     struct vector_rest *rest)
{
	struct iovec elements[IOV_MAX];
	size_t done = thread->result;

	if (count > IOV_MAX || !read_exactly(thread, address, elements, count * sizeof(*elements)))
		return false;
	for (size_t i = 0; i < count; done -= elements[i++].iov_len) {
		if (done >= elements[i].iov_len)
			continue;
		*rest = (struct vector_rest){ { (void *)((uintptr_t)elements[i].iov_base + done),
						elements[i].iov_len - done },
					      address + (i + 1) * sizeof(*elements),
					      count - i - 1 };
		return true;
	}
	return false;
}

/* The data of a script that finishes a vector or a message. */
struct vector_data {
	struct iovec cut;
	struct msghdr messages[2];
};

_Static_assert(sizeof(struct vector_data) <= sizeof(((struct script *)0)->data), "it must fit");

static void add_vector_call(const struct stopped_thread *thread, const struct transfer_rule *rule,
			    struct script *script, uint64_t vector, uint64_t count)
{
	struct vector_data *data = (struct vector_data *)script->data;
	struct msghdr *message = &data->messages[script->call_count];
	uint64_t *argument = &script_add(script, thread->call, (int64_t)data->cut.iov_len)
				      ->arguments[rule->place];

	if (rule->shape == SHAPE_VECTOR) {
		argument[0] = vector;
		argument[1] = count;
		return;
	}
	/* The address and the control data went with the first part. */
	*message = (struct msghdr){ .msg_iov = (struct iovec *)vector, .msg_iovlen = count };
	argument[0] = script_address(thread, script, message);
}

static bool plan_vector(const struct stopped_thread *thread, const struct transfer_rule *rule,
			struct script *script)
{
	struct vector_data *data = (struct vector_data *)script->data;
	const uint64_t *argument = &thread->call.arguments[rule->place];
	struct msghdr message = { .msg_iov = (struct iovec *)argument[0],
				  .msg_iovlen = argument[1] };
	struct vector_rest rest;

	if (rule->shape == SHAPE_MESSAGE &&
	    !read_exactly(thread, argument[0], &message, sizeof(message)))
		return false;
	/* A receive that has brought descriptors ends there. */
	if ((rule->patience == PATIENT_IF_ASKED && message.msg_controllen) ||
	    !find_vector_rest(thread, (uintptr_t)message.msg_iov, message.msg_iovlen, &rest))
		return false;
	data->cut = rest.cut;
	add_vector_call(thread, rule, script, script_address(thread, script, &data->cut), 1);
	if (rest.following_count)
		add_vector_call(thread, rule, script, rest.following, rest.following_count);
	return true;
}

bool transfer_plan_rest(const struct stopped_thread *thread, struct script *script)
{
	const struct transfer_rule *rule = find_rule(transfer_rules, thread->call.number);

	if (!is_patient(thread, rule))
		return false;
	script->result = thread->result;
	if (rule->shape == SHAPE_VECTOR || rule->shape == SHAPE_MESSAGE)
		return plan_vector(thread, rule, script);

	uint64_t *argument = &script_add(script, thread->call, SCRIPT_END)->arguments[rule->place];

	if (rule->shape == SHAPE_BUFFER)
		*argument++ += thread->result;
	*argument -= thread->result;
	return true;
}

static bool has_absolute_timeout(const struct system_call *call)
{
	if (call->number == SYS_futex)
		return (call->arguments[1] & FUTEX_CMD_MASK) != FUTEX_WAIT;
	return call->number == SYS_clock_nanosleep && call->arguments[1] & TIMER_ABSTIME;
}

bool call_is_wait(const struct system_call *call)
{
	if (call->number == SYS_futex)
		return (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT ||
		       (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
	return find_rule(wait_rules, call->number);
}

/* Returns UNKNOWN for one so long that it can as well start again. */
static int64_t read_duration_ns(const struct stopped_thread *thread, uint64_t address)
{
	struct timespec duration;

	if (!read_exactly(thread, address, &duration, sizeof(duration)) ||
	    (uint64_t)duration.tv_sec > INT32_MAX)
		return UNKNOWN;
	return duration.tv_sec * NS_PER_S + duration.tv_nsec % NS_PER_S;
}

int64_t socket_expiry_result(const struct system_call *call)
{
	const struct socket_rule *rule = find_rule(socket_rules, call->number);

	return rule ? -rule->errnum : 0;
}

static int64_t socket_deadline_ns(pid_t pid, const struct stopped_thread *thread, int64_t start_ns)
{
	const struct socket_rule *rule = find_rule(socket_rules, thread->call.number);
	int fd = (int)thread->call.arguments[0];
	struct file_facts file;

	if (!rule || !file_facts_read(path_of_descriptor(thread->tid, fd).text, &file) ||
	    !S_ISSOCK(file.mode))
		return UNKNOWN;

	int64_t timeout_ns = socket_timeout_ns(pid, fd, rule->option);

	return timeout_ns ? start_ns + timeout_ns : UNKNOWN;
}

int64_t wait_deadline_ns(pid_t pid, const struct stopped_thread *thread, int64_t start_ns)
{
	const struct wait_rule *rule = find_rule(wait_rules, thread->call.number);
	const uint64_t *arguments = thread->call.arguments;

	if (thread->compat || has_absolute_timeout(&thread->call))
		return UNKNOWN;
	if (!rule)
		return socket_deadline_ns(pid, thread, start_ns);
	if (rule->unit == IN_MILLISECONDS)
		return (int)arguments[rule->place] < 0 ?
			       UNKNOWN :
			       start_ns + (int)arguments[rule->place] * NS_PER_MS;

	int place = rule->place;

	/* On aarch64 the call may not have begun, and then nothing is known to be written there. */
	if (rule->remainder_place && arguments[rule->remainder_place] &&
	    !arch_loses_first_argument) {
		place = rule->remainder_place;
		start_ns = clock_now_ns();
	}

	int64_t duration_ns = read_duration_ns(thread, arguments[place]);

	return known(duration_ns) ? start_ns + duration_ns : UNKNOWN;
}

void wait_plan_rest(const struct stopped_thread *thread, struct script *script)
{
	const struct wait_rule *rule = find_rule(wait_rules, thread->call.number);
	struct system_call *call = script_add(script, thread->call, SCRIPT_END);

	script->error_mask = -1;
	if (!rule || !known(script->deadline_ns))
		return;

	int64_t left_ns = MAX(script->deadline_ns - clock_now_ns(), 0);
	struct timespec left = timespec_from_ns(left_ns);

	memcpy(script->data, &left, sizeof(left));
	call->arguments[rule->place] = rule->unit == IN_MILLISECONDS ?
					       (uint64_t)howmany(left_ns, NS_PER_MS) :
					       script_address(thread, script, script->data);
}
