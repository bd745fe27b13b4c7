// profile_chunks.h: the chunks that say what a run was, and what its functions did.
#pragma once

#include "capture/profile.h"

// Appends them to a container.
void profile_chunks_write(uint8_t **file, const struct profile *profile);
// Takes a chunk if it is one of those. A malformed one leaves the reader failed.
void profile_chunk_read(struct profile *profile, uint32_t type, struct reader *chunk);
