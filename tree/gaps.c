/* Telling the user that a recording lacks something. */
#include "tree/gaps.h"

#include "base/program.h"
#include "base/text.h"
#include "base/units.h"

void note_recording_gaps(const struct db *db)
{
	const struct run_row *run = db_run(db);
	const char *path = db_path(db);

	if (db_lacks_log(db))
		program_note(
			"%s is unfinished and was copied without its -wal file: it ends at %s, "
			"and the last rows may be missing",
			path, format_duration(run->wall_ns).text);
	else if (string_equal(run->state, "recording"))
		program_note("%s is unfinished: its recorder is still running, or was killed",
			     path);
	else if (!string_equal(run->state, "complete"))
		program_note("%s covers only part of the run (state: %s)", path, run->state ?: "-");
	if (run->lost_records > 0)
		program_note("%s lost %s record%s", path, format_count(run->lost_records).text,
			     plural(run->lost_records));
}
