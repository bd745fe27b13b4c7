#include "plan/plan.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "capture/naming/raw_addresses.h"
#include "capture/naming/symbolizer.h"
#include "link/check/check.h"
#include "link/manifest.h"
#include "link/order_file.h"
#include "order/link_order.h"
#include "order/predict.h"
#include "plan/builds.h"
#include "plan/earlier.h"
#include "plan/movable.h"
#include "plan/spelling.h"
#include "symbols/elf/static_graph.h"
#include "symbols/load.h"

#include <string.h>

// A library in which only start-up glue ran has nothing to gain from a relink.
static bool is_useful(const struct planned_module *planned)
{
    return planned->workload.ran &&
           planned->workload.counts.recorded > planned->workload.counts.lost;
}

static void warn_of_gaps(const struct planned_module *planned)
{
    const struct match_counts *counts = &planned->workload.counts;
    if (counts->lost)
        warn("%s of the %s recorded functions are not in %s", text_count(counts->lost).text,
             text_count(counts->recorded).text, path_short(planned->path));
    if (planned->unnamed_count)
        say("%s: left out %s static function%s that ran, as %s", path_name(planned->path),
            text_count(planned->unnamed_count).text, plural(planned->unnamed_count),
            planned->linker->unnamed_note);
    if (counts->demangled)
        warn_of(error_hint(
            error_new("%s: left out %s function%s with a demangled name, which no linker knows",
                      path_name(planned->path), text_count(counts->demangled).text,
                      plural(counts->demangled)),
            "add --binary, to look up the linker's names"));
    if (counts->nameless)
        warn_of(error_hint(error_new("%s is stripped, so %s functions that ran cannot be listed",
                                     path_short(planned->path), text_count(counts->nameless).text),
                           "point --symbols at its debug file"));
}

static struct error *choose_linker(const struct plan_inputs *inputs, struct planned_module *planned)
{
    enum platform platform = planned_platform(planned);
    planned->linker = linker_for(platform, inputs->linker);
    if (planned->linker)
        return NULL;
    bool is_windows = platform == PLATFORM_WINDOWS;
    return error_hint(error_new("%s is for %s, so --linker %s cannot order it",
                                path_short(planned->path),
                                is_windows ? "Windows" : "Apple's platforms", inputs->linker->name),
                      "use --linker %s", is_windows ? "link or lld-link" : "ld64");
}

static struct error *make_workloads(const struct plan_inputs *inputs, struct planned_module *all)
{
    CLEANUP(module_profiles)
    struct module_profiles module_profiles = module_profiles_of(inputs->profile);
    for (uint32_t i = 0; i < arrlenu(all); i++) {
        if (inputs->profile->modules[i].is_foreign)
            continue;
        all[i].module = i;
        TRY(choose_linker(inputs, &all[i]));
        plan_make_workload(&module_profiles.of_module[i], &all[i]);
    }
    return NULL;
}

static struct error *keep_useful_modules(const struct profile *profile, struct planned_module *all,
                                         struct planned_module **out)
{
    AUTO_FREE bool *has_raw_addresses = modules_with_raw_addresses(profile);
    bool any_useful = false;
    EACH (planned, all)
        any_useful |= is_useful(planned);
    EACH (planned, all) {
        if (!any_useful && planned->workload.counts.nameless)
            return binary_need_symbols(&(struct binary){planned->path, planned->linker->platform});
        struct error *lacks_names =
            module_need_names(&profile->modules[planned - all], has_raw_addresses[planned - all]);
        if (lacks_names)
            warn_of(lacks_names);
        else
            warn_of_gaps(planned);
        if (!is_useful(planned))
            continue;
        arrput(*out, *planned);
        *planned = (struct planned_module){0};
    }
    if (any_useful)
        return NULL;
    return error_hint(error_new("none of your own functions was recorded"),
                      "record a program that you built; for a system library, add --module, or "
                      "with an imported profile --binary");
}

static void recover_link_order(struct planned_module *planned)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    if (!planned->binary || !succeeded(elf_file_open(planned->path, &file)))
        return;
    AUTO_ARRAY struct code_range *entries = unwind_entries(&file);
    link_order_recover(&planned->workload, entries);
}

static void find_orders(const struct plan_inputs *inputs, struct planned_module *planned)
{
    struct workload *workload = &planned->workload;
    planned->goal = workload->total_heat > 0 ? inputs->goal : GOAL_STARTUP;
    recover_link_order(planned);
    bool has_use_for_graph = !inputs->no_predict || arrlen(workload->traces) > 1;
    if (planned->binary && has_use_for_graph && prediction_can_pay(workload))
        workload->static_graph = static_graph_read(planned->binary, planned->path);
    if (planned->binary)
        planned->calls = call_sites_read(planned->binary, planned->path);
    planned->candidates = candidates_make(workload, inputs->goal, inputs->algorithm);
    planned->predicted = inputs->no_predict ? NULL : predict_unseen(workload);
}

struct error *plan_make(const struct plan_inputs *inputs, struct planned_module **out)
{
    const struct profile *profile = inputs->profile;
    CLEANUP(plan) struct planned_module *all = NULL;
    EACH (module, profile->modules)
        arrput(all, (struct planned_module){0});
    TRY(plan_find_builds(inputs, all));
    TRY(make_workloads(inputs, all));
    TRY(keep_useful_modules(profile, all, out));
    plan_name_files(inputs, *out);

    EACH (planned, *out)
        find_orders(inputs, planned);
    if (inputs->revises)
        plan_revise(inputs, *out);
    if (inputs->edits)
        TRY(plan_edit(*out, inputs->edits));
    plan_choose(*out, 0);
    EACH (planned, *out)
        plan_find_spellings(planned, inputs->folder);
    return NULL;
}

void plan_cleanup(struct planned_module **plan)
{
    EACH (planned, *plan) {
        free(planned->name);
        free(planned->path);
        binary_free(planned->binary);
        workload_cleanup(&planned->workload);
        candidates_cleanup(&planned->candidates);
        arrfree(planned->predicted);
        arrfree(planned->newcomers);
        order_file_cleanup(&planned->earlier);
        arrfree(planned->leftovers);
        arrfree(planned->old_spellings);
        arrfree(planned->calls);
        order_cleanup(&planned->order);
    }
    arrfree(*plan);
}

static size_t close_count(const struct planned_module *planned)
{
    size_t count = 0;
    EACH (candidate, planned->candidates)
        count += candidate->is_close;
    return count;
}

size_t plan_close_count(const struct planned_module *plan)
{
    size_t most = 1;
    EACH (planned, plan)
        most = MAX(most, close_count(planned));
    return most;
}

void plan_choose(struct planned_module *plan, size_t rank)
{
    EACH (planned, plan) {
        const struct candidate *chosen =
            &planned->candidates[rank < close_count(planned) ? rank : 0];
        order_cleanup(&planned->order);
        planned->order = order_make(&planned->workload, chosen, planned->predicted,
                                    planned->leftovers, planned->earlier.names);
    }
}

struct code_range *plan_code_in(const struct planned_module *planned, const char *path,
                                const struct symbol_search *symbols)
{
    CLEANUP(binary) struct binary *binary = NULL;
    if (!succeeded(binary_load(path, symbols, &binary)) || !binary->has_symbols)
        return NULL;
    CLEANUP(order_check)
    struct order_check check =
        order_check_first(planned->order.names, planned->order.ran_names, binary);
    struct code_range *code = NULL;
    EACH (function, check.listed)
        arrput(code, ((struct code_range){(*function)->start, (*function)->size}));
    return code;
}

static void put_linker_order(const struct planned_module *planned, const struct linker *linker,
                             const char *folder, struct batched_file **batch)
{
    const char *const *names = planned_spellings(planned);
    CLEANUP(section_map) struct section_map map = section_map_for(names, planned->binary);
    AUTO_ARRAY uint8_t *order = NULL;
    if (linker == &linker_lld)
        order_file_write(&order, names, &planned->earlier);
    else if (linker->write_names)
        linker->write_names(&order, names, planned->binary);
    else
        linker->write(&order, names, &map);
    AUTO_FREE char *path = plan_file_path(folder, planned->name, linker);
    file_batch_put(batch, path, order, arrlenu(order));
}

static void put_namesakes(const struct planned_module *planned, const char *order_path,
                          bool has_same_order, struct batched_file **batch)
{
    AUTO_FREE char *path = order_file_sibling(order_path, NAMESAKES_SUFFIX);
    CLEANUP(namesakes) struct namesakes namesakes = {0};
    if (planned->binary && planned->binary->platform == PLATFORM_ELF)
        namesakes =
            namesakes_of(planned->order.names, planned_spellings(planned), planned->binary,
                         planned->calls, has_same_order ? &planned->earlier.namesakes : NULL);
    AUTO_ARRAY uint8_t *text = NULL;
    namesakes_write(&text, &namesakes);
    if (text || path_exists(path))
        file_batch_put(batch, path, text, arrlenu(text));
}

void plan_put_files(const struct planned_module *plan, const struct linker *linker,
                    const char *folder, struct batched_file **batch)
{
    AUTO_ARRAY struct manifest_entry *manifest = NULL;
    EACH (planned, plan) {
        const struct linker *own = linker ? linker : planned->linker;
        if (!text_equal(own->extension, linker_lld.extension))
            put_linker_order(planned, &linker_lld, folder, batch);
        put_linker_order(planned, own, folder, batch);
        AUTO_FREE char *path = plan_file_path(folder, planned->name, &linker_lld);
        bool has_same_order = !batched_file_differs(file_batch_find(*batch, path));
        put_namesakes(planned, path, has_same_order, batch);
        arrput(manifest, ((struct manifest_entry){planned->name, planned->path, planned->id,
                                                  planned->goal, has_same_order}));
    }
    manifest_update(folder, manifest, batch);
}

struct error *plan_write(const struct planned_module *plan, const struct linker *linker,
                         const char *folder)
{
    CLEANUP(file_batch) struct batched_file *batch = NULL;
    plan_put_files(plan, linker, folder, &batch);
    TRY(folder_create(folder, 0777));
    return file_batch_commit(batch);
}
