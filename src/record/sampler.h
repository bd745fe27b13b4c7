// sampler.h: call stacks from the kernel's CPU clock, with no tracing.
#pragma once

#include "record/stacks.h"

struct sampler;

// NULL where perf events are denied.
struct sampler *sampler_start(pid_t pid, bool from_exec, struct stacks *stacks);
void sampler_free(struct sampler *sampler); // NULL is fine

// Takes in what the kernel has gathered. It holds at least 32 periods' worth for each CPU.
void sampler_drain(struct sampler *sampler);
bool sampler_is_over(const struct sampler *sampler);
uint64_t sampler_lost(const struct sampler *sampler); // records that found their buffer full
