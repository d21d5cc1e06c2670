/* Creating the recording's file, and leaving it whole at the end. */
#include "tracer/record/output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"
#include "schema/zst.h"
#include "tracer/record/claim.h"

struct output {
	char *path; /* absolute, since the build may delete and recreate our directory */
	bool force, compress, finished;
	/* Closing any descriptor of the file would drop SQLite's locks, so this one closes last. */
	struct claim claim;
	struct writer *writer;
};

/* Follows a symbolic link, so that it is the target that is kept and replaced. */
static char *resolve(const char *path)
{
	AUTO_FREE char *cwd = getcwd(NULL, 0);

	return realpath(path, NULL)	    ?:
		       *path == '/' || !cwd ? xstrdup(path) :
					      xasprintf("%s/%s", cwd, path);
}

struct error *output_create(const char *path, bool force, struct output **out)
{
	struct output output = { .force = force, .compress = ends_with(path, ".zst") };
	AUTO_FREE char *resolved = resolve(path);

	TRY(claim_path(resolved, force, &output.claim));

	struct error *error = writer_create(resolved, &output.writer);

	if (error) {
		claim_give_back(resolved, &output.claim);
		return error_context(error, "cannot write %s", path);
	}
	output.path = TAKE_PTR(resolved);
	*out = xmemdup(&output, sizeof(output));
	return NULL;
}

struct writer *output_writer(const struct output *output)
{
	return output->writer;
}

static void make_parents(const char *path)
{
	AUTO_FREE char *parent = xstrdup(path);

	for (char *slash = parent; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(parent, 0777);
	}
}

/* A file beside the output, which is removed at the end of the scope unless its path is taken. */
struct draft {
	char *path;
	int fd;
};

static struct error *draft_create(struct draft *draft, const char *beside)
{
	AUTO_FREE char *path = xasprintf("%s.XXXXXX", beside);

	make_parents(path);
	draft->fd = mkostemp(path, O_CLOEXEC);
	if (draft->fd < 0)
		return error_from_errno("cannot create a file beside it");
	draft->path = TAKE_PTR(path);
	return NULL;
}

static void draft_deinit(struct draft *draft)
{
	if (draft->path)
		unlink(draft->path);
	free(draft->path);
	close_cleanup(&draft->fd);
}

static struct error *install(struct output *output, struct draft *draft)
{
	AUTO_FREE char *draft_path = TAKE_PTR(draft->path);
	struct error *error = NULL;

	writer_destroy(TAKE_PTR(output->writer));
	if (!path_names_file(output->path, output->claim.fd)) {
		close(TAKE_FD(output->claim.fd));
		error = claim_path(output->path, output->force, &output->claim);
	}
	if (!error) {
		remove_side_files(output->path);
		if (rename(draft_path, output->path))
			error = error_from_errno("cannot replace it");
	}
	return error_remedy(error, "the recording is in %s", draft_path);
}

static struct error *finish(struct output *output)
{
	AUTO(draft_deinit) struct draft copy = { .fd = -1 };
	AUTO(draft_deinit) struct draft compressed = { .fd = -1 };

	/* The build has deleted the file, or a reader keeps its log from being folded in. */
	if (!path_names_file(output->path, output->claim.fd) || !writer_seal(output->writer)) {
		TRY(draft_create(&copy, output->path));
		TRY(writer_copy(output->writer, copy.path));
	}
	if (!output->compress)
		return copy.path ? install(output, &copy) : NULL;
	TRY(draft_create(&compressed, output->path));
	TRY(zst_compress(copy.path ? copy.fd : output->claim.fd, compressed.fd));
	return install(output, &compressed);
}

struct error *output_finish(struct output *output, bool failed)
{
	output->finished = true;
	if (!failed)
		return error_context(finish(output), "cannot finish %s", path_base(output->path));
	writer_seal(output->writer);
	return NULL;
}

void output_destroy(struct output *output)
{
	if (output->writer)
		writer_destroy(output->writer);
	if (output->finished)
		close_cleanup(&output->claim.fd);
	else
		claim_give_back(output->path, &output->claim);
	free(output->path);
	free(output);
}
