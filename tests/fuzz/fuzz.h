// fuzz.h: what can be fuzzed. A new target is one row in targets.c, and its seeds.
//
// An input is one byte that picks a step, and then a file for that step to read. All of it runs in
// this process, in the current folder, which has to be one that tests/fuzz/seeds has filled.
#pragma once

#include "base/array.h"
#include "base/bytes.h"

struct step {
    const char *command; // one of huddle's, which names the file FUZZ_FILE; or else:
    void (*action)(struct reader file);
};

struct target {
    const char *name;
    const struct step *steps; // ends in a zeroed row
    bool is_of_chunks;        // its files are captures, as chunks.h takes them apart
};

#define FUZZ_FILE "input"

extern const struct target targets[]; // ends in a zeroed row
const struct target *target_named(const char *name);

// Moves to the folder, and keeps huddle from looking for files in the user's own places.
void fuzz_enter(const char *folder);
void fuzz_run(const struct target *target, struct reader input);

// To an array of arrays: each file in the folder, for each step.
void fuzz_add_inputs(const struct target *target, const char *folder, uint8_t ***inputs);
void inputs_cleanup(uint8_t ***inputs);

// Actions.
void load_from_heap(struct reader file);
void scan_as_the_layer_does(const void *code, size_t size);
void read_shader(struct reader file);
void answer_every_route(struct reader file);
void ask_about_zones(struct reader request);
void ask_about_samples(struct reader request);
void ask_about_gpu(struct reader request);
