#include "explain/advice.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/text.h"

#include <math.h>

// Less than both of these is not worth a reader's time.
static const double least_time_share = 0.03, least_memory_share = 0.05;
// Relocation that takes longer is the work of the module's own resolvers.
static const double slowest_lookup_ns = 10e3;
// A look-up at the first call is not timed. It also saves and restores every register.
static const double lazy_lookup_ns = 1500;
// Of one library's mappings, beside its pages. The rest of an exit goes to the heap and the like.
static const double longest_unmapping_ns = 25e3;
static const double emptiest_exit_ns = 100e3;
enum {
    USUAL_FAILED_OPENS = 40, // glibc tries a dozen places for each folder, once
    MOST_NAMES = 3,
    MOST_CONSTRUCTORS = 3,
    RELOCATION_BYTES = 24,
    RELATIVES_PER_LOOKUP = 40, // that take as long
};

// Some modules, and what they cost together.
struct group {
    char **names; // array of borrowed ones
    size_t count;
    double ns;
    uint64_t bytes;
};

static void group_cleanup(struct group *group)
{
    arrfree(group->names);
}

static void group_add(struct group *group, const struct module_figures *figures, double ns,
                      uint64_t bytes)
{
    if (ns <= 0 && !bytes)
        return;
    arrput(group->names, (char *)figures->module->name);
    group->count++;
    group->ns += ns;
    group->bytes += bytes;
}

static bool is_worth_saying(const struct explanation *all, double ns, uint64_t bytes)
{
    return ns >= least_time_share * all->total_ns ||
           (bytes && (double)bytes >= least_memory_share * (double)all->peak_rss);
}

PRINTF_LIKE(5)
static void add(struct explanation *all, enum technique_id technique, double ns, uint64_t bytes,
                const char *format, ...)
{
    struct advice advice = {NULL, technique, fmin(ns, all->total_ns), MIN(bytes, all->peak_rss)};
    if (technique < TECHNIQUE_COUNT)
        all->reach[technique] = advice;
    if (!is_worth_saying(all, ns, bytes))
        return;
    advice.action = FORMAT_ARGUMENTS(format);
    arrput(all->advice, advice);
}

#define NO_TECHNIQUE TECHNIQUE_COUNT

static uint64_t packable_bytes(const struct start_module *module)
{
    return module->relocations.relative * RELOCATION_BYTES;
}

// The part of a module's relocation that goes to so many look-ups, or to their like in time.
static double relocating_ns(const struct module_figures *figures, double lookups)
{
    const struct relocation_counts *counts = &figures->module->relocations;
    double all =
        (double)counts->lookups +
        (double)(counts->relative + counts->packed + counts->cached) / RELATIVES_PER_LOOKUP;
    double most_ns = lookups * slowest_lookup_ns * (double)figures->module->loads;
    return all ? fmin(figures->relocate_ns * lookups / all, most_ns) : 0;
}

static void advise_order(struct explanation *all)
{
    CLEANUP(group) struct group group = {0};
    EACH (figures, all->modules) {
        const struct start_module *module = figures->module;
        uint64_t shared_bytes = 0;
        EACH (run, module->residency.shared)
            shared_bytes += run->end - run->start;
        if (figures->is_relinkable && module->use >= USE_DATA)
            group_add(&group, figures, figures->fault_ns + figures->disk_ns, shared_bytes);
    }
    AUTO_FREE char *names = text_list(group.names, MOST_NAMES);
    add(all, TECHNIQUE_FUNCTIONS, group.ns, group.bytes,
        "Put the code and data that %s use%s side by side%s: `huddle optimize%s --build CMD`",
        names, group.count == 1 ? "s" : "", all->request->is_cold ? ", and read them ahead" : "",
        all->request->is_cold ? " --cold" : "");
}

static void advise_relocations(struct explanation *all)
{
    CLEANUP(group) struct group packed = {0}, symbolic = {0}, fixed = {0};
    EACH (figures, all->modules) {
        const struct start_module *module = figures->module;
        const struct relocation_counts *counts = &module->relocations;
        if (!figures->is_relinkable)
            continue;
        double relative_ns = relocating_ns(figures, (double)(counts->relative + counts->packed) /
                                                        RELATIVES_PER_LOOKUP);
        double table_share =
            (double)packable_bytes(module) / (double)MAX(module->residency.bytes, 1);
        double table_ns = (figures->fault_ns + figures->disk_ns) * fmin(table_share, 1);
        if (counts->relative) // most of their time goes to the pages that they write to
            group_add(&packed, figures, relative_ns / 4 + table_ns, packable_bytes(module));
        if (!module->is_program) {
            group_add(&symbolic, figures,
                      relocating_ns(figures, (double)counts->own_lookups) +
                          lazy_lookup_ns * (double)module->own_lazy_lookups,
                      0);
        } else if (module->is_position_independent && module->has_loader) {
            group_add(&fixed, figures,
                      relocating_ns(figures, (double)counts->lookups) + relative_ns + table_ns,
                      packable_bytes(module) + module->relro.size);
        }
    }
    AUTO_FREE char *packable = text_list(packed.names, MOST_NAMES);
    add(all, TECHNIQUE_PACKED_RELOCATIONS, packed.ns, packed.bytes,
        "Pack the relocations of %s: `-Wl,-z,pack-relative-relocs`", packable);
    AUTO_FREE char *libraries = text_list(symbolic.names, MOST_NAMES);
    add(all, TECHNIQUE_SYMBOLIC, symbolic.ns, 0,
        "Spare %s the look-ups of %s own functions: `-Wl,-Bsymbolic-functions`", libraries,
        symbolic.count == 1 ? "its" : "their");
    AUTO_FREE char *programs = text_list(fixed.names, MOST_NAMES);
    add(all, TECHNIQUE_NO_PIE, fixed.ns, fixed.bytes,
        "Link %s for a fixed address, if it can do without ASLR: `-no-pie`", programs);
}

// Each library also has a share of what no one module accounts for: the loader's own work, such as
// sorting them and checking versions, and their removal at the exit.
static double overhead_per_library_ns(const struct explanation *all)
{
    double ns = all->phases[PHASE_LOAD].ns + all->phases[PHASE_RELOCATE].ns, count = 0;
    EACH (figures, all->modules) {
        if (figures->module->is_needed)
            ns -= figures->search_ns + figures->load_ns + figures->relocate_ns;
        count++;
    }
    return fmax(ns, 0) / count + fmin(all->teardown_ns / count, longest_unmapping_ns);
}

// `names` is an array of those that the user can do something about.
static void advise_idle(struct explanation *all, const struct group *idle, char **names)
{
    AUTO_ARRAY char **first = NULL;
    for (size_t i = 0; i < MIN(arrlenu(names), MOST_NAMES); i++)
        arrput(first, names[i]);
    AUTO_FREE char *list = text_list(first, MOST_NAMES);
    if (idle->count == 1)
        add(all, NO_TECHNIQUE, idle->ns, idle->bytes,
            "Build without %s, which the program does not call, or load it with `dlopen` when "
            "needed",
            list);
    else
        add(all, NO_TECHNIQUE, idle->ns, idle->bytes,
            "Build without the %s libraries that the program does not call (%s%s), or load them "
            "with "
            "`dlopen` when needed",
            text_count(idle->count).text, arrlenu(first) < idle->count ? "such as " : "", list);
}

static void advise_libraries(struct explanation *all)
{
    CLEANUP(group) struct group droppable = {0}, idle = {0}, used = {0};
    AUTO_ARRAY char **named = NULL;
    const struct start_module *program = all->last_image->program;
    bool can_be_static = program && program->has_loader && arrlen(all->waterfall.images) == 1;
    bool is_idle_droppable = true, drops_constructors = false;
    double overhead_ns = overhead_per_library_ns(all);
    EACH (figures, all->modules) {
        const struct start_module *module = figures->module;
        can_be_static &= !figures->takes_dlopen;
        if (module->is_program)
            continue;
        drops_constructors |= figures->is_droppable && figures->initializers;
        double ns = module_start_ns(figures) + figures->fault_ns + overhead_ns;
        can_be_static &= module->is_needed;
        if (figures->is_droppable)
            group_add(&droppable, figures, ns, module->residency.bytes);
        bool is_for_exceptions =
            text_starts_with(module->name, "libgcc_s.") && !figures->is_droppable;
        if (module->use >= USE_DATA || figures->comes_with_system || is_for_exceptions) {
            group_add(&used, figures, ns - figures->initialize_ns, module->residency.bytes);
            if (module->rendezvous && !module->is_libc) // nobody names the loader
                (void)arrpop(used.names);
        } else if (module->is_needed || module->use == USE_NONE) {
            group_add(&idle, figures, ns, module->residency.bytes);
            is_idle_droppable &= figures->is_droppable;
            if (figures->is_named_by_used || !module->is_needed)
                arrput(named, (char *)module->name);
        }
    }
    AUTO_FREE char *names = text_list(droppable.names, MOST_NAMES);
    add(all, TECHNIQUE_UNUSED_LIBRARIES, droppable.ns, droppable.bytes,
        "Drop %s, from which nothing is taken%s: `-Wl,--as-needed`", names,
        drops_constructors ? ", unless the program relies on what constructors there do" : "");
    if (!is_idle_droppable)
        advise_idle(all, &idle, named ?: idle.names);
    AUTO_FREE char *used_names = text_list(used.names, MOST_NAMES);
    if (can_be_static && used.names)
        add(all, NO_TECHNIQUE, used.ns, used.bytes, "Link %s into the program: `-static`",
            used_names);
}

static void advise_search(struct explanation *all)
{
    uint64_t failures = 0;
    double ns = 0;
    EACH (figures, all->modules) {
        failures += figures->failed_opens;
        ns += figures->search_ns;
    }
    const char *path = getenv("LD_LIBRARY_PATH");
    if (failures > USUAL_FAILED_OPENS)
        add(all, NO_TECHNIQUE, ns, 0, "The loader tries %s paths in vain. Shorten %s",
            text_count(failures).text,
            path && *path ? "`LD_LIBRARY_PATH`" : "the lists that `-Wl,-rpath` gives");
}

static void advise_constructors(struct explanation *all)
{
    for (size_t i = 0; i < MIN(arrlenu(all->initializers), MOST_CONSTRUCTORS); i++) {
        const struct cost *cost = &all->initializers[i];
        add(all, NO_TECHNIQUE, cost->ns, 0,
            "Put off the work of the constructor %s in %s until it is needed", cost->name,
            cost->module->name);
    }
}

static void advise_rest(struct explanation *all)
{
    if (all->wrapper_ns > 0 && all->waterfall.images->script)
        add(all, NO_TECHNIQUE, all->wrapper_ns, 0,
            "If %s only finds and sets up `%s`, start that without the script", all->name,
            all->last_image->path);
    double exit_ns = all->phases[PHASE_EXIT].ns - all->teardown_ns;
    if (exit_ns > emptiest_exit_ns)
        add(all, NO_TECHNIQUE, exit_ns, 0,
            "Skip destructors and `atexit` handlers that only free memory: flush, and call "
            "`_exit`");
    EACH (wait, all->waits)
        add(all, NO_TECHNIQUE, fmin(wait->ns, all->phases[PHASE_MAIN].wait_ns), 0,
            "Spend less time %s: `strace -T` shows the calls", wait->name);
    const struct cost *file = all->files;
    while (file && file < &arrlast(all->files) && file->is_mapped)
        file++;
    if (file && !file->is_mapped)
        add(all, NO_TECHNIQUE, file->ns, 0, "Read less of %s, or read it later",
            path_short(file->name));
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const struct advice *)b)->most_ns, ((const struct advice *)a)->most_ns);
}

// Packing, and a fixed address, save the same table that ordering counts as its own.
static void sum_up(struct explanation *all)
{
    double ns = 0;
    EACH_TECHNIQUE_IN (id, ALL_TECHNIQUES & ~TECHNIQUE_BIT(TECHNIQUE_PACKED_RELOCATIONS))
        ns += all->reach[id].most_ns;
    uint64_t bytes = all->reach[TECHNIQUE_UNUSED_LIBRARIES].most_bytes;
    EACH (figures, all->modules)
        bytes +=
            figures->is_relinkable && !figures->is_droppable ? figures->module->residency.bytes : 0;
    double own_work_ns = all->phases[PHASE_INITIALIZE].user_ns + all->phases[PHASE_MAIN].user_ns;
    ns = fmin(ns, all->total_ns * (1 - own_work_ns / explanation_phases_ns(all)));
    bytes = MIN(bytes, all->peak_rss);
    all->reach_ns = ns;
    all->reach_bytes = bytes;

    bool has_technique = false;
    EACH (advice, all->advice)
        has_technique |= advice->technique != NO_TECHNIQUE;
    if (has_technique)
        text_append(&all->summary, "Relinking can save at most %s (%.0f%%) and %s.",
                    text_ns(ns).text, 100 * ns / all->total_ns, text_bytes((double)bytes).text);
    else
        text_append(&all->summary, "Nothing of huddle's would help: relinking saves at most %s.",
                    text_ns(ns).text);
    const struct phase_figures *main = &all->phases[PHASE_MAIN];
    if (main->user_ns >= all->total_ns / 4)
        text_append(&all->summary,
                    " %.0f%% of the time is its own work in main, which `huddle record --mode "
                    "samples` profiles.",
                    fmin(100, 100 * main->user_ns / all->total_ns));
    if (main->wait_ns >= all->total_ns / 4)
        text_append(&all->summary, " %.0f%% of the time, main is waiting.",
                    fmin(100, 100 * main->wait_ns / all->total_ns));
}

void advise(struct explanation *explanation)
{
    advise_order(explanation);
    advise_relocations(explanation);
    advise_libraries(explanation);
    advise_search(explanation);
    advise_constructors(explanation);
    advise_rest(explanation);
    SORT(explanation->advice, largest_first);
    sum_up(explanation);
}
