#include "cli/input_options.h"

#include "report/report.h"

struct error *input_options_check(const struct input_options *options)
{
    if (options->event && !options->had_events)
        return error_hint(error_usage("--perf-event does not go with inputs that name no events"),
                          "it is for perf.data, and for `perf script` with the field `event`");
    if (options->mappings && !options->had_hashes)
        return error_hint(error_usage("--mapping does not go with inputs that have no hashes"),
                          "it is for an NDK dump; for a stripped build, use --symbols");
    return NULL;
}

struct error *input_options_check_binaries(const struct input_options *options)
{
    if (!options->binaries || options->needs_binaries || options->had_stripped)
        return NULL;
    return error_hint(error_usage("--binary does not go with captures that have their names"),
                      "it is for imported or stripped ones, for `huddle order`, and for "
                      "`huddle export --to bolt or autofdo`");
}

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
