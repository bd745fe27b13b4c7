#include "trial/guards.h"

#include "base/array.h"
#include "base/text.h"

static const double least_vanished_share = 0.9; // two runs need not count quite the same

// Without a suffix like .constprop.0, which differs between builds. NULL for unnamed code.
static char *name_of(const struct profile *profile, uint32_t function)
{
    const struct function *symbol = &profile->functions[function].symbol;
    if (!symbol->name_count || !symbol->size)
        return NULL;
    return must_strndup(symbol->names[0], strcspn(symbol->names[0], "."));
}

static void site_cleanup(struct guarded_site *site)
{
    free(site->function);
    EACH (target, site->targets)
        free(target->function);
    arrfree(site->targets);
}

void guarded_sites_cleanup(struct guarded_site **sites)
{
    EACH (site, *sites)
        site_cleanup(site);
    arrfree(*sites);
}

static struct call_target *target_named(const struct guarded_site *site, const char *function)
{
    EACH (target, site->targets)
        if (text_equal(target->function, function))
            return target;
    return NULL;
}

static void add_calls(struct guarded_site *site, const char *function, uint64_t calls)
{
    struct call_target *target = target_named(site, function);
    if (target)
        count_add(&target->calls, calls);
    else
        arrput(site->targets, ((struct call_target){must_strdup(function), calls}));
    count_add(&site->calls, calls);
}

static int by_site(const void *left, const void *right)
{
    const struct call_count *a = left, *b = right;
    return a->caller != b->caller ? COMPARE(a->caller, b->caller) : COMPARE(a->site, b->site);
}

// Those of one function stand together.
static struct guarded_site *indirect_sites(const struct profile *profile)
{
    AUTO_ARRAY struct call_count *calls = NULL;
    EACH (call, profile->calls)
        if (call->flags & CALL_INDIRECT && call->count)
            arrput(calls, *call);
    SORT(calls, by_site);

    struct guarded_site *sites = NULL;
    const struct call_count *previous = NULL;
    EACH (call, calls) {
        AUTO_FREE char *caller = name_of(profile, call->caller);
        AUTO_FREE char *callee = name_of(profile, call->callee);
        if (!caller || !callee)
            continue;
        if (!previous || by_site(previous, call) != 0)
            arrput(sites, ((struct guarded_site){TAKE(caller), call->site}));
        add_calls(&arrlast(sites), callee, call->count);
        previous = call;
    }
    return sites;
}

// Counts by "caller callee" and by "callee" alone, in a map that owns its keys.
static struct name_map *tally(const struct guarded_site *sites)
{
    struct name_map *counts = NULL;
    sh_new_strdup(counts);
    EACH (site, sites) {
        EACH (target, site->targets) {
            AUTO_FREE char *pair = text_format("%s %s", site->function, target->function);
            size_t of_pair = shget(counts, pair), of_callee = shget(counts, target->function);
            shput(counts, pair, of_pair + target->calls);
            shput(counts, target->function, of_callee + target->calls);
        }
    }
    return counts;
}

static bool has_vanished(struct name_map *before, struct name_map *after, const char *key,
                         uint64_t calls)
{
    double gone = (double)shget(before, key) - (double)shget(after, key);
    return gone >= least_vanished_share * (double)calls;
}

static bool have_same_targets(const struct guarded_site *a, const struct guarded_site *b)
{
    EACH (target, a->targets)
        if (!target_named(b, target->function))
            return false;
    return arrlen(a->targets) == arrlen(b->targets);
}

static bool has_one_site(const struct guarded_site *sites, const char *function)
{
    size_t count = 0;
    EACH (site, sites)
        count += text_equal(site->function, function);
    return count == 1;
}

// The copies of an unrolled call may each see other targets, but the ordinary build has only one.
static struct guarded_site *without_copies(struct guarded_site *sites,
                                           const struct guarded_site *ordinary)
{
    struct guarded_site *kept = NULL;
    EACH (site, sites) {
        struct guarded_site *first = NULL;
        bool is_one = has_one_site(ordinary, site->function);
        for (size_t i = arrlenu(kept); i-- > 0 && text_equal(kept[i].function, site->function);)
            if (is_one || have_same_targets(&kept[i], site))
                first = &kept[i];
        if (!first) {
            arrput(kept, *site);
            continue;
        }
        EACH (target, site->targets)
            add_calls(first, target->function, target->calls);
        site_cleanup(site);
    }
    arrfree(sites);
    return kept;
}

static int busiest_target_first(const void *a, const void *b)
{
    return COMPARE(((const struct call_target *)b)->calls, ((const struct call_target *)a)->calls);
}

static int busiest_site_first(const void *a, const void *b)
{
    return COMPARE(((const struct guarded_site *)b)->calls,
                   ((const struct guarded_site *)a)->calls);
}

struct guarded_site *guards_find(const struct profile *baseline, const struct profile *plain,
                                 const struct profile *speculated)
{
    CLEANUP(guarded_sites) struct guarded_site *ordinary = indirect_sites(baseline);
    AUTO_ARRAY struct guarded_site *sites = without_copies(indirect_sites(plain), ordinary);
    CLEANUP(guarded_sites) struct guarded_site *remaining = indirect_sites(speculated);
    AUTO_MAP struct name_map *before = tally(sites);
    AUTO_MAP struct name_map *after = tally(remaining);

    struct guarded_site *guarded = NULL;
    EACH (site, sites) {
        EACH (target, site->targets) {
            // Calls that leave a function but not the program have only been inlined elsewhere.
            AUTO_FREE char *pair = text_format("%s %s", site->function, target->function);
            target->is_guarded = has_vanished(before, after, pair, target->calls) &&
                                 has_vanished(before, after, target->function, target->calls);
            site->failures += target->is_guarded ? 0 : target->calls;
        }
        SORT(site->targets, busiest_target_first);
        if (site->failures < site->calls)
            arrput(guarded, *site);
        else
            site_cleanup(site);
    }
    SORT(guarded, busiest_site_first);
    return guarded;
}
