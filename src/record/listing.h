// listing.h: one function's instructions, and how control can get to each.
#pragma once

#include "record/instruction.h"

struct step {
    struct instruction instruction;
    bool is_dead;     // padding that nothing runs
    bool is_doubtful; // it may be data
    bool is_target;   // of a jump in this function that can be aimed elsewhere
    bool is_pinned;   // control gets here in a way that cannot be changed

    // What a patch is to do here.
    bool is_tail_call;
    uint64_t import_slot; // if it goes to the PLT: the pointer that leads on from there
    uint64_t destination; // the instruction's target, or what stands in for it
};

struct listing {
    uint64_t start, end;  // of the function, without the padding after it
    uint8_t *bytes;       // array: with that padding
    struct step *steps;   // array, by address
    bool is_whole;        // all of it could be decoded
    bool has_table;       // that leads into it
    bool computes_labels; // it takes their addresses, so an indirect jump could land anywhere
};

// Takes over the array `bytes`, of which the first `size` are the function.
struct listing listing_of(uint8_t *bytes, size_t size, uint64_t start);
void listing_cleanup(struct listing *listing);

struct step *listing_step_at(const struct listing *listing, uint64_t address); // or NULL
// Whether the code from a step on goes by flags that were set before it, as only assembly does.
bool listing_reads_flags_at(const struct listing *listing, const struct step *step);
bool listing_jumps_indirectly(const struct listing *listing);
void listing_pin(struct listing *listing, uint64_t address);

static inline bool listing_holds(const struct listing *listing, uint64_t address)
{
    return address >= listing->start && address < listing->end;
}

static inline bool step_is_jump(const struct step *step)
{
    return !step->is_doubtful &&
           (step->instruction.flow == FLOW_JUMP || step->instruction.flow == FLOW_BRANCH);
}

static inline bool step_runs_on(const struct step *step)
{
    return !step->is_dead && step->instruction.flow != FLOW_JUMP &&
           step->instruction.flow != FLOW_END;
}
