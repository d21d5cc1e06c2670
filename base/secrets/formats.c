/* Secrets that show by their form: passwords in URLs, private keys and well-known tokens. */
#include <pthread.h>

#include "base/secrets/scan.h"
#include "base/text.h"

#define MAX_AUTHORITY_BYTES 2048
#define MAX_KEY_TITLE_BYTES 64

/* The prefix and a body of letters, digits and `extra` bytes, which is at least `shortest` long. */
static const struct format {
	const char *prefix, *extra;
	size_t shortest;
	bool starts_word; /* the prefix is too common to count in the middle of a word */
	bool keeps_prefix;
} formats[] = {
	{ "ghp_", "", 20 }, /* GitHub */
	{ "gho_", "", 20 },
	{ "ghu_", "", 20 },
	{ "ghs_", "", 20, true },
	{ "ghr_", "", 20 },
	{ "github_pat_", "_", 20 },
	{ "glpat-", "_-", 20 }, /* GitLab */
	{ "gldt-", "_-", 20 },
	{ "glrt-", "_-", 20 },
	{ "glptt-", "_-", 20 },
	{ "glcbt-", "_-", 20 },
	{ "AKIA", "", 16 }, /* AWS */
	{ "ASIA", "", 16, true },
	{ "AIza", "_-", 30 }, /* Google */
	{ "ya29.", "_-.", 20 },
	{ "xoxb-", "-", 10 }, /* Slack */
	{ "xoxp-", "-", 10 },
	{ "xoxa-", "-", 10 },
	{ "xoxr-", "-", 10 },
	{ "xoxs-", "-", 10 },
	{ "xapp-1-", "-", 10 },
	{ "hooks.slack.com/services/", "/", 20, .keeps_prefix = true },
	{ "discord.com/api/webhooks/", "/_-", 20, .keeps_prefix = true },
	{ "api.telegram.org/bot", ":_-", 20, .keeps_prefix = true },
	{ "::add-mask::", "_-.+/=", 6, .keeps_prefix = true }, /* what GitHub's runner is to hide */
	{ "sk_live_", "", 16, true }, /* Stripe */
	{ "sk_test_", "", 16, true },
	{ "rk_live_", "", 16, true },
	{ "sk-", "_-", 32, true }, /* OpenAI and Anthropic */
	{ "npm_", "", 30, true },
	{ "pypi-AgE", "_-", 30 },
	{ "hf_", "", 30, true }, /* Hugging Face */
	{ "dckr_pat_", "_-", 20 }, /* Docker */
	{ "dop_v1_", "", 40 }, /* DigitalOcean */
	{ "hvs.", "_-", 24, true }, /* Vault */
	{ "SG.", "_-.", 60, true }, /* SendGrid */
	{ "AGE-SECRET-KEY-", "", 40 },
	{ "eyJ", "_-.", 30, true }, /* a JSON Web Token, or other JSON in Base64 */
	{ "Bearer ", "_-.~+/=", 16, true, true },
};

/* The first two bytes of all that is looked for. */
static struct pairs openings;

static void list_openings(void)
{
	pairs_add(&openings, "://");
	pairs_add(&openings, "BEGIN");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		pairs_add(&openings, formats[i].prefix);
}

/* Each of these three returns where the search goes on, or NULL if it has found nothing. */
static const char *read_token(struct scan *scan, const char *start, const struct format *format)
{
	if (!starts_with(start, format->prefix) ||
	    (format->starts_word && start > scan->start && is_alphanumeric(start[-1])))
		return NULL;

	const char *body = start + strlen(format->prefix), *end = body;
	bool random = !format->starts_word; /* unlike the words of sk-learn-and-its-documentation */

	for (; is_alphanumeric(*end) || (*end && strchr(format->extra, *end)); end++)
		random |= is_digit(*end) || is_upper(*end);
	if ((size_t)(end - body) < format->shortest)
		return NULL;
	if (random || format->keeps_prefix || !strchr(format->extra, '-'))
		scan_add(scan, format->keeps_prefix ? body : start, end, false);
	return end;
}

/* An unquoted key falls apart into arguments, so this goes on past their ends. */
static const char *read_private_key(struct scan *scan, const char *start)
{
	static const char begin[] = "-----BEGIN", finish[] = "-----END";
	size_t dashes = strcspn(begin, "B");

	if ((size_t)(start - scan->start) < dashes || !starts_with(start - dashes, begin))
		return NULL;

	size_t reach = MIN(scan->end - start, MAX_KEY_TITLE_BYTES);
	const char *title_end = memmem(start, reach, begin, dashes);

	if (!title_end || !memmem(start, title_end - start, "PRIVATE", strlen("PRIVATE")))
		return NULL;

	const char *body = title_end + dashes;
	const char *end = memmem(body, scan->end - body, finish, strlen(finish));

	end = end ?: body + strlen(body);
	scan_add(scan, body, end, false);
	return end;
}

static bool is_port(const char *at)
{
	size_t digits = strspn(at, "0123456789");

	return digits <= 5 && at[digits] == '/';
}

/* People leave @, / and # in a password unescaped, so it runs to the last @ before the path. */
static const char *read_url(struct scan *scan, const char *start)
{
	if (!starts_with(start, "://"))
		return NULL;

	const char *user = start + strlen("://"), *colon = NULL, *sign = NULL, *at = user;

	for (; !ends_word(*at) && at - user < MAX_AUTHORITY_BYTES; at++) {
		if (strchr("/?#\"[", *at) && (sign || !colon || is_port(colon + 1)))
			break;
		if (*at == ':' && starts_with(at, "://"))
			break;
		if (*at == ':' && !colon && !sign)
			colon = at;
		if (*at == '@' && !starts_with(at, "@sha256:"))
			sign = at;
	}
	if (!sign)
		return NULL;
	if ((colon ?: sign) - user >= MIN_TOKEN_AS_USER_BYTES && !is_reference(user) &&
	    (!colon || colon + 1 == sign || starts_with(colon, ":x-oauth-basic@")))
		scan_add(scan, user, colon ?: sign, true);
	else if (colon && !is_reference(colon + 1))
		scan_add(scan, colon + 1, sign, true);
	return user;
}

void find_formats(struct scan *scan)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, list_openings);
	for (const char *at = scan->start; at + 1 < scan->end; at++) {
		if (!pairs_have(&openings, at))
			continue;

		const char *next = read_url(scan, at) ?: read_private_key(scan, at);

		for (size_t i = 0; !next && i < ARRAY_SIZE(formats); i++)
			if (pair_at(at) == pair_at(formats[i].prefix))
				next = read_token(scan, at, &formats[i]);
		if (next)
			at = next - 1;
	}
}
