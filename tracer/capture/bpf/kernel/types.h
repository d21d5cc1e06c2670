/*
 * The fields of the kernel's structures that the programs read. libbpf finds each one by name in
 * the running kernel's BTF, so their order here means nothing. "___" begins a variant's suffix.
 */
#pragma once

#include <linux/types.h>

#define SIGNAL_GROUP_EXIT 0x4
#define FMODE_READ 0x1
#define FMODE_WRITE 0x2
#define S_IFMT 0170000
#define S_IFREG 0100000
#define O_TMPFILE_BIT 020000000
#define AT_FDCWD (-100)
#define AT_REMOVEDIR 0x200
#define TS_COMPAT 0x2
#define PSR_MODE32_BIT 0x10

enum { MM_FILEPAGES, MM_ANONPAGES, MM_SWAPENTS, MM_SHMEMPAGES, MM_COUNTERS };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct upid {
	int nr;
	void *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[];
};

struct dentry {
	struct dentry *d_parent;
	struct qstr {
		const unsigned char *name;
	} d_name;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct inode {
	unsigned short i_mode;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	unsigned int f_mode, f_flags;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct fs_struct {
	struct path root, pwd;
};

struct mm_struct {
	unsigned long arg_start, arg_end, env_start, env_end, hiwater_rss;
	unsigned long start_code, end_code, saved_auxv[2];
	struct file *exe_file;
	struct percpu_counter {
		__s64 count;
	} rss_stat[MM_COUNTERS];
};

struct mm_struct___before_6_2 {
	struct mm_rss_stat {
		__s64 count[MM_COUNTERS];
	} rss_stat;
};

struct signal_struct {
	struct list_head thread_head;
	unsigned int flags;
	int group_exit_code;
	__u64 sum_sched_runtime, utime, stime;
	struct pid *pids[2]; /* by enum pid_type, whose second is the thread group's */
};

struct task_struct {
	struct pid *thread_pid;
	struct task_struct *group_leader;
	struct signal_struct *signal;
	struct mm_struct *mm;
	struct fs_struct *fs;
	struct files_struct *files;
	struct list_head thread_node;
	int exit_state, exit_code;
	unsigned int in_execve : 1;
	__u64 utime, stime;
	struct sched_entity {
		__u64 sum_exec_runtime;
	} se;
	struct sched_info {
		__u64 run_delay;
	} sched_info;
	struct task_io_accounting {
		__u64 rchar, wchar;
	} ioac;
	struct task_rss_stat {
		int count[MM_COUNTERS];
	} rss_stat; /* before Linux 6.2 */
	struct thread_info {
		__u32 status; /* x86 */
	} thread_info;
};

struct k_sigaction {
	struct sigaction {
		void *sa_handler;
	} sa;
};

struct linux_binprm {
	const char *filename;
};

struct pt_regs___x86 {
	unsigned long orig_ax, bx, cx, dx, si, di, r10;
};

struct pt_regs___arm64 {
	__u64 regs[31], pstate, orig_x0;
	__s32 syscallno;
};

#pragma clang attribute pop
