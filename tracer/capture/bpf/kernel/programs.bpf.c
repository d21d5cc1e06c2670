/*
 * The programs that run in the kernel, as one object: here those for forks, names, samples and
 * wake-ups, and in the headers those for execs, exits, files and origins. They need Linux 5.17, for
 * bpf_loop.
 */
#include "tracer/capture/bpf/kernel/execs.h"
#include "tracer/capture/bpf/kernel/exits.h"
#include "tracer/capture/bpf/kernel/files.h"
#include "tracer/capture/bpf/kernel/origins.h"

/* The kernel lets only programs with a licence that suits the GPL read its memory. */
const char licence[] SEC("license") = "Dual MIT/GPL";

/* Never attached: the recorder runs it once, so that the others can see things as it does. */
SEC("raw_tp")
int calibrate(void *context)
{
	struct task_struct *task = current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u64 level = BPF_CORE_READ(pid, level);
	struct upid *upid = pid_at_level(pid, level);

	shared.pid_level = level;
	shared.pid_namespace = (__u64)BPF_CORE_READ(upid, ns);
	shared.root_mount = (__u64)BPF_CORE_READ(task, fs, root.mnt);
	shared.root_dentry = (__u64)BPF_CORE_READ(task, fs, root.dentry);
	return 0;
}

/* Unlike sched_process_fork, this sees the threads that io_uring starts too. */
SEC("raw_tp/task_newtask")
int fork_task(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *parent = current_task(), *child = (void *)context->args[0];
	struct fork_record record = { .parent_pid = task_pid(parent) };

	set_followed(task_pid(child), is_followed(record.parent_pid));
	if (!begin_record(&record.header, RECORD_FORK, child))
		return 0;
	record.parent_tid = task_tid(parent);
	send(&record, sizeof(record));
	return 0;
}

SEC("raw_tp/task_rename")
int rename_task(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = (void *)context->args[0];
	struct name_record record = {};

	if (BPF_CORE_READ_BITFIELD_PROBED(task, in_execve) ||
	    !begin_record(&record.header, RECORD_NAME, task))
		return 0;
	bpf_probe_read_kernel_str(record.name, sizeof(record.name), (void *)context->args[1]);
	send(&record, sizeof(record));
	return 0;
}

/* perf asks this before it takes a sample, and takes none for 0. */
SEC("perf_event")
int keep_sample(void *context)
{
	struct task_struct *task = current_task();
	__u32 pid = task_pid(task);

	/* A zombie runs on for a moment, after its end has been reported. */
	return is_followed(pid) && pid != shared.unstarted_pid && !BPF_CORE_READ(task, exit_state);
}

SEC("raw_tp/sched_wakeup")
int wake_task(struct bpf_raw_tracepoint_args *context)
{
	struct record_header header;

	if (begin_record(&header, RECORD_WAKE, (void *)context->args[0]))
		send(&header, sizeof(header));
	return 0;
}
