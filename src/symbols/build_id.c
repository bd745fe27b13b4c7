#include "symbols/build_id.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#define CODE_PREFIX "code:"

struct build_id build_id_of_note(const uint8_t *bytes, size_t size)
{
    struct build_id id = {0};
    for (size_t i = 0; i < size && i < BUILD_ID_MOST_BYTES; i++)
        snprintf(id.text + 2 * i, 3, "%02x", bytes[i]);
    return id;
}

struct build_id build_id_of_code(uint64_t hash)
{
    struct build_id id;
    snprintf(id.text, sizeof id.text, CODE_PREFIX "%016" PRIx64, hash);
    return id;
}

struct build_id build_id_of_text(const char *text)
{
    struct build_id id;
    snprintf(id.text, sizeof id.text, "%s", text);
    return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return a->text[0] && text_equal(a->text, b->text);
}

bool build_id_is_note(const struct build_id *id)
{
    return id->text[0] && !text_starts_with(id->text, CODE_PREFIX);
}
