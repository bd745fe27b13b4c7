// chunks.h: a capture in a form that survives mutation, with no sizes, checksums or compression.
//
// Each chunk is a mark, a letter for its encoding, its type and its payload.
#pragma once

#include "base/bytes.h"

// Both append to an array.
void chunks_take_apart(struct reader capture, uint8_t **out);
void chunks_put_together(struct reader chunks, uint8_t **out);
