#include "analyze/ledger.h"

struct live_block {
    uint64_t key; // its address
    uint64_t size, start_ns;
    uint32_t zone, track;
};

struct pool {
    struct pool_key key;
    struct live_block *value;
};

struct moment {
    uint64_t time_ns, bytes;
};

// One series of a usage plot.
struct usage {
    struct moment now, plotted, highest; // the last is since `plotted`
};

uint32_t memory_zone_below(struct playback *playback, uint32_t parent, uint32_t name)
{
    uint32_t zone = name_tree_child(&playback->memory_tree, parent, name);
    while (arrlenu(playback->memory_zones) <= zone)
        arrput(playback->memory_zones, (struct memory_zone){0});
    return zone;
}

static struct memory_figures *figures_of(const struct ledger *ledger, size_t series)
{
    struct memory_zone *zone = &ledger->stage->playback->memory_zones[series / 2];
    return series % 2 ? &zone->inclusive : &zone->own;
}

// Visits the zone's own series, and then the inclusive ones out to the root's.
#define EACH_SERIES(series, ledger, zone)                        \
    for (size_t series = 2 * (size_t)(zone); series != SIZE_MAX; \
         series = next_series(ledger, series))

static size_t next_series(const struct ledger *ledger, size_t series)
{
    if (series % 2 == 0)
        return series + 1;
    return series / 2 == TREE_ROOT
               ? SIZE_MAX
               : 2 * (size_t)ledger->stage->playback->memory_tree.nodes[series / 2].parent + 1;
}

static void put_point(const struct ledger *ledger, size_t series, struct moment moment)
{
    const struct stage *stage = ledger->stage;
    stage->listener->usage(stage->listener->context,
                           &(struct usage_point){stage->process, (uint32_t)(series / 2), series % 2,
                                                 moment.time_ns, moment.bytes});
}

// A peak that lies between two points gets one of its own.
static void plot(const struct ledger *ledger, size_t series)
{
    struct usage *usage = &ledger->usages[series];
    if (usage->highest.bytes > MAX(usage->plotted.bytes, usage->now.bytes))
        put_point(ledger, series, usage->highest);
    put_point(ledger, series, usage->now);
    usage->plotted = usage->highest = usage->now;
}

static void change_usage(struct ledger *ledger, size_t series, uint64_t change, uint64_t time_ns)
{
    struct usage *usage = &ledger->usages[series];
    usage->now = (struct moment){MAX(time_ns, usage->now.time_ns), usage->now.bytes + change};
    struct memory_figures *figures = figures_of(ledger, series);
    if (usage->now.bytes > figures->peak_bytes) {
        figures->peak_bytes = usage->now.bytes;
        figures->peak_ns = time_ns;
    }
    const struct playback_listener *listener = ledger->stage->listener;
    if (!listener->usage)
        return;
    if (usage->now.bytes > usage->highest.bytes)
        usage->highest = usage->now;
    uint64_t distance =
        MAX(usage->now.bytes, usage->plotted.bytes) - MIN(usage->now.bytes, usage->plotted.bytes);
    if (distance >= (listener->plot_step ? listener->plot_step : USUAL_PLOT_STEP))
        plot(ledger, series);
}

static void report_end(const struct ledger *ledger, const struct live_block *block,
                       uint64_t time_ns, bool is_live)
{
    const struct playback_listener *listener = ledger->stage->listener;
    if (listener->allocation)
        listener->allocation(listener->context,
                             &(struct allocation){block->track, block->zone, block->key,
                                                  block->size, block->start_ns,
                                                  MAX(time_ns, block->start_ns), is_live});
}

static void release(struct ledger *ledger, const struct live_block *block, uint64_t time_ns)
{
    EACH_SERIES(series, ledger, block->zone)
    {
        figures_of(ledger, series)->temporaries += time_ns < block->start_ns + TEMPORARY_NS;
        change_usage(ledger, series, -block->size, time_ns);
    }
    report_end(ledger, block, time_ns, false);
}

static struct process_totals *totals_of_process(const struct ledger *ledger)
{
    return &ledger->stage->playback->processes[ledger->stage->process];
}

void ledger_allocate(struct ledger *ledger, struct pool_key key, const struct allocation *block)
{
    while (arrlenu(ledger->usages) < 2 * ((size_t)block->zone + 1))
        arrput(ledger->usages, (struct usage){0});
    if (hmgeti(ledger->pools, key) < 0)
        hmput(ledger->pools, key, NULL);
    struct pool *pool = hmgetp(ledger->pools, key);
    const struct live_block *earlier = hmgetp_null(pool->value, block->address);
    if (earlier) {
        totals_of_process(ledger)->conflicts++;
        release(ledger, earlier, block->start_ns);
    }
    struct live_block live = {block->address, block->size, block->start_ns, block->zone,
                              block->track};
    hmputs(pool->value, live);
    EACH_SERIES(series, ledger, block->zone)
    {
        figures_of(ledger, series)->allocations++;
        figures_of(ledger, series)->bytes += block->size;
        change_usage(ledger, series, block->size, block->start_ns);
    }
    ledger->allocations++;
    ledger->bytes += block->size;
}

bool ledger_free(struct ledger *ledger, struct pool_key key, uint64_t address, uint64_t time_ns)
{
    struct pool *pool = hmgetp_null(ledger->pools, key);
    const struct live_block *block = pool ? hmgetp_null(pool->value, address) : NULL;
    if (!block)
        return false;
    release(ledger, block, time_ns);
    (void)hmdel(pool->value, address);
    return true;
}

void ledger_reset(struct ledger *ledger, struct pool_key key, uint64_t time_ns)
{
    struct pool *pool = hmgetp_null(ledger->pools, key);
    if (!pool)
        return;
    for (ptrdiff_t i = 0; i < hmlen(pool->value); i++)
        release(ledger, &pool->value[i], time_ns);
    hmfree(pool->value);
    (void)hmdel(ledger->pools, key);
}

struct leak_index {
    struct leak_key {
        uint64_t zone, size;
    } key;
    size_t value;
};

static void note_leak(struct ledger *ledger, struct leak_index **index,
                      const struct live_block *block)
{
    struct playback *playback = ledger->stage->playback;
    struct leak_key key = {block->zone, block->size};
    if (hmgeti(*index, key) < 0) {
        hmput(*index, key, arrlenu(playback->leaks));
        arrput(playback->leaks, ((struct leak){block->zone, block->size, .first_ns = UINT64_MAX}));
    }
    struct leak *leak = &playback->leaks[hmget(*index, key)];
    leak->count++;
    if (block->start_ns < leak->first_ns) {
        leak->first_ns = block->start_ns;
        leak->first_address = block->key;
    }
    EACH_SERIES(series, ledger, block->zone)
    {
        figures_of(ledger, series)->live_blocks++;
        figures_of(ledger, series)->live_bytes += block->size;
    }
}

void ledger_close(struct ledger *ledger, uint64_t time_ns)
{
    struct leak_index *index = NULL;
    for (ptrdiff_t p = 0; p < hmlen(ledger->pools); p++) {
        const struct live_block *blocks = ledger->pools[p].value;
        for (ptrdiff_t i = 0; i < hmlen(blocks); i++) {
            note_leak(ledger, &index, &blocks[i]);
            report_end(ledger, &blocks[i], time_ns, true);
        }
    }
    hmfree(index);
    for (size_t series = 0; ledger->stage->listener->usage && series < arrlenu(ledger->usages);
         series++) {
        const struct usage *usage = &ledger->usages[series];
        if (usage->highest.bytes != usage->plotted.bytes ||
            usage->now.bytes != usage->plotted.bytes)
            plot(ledger, series);
    }
}

void ledger_cleanup(struct ledger *ledger)
{
    for (ptrdiff_t i = 0; i < hmlen(ledger->pools); i++)
        hmfree(ledger->pools[i].value);
    hmfree(ledger->pools);
    arrfree(ledger->usages);
}
