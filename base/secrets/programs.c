/* What is known of particular programs. */
#include "base/secrets/programs.h"

#include "base/text.h"

/* How far before an option the name of its program may stand. */
#define PROGRAM_REACH_BYTES 1024
/* How far after a pipe an option of its reader may. */
#define READER_REACH_BYTES 256

enum form {
	APART = 1, /* -p VALUE */
	JOINED = 2, /* -pVALUE, or --name=VALUE */
	EITHER = APART | JOINED,
};

#define CURL_SWITCHES "fgiIjJkLnNOqRsSvZ46"

static const struct row {
	const char *option;
	const char *programs; /* with a space after each; "login" serves docker, helm, az... */
	enum form form;
	char after_user;
	const char *switches; /* letters that may stand between the dash and the option's own */
} rows[] = {
	{ "-u", "curl ", EITHER, ':', CURL_SWITCHES },
	{ "-U", "curl ", EITHER, ':', CURL_SWITCHES },
	{ "-E", "curl ", EITHER, ':', CURL_SWITCHES },
	{ "-b", "curl ", EITHER, '=', CURL_SWITCHES },
	{ "--user", "curl ", EITHER, ':' },
	{ "--proxy-user", "curl ", EITHER, ':' },
	{ "--cert", "curl ", EITHER, ':' },
	{ "-a", "http https ", APART, ':' },
	{ "-u", "lftp ", APART, ',' },
	{ "-U", "smbclient ", EITHER, '%' },
	{ "-p", "login sshpass twine ", EITHER },
	{ "-p", "mongo mongosh mongodump mongorestore poetry security ", APART },
	{ "-p", "mysql mysqladmin mysqldump mariadb mariadb-admin mariadb-dump 7z 7za ", JOINED },
	{ "-P", "zip unzip sqlcmd security ", APART },
	{ "-a", "redis-cli ", APART },
	{ "-b", "secret ", APART }, /* of gh */
	{ "--body", "secret ", EITHER },
	{ "-k", "openssl nuget ", APART },
	{ "-ApiKey", "nuget nuget.exe ", APART },
	{ "-t", "codecov codecov.sh codecovcli ", APART },
	{ "-w", "ldapsearch ldapadd ldapmodify ", APART },
	{ "-Dsonar.login", "mvn mvnw gradle gradlew sonar-scanner ", JOINED },
	{ "login", "cargo vault ", APART },
	{ "auth", "snyk ", APART },
	{ "password", "machine ", APART }, /* a line of .netrc */
	{ "PASSWORD", "USER ROLE ", APART }, /* SQL */
	{ "BY", "IDENTIFIED ", APART },
};

/* Whether the word stands between the two places, alone or at the end of a path. */
static bool has_word(const struct scan *scan, const char *at, const char *end, const char *word,
		     size_t length)
{
	for (; (at = memmem(at, end - at, word, length)); at++)
		if (ends_word(at[length]) && (at == scan->start || !is_name_byte(at[-1])))
			return true;
	return false;
}

static bool follows_program(const struct scan *scan, const char *option, const char *programs)
{
	const char *first = option - MIN(option - scan->start, PROGRAM_REACH_BYTES), *at = option;

	while (at > first && !(is_one_of(at[-1], ";|&") && (*at == ' ' || *at == at[-1])))
		at--;
	for (size_t length; (length = strcspn(programs, " ")); programs += length + 1)
		if (has_word(scan, at, option, programs, length))
			return true;
	return false;
}

/* Returns what follows the row's option at the start of the name; or NULL. */
static const char *skip_option(const struct row *row, const char *name)
{
	const char *rest = name + 1;

	if (*name != *row->option)
		return NULL;
	if (row->switches)
		rest += strspn(rest, row->switches);
	if (*rest != row->option[1] || !starts_with(rest, row->option + 1))
		return NULL;
	return rest + strlen(row->option + 1);
}

struct program_option program_option_at(const struct scan *scan, const char *name, const char *end)
{
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		const char *rest = skip_option(row, name);

		if (!rest || (rest != end && strlen(row->option) > strlen("-p")))
			continue;

		bool apart = ends_word(*rest);

		if (row->form & (apart ? APART : JOINED) &&
		    follows_program(scan, name, row->programs))
			return (struct program_option){ rest, apart, row->after_user };
	}
	return (struct program_option){};
}

bool is_piped_as_password(const char *after_value)
{
	static const char *const signs[] = { "--password-stdin", "--with-token", "--passphrase-fd",
					     "chpasswd" };
	const char *pipe = after_value + strspn(after_value, "\\'\" \t");

	if (pipe[0] != '|' || pipe[1] == '|')
		return false;

	const char *end = pipe + 1;

	while (end - pipe < READER_REACH_BYTES && *end && !is_one_of(*end, ";|&"))
		end++;
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (memmem(pipe, end - pipe, signs[i], strlen(signs[i])))
			return true;
	return false;
}
