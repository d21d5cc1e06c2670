/* Creating the recording's file, and leaving it whole at the end. */
#include "tracer/record/output.h"

#include <fcntl.h>

#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "schema/write/live_file.h"
#include "schema/zst.h"
#include "tracer/record/claim.h"

struct output {
	struct place first; /* where the recording grew */
	struct place second; /* where it ends up, if the build has moved or deleted that folder */
	bool force, compress, finished;
	/* Closing any descriptor of the file would drop SQLite's locks, so this one closes last. */
	struct claim claim;
	struct writer *writer;
};

static struct error *open_output(struct output *output, const char *path)
{
	TRY(error_remedy(error_context(place_find(path, &output->first), "cannot create %s", path),
			 "choose another name with -o"));
	TRY(claim_place(&output->first, output->force, &output->claim));
	return error_context(writer_create(output->first.held_path, &output->writer),
			     "cannot write %s", path);
}

struct error *output_create(const char *path, bool force, struct output **out)
{
	AUTO_PTR(output_destroy) struct output *output = NEW(struct output);

	*output = (struct output){ .second.folder_fd = -1,
				   .force = force,
				   .compress = ends_with(path, ".zst"),
				   .claim.fd = -1 };
	TRY(open_output(output, path));
	*out = TAKE_PTR(output);
	return NULL;
}

struct writer *output_writer(const struct output *output)
{
	return output->writer;
}

/* A file beside the output, which is removed at the end of the scope unless its path is taken. */
struct draft {
	char *path;
	int fd;
};

static struct error *draft_create(struct draft *draft, const struct place *place)
{
	AUTO_FREE char *path = xasprintf("%s.XXXXXX", place->held_path);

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

static struct error *install(struct output *output, const struct place *place, struct draft *draft)
{
	AUTO_FREE char *draft_path = TAKE_PTR(draft->path), *path = place_current_path(place);
	struct error *error = NULL;

	writer_destroy(TAKE_PTR(output->writer));
	if (!claim_holds(&output->claim, place)) {
		close(TAKE_FD(output->claim.fd));
		error = claim_place(place, output->force, &output->claim);
	}
	if (!error) {
		remove_side_files(place->held_path);
		if (rename(draft_path, place->held_path))
			error = error_from_errno("cannot replace it");
	}
	return error_remedy(error, "the recording is in %s%s", path, strrchr(draft_path, '.'));
}

static struct error *finish_in(struct output *output, const struct place *place)
{
	AUTO(draft_deinit) struct draft copy = { .fd = -1 };
	AUTO(draft_deinit) struct draft compressed = { .fd = -1 };

	/* The build has deleted the file, or another program has it open. */
	if (!claim_holds(&output->claim, place) || !writer_seal(output->writer)) {
		TRY(draft_create(&copy, place));
		TRY(writer_move(output->writer, copy.path));
	}
	if (!output->compress)
		return copy.path ? install(output, place, &copy) : NULL;

	AUTO_ERROR struct error *error =
		draft_create(&compressed, place) ?:
			zst_compress(copy.path ? copy.fd : output->claim.fd, compressed.fd);

	if (!error)
		return install(output, place, &compressed);
	if (copy.path)
		TRY(install(output, place, &copy));
	return error_remedy(TAKE_PTR(error), "it is whole, but not compressed");
}

/* For a recording whose path can no longer be used. It stays where it is, if that still exists. */
static struct error *finish_elsewhere(struct output *output, char **path)
{
	struct place *place = &output->first;

	if (!claim_holds(&output->claim, place)) {
		AUTO_FREE char *folder = xasprintf("%s/stackpulse-XXXXXX", scratch_directory());

		if (!mkdtemp(folder))
			return error_from_errno("cannot create a folder in %s",
						scratch_directory());

		AUTO_FREE char *spare = xasprintf("%s/%s", folder, path_base(place->path));

		place = &output->second;
		place_deinit(place);
		TRY(place_find(spare, place));
	}
	*path = place_current_path(place);
	return finish_in(output, place);
}

static struct error *finish(struct output *output)
{
	AUTO_FREE char *current = place_current_path(&output->first), *elsewhere = NULL;

	if (!strcmp(current, output->first.path))
		return finish_in(output, &output->first);

	AUTO_ERROR struct error *refusal = place_find_again(&output->first, &output->second);

	if (!refusal)
		return finish_in(output, &output->second);
	TRY(finish_elsewhere(output, &elsewhere));
	return error_remedy(TAKE_PTR(refusal), "the recording is in %s", elsewhere);
}

struct error *output_finish(struct output *output, bool failed)
{
	output->finished = true;
	if (!failed)
		return error_context(finish(output), "cannot finish %s",
				     path_base(output->first.path));
	writer_seal(output->writer);
	return NULL;
}

void output_destroy(struct output *output)
{
	if (output->writer)
		writer_destroy(output->writer);
	if (output->finished)
		close_cleanup(&output->claim.fd);
	else if (output->claim.fd >= 0)
		claim_give_back(&output->claim, &output->first);
	place_deinit(&output->first);
	place_deinit(&output->second);
	free(output);
}
