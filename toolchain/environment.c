/* The variables that steer tools. Each list has a space before and after every name. */
#include "toolchain/environment.h"

#include <pthread.h>

#include "base/escape.h"

#define MAX_NAME_BYTES 32

/* None of these is meant to hold a secret. */
const char steering_variables[] =
	" PATH LD_LIBRARY_PATH LANG LC_ALL TZ SOURCE_DATE_EPOCH MAKEFLAGS " TRACE_VARIABLE
	" CC CXX CPPFLAGS CFLAGS CXXFLAGS LDFLAGS PKG_CONFIG_PATH GCC_EXEC_PREFIX COMPILER_PATH"
	" CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH OBJC_INCLUDE_PATH OBJCPLUS_INCLUDE_PATH"
	" LIBRARY_PATH PYTHONPATH PERL5LIB CLASSPATH GOOS GOARCH GOROOT GOFLAGS CGO_ENABLED"
	" TOOLEXEC_IMPORTPATH RUSTFLAGS RUSTC_BOOTSTRAP RUSTUP_TOOLCHAIN ";

/* What Cargo gives to rustc and to build scripts. Under any other parent, HOST means nothing. */
#define CARGO_MARK "CARGO_MANIFEST_DIR="
static const char from_cargo[] =
	" CARGO CARGO_CRATE_NAME CARGO_BIN_NAME CARGO_ENCODED_RUSTFLAGS RUSTC OUT_DIR TARGET HOST"
	" PROFILE OPT_LEVEL DEBUG NUM_JOBS ";
static const char *const cargo_families[] = { "CARGO_PKG_", "CARGO_CFG_", "CARGO_FEATURE_",
					      "CARGO_MANIFEST_" };

static const char incidental[] = " _ PWD OLDPWD SHLVL CARGO_MAKEFLAGS MFLAGS MAKE_TERMOUT"
				 " MAKE_TERMERR " TRACE_VARIABLE " ";

static bool is_listed(const char *list, const char *entry)
{
	size_t length = strchrnul(entry, '=') - entry;
	char word[MAX_NAME_BYTES + sizeof("  ")] = " ";

	if (length > MAX_NAME_BYTES || memchr(entry, ' ', length))
		return false;
	*(char *)mempcpy(word + 1, entry, length) = ' ';
	return strstr(list, word);
}

static bool is_from_cargo(const char *entry)
{
	for (size_t i = 0; i < ARRAY_SIZE(cargo_families); i++)
		if (starts_with(entry, cargo_families[i]))
			return true;
	return is_listed(from_cargo, entry);
}

/* Every exec has its environment searched, so most names are ruled out by their first two letters.
 */
static uint32_t second_letters[32];

static void list_first_letters(void)
{
	for (const char *at = steering_variables; at[1]; at = strchr(at + 1, ' '))
		second_letters[at[1] & 31] |= UINT32_C(1) << (at[2] & 31);
}

static bool steers(const char *entry)
{
	return *entry && second_letters[entry[0] & 31] >> (entry[1] & 31) & 1 &&
	       is_listed(steering_variables, entry);
}

void environment_pick_steering(const char *environment, size_t size, struct text *out)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	bool under_cargo = false;

	pthread_once(&once, list_first_letters);
	text_truncate(out, 0);
	argv_for_each(entry, environment, size)
		under_cargo |= *entry == *CARGO_MARK && starts_with(entry, CARGO_MARK);
	argv_for_each(entry, environment, size)
		if (steers(entry) || (under_cargo && is_from_cargo(entry)))
			text_append(out, entry, strlen(entry) + 1);
}

bool variable_is_incidental(const char *entry)
{
	return is_listed(incidental, entry);
}

void variable_drop_job_server(char *entry)
{
	static const char option[] = " --jobserver-";

	if (!starts_with(entry, "MAKEFLAGS="))
		return;

	char *start = strstr(entry, option);
	const char *end = start;

	if (!start)
		return;
	while (starts_with(end, option))
		end = strchrnul(end + 1, ' ');
	memmove(start, end, strlen(end) + 1);
}
