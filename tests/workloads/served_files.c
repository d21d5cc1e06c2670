/* served_files DIRECTORY MOUNT: a FUSE server that shows the directory, read-only and uncached. */
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fcntl.h>
#include <fuse3/fuse.h>
#include <unistd.h>

static int directory;

static int get_attributes(const char *path, struct stat *status, struct fuse_file_info *file)
{
	(void)file;
	return fstatat(directory, path + 1, status, AT_EMPTY_PATH) ? -errno : 0;
}

static int read_file(const char *path, char *out, size_t size, off_t offset,
		     struct fuse_file_info *file)
{
	int fd = openat(directory, path + 1, O_RDONLY);
	ssize_t got = pread(fd, out, size, offset);

	(void)file;
	close(fd);
	return got < 0 ? -EIO : (int)got;
}

int main(int argc, char **argv)
{
	static const struct fuse_operations operations = { .getattr = get_attributes,
							   .read = read_file };
	char *options[] = { argv[0], "-f", "-s", "-oattr_timeout=0,entry_timeout=0",
			    argv[argc - 1] };

	directory = open(argv[1], O_RDONLY);
	return fuse_main(5, options, &operations, NULL);
}
