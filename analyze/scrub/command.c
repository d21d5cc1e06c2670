/* stackpulse-analyze scrub. */
#include "analyze/command.h"

#include "analyze/options.h"
#include "analyze/output.h"
#include "base/io.h"
#include "base/secrets/options.h"
#include "schema/read/masked_copy.h"
#include "schema/write/live_file.h"
#include "schema/zst.h"

struct request {
	const char *output;
	struct redaction redaction;
};

static struct error *check_request(const struct request *request)
{
	if (!request->output || !*request->output)
		return error_usage("scrub needs -o, with the name of the copy");
	if (!strcmp(request->output, "-") && isatty(STDOUT_FILENO))
		return error_remedy(error_usage("a recording is binary"), "name a file with -o");
	return NULL;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &request->redaction;
	else if (key == 'o')
		request->output = value;
	else if (key == ARGP_KEY_END)
		program_check_option(state, check_request(request));
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "output", 'o', "FILE",
			  .doc = "the copy; a name ending in .zst is written compressed" },
			{},
		},
	.parser = parse_option,
	.children = (const struct argp_child[]){ { &redaction_patterns_argp }, {} },
	.doc = "Write a copy of a recording in which passwords, tokens and other secrets are masked. "
	       "Masking is a net, not a proof: look at the copy before you publish it.\v"
	       "Examples:\n"
	       "  stackpulse-analyze scrub -o shared.db\n"
	       "  stackpulse-analyze scrub --redact-pattern 'acme-[0-9a-f]+' -o ci.db.zst ci.db",
};

/* A bare container may have no directory for scratch files. Returns the path, to be freed. */
static char *create_draft(const char *output, int *fd)
{
	AUTO_FREE char *scratch = xasprintf("%s/stackpulse", scratch_directory());
	const char *const stems[] = { scratch, output };

	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		/* SQLite would give a meaning of its own to a name such as file:x. */
		char *path = xasprintf("%s%s.XXXXXX", *stems[i] == '/' ? "" : "./", stems[i]);

		if ((*fd = mkstemp(path)) >= 0)
			return path;
		free(path);
	}
	return NULL;
}

/* Leaves in *fd a file with no name that holds the copy. */
static struct error *make_copy(struct db *db, const struct request *request, int *fd)
{
	AUTO_SECRETS struct secrets *secrets = redaction_secrets(&request->redaction);
	AUTO_FREE char *path = create_draft(request->output, fd);

	if (!path)
		return error_from_errno("cannot create a file in %s, or beside %s",
					scratch_directory(), request->output);

	struct error *error = db_write_masked(db, secrets, path);

	unlink(path);
	return error;
}

static struct error *send_copy(int fd, const struct output *output)
{
	char block[BUFSIZ];
	ssize_t size;

	if (output->path && ends_with(output->path, ".zst"))
		return error_context(zst_compress(fd, fileno(output->stream)), "cannot write %s",
				     output->path);
	while ((size = read(fd, block, sizeof(block))) > 0)
		fwrite(block, 1, size, output->stream);
	return size < 0 ? error_from_errno("cannot read the temporary copy") : NULL;
}

static struct error *run(int argc, char **argv, int *status)
{
	struct request request = {};
	struct options options = options_parse(&argp, &request, OPTIONS_DB, argc, argv);
	AUTO_DB struct db *db = NULL;
	AUTO_CLOSE int copy_fd = -1;
	struct output output;

	(void)status;
	TRY(db_open(options.path, &db));
	TRY(make_copy(db, &request, &copy_fd));
	TRY(output_open(request.output, db, &output));
	/* Those of an unfinished recording under that name would be read as part of the copy. */
	if (output.path)
		remove_side_files(output.path);
	return output_finish(&output, send_copy(copy_fd, &output));
}

COMMAND(scrub, "scrub", "a copy of a recording, with its secrets masked", 115, run);
