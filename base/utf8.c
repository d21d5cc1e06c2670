/* Decoding UTF-8. */
#include "base/utf8.h"

uint32_t utf8_next(const char **at, const char *end)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)(*at)++;

	if (bytes[0] < 0x80)
		return bytes[0];

	int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || end - (const char *)bytes < length)
		return UTF8_INVALID;

	uint32_t character = bytes[0] & (0x7f >> length);

	for (int i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return UTF8_INVALID;
		character = character << 6 | (bytes[i] & 0x3f);
	}
	if (character < smallest[length] || character > 0x10ffff ||
	    (character >= 0xd800 && character <= 0xdfff))
		return UTF8_INVALID;
	*at += length - 1;
	return character;
}

bool utf8_valid(const char *bytes, size_t size)
{
	for (const char *end = bytes + size; bytes < end;) {
		if ((unsigned char)*bytes < 0x80)
			bytes++;
		else if (utf8_next(&bytes, end) == UTF8_INVALID)
			return false;
	}
	return true;
}

bool utf8_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
	       (character >= 0x2028 && character <= 0x202e) || /* separators, bidi overrides */
	       (character >= 0x2066 && character <= 0x2069); /* bidi isolates */
}
