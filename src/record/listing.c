#include "record/listing.h"

#include "base/array.h"

static struct step *step_around(const struct listing *listing, uint64_t address)
{
    struct step *steps = listing->steps;
    if (address - listing->start >= arrlenu(listing->bytes))
        return NULL;
    size_t after = LOWER_BOUND(i, arrlenu(steps), steps[i].instruction.address <= address);
    struct step *step = after ? &steps[after - 1] : NULL;
    return step && address - step->instruction.address < step->instruction.size ? step : NULL;
}

struct step *listing_step_at(const struct listing *listing, uint64_t address)
{
    struct step *step = step_around(listing, address);
    return step && step->instruction.address == address ? step : NULL;
}

void listing_pin(struct listing *listing, uint64_t address)
{
    struct step *step = step_around(listing, address);
    if (!step)
        return;
    step->is_pinned = true;
    step->instruction.is_movable &= step->instruction.address == address; // as past a lock prefix
    for (; step < listing->steps + arrlen(listing->steps) && step->is_dead; step++)
        step->is_dead = false;
}

static bool decode(struct listing *listing, size_t from, size_t to)
{
    struct step step = {0};
    for (size_t at = from; at < to; at += step.instruction.size) {
        if (!instruction_decode(listing->bytes + at, to - at, listing->start + at,
                                &step.instruction))
            return false;
        step.destination = step.instruction.target;
        arrput(listing->steps, step);
    }
    return true;
}

// What follows a function is its own to use only if all of it is padding.
static void decode_padding(struct listing *listing)
{
    size_t count = arrlenu(listing->steps);
    bool is_padding = decode(listing, listing->end - listing->start, arrlenu(listing->bytes));
    for (size_t i = count; i < arrlenu(listing->steps); i++)
        is_padding &= listing->steps[i].instruction.flow == FLOW_PADDING;
    if (!is_padding)
        arrsetlen(listing->steps, count);
}

static bool refers_to_itself(const struct listing *listing)
{
    EACH (step, listing->steps)
        if (step->instruction.reference != listing->start &&
            listing_holds(listing, step->instruction.reference))
            return true;
    return false;
}

bool listing_reads_flags_at(const struct listing *listing, const struct step *step)
{
    for (; step < listing->steps + arrlen(listing->steps); step++) {
        const struct instruction *instruction = &step->instruction;
        if (instruction->reads_flags || instruction->sets_flags || instruction->flow > FLOW_PADDING)
            return instruction->reads_flags;
    }
    return false;
}

bool listing_jumps_indirectly(const struct listing *listing)
{
    EACH (step, listing->steps)
        if (step_is_jump(step) && !step->instruction.target)
            return true;
    return false;
}

static void doubt_the_unreachable(struct listing *listing)
{
    EACH (step, listing->steps)
        step->is_doubtful = true;
    AUTO_ARRAY struct step **reached = NULL;
    arrput(reached, listing->steps);
    while (arrlen(reached)) {
        struct step *step = arrpop(reached);
        if (!step || !step->is_doubtful)
            continue;
        step->is_doubtful = false;
        const struct instruction *instruction = &step->instruction;
        arrput(reached, listing_step_at(listing, instruction->target));
        if (step_runs_on(step))
            arrput(reached, listing_step_at(listing, instruction->address + instruction->size));
    }
}

// What a function refers to in itself is data, unless it can jump there.
static void judge_references(struct listing *listing)
{
    if (!arrlen(listing->steps) || (listing->is_whole && !refers_to_itself(listing)))
        return;
    doubt_the_unreachable(listing);
    listing->computes_labels = listing_jumps_indirectly(listing);
    EACH (step, listing->computes_labels && listing->is_whole ? listing->steps : NULL)
        step->is_doubtful = false;
}

static void note_arrivals(struct listing *listing, const struct step *step)
{
    const struct instruction *instruction = &step->instruction;
    if (instruction->reference != listing->start)
        listing_pin(listing, instruction->reference);
    if (!listing_holds(listing, instruction->target) ||
        (instruction->flow == FLOW_CALL && instruction->target == listing->start))
        return;
    struct step *target = listing_step_at(listing, instruction->target);
    if (target && step_is_jump(step) && instruction->is_movable)
        target->is_target = true;
    else
        listing_pin(listing, instruction->target);
}

struct listing listing_of(uint8_t *bytes, size_t size, uint64_t start)
{
    struct listing listing = {start, start + size, bytes};
    arrsetcap(listing.steps, size / 3 + 4);
    listing.is_whole = decode(&listing, 0, size);
    if (listing.is_whole)
        decode_padding(&listing);
    judge_references(&listing);
    EACH (step, listing.steps)
        note_arrivals(&listing, step);
    EACH (step, listing.steps)
        step->is_dead = step > listing.steps && step->instruction.flow == FLOW_PADDING &&
                        !step_runs_on(step - 1) && !step->is_target && !step->is_pinned &&
                        (!step->is_doubtful || step->instruction.address >= listing.end);
    return listing;
}

void listing_cleanup(struct listing *listing)
{
    arrfree(listing->bytes);
    arrfree(listing->steps);
}
