#include "cli/input_options.h"

#include "report/report.h"

struct error *input_find_event(const char *path, const struct profile *profile, const char *text,
                               uint32_t *out)
{
    uint64_t id, count = arrlenu(profile->gpu.events);
    TRY(option_set_value(&(struct option_spec){"event", .integer = &id}, (char *)text));
    if (!count)
        return error_hint(error_new("%s has no GPU frame", path), HOW_TO_GET_GPU);
    if (id >= count)
        return error_hint(error_new("%s has no event %s", path, text),
                          "its ids go from 0 to %zu; `huddle report` lists them",
                          (size_t)count - 1);
    *out = (uint32_t)id;
    return NULL;
}
