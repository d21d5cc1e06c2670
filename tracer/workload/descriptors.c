/* Listing and closing inherited descriptors. */
#include "tracer/workload/descriptors.h"

#include <fcntl.h>

void descriptors_fill_standard(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_cleanup(&fd);
}

void descriptors_list_inherited(int_vec *inherited)
{
	AUTO_VEC int_vec fds = {};

	procfs_descriptors(getpid(), &fds);
	/* What came through an exec cannot be marked to close at one. */
	vec_for_each(fd, &fds)
		if (*fd > STDERR_FILENO && !fcntl(*fd, F_GETFD))
			vec_push(inherited, *fd);
}

void descriptors_let_go(int_vec *inherited)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null >= 0) {
		dup2(null, STDIN_FILENO);
		dup2(null, STDOUT_FILENO);
	}
	vec_for_each(fd, inherited)
		close(*fd);
	vec_deinit(inherited);
}

void descriptors_close_all_but(int kept)
{
	AUTO_VEC int_vec fds = {};

	procfs_descriptors(getpid(), &fds);
	vec_for_each(fd, &fds)
		if (*fd != kept)
			close(*fd);
}
