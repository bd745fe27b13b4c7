// json_writer.h: JSON, appended piece by piece to a growable array. A trace or one of the viewer's
// answers would take far longer as a tree of values.
#pragma once

#include "base/bytes.h"

#include <jansson.h>
#include <string.h>

static inline void put_raw(uint8_t **out, const char *json)
{
    write_bytes(out, json, strlen(json));
}

// Each writes `before` as it is, and then the value.
void put_integer(uint8_t **out, const char *before, uint64_t value);
void put_thousandths(uint8_t **out, const char *before, uint64_t value);
void put_finite(uint8_t **out, const char *before, double value);
void put_text(uint8_t **out, const char *before, const char *text); // of any bytes

void put_json(uint8_t **out, json_t *value); // which it releases
// Ends an array or an object, in place of the comma after its last member if there is one.
void put_close(uint8_t **out, char bracket);
