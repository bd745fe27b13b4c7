#include "report/budget.h"

#include "base/files/lines.h"

#include <string.h>

enum {
    MOST_FILE_BYTES = 16 << 20
};

static struct error *malformed(const struct budget *budget, const char *cause)
{
    return error_hint(error_usage("the budget '%s' %s", budget->text, cause),
                      "write ZONE=4ms, ZONE=64MB, ZONE:p99=4ms, ZONE:count=100 or ZONE=+10%%");
}

static char *trimmed(struct arena *arena, const char *start, const char *end)
{
    start += strspn(start, " \t");
    while (end > start && strchr(" \t", end[-1]))
        end--;
    return arena_strndup(arena, start, (size_t)(end - start));
}

const char *budget_last_colon(const char *zone)
{
    const char *colon = strrchr(zone, ':');
    return colon && (colon == zone || !strchr(":\\", colon[-1])) ? colon : NULL;
}

static struct error *parse_limit(const char *limit, struct budget *budget)
{
    budget->is_growth = *limit == '+';
    limit += budget->is_growth;
    const char *suffix = decimal_parse(limit, &budget->percent);
    if (suffix && text_equal(suffix, "%"))
        return budget->is_growth ? NULL : malformed(budget, "needs a + before its percentage");
    budget->percent = 0;
    enum unit unit;
    if (!quantity_parse(limit, &unit, &budget->limit))
        return malformed(budget, "does not end in a time, a size, a count or a percentage");
    if (!budget->statistic_name && unit == UNIT_COUNT)
        return malformed(budget, "needs a unit, or a statistic that is a count");
    if (!budget->statistic_name)
        budget->statistic_name = unit == UNIT_NS ? "max" : "peak";
    enum unit wanted = statistic_named(budget->statistic_name).unit;
    if (unit == wanted || (unit == UNIT_COUNT && budget->limit == 0))
        return NULL;
    return malformed(budget, wanted == UNIT_NS      ? "needs a time"
                             : wanted == UNIT_BYTES ? "needs a size"
                                                    : "needs a count, with no unit");
}

// It is read from the right, so the zone's name can hold anything.
static struct error *add_one(struct budgets *budgets, const char *text)
{
    struct budget budget = {arena_strdup(&budgets->arena, text)};
    const char *equals = strrchr(text, '=');
    if (!equals)
        return malformed(&budget, "has no =");
    budget.pattern = trimmed(&budgets->arena, text, equals);
    const char *colon = budget_last_colon(budget.pattern);
    if (colon && statistic_find(colon + 1, &(struct statistic){0})) {
        budget.statistic_name = colon + 1;
        budget.pattern = trimmed(&budgets->arena, budget.pattern, colon);
    }
    if (!*budget.pattern)
        return malformed(&budget, "names no zone");
    TRY(parse_limit(trimmed(&budgets->arena, equals + 1, strchr(equals, '\0')), &budget));
    arrput(budgets->items, budget);
    return NULL;
}

// A # starts a comment at the start of a line, or after the limit. Elsewhere it is part of a name.
static void drop_comment(char *line)
{
    if (*line == '#')
        *line = '\0';
    for (char *equals = line; (equals = strchr(equals, '=')); equals++) {
        const char *limit = equals + 1 + strspn(equals + 1, " \t+");
        char *hash = strpbrk(equals + 1, "#=");
        if (hash && *hash == '#' && strchr(" \t", hash[-1]) && decimal_parse(limit, &(double){0}))
            *hash = '\0';
    }
}

struct error *budgets_add(struct budgets *budgets, const char *argument)
{
    if (*argument != '@')
        return add_one(budgets, argument);
    const char *path = argument + 1;
    CLEANUP(lines) struct lines lines = {0};
    struct error *err = lines_read(path, MOST_FILE_BYTES, &lines);
    if (err)
        return error_hint(err, "@FILE is a text file with a budget on each line");
    size_t before = arrlenu(budgets->items);
    EACH (line, lines.items) {
        drop_comment(line->text);
        if (*line->text)
            TRY(add_one(budgets, trimmed(&budgets->arena, line->text, strchr(line->text, '\0'))),
                "%s:%zu", path, line->number);
    }
    if (arrlenu(budgets->items) == before)
        return error_hint(error_usage("%s holds no budgets", path),
                          "write one on each line, such as frame/physics=4ms");
    return NULL;
}

void budgets_cleanup(struct budgets *budgets)
{
    arrfree(budgets->items);
    arena_cleanup(&budgets->arena);
}
