// semaphores.h: could waiting for the GPU now wait for ever?
//
// A wait on a timeline semaphore may be submitted before its signal, which may have to come from
// the very thread that the layer would block.
#pragma once

#include "track/objects.h"

// Of a submit. Binary semaphores are ignored.
void semaphore_note_wait(struct device *device, VkSemaphore handle, uint64_t value);
void semaphore_note_signal(struct device *device, VkSemaphore handle, uint64_t value);
// Whether each wait so far has its signal, or at least a submit that will give it.
bool semaphores_are_met(struct device *device);

extern const struct hook semaphore_hooks[];
