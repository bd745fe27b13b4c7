#include "cli/inputs.h"

#include "base/array.h"
#include "base/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "capture/capture.h"
#include "capture/merge.h"
#include "capture/naming.h"
#include "cli/options.h"

#include <math.h>
#include <string.h>

// What --normalize scales each input to: so many calls that rounding loses next to nothing.
static const double normal_weight = 1e9;

void input_options_cleanup(struct input_options *options)
{
    arrfree(options->weights);
    arrfree(options->symbols);
    arrfree(options->binaries);
}

// Reads up to the end of `text`, or to the separator, which it steps over.
static bool take_weight(const char **text, char separator, double *out)
{
    char *end;
    *out = strtod(*text, &end);
    bool is_valid = end != *text && isfinite(*out) && *out > 0;
    *text = *end && *end == separator ? end + 1 : end;
    return is_valid && (!*end || *end == separator);
}

static struct error *bad_weight(const char *option)
{
    return error_usage("--weight takes FILE=N or N,N,... with each N above 0, not '%s'", option);
}

static struct error *weigh_by_name(const char *option, char *const *paths, double *weights)
{
    const char *number = strrchr(option, '=') + 1;
    AUTO_FREE char *file = must_strndup(option, (size_t)(number - 1 - option));
    double weight;
    if (!take_weight(&number, '\0', &weight))
        return bad_weight(option);
    bool is_input = false;
    for (size_t i = 0; paths[i]; i++) {
        if (text_equal(paths[i], file) || path_same_file(paths[i], file)) {
            weights[i] *= weight;
            is_input = true;
        }
    }
    return is_input ? NULL : error_usage("--weight names %s, which is not among the inputs", file);
}

// Fills an array with a weight for each path.
static struct error *parse_weights(char *const *options, char *const *paths, double **weights)
{
    for (char *const *path = paths; *path; path++)
        arrput(*weights, 1);
    size_t count = arrlenu(*weights), listed = 0;
    EACH (option, options) {
        if (strchr(*option, '=')) {
            TRY(weigh_by_name(*option, paths, *weights));
            continue;
        }
        for (const char *rest = *option; *rest; listed++) {
            double weight;
            if (!take_weight(&rest, ',', &weight))
                return bad_weight(*option);
            if (listed < count)
                (*weights)[listed] *= weight;
        }
    }
    if (listed && listed != count)
        return error_usage("--weight lists %zu weight%s for %zu input%s; give one for each, or "
                           "FILE=N",
                           listed, plural(listed), count, plural(count));
    return NULL;
}

static struct error *read_and_name(const char *path, struct namer *namer, struct profile *out)
{
    TRY(capture_read(path, out));
    return namer_name(namer, out);
}

struct error *input_read(const char *path, char *const *symbols, struct profile *out)
{
    TRY(options_check_symbols(symbols));
    CLEANUP(namer) struct namer namer = {symbols};
    return read_and_name(path, &namer, out);
}

static struct error *with_recording_hint(struct error *err)
{
    return error_hint(err, "record a program that you built; for a system library, add --module");
}

static void warn_of_builds(const struct profile *profile)
{
    AUTO_MAP struct name_map *paths = NULL;
    AUTO_MAP struct name_map *repeated = NULL;
    EACH (module, profile->modules) {
        if (module->is_foreign)
            continue;
        const char *path = path_short(module->path);
        if (module->builds_differ)
            warn("the captures are of different builds of %s; they are merged by name", path);
        if (!name_map_add(&paths, path) && name_map_add(&repeated, path))
            warn_of(error_hint(error_new("the captures are of different builds of %s, which stay "
                                         "apart as they are stripped",
                                         path),
                               "point --symbols at their debug files, to merge them by name"));
    }
}

struct error *inputs_merge(char *const *paths, const struct input_options *options,
                           struct profile *out)
{
    if (!paths[0])
        return error_usage("name at least one capture");
    AUTO_ARRAY double *weights = NULL;
    TRY(parse_weights(options->weights, paths, &weights));
    TRY(options_check_symbols(options->symbols));

    CLEANUP(namer) struct namer namer = {options->symbols};
    CLEANUP(merger) struct merger *merger = merger_new();
    size_t count = arrlenu(weights);
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            progress("merging capture %zu of %zu", i + 1, count);
        CLEANUP(profile) struct profile input = {0};
        TRY(read_and_name(paths[i], &namer, &input));
        double scale = options->normalize ? normal_weight / (double)profile_weight(&input) : 1;
        if (!profile_is_empty(&input))
            merger_add(merger, &input, scale * weights[i]);
        else if (count > 1)
            warn("%s holds no calls, and is left out", paths[i]);
        else
            return with_recording_hint(error_new("%s holds no calls", paths[i]));
    }
    progress_done();
    *out = merger_finish(merger);
    if (profile_is_empty(out))
        return with_recording_hint(error_new("none of the %zu captures holds any calls", count));
    warn_of_builds(out);
    return NULL;
}
