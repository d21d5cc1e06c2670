/* What is masked and what is left. In a case, ¤ stands for a made-up secret, and | ends an
 * argument. */
#include "base/secrets/secrets.h"

#include "base/escape.h"
#include "tests/unit/test.h"

#define PLACE "¤"

static const char *const secret_arguments[] = {
	"tool|--password=¤|-v",
	"tool|--password|¤|-v",
	"tool|-token|¤",
	"tool|--api-key=¤",
	"tool|--client-secret|¤",
	"env|API_KEY_PROD=¤|VAULT_SECRET_ID=¤",
	"make|API_TOKEN=¤|all",
	"env|PGPASSWORD=¤|psql",
	"env|AWS_SECRET_ACCESS_KEY=¤|SECRET_KEY_BASE=¤|MYSQL_PWD=¤|DB_PASS=¤",
	"cc|-DAPI_KEY=\"¤\"|-DauthToken=¤|a.c",
	"cmake|-DSIGNING_PASSWORD:STRING=¤|..",
	"java|-Djavax.net.ssl.keyStorePassword=¤|-storepass|¤",
	"docker|build|--build-arg=NPM_TOKEN=¤|.",
	"curl|-H|Authorization: Bearer ¤|-H|X-Api-Key: ¤|-HPrivate-Token:¤|url",
	"curl|--header=Cookie: ¤",
	"git|-c|http.extraheader=AUTHORIZATION: basic ¤|fetch",
	"curl|-d|{\"user\": \"me\", \"password\": \"¤\"}",
	"curl|https://example.com/a?access_token=¤&page=2&sig=¤",
	"curl|-u|me:¤|--user=me:¤",
	"curl|-sSu|me:¤|-fsSLume:¤|-u|¤:|-b|session=¤|--cert|a.pem:¤",
	"curl|-H|private-token:¤|--header|authorization:Basic ¤",
	"curl|https://discord.com/api/webhooks/¤|https://api.telegram.org/bot¤/send",
	"cargo|login|¤",
	"dotnet|nuget|push|a.nupkg|-k|¤",
	"./codecov.sh|-t|¤",
	"smbclient|-U|me%¤",
	"mvn|-Dsonar.login=¤",
	"aws|--secret-string|¤",
	"git|config|--global|github.token|¤",
	"psql|-c|CREATE USER me WITH PASSWORD '¤'",
	"sh|-c|echo 'machine host login me password ¤' >.netrc",
	"sh|-c|echo '<password>¤</password>' >settings.xml; echo ::add-mask::¤",
	"git|clone|https://me:¤@example.com:8443/a@b.git",
	"git|clone|https://¤@example.com/a.git",
	"redis-cli|-u|redis://:¤@cache|-a|¤",
	"/usr/bin/mysql|-uroot|-p¤",
	"docker|login|-u|me|-p|¤|example.com",
	"npm|config|set|//example.com/:_authToken|¤",
	"tool|Server=db;Password=¤;User=me",
	"sh|-c|TOKEN=¤ deploy --now",
	"sh|-ec|export TOKEN='¤'; deploy --password \"¤\" && echo done",
	"sh|-c|curl -H \"Authorization: token ¤\" -u me:¤ url >out",
	"sh|-c|sh -c \"tool --secret=\\\"¤\\\" file\"",
	"sh|-c|tool --token \\\n  ¤ file",
	"python3|-c|run(['tool', '--token', '¤']); password = \"¤\"",
	"@/build/flags\n-DTOKEN=¤ -O2\n-DPASSWORD=¤\n",
};

static const char *const ordinary_arguments[] = {
	"gcc|-DHAVE_PASSWORD=1|-DMAX_TOKEN=4096|-DTOKEN_SIZE=65536|-DUSE_TOKEN|token.c|-lsecret|main.o",
	"gcc|-DKBUILD_MODNAME=\"auth_rpcgss\"|-o|key.o|-Isecret|keys.c|-ffile-prefix-map=/src/token=.",
	"clang|-Rpass=loop-vectorize|-fpass-plugin=plugin.so|-mllvm|-pass-remarks=inline|a.c",
	"rustc|--crate-name|token|--extern|secret=/target/libsecret.rlib|--cfg|feature=\"auth\"",
	"make|--jobserver-auth=fifo:/tmp/GMfifo1234|PWD=/Build|CACHE_KEY=linux-x86_64-v3",
	"tool|--password-file=secrets.txt|--token-type|access|--password-stdin|example.com",
	"tool|--no-password|input|--with-token|input|--password|--verbose|--key|./server.key",
	"sort|--key=2,2n|-u|a:b",
	"mkdir|-p|build/output",
	"curl|-sSLo|out:put|-b|cookies.txt|--cert|client.pem|-u|me",
	"vault|login|-method=oidc|role=builder",
	"cargo|login|--registry|mine",
	"git|config|user.name|somebody",
	"sh|-c|echo '<name>somebody</name>' '#include <token>' 'int x;'",
	"docker|run|-p|8080:80|-v|/run/secret:/secret|example/token:latest",
	"git|clone|ssh://git@example.com:22/a.git|https://example.com:8443/a@b",
	"skopeo|docker://alpine:latest@sha256:0123",
	"sh|-c|curl -H \"Authorization: Bearer $TOKEN\" https://me:${PASS}@host; TOKEN=\"$(cat f)\"",
	"sh|-c|TOKEN= PASSWORD=\"\" make; printf 'token=%s' x; [ $token == abc ]",
	"pip|install|sk-learn-and-all-of-its-documentation-in-words|task-0123456789012345678901234567890123",
	"Token::operator=(Token const&)|llvm::Pass::run|token.c:12: error: expected ';'",
};

static void expand(const char *form, const char *secret, struct text *out)
{
	for (; *form; form++) {
		if (starts_with(form, PLACE)) {
			text_add(out, secret);
			form += strlen(PLACE) - 1;
		} else {
			text_add_char(out, *form == '|' ? '\0' : *form);
		}
	}
	text_add_char(out, '\0');
}

/* Masks the arguments, and then their command line, each with secrets that know nothing yet. */
static void check(const char *form, const char *secret, const char *mask)
{
	AUTO_TEXT struct text arguments = {}, expected = {}, masked = {};
	AUTO_TEXT struct text line = {}, expected_line = {}, masked_line = {};
	AUTO_SECRETS struct secrets *first = secrets_create(), *second = secrets_create();

	expand(form, secret, &arguments);
	expand(form, mask, &expected);
	escape_shell_command(&line, arguments.items, arguments.count);
	escape_shell_command(&expected_line, expected.items, expected.count);
	if (secrets_mask_arguments(first, arguments.items, arguments.count, &masked))
		escape_shell_command(&masked_line, masked.items, masked.count);
	assert_string_equal(masked_line.items ?: line.items, expected_line.items);
	assert_string_equal(secrets_mask_text(second, line.items, &masked) ? masked.items :
									     line.items,
			    expected_line.items);
	assert_false(secrets_mask_arguments(first, expected.items, expected.count, &masked));
}

static char *made_up(uint64_t *seed, const char *prefix, const char *alphabet, size_t length)
{
	struct text secret = {};

	text_add(&secret, prefix);
	while (length--)
		text_add_char(&secret, alphabet[random_below(seed, strlen(alphabet))]);
	return secret.items;
}

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define MIXED UPPER "abcdefghijklmnopqrstuvwxyz"

/* Each place is tried alone too, so that none is masked only for what was learnt at another. */
TEST(named_values_and_passwords_in_urls_are_masked)
{
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(secret_arguments); i++) {
		const char *form = secret_arguments[i];
		AUTO_FREE char *secret = made_up(&seed, "", MIXED, 24);

		check(form, secret, SECRET_MASK);
		for (const char *place = form; (place = strstr(place, PLACE)); place++) {
			AUTO_TEXT struct text alone = {};

			for (const char *at = form; *at; at++)
				if (at == place || !starts_with(at, PLACE)) {
					text_add_char(&alone, *at);
				} else {
					text_add(&alone, SECRET_MASK);
					at += strlen(PLACE) - 1;
				}
			check(alone.items, secret, SECRET_MASK);
		}
	}
}

TEST(ordinary_commands_are_left_as_they_are)
{
	for (size_t i = 0; i < ARRAY_SIZE(ordinary_arguments); i++)
		check(ordinary_arguments[i], "", "");
}

TEST(a_value_is_masked_whole_whatever_its_bytes)
{
	static const char *const values[] = { "two words", "it's", "a&b;c",	"$dollar",
					      "tab\t\xff", "a\"b", "line\nline" };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		check("tool|--password=¤|--token|¤|file", values[i], SECRET_MASK);
	check("ssh|host|TOKEN=¤", "/a/b.c PASSWORD=second tool", SECRET_MASK);
	check("sh|-c|tool --password '¤' file", "it'\\''s a b", SECRET_MASK);
	check("sh|-c|tool --password=¤ file", "a\\ b;c", SECRET_MASK);
	check("git|https://me:¤@example.com/a", "p@ss:word", SECRET_MASK);
	check("git|https://me:¤@example.com/a", "pa/ss#word", SECRET_MASK);
}

TEST(tokens_are_known_by_their_form)
{
	static const struct {
		const char *prefix, *alphabet;
		size_t length;
	} forms[] = {
		{ "ghp_", MIXED, 36 },	    { "github_pat_", MIXED "_", 82 },
		{ "glpat-", MIXED, 20 },    { "AKIA", UPPER, 16 },
		{ "xoxb-", MIXED, 50 },	    { "AIza", MIXED "_-", 35 },
		{ "npm_", MIXED, 36 },	    { "sk-", MIXED, 48 },
		{ "eyJ", MIXED "._-", 90 },
	};
	uint64_t seed = 2;

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		AUTO_FREE char *token = made_up(&seed, forms[i].prefix, forms[i].alphabet,
						forms[i].length);

		check("tool|¤|/cache/¤/file", token, SECRET_MASK);
	}

	AUTO_FREE char *key = made_up(&seed, "\n", MIXED "+/\n", 400);

	check("echo|-----BEGIN RSA PRIVATE "
	      "KEY-----¤-----END RSA PRIVATE KEY-----",
	      key, SECRET_MASK);
}

static const char *masked(struct secrets *secrets, const char *string, struct text *out)
{
	return secrets_mask_text(secrets, string, out) ? out->items : string;
}

TEST(a_value_is_masked_where_it_stands_alone_once_it_is_known)
{
	char *const environment[] = { "MY_TOKEN=it's-mine\n", "URL=db://me:from-1-url@host",
				      "USE_TOKEN=false",      "TOKEN_FILE=/run/file",
				      "NAME=somebody",	      NULL };
	AUTO_SECRETS struct secrets *secrets = secrets_create();
	AUTO_TEXT struct text out = {};

	secrets_add_environment(secrets, environment);
	assert_string_equal(masked(secrets, "/a/it's-mine/from-1-url somebody false /run/file",
				   &out),
			    "/a/REDACTED/REDACTED somebody false /run/file");
	assert_string_equal(masked(secrets, "12  tool 'it'\\''s-mine'", &out),
			    "12  tool 'REDACTED'");
	assert_string_equal(masked(secrets, "a --token=named-42 --password=postgres", &out),
			    "a --token=REDACTED --password=REDACTED");
	assert_string_equal(masked(secrets, "postgres named-42", &out), "postgres REDACTED");
}

TEST(a_password_is_masked_on_its_way_into_a_pipe)
{
	AUTO_SECRETS struct secrets *secrets = secrets_create();
	AUTO_TEXT struct text out = {};

	assert_string_equal(masked(secrets, "echo -n \"made-up\" | docker login --password-stdin",
				   &out),
			    "echo -n \"REDACTED\" | docker login --password-stdin");
	assert_false(secrets_mask_text(secrets, "echo words | wc; a --password-stdin", &out));
	assert_false(secrets_mask_text(secrets, "echo \"$A\" | a --password-stdin", &out));
}

TEST(the_start_of_a_value_is_masked_in_the_name_of_a_process)
{
	static const char value[] = "made-up-and-longer-than-a-name";
	AUTO_SECRETS struct secrets *secrets = secrets_create();
	AUTO_TEXT struct text out = {};

	secrets_add_value(secrets, value, strlen(value));
	assert_string_equal(masked(secrets, "made-up-and-lon", &out), "REDACTED");
	assert_string_equal(masked(secrets, "run-made-up-and", &out), "run-REDACTED");
	assert_string_equal(masked(secrets, "made-up-and-not", &out), "made-up-and-not");
}

TEST(a_pattern_matches_within_an_argument_or_across_spaces)
{
	AUTO_SECRETS struct secrets *secrets = secrets_create();
	AUTO_TEXT struct text out = {};

	assert_ok(secrets_add_pattern(secrets, "^acme-.*"));
	assert_ok(secrets_add_pattern(secrets, "pin [0-9]+"));
	assert_ok(secrets_add_pattern(secrets, "q*"));
	assert_string_equal(masked(secrets, "a acme-1 b-acme-2 pin 1234 c", &out),
			    "a REDACTED b-acme-2 REDACTED REDACTED c");
}

/* Any of these would take minutes if a search started afresh at each piece. */
TEST(long_repetitive_text_takes_linear_time)
{
	static const char *const pieces[] = {
		"token=",  "token=$a ", "--token \"-a ", "--token -",
		"token='", "a://b:",	"sk-",		 "\"",
		" ",	   "-p ",	"token: \"",	 "eyJ",
		"echo \"", "echo;",	"<a>",		 "cargo login \"-"
	};

	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++) {
		AUTO_SECRETS struct secrets *secrets = secrets_create();
		AUTO_TEXT struct text text = {}, out = {};

		while (text.count < (1 << 18))
			text_add(&text, pieces[i]);
		text_add(&text, "\n--password=last");
		assert_true(ends_with(masked(secrets, text.items, &out), "=REDACTED"));
	}
}

RUN_TESTS(cmocka_unit_test(named_values_and_passwords_in_urls_are_masked),
	  cmocka_unit_test(ordinary_commands_are_left_as_they_are),
	  cmocka_unit_test(a_value_is_masked_whole_whatever_its_bytes),
	  cmocka_unit_test(tokens_are_known_by_their_form),
	  cmocka_unit_test(a_value_is_masked_where_it_stands_alone_once_it_is_known),
	  cmocka_unit_test(a_password_is_masked_on_its_way_into_a_pipe),
	  cmocka_unit_test(the_start_of_a_value_is_masked_in_the_name_of_a_process),
	  cmocka_unit_test(a_pattern_matches_within_an_argument_or_across_spaces),
	  cmocka_unit_test(long_repetitive_text_takes_linear_time))
