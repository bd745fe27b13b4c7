#include "gate/departures.h"

#include "base/files/path.h"
#include "base/text.h"
#include "link/manifest.h"
#include "link/order_file.h"
#include "link/targets.h"
#include "order/footprint.h"
#include "symbols/name_index.h"

// The folder counts, as the command line may name only some of its orders.
static bool has_order(const char *folder, const char *module)
{
    AUTO_STRINGS char **names = NULL;
    error_free(order_names_in(folder, &names));
    CLEANUP(manifest) struct manifest_entry *manifest = NULL;
    error_free(manifest_read(folder, &manifest));
    EACH (name, names) {
        if (module_name_fits(*name, module))
            return true;
        EACH (entry, manifest)
            if (text_equal(entry->name, *name) && path_same_file(entry->path, module))
                return true;
    }
    return false;
}

static struct code_range *code_that_ran(const char *const *names, const struct module_profile *runs)
{
    struct binary ran = {runs->module->path, .functions = runs->functions};
    CLEANUP(name_index) struct name_index *index = name_index_new(&ran);
    AUTO_FREE bool *is_named = must_calloc(arrlenu(ran.functions), sizeof *is_named);
    AUTO_ARRAY size_t *found = NULL;
    EACH (name, names) {
        name_index_find(index, *name, &found);
        EACH (at, found)
            is_named[*at] = true;
    }
    struct code_range *code = NULL;
    EACH (function, ran.functions)
        if (is_named[function - ran.functions] && function->size)
            arrput(code, ((struct code_range){function->start, function->size}));
    return code;
}

static double bytes_closed_up(const struct code_range *code)
{
    struct code_range whole = {0};
    EACH (range, code)
        whole.size += roundup(range->size, USUAL_ALIGNMENT);
    AUTO_ARRAY struct code_range *ranges = NULL;
    arrput(ranges, whole);
    return footprint_mean_bytes(ranges, WINDOW_BYTES);
}

struct departures departures_find(const char *const *gone, const char *order_path,
                                  const struct module_profile *own,
                                  const struct module_profiles *all)
{
    struct departures departures = {0};
    AUTO_FREE char *folder = path_folder(order_path);
    const char *chief = NULL;
    size_t most = 0;
    EACH (runs, gone ? all->of_module : NULL) {
        if (runs == own || runs->module->is_foreign || !runs->runs)
            continue;
        AUTO_ARRAY struct code_range *code = code_that_ran(gone, runs);
        if (!code || has_order(folder, runs->module->path))
            continue;
        double now = footprint_mean_bytes(code, WINDOW_BYTES);
        departures.count += arrlenu(code);
        departures.code.now += now;
        departures.code.unordered += now;
        departures.code.fresh += MIN(now, bytes_closed_up(code));
        chief = arrlenu(code) > most ? runs->module->path : chief;
        most = MAX(most, arrlenu(code));
    }
    departures.module = chief ? must_strdup(path_short(chief)) : NULL;
    return departures;
}
