#include "import/perf/event_unit.h"

#include "base/text.h"
#include "capture/profile_unit.h"

#include <string.h>

static const struct {
    const char *name, *unit;
} synonyms[] = {
    {"", WEIGHT_EVENTS},
    {"cpu-clock", WEIGHT_NS},
    {"task-clock", WEIGHT_NS},
    {"sched:sched_stat_runtime", WEIGHT_NS},
    {"cpu-cycles", "cycles"},
    {"branch-instructions", "branches"},
    {"faults", "page-faults"},
    {"cs", "context-switches"},
    {"migrations", "cpu-migrations"},
};

// Slashes hold either a PMU's event, as in cpu/cycles/, or an event's terms: cycles/period=99/.
static char *without_terms(char *name)
{
    char *slash = strchr(name, '/');
    if (!slash)
        return name;
    char *term = slash + 1, *end = term + strcspn(term, "=,/");
    if (end > term && *end != '=') {
        *end = '\0';
        return term;
    }
    bool is_raw = strstr(term, "event=") || strstr(term, "config=");
    *(is_raw ? strrchr(name, '/') + 1 : slash) = '\0';
    return name;
}

char *perf_event_unit(const char *event)
{
    AUTO_FREE char *copy = must_strdup(event);
    char *name = without_terms(copy), *colon = strrchr(name, ':');
    if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWebR")]) // modifiers, and no tracepoint
        *colon = '\0';
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (text_equal(name, synonyms[i].name))
            return must_strdup(synonyms[i].unit);
    return must_strdup(name);
}
