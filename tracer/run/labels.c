/* Parsing --label, and the variables in which CI systems name a job. */
#include "tracer/run/labels.h"

enum { LABEL_COMMIT, LABEL_BRANCH, LABEL_JOB, CI_LABELS };

static const char *const label_names[CI_LABELS] = { "commit", "branch", "job" };

/*
 * A system is recognised by its marker, since other programs use names such as JOB_NAME too.
 * GitHub's and GitLab's names need none, and so work where only they are passed into a container.
 * Each label comes from the first of its variables that is not empty. A pull request's own branch
 * comes before the name of the merge that is built for it.
 */
static const struct ci_system {
	const char *marker;
	const char *variables[CI_LABELS][3];
} ci_systems[] = {
	{ "JENKINS_URL",
	  { { "GIT_COMMIT" }, { "CHANGE_BRANCH", "BRANCH_NAME", "GIT_BRANCH" }, { "JOB_NAME" } } },
	{ "BUILDKITE", { { "BUILDKITE_COMMIT" }, { "BUILDKITE_BRANCH" }, { "BUILDKITE_LABEL" } } },
	{ "CIRCLECI", { { "CIRCLE_SHA1" }, { "CIRCLE_BRANCH" }, { "CIRCLE_JOB" } } },
	{ "TF_BUILD",
	  { { "BUILD_SOURCEVERSION" },
	    { "SYSTEM_PULLREQUEST_SOURCEBRANCH", "BUILD_SOURCEBRANCHNAME" },
	    { "SYSTEM_JOBDISPLAYNAME" } } },
	{ "TRAVIS",
	  { { "TRAVIS_COMMIT" },
	    { "TRAVIS_PULL_REQUEST_BRANCH", "TRAVIS_BRANCH" },
	    { "TRAVIS_JOB_NAME" } } },
	{ "BITBUCKET_BUILD_NUMBER", { { "BITBUCKET_COMMIT" }, { "BITBUCKET_BRANCH" } } },
	{ NULL, { { "GITHUB_SHA" }, { "GITHUB_HEAD_REF", "GITHUB_REF_NAME" }, { "GITHUB_JOB" } } },
	{ NULL, { { "CI_COMMIT_SHA" }, { "CI_COMMIT_REF_NAME" }, { "CI_JOB_NAME" } } },
};

struct error *labels_parse(struct dict *labels, const char *assignment)
{
	const char *equals = strchr(assignment, '=');

	if (!equals || equals == assignment)
		return error_usage("--label takes NAME=VALUE, not '%s'", assignment);
	dict_at(labels, assignment, equals - assignment)->value.pointer = (void *)(equals + 1);
	return NULL;
}

static char *first_set(const char *const *variables, size_t count)
{
	for (size_t i = 0; i < count && variables[i]; i++) {
		char *value = getenv(variables[i]);

		if (value && *value)
			return value;
	}
	return NULL;
}

/* A system whose marker is set but whose variables are not leaves them to the next. */
void labels_add_from_ci(struct dict *labels)
{
	for (size_t i = 0; i < ARRAY_SIZE(ci_systems); i++) {
		const struct ci_system *system = &ci_systems[i];

		if (system->marker && !first_set(&system->marker, 1))
			continue;
		for (size_t label = 0; label < CI_LABELS; label++) {
			char *value = first_set(system->variables[label],
						ARRAY_SIZE(system->variables[label]));

			if (value && !dict_find_string(labels, label_names[label]))
				dict_at_string(labels, label_names[label])->value.pointer = value;
		}
	}
}

void labels_store(const struct dict *labels, struct writer *writer)
{
	vec_for_each(entry, &labels->entries) {
		const char *value = (*entry)->value.pointer;

		if (*value)
			writer_add_label(writer, (*entry)->key, value);
	}
}
