/*
 * odd_commands --spawn SEED COUNT: runs itself COUNT times, with random bytes for its directory,
 * arguments and some variables. Each run prints those, into the file PID.out.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_WORDS 12
#define MAX_PIECES 10

static const char *const pieces[] = {
	"'",  "\"", "\\",  "\n",  "\n\n", "\t",	  " ",	 "$",	 "$(false)", "`false`", "!",
	"*",  "?",  "[a]", "~",	  "#",	  "%s",	  ";",	 "&",	 "|",	     "<",	")",
	"-n", "=",  "\r",  "\\n", "\001", "\177", "\33", "\x81", "{a,b}",    "é",	"\xc3",
};

static unsigned short seed[3];

static size_t below(size_t bound)
{
	return (size_t)nrand48(seed) % bound;
}

/* The bytes of `forbidden` become underscores. */
static char *random_word(const char *prefix, const char *forbidden)
{
	char word[256];
	char *start = stpcpy(word, prefix), *end = start;

	for (size_t count = below(MAX_PIECES); count--;) {
		const char byte[] = { (char)(1 + below(UCHAR_MAX)), '\0' };

		end = stpcpy(end,
			     below(3) ? pieces[below(sizeof(pieces) / sizeof(*pieces))] : byte);
	}
	while ((start = strpbrk(start, forbidden)))
		*start = '_';
	return strdup(word);
}

static void run_child(char *program, int number)
{
	char *arguments[MAX_WORDS + 2] = { program }, name[32];

	snprintf(name, sizeof(name), "%d.out", getpid());
	dup2(open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0644), STDOUT_FILENO);
	snprintf(name, sizeof(name), "%d-", number);

	char *directory = random_word(name, "/");

	if (mkdir(directory, 0755) || chdir(directory))
		exit(1);
	for (size_t i = 0, count = below(MAX_WORDS); i < count; i++)
		arguments[1 + i] = random_word("", "");
	for (size_t i = 0; i < 3; i++) {
		snprintf(name, sizeof(name), "ODD_%zu", i);
		if (below(4))
			setenv(below(4) ? name : random_word(name, "="), random_word("", ""), 1);
		else
			unsetenv(name);
	}
	execv(program, arguments);
	exit(1);
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void print_state(char **argv)
{
	char directory[PATH_MAX];
	size_t count = 0;

	printf("%s%c", getcwd(directory, sizeof(directory)), '\0');
	for (; *argv; argv++)
		printf("%s%c", *argv, '\0');
	while (environ[count])
		count++;
	qsort(environ, count, sizeof(*environ), compare_strings);
	for (size_t i = 0; i < count; i++)
		if (!strncmp(environ[i], "ODD_", strlen("ODD_")))
			printf("%s%c", environ[i], '\0');
}

int main(int argc, char **argv)
{
	if (argc != 4 || strcmp(argv[1], "--spawn")) {
		print_state(argv);
		return 0;
	}
	for (int i = 0, status; i < (int)strtol(argv[3], NULL, 10); i++) {
		seed[1] = (unsigned short)strtol(argv[2], NULL, 10);
		seed[2] = (unsigned short)i;
		if (!fork())
			run_child(argv[0], i);
		if (wait(&status) < 0 || status)
			return 1;
	}
	return 0;
}
