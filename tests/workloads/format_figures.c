/* Prints each argument as a duration and as a size, in the words of base/units.c. */
#include "base/units.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int64_t figure = strtoll(argv[i], NULL, 10);

		printf("%s, %s\n", format_duration(figure).text, format_size(figure).text);
	}
	return 0;
}
