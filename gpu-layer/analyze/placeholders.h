// placeholders.h: pipelines that do nothing, for the start of our command buffers.
//
// When a query begins, lavapipe 22 looks at the pipeline of each stage that constants or
// descriptors were bound for, and crashes if there is none. Other drivers get no placeholders.
#pragma once

#include "analyze/replay_context.h"

void placeholders_bind(struct replay_context *replay, VkCommandBuffer commands);
