/* Random arguments survive the database exactly, and come back from `cmdline` through a shell. */
#include <sqlite3.h>

#include "base/io.h"
#include "base/text.h"
#include "base/utf8.h"
#include "schema/write/writer.h"
#include "tests/unit/test.h"

#define COMMANDS 300

/* printf prints its other arguments as they would be stored. */
static const char printer[] = "printf\0%s\\0";

static void add_random_argument(struct text *argv, uint64_t *seed)
{
	static const char *const pieces[] = { "'",
					      "\"",
					      "\\",
					      "$(id)",
					      "`",
					      "\n",
					      " ",
					      "*",
					      "~",
					      "#",
					      "!",
					      "%",
					      "a=b",
					      "{1,2}",
					      "\033[2J",
					      "\xc3\xa9",
					      "\xe2\x80\xae",
					      "-n",
					      "7" };

	for (uint64_t count = random_below(seed, 8); count--;) {
		if (random_below(seed, 2))
			text_add(argv, pieces[random_below(seed, ARRAY_SIZE(pieces))]);
		else
			text_add_char(argv, (char)(1 + random_below(seed, 255)));
	}
	text_add_char(argv, '\0');
}

static void write_commands(const char *path, struct text *commands)
{
	struct writer *writer = NULL;
	uint64_t seed = 3;

	assert_ok(writer_create(path, &writer));
	for (uint32_t i = 0; i < COMMANDS; i++) {
		text_append(&commands[i], printer, sizeof(printer));
		for (uint32_t count = 0; count <= i % 5; count++)
			add_random_argument(&commands[i], &seed);

		uint32_t id = writer_command(writer, commands[i].items, commands[i].count);

		writer_put_exec(writer, &(struct exec_row){ i + 1, 1, i + 1, .command_id = id });
	}
	assert_ok(writer_finish(writer));
}

/* Checks the stored rows, and returns a script of their command lines. */
static char *read_commands(const char *path, const struct text *commands)
{
	struct text script = {};
	sqlite3 *sqlite;
	sqlite3_stmt *row;

	sqlite3_open_v2(path, &sqlite, SQLITE_OPEN_READONLY, NULL);
	sqlite3_prepare_v2(sqlite,
			   "SELECT argv_raw, cmdline, argv, json_array_length(argv) FROM execs"
			   " ORDER BY id",
			   -1, &row, NULL);
	for (int i = 0; i < COMMANDS; i++) {
		assert_int_equal(sqlite3_step(row), SQLITE_ROW);
		assert_int_equal(sqlite3_column_bytes(row, 0), commands[i].count);
		assert_memory_equal(sqlite3_column_blob(row, 0), commands[i].items,
				    commands[i].count);
		for (int column = 1; column <= 2; column++)
			assert_true(utf8_valid((const char *)sqlite3_column_text(row, column),
					       sqlite3_column_bytes(row, column)));
		assert_int_equal(sqlite3_column_int(row, 3), 3 + i % 5);
		text_printf(&script, "%s\n", sqlite3_column_text(row, 1));
	}
	sqlite3_finalize(row);
	sqlite3_close(sqlite);
	return text_take(&script);
}

static void assert_shell_prints(const char *shell, const struct text *expected)
{
	AUTO_FREE char *command = xasprintf("%s -c \"$SCRIPT\"", shell);
	AUTO_TEXT struct text printed = {};
	FILE *pipe = popen(command, "r");

	assert_true(text_read_fd(&printed, fileno(pipe), SIZE_MAX));
	assert_int_equal(pclose(pipe), 0);
	assert_int_equal(printed.count, expected->count);
	assert_memory_equal(printed.items, expected->items, printed.count);
}

TEST(random_bytes_survive_the_database_and_a_shell)
{
	AUTO_FREE char *path = xasprintf("%s/argv_test.XXXXXX", scratch_directory());
	AUTO_TEXT struct text expected = {};
	struct text commands[COMMANDS] = {};

	close(mkstemp(path));
	write_commands(path, commands);

	AUTO_FREE char *script = read_commands(path, commands);

	unlink(path);
	for (int i = 0; i < COMMANDS; i++) {
		text_append(&expected, commands[i].items + sizeof(printer),
			    commands[i].count - sizeof(printer));
		vec_deinit(&commands[i]);
	}
	setenv("SCRIPT", script, 1);
	assert_shell_prints("sh", &expected);
	assert_shell_prints("bash", &expected);
}

RUN_TESTS(cmocka_unit_test(random_bytes_survive_the_database_and_a_shell))
