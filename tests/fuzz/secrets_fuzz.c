/* Any bytes as arguments and as text. Masking keeps the number of arguments. */
#include "base/escape.h"
#include "base/secrets/secrets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t count_arguments(const char *argv_raw, size_t size)
{
	size_t count = 0;

	argv_for_each(argument, argv_raw, size)
		count++;
	return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *bytes = xmemdup(data, size);
	AUTO_SECRETS struct secrets *secrets = secrets_create();
	AUTO_TEXT struct text masked = {}, line = {};

	if (secrets_mask_arguments(secrets, bytes, size, &masked) &&
	    count_arguments(masked.items, masked.count) != count_arguments(bytes, size))
		abort();
	secrets_mask_text(secrets, bytes, &masked);
	escape_shell_command(&line, bytes, size);
	secrets_mask_text(secrets, text_string(&line), &masked);
	return 0;
}
