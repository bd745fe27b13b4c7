#include "base/json.h"

#include "base/array.h"
#include "base/text.h"

#include <math.h>

json_t *json_text(const char *text)
{
    AUTO_FREE char *valid = text ? text_valid_utf8(text) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *json_finite(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_texts(char *const *all)
{
    json_t *array = json_array();
    EACH (text, all)
        json_array_append_new(array, json_text(*text));
    return array;
}

void json_print(json_t *value, FILE *out)
{
    json_dumpf(value, out, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    fputc('\n', out);
}
