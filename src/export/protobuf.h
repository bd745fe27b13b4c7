// protobuf.h: the little of the wire format that writing needs. Messages are growable arrays.
#pragma once

#include <stdint.h>

void protobuf_number(uint8_t **message, unsigned field, uint64_t value);
void protobuf_double(uint8_t **message, unsigned field, double value);
void protobuf_string(uint8_t **message, unsigned field, const char *text);
// A whole message, or packed numbers from write_varint().
void protobuf_nested(uint8_t **message, unsigned field, const uint8_t *array);
