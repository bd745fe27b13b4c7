// Percentiles against sorting, and random programs against a simple model of memory zones.
#include "fixture.h"

#include "analyze/zones/durations.h"
#include "base/random.h"

#include <inttypes.h>
#include <stdio.h>

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(percentiles_agree_with_sorting)
{
    struct random random = {1};
    for (int round = 0; round < 300; round++) {
        CLEANUP(durations) struct durations durations = {0};
        AUTO_ARRAY uint64_t *times = NULL;
        size_t count = 1 + random_below(&random, round % 2 ? 140 : 3000);
        uint64_t least_shift = random_below(&random, 64), spread = 1 + random_below(&random, 64);
        for (size_t i = 0; i < count; i++) {
            uint64_t shift = least_shift + random_below(&random, spread);
            arrput(times, random_next(&random) >> MIN(shift, 63));
            durations_add(&durations, times[i]);
        }
        SORT(times, ascending);
        for (size_t percent = 0; percent <= 100; percent++) {
            uint64_t truth = times[MAX((percent * count + 99) / 100, 1) - 1];
            uint64_t found = durations_percentile(&durations, (double)percent);
            bool is_exact = count <= 128 || percent % 100 == 0;
            assert_true(MAX(truth, found) - MIN(truth, found) <= (is_exact ? 0 : truth / 100));
        }
    }
}

enum {
    THREADS = 3, // as in programs/zone_script.c
    MOST_DEPTH = 4,
    ADDRESSES = 40,
    STEPS = 3000,
};

struct tally {
    const char *path;
    uint64_t count;                          // of a zone
    uint64_t allocations, bytes, peak, live; // of a memory zone
};

struct model {
    struct random random;
    FILE *script;
    struct place {
        const char *zone, *memory_zone;
        bool is_excluded;
    } stacks[THREADS][MOST_DEPTH + 1];
    int depths[THREADS];
    struct {
        bool is_taken;
        const char *zone; // NULL if it was discarded
        uint64_t size;
    } blocks[ADDRESSES];
    struct tally *zones, *own, *inclusive;
    uint64_t unknown_frees;
};

static struct tally *tally_of(struct tally **tallies, const char *path)
{
    EACH (tally, *tallies)
        if (text_equal(tally->path, path))
            return tally;
    arrput(*tallies, (struct tally){path});
    return &arrlast(*tallies);
}

static void add_block(struct tally *tally, uint64_t size, bool is_free)
{
    tally->allocations += !is_free;
    tally->bytes += is_free ? 0 : size;
    tally->live += is_free ? -size : size;
    tally->peak = MAX(tally->peak, tally->live);
}

static void credit(struct model *model, const char *path, uint64_t size, bool is_free)
{
    add_block(tally_of(&model->own, path), size, is_free);
    for (int length = 1; path[length - 1]; length++)
        if (path[length] == '/' || !path[length])
            add_block(tally_of(&model->inclusive, format_text("%.*s", length, path)), size,
                      is_free);
}

static const char *below(const char *path, const char *name)
{
    return path ? format_text("%s/%s", path, name) : name;
}

static void enter(struct model *model, int thread)
{
    static const struct {
        const char *name;
        int kind;
    } choices[] = {{"a", 0}, {"b", 0}, {"m", 1}, {"n", 1}, {"o", 1}, {"x", 2}};
    size_t at = random_below(&model->random, COUNT_OF(choices));
    struct place place = model->stacks[thread][model->depths[thread]];
    place.zone = below(place.zone, choices[at].name);
    if (choices[at].kind == 1)
        place.memory_zone = below(place.memory_zone, choices[at].name);
    place.is_excluded |= choices[at].kind == 2;
    model->stacks[thread][++model->depths[thread]] = place;
    tally_of(&model->zones, place.zone)->count++;
    fprintf(model->script, "%d e %d 0 %s\n", thread, choices[at].kind, choices[at].name);
}

static void allocate_or_free(struct model *model, int thread)
{
    size_t address = random_below(&model->random, ADDRESSES);
    __auto_type block = &model->blocks[address];
    const struct place *place = &model->stacks[thread][model->depths[thread]];
    const char *description = random_below(&model->random, 6) ? NULL : "described";
    bool is_free = block->is_taken;
    block->is_taken = !is_free;
    if (!is_free) {
        block->size = random_below(&model->random, 12000);
        block->zone = place->is_excluded ? NULL : description ? description : place->memory_zone;
    }
    if (block->zone)
        credit(model, block->zone, block->size, is_free);
    model->unknown_frees += is_free && !block->zone;
    fprintf(model->script, "%d %c %zu %" PRIu64 " %s\n", thread, is_free ? 'f' : 'a', address + 1,
            block->size, description ? description : "-");
}

static void write_script(struct model *model)
{
    model->script = fopen("script", "w");
    assert_non_null(model->script);
    for (int step = 0; step < STEPS; step++) {
        int thread = (int)random_below(&model->random, THREADS);
        uint64_t action = random_below(&model->random, 4);
        if (action == 0 && model->depths[thread] < MOST_DEPTH) {
            enter(model, thread);
        } else if (action == 1 && model->depths[thread] > 0) {
            model->depths[thread]--;
            fprintf(model->script, "%d l 0 0 -\n", thread);
        } else {
            allocate_or_free(model, thread);
        }
    }
    assert_int_equal(fclose(model->script), 0);
}

// The lines that jq makes of a table are those of the file `expected`, in any order.
static void assert_table(const char *table, const char *filter)
{
    assert_string_equal(
        must("huddle report app.hud --table %s --format json | jq -r '%s | @tsv' | sort", table,
             filter),
        must("test -s expected && sort expected"));
}

static void assert_series(const struct tally *tallies, const char *series, const char *prefix)
{
    AUTO_FREE char *metrics = NULL;
    AUTO_FREE char *plots = NULL;
    EACH (tally, tallies) {
        text_append(&metrics, "%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n",
                    tally->path, tally->allocations, tally->bytes, tally->peak, tally->live);
        if (tally->peak)
            text_append(&plots, "%s\t%" PRIu64 "\t%" PRIu64 "\ttrue\n", tally->path, tally->peak,
                        tally->live);
    }
    put("expected", metrics);
    assert_table(
        "memory",
        format_text(".[] | [.zone, .[\"%s\" + (\"allocations\", \"bytes\", \"peak_bytes\", "
                    "\"live_bytes\")]] | select(.[1] > 0)",
                    prefix));
    put("expected", plots);
    assert_table("usage", format_text("map(select(.series == \"%s\")) | group_by(.zone)[] | "
                                      "[.[0].zone, (map(.bytes) | max, last), "
                                      "(map(.time_ns) | . == sort)]",
                                      series));
}

TEST_EACH(a_random_program_follows_the_rules_of_memory_zones, "1", "2", "3")
{
    struct model model = {{(uint64_t)number_from("echo $EACH")}};
    write_script(&model);
    must("gcc -O1 -I$SOURCE/include $PROGRAMS/zone_script.c $BUILD/libhuddle.a -pthread -o app && "
         "huddle record --mode zones -- ./app < script");

    AUTO_FREE char *counts = NULL;
    EACH (zone, model.zones)
        text_append(&counts, "%s\t%" PRIu64 "\n", zone->path, zone->count);
    put("expected", counts);
    assert_table("zones", ".[] | [.zone, .count]");
    assert_series(model.own, "own", "");
    assert_series(model.inclusive, "inclusive", "inclusive_");
    put("expected", format_text("%" PRIu64 "\t0\n", model.unknown_frees));
    assert_table("processes", ".[] | [.unknown_frees, .conflicts]");
    arrfree(model.zones);
    arrfree(model.own);
    arrfree(model.inclusive);
}
