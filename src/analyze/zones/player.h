// player.h: plays the events of a timeline, one process after another.
#pragma once

#include "analyze/zones/playback.h"

// `listener` may be NULL. The timeline must outlive `out`, which needs its cleanup either way.
MUST_USE struct error *playback_run(const struct timeline *timeline,
                                    const struct playback_listener *listener, struct playback *out);
// What its times count from, by CLOCK_MONOTONIC; UINT64_MAX if there are no events.
uint64_t playback_origin_ns(const struct timeline *timeline);
