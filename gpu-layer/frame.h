// frame.h: watches submits and presents for the chosen frame, and has that analysed.
#pragma once

#include "protocol.h"
#include "track/device.h"

// NULL if the program is not under `huddle record`. The layer then only passes calls on.
struct gpu_control *frame_control(void);
void frame_poll(void); // sends what has run since; it never blocks
void frame_gain_device(void);
void frame_lose_device(struct device *device); // before it is destroyed

extern const struct hook frame_hooks[], wait_hooks[];
