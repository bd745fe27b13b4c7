// Holds a playback to its budgets.
#include "base/terminal.h"
#include "report/budget.h"

#include <math.h>

// The scopes of both captures, by kind.
struct audit {
    const struct budget_job *job;
    struct scopes now[SCOPE_NONE], before[SCOPE_NONE];
};

static void audit_cleanup(struct audit *audit)
{
    for (int kind = 0; kind < SCOPE_NONE; kind++) {
        scopes_cleanup(&audit->now[kind]);
        scopes_cleanup(&audit->before[kind]);
    }
}

// Where a budget may apply. The first of these that has its name is the one.
struct reading {
    enum scope_kind kind;
    const char *statistic;
};

static struct reading *readings_of(const struct budget *budget, bool prefers_memory)
{
    struct reading *readings = NULL;
    const char *name = budget->statistic_name;
    bool is_of_memory = name ? statistic_named(name).source == OF_MEMORY : prefers_memory;
    if (is_of_memory) {
        arrput(readings, ((struct reading){SCOPE_MEMORY, name ? name : "peak"}));
        if (name && TEXT_IS_ANY(name, "allocations", "bytes"))
            arrput(readings, ((struct reading){SCOPE_FRAMES, name}));
        return readings;
    }
    arrput(readings, ((struct reading){SCOPE_ZONES, name ? name : "max"}));
    arrput(readings, ((struct reading){SCOPE_FRAMES, name ? name : "max"}));
    if (!name)
        arrput(readings, ((struct reading){SCOPE_MEMORY, "peak"}));
    return readings;
}

static bool has_any(const struct audit *audit, const char *pattern)
{
    for (int kind = 0; kind < SCOPE_NONE; kind++) {
        AUTO_ARRAY const struct scope **found = scopes_matching(&audit->now[kind], pattern);
        if (found)
            return true;
    }
    return false;
}

// Only the capture can tell a mistyped statistic from a name with a colon in it.
static struct error *no_match(const struct audit *audit, const struct budget *budget,
                              enum scope_kind kind)
{
    const char *colon = budget_last_colon(budget->pattern);
    AUTO_FREE char *zone =
        colon ? must_strndup(budget->pattern, (size_t)(colon - budget->pattern)) : NULL;
    if (zone && !has_any(audit, budget->pattern) && has_any(audit, zone))
        return error_hint(error_usage("the budget '%s' names '%s', which is no statistic",
                                      budget->text, colon + 1),
                          "there are " STATISTIC_NAMES);
    AUTO_FREE char *offer = scopes_offer(&audit->now[kind]);
    return error_hint(error_new("the budget '%s' matches no %s of %s", budget->text,
                                scope_noun(kind), audit->job->capture),
                      "%s", offer);
}

static void tell_of_excess(const struct budget *budget, const struct scope *scope,
                           const char *statistic, uint64_t value, uint64_t limit)
{
    enum unit unit = statistic_named(statistic).unit;
    report_error(error_new("%s is over budget: %s is %s, %s more than the %s of '%s'",
                           scope_label(scope), statistic, quantity_text(unit, value).text,
                           quantity_text(unit, value - limit).text, quantity_text(unit, limit).text,
                           budget->text));
}

static uint64_t limit_over(const struct budget *budget, uint64_t before)
{
    double growth = floor((double)before * budget->percent / 100);
    count_add(&before, growth < 0x1p63 ? (uint64_t)growth : UINT64_MAX);
    count_add(&before, budget->limit);
    return before;
}

static struct error *check_each(const struct audit *audit, const struct budget *budget,
                                struct reading reading, const struct scope **found, bool *is_met)
{
    struct statistic statistic = statistic_named(reading.statistic);
    const struct scopes *baseline = &audit->before[reading.kind];
    AUTO_MAP struct name_map *index = budget->is_growth ? scopes_index(baseline) : NULL;
    AUTO_ARRAY char **added = NULL;
    EACH (scope, found) {
        const struct scope *before = scopes_take(baseline, &index, *scope);
        if (budget->is_growth && !before) {
            arrput(added, (char *)(*scope)->path);
            continue;
        }
        uint64_t limit = limit_over(budget, before ? metric_of(before, statistic) : 0);
        uint64_t value = metric_of(*scope, statistic);
        if (value > limit) {
            tell_of_excess(budget, *scope, reading.statistic, value, limit);
            *is_met = false;
        }
    }
    AUTO_FREE char *list = text_list(added, 3);
    if (arrlen(added) == arrlen(found))
        return error_hint(error_new("the budget '%s' has nothing to go by: the baseline lacks %s",
                                    budget->text, list),
                          "record the baseline again, or give a limit of its own");
    if (added)
        warn("the budget '%s' leaves out what the baseline lacks: %s", budget->text, list);
    return NULL;
}

static struct error *check(const struct audit *audit, const struct budget *budget, bool *is_met)
{
    AUTO_ARRAY struct reading *readings = readings_of(budget, audit->job->prefers_memory);
    EACH (reading, readings) {
        AUTO_ARRAY const struct scope **found =
            scopes_matching(&audit->now[reading->kind], budget->pattern);
        if (found && reading->kind == SCOPE_FRAMES &&
            statistic_named(reading->statistic).source == OF_MEMORY &&
            !audit->job->playback->is_all_one_memory_zone)
            warn("the budget '%s' counts only what is allocated in memory zones, as there are some",
                 budget->text);
        if (found && text_equal(reading->statistic, "peak") &&
            arrlen(audit->job->playback->processes) > 1)
            say("the budget '%s' is for each process; `huddle view` shows them together",
                budget->text);
        if (found)
            return check_each(audit, budget, *reading, found, is_met);
    }
    return no_match(audit, budget, readings[0].kind);
}

static bool lacks_events(const struct playback *playback)
{
    EACH (process, playback->processes)
        if (process->is_cut || process->damaged_blocks || process->record->lost_blocks)
            return true;
    return false;
}

struct error *budgets_check(const struct budgets *budgets, const struct budget_job *job)
{
    CLEANUP(audit) struct audit audit = {job};
    for (int kind = SCOPE_ZONES; kind < SCOPE_NONE; kind++) {
        audit.now[kind] = scopes_of_playback(job->playback, kind);
        audit.before[kind] = scopes_of_playback(job->baseline, kind);
    }
    size_t count = arrlenu(budgets->items), failed = 0;
    EACH (budget, budgets->items) {
        bool is_met = true;
        struct error *err = check(&audit, budget, &is_met);
        if (err && err->is_usage)
            return err;
        failed += err || !is_met;
        report_error(err);
    }
    if (failed)
        return error_new("%s fails %zu of %zu budget%s", job->capture, failed, count,
                         plural(count));
    if (lacks_events(job->playback))
        return error_hint(
            error_new("%s has lost events, so it cannot show that a budget is met", job->capture),
            "record it again, or copy all of it");
    say("%s is within %zu budget%s", job->capture, count, plural(count));
    return NULL;
}
