// json.h: pieces of JSON, appended to a growable array. A trace is too large for a tree of values.
#pragma once

#include "base/bytes.h"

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
