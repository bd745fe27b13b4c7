// Writes a capture of a made-up program with all that slows a clustering algorithm down: hubs that
// call or are called by much of it, chains of thousands of calls with equal counts, and a dense
// tangle whose counts span many magnitudes. Usage: generate FILE FUNCTIONS EDGES
#include "base/array.h"
#include "base/random.h"
#include "base/terminal.h"
#include "capture/capture.h"

enum {
    HUBS = 20,
    CHAIN_LENGTH = 50000,
    NEIGHBOURHOOD = 2000,
};

static struct random dice = {1};

static uint32_t below(uint64_t limit)
{
    return (uint32_t)random_below(&dice, limit);
}

static void add_functions(struct profile *profile, uint32_t count)
{
    uint64_t start = 0x1000;
    for (uint32_t i = 0; i < count; i++) {
        char name[64];
        snprintf(name, sizeof name, "_ZN4game6Object%u6updateEv", i);
        struct function function = {start, 16 + below(32u << below(8)), (const char *[]){name}, 1,
                                    true};
        start += roundup(function.size, 16);
        arrput(profile->first_calls,
               (struct first_call){profile_add_function(profile, 0, &function)});
    }
    profile->modules[0].code_size = start;
    profile->modules[0].function_count = count;
}

static void add_edge(struct profile *profile, uint32_t caller, uint32_t callee, uint64_t count)
{
    uint32_t site = 1 + below(profile->functions[caller].symbol.size);
    arrput(profile->calls, ((struct call_count){caller, callee, site, 0, count}));
}

static void add_edges(struct profile *profile, uint32_t functions, size_t edges)
{
    // A step that has no factor in common with a power of ten visits each function once.
    for (uint64_t i = 1, step = 7919; i < functions / 2; i++)
        if (i % CHAIN_LENGTH)
            add_edge(profile, (uint32_t)((i - 1) * step % functions),
                     (uint32_t)(i * step % functions), 100000);
    while (arrlenu(profile->calls) < edges) {
        uint32_t from = below(functions), hub = below(HUBS) * (functions / HUBS);
        uint64_t count = 1 + below(UINT64_C(1) << below(24));
        switch (below(8)) {
        case 0:
            add_edge(profile, hub, from, count);
            break;
        case 1:
            add_edge(profile, from, hub, count);
            break;
        case 2:
        case 3:
        case 4:
            add_edge(profile, from, (from + 1 + below(NEIGHBOURHOOD)) % functions, count);
            break;
        default:
            add_edge(profile, from, below(functions), count);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    uint32_t functions = (uint32_t)strtoul(argv[2], NULL, 10);
    CLEANUP(profile) struct profile profile = {.mode = "calls"};
    profile_add_module(&profile, &(struct profile_module){"/nowhere/game", build_id_of_code(1)});
    add_functions(&profile, functions);
    add_edges(&profile, functions, strtoul(argv[3], NULL, 10));
    struct error *err = capture_write(argv[1], &profile);
    if (err)
        report_error(err);
    return err != NULL;
}
