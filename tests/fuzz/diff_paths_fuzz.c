/* Paths from two recordings, one a line and from each side in turn: masked, and then followed. */
#include "analyze/diff/moves.h"
#include "toolchain/temporary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *lines = xmemdup(data, size);
	AUTO(moves_deinit) struct moves moves = {};
	AUTO_TEXT struct text text = {};
	enum side side = OLD_SIDE;

	for (char *rest = lines; rest; side = !side) {
		text_truncate(&text, 0);
		temporary_mask(&text, strsep(&rest, "\n"));
		moves_add_path(&moves, side, text_string(&text));
	}
	moves_infer(&moves, lines, text_string(&text));
	vec_for_each(path, &moves.paths[OLD_SIDE].entries) {
		moves_follow_path(&moves, (*path)->key);
		moves_follow_argument(&moves, &text, (*path)->key);
	}
	return 0;
}
