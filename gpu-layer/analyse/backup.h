// backup.h: saves what a submit writes, and puts it back.
#pragma once

#include "analyse/workshop.h"
#include "analyse/writes.h"

// Saves it now. Returns commands that undo one run of the submit, or NULL if there is no memory.
VkCommandBuffer backup_make(struct workshop *shop, const struct writes *writes);
