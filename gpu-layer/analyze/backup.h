// backup.h: saves what a submit writes, and puts it back.
#pragma once

#include "analyze/replay_context.h"
#include "analyze/writes.h"

// Saves it now. Returns commands that undo one run of the submit, or NULL if there is no memory.
VkCommandBuffer backup_make(struct replay_context *replay, const struct writes *writes);
