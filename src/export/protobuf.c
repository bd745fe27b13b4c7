#include "export/protobuf.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/text.h"

#include <string.h>

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_SIZED = 2,
};

void protobuf_number(uint8_t **message, unsigned field, uint64_t value)
{
    write_varint(message, field << 3 | WIRE_VARINT);
    write_varint(message, value);
}

void protobuf_double(uint8_t **message, unsigned field, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    write_varint(message, field << 3 | WIRE_FIXED64);
    write_uint(message, bits, sizeof bits);
}

static void write_sized(uint8_t **message, unsigned field, const void *bytes, size_t size)
{
    write_varint(message, field << 3 | WIRE_SIZED);
    write_varint(message, size);
    write_bytes(message, bytes, size);
}

void protobuf_string(uint8_t **message, unsigned field, const char *text)
{
    AUTO_FREE char *valid = text_valid_utf8(text);
    write_sized(message, field, valid, strlen(valid));
}

void protobuf_nested(uint8_t **message, unsigned field, const uint8_t *array)
{
    write_sized(message, field, array, arrlenu(array));
}
