// huddle's own order of functions, from the call counts of the build that it improves on.
#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "link/check/blame.h"
#include "link/check/runtimes.h"
#include "link/job.h"
#include "link/kept_link.h"
#include "link/linkers/linker.h"
#include "link/order_file.h"
#include "link/relink.h"
#include "plan/plan.h"
#include "symbols/load.h"
#include "trial/build.h"
#include "trial/techniques/technique.h"
#include "trial/variant.h"

static const double least_placed_percent = 50;

static struct error *make_orders(const struct trial *trial, struct variant *variant,
                                 struct build *build)
{
    CLEANUP(profile) struct profile profile = {0};
    TRY(variant_record(trial, variant->source, variant->set->commands, MODE_CALLS, &profile));
    build->orders = path_join(variant->folder, "orders");
    build_add_flag(build, "-ffunction-sections");
    CLEANUP(plan) struct planned_module *plan = NULL;
    TRY(plan_make(&(struct plan_inputs){&profile, .goal = GOAL_BOTH, .folder = build->orders},
                  &plan));
    return plan_write(plan, NULL, build->orders);
}

static struct error *note_link_flags(struct variant *variant, const struct build *build,
                                     const struct link_target *target)
{
    const struct link_report *report = relink_report_for(&build->relink, target);
    const struct linker *linker = linker_named(report->linker);
    if (!linker->option) {
        AUTO_FREE char *orders = shell_quote(build->orders);
        AUTO_FREE char *advice = text_format("build under: huddle relink --orders %s --", orders);
        strings_add_once(&variant->steps, advice);
        return NULL;
    }
    TRY(kept_link_write(report, target, target->order_path));
    AUTO_STRINGS char **flags = kept_link_flags(report, target->order_path);
    AUTO_FREE char *line = shell_join_array(flags);
    arrput(variant->steps, text_format("link %s with: %s", path_name(report->output), line));
    return NULL;
}

static struct error *check_module(const char *path, const struct link_target *target,
                                  struct check_totals *out)
{
    CLEANUP(binary) struct binary *binary = NULL;
    CLEANUP(order_file) struct order_file order = {0};
    TRY(binary_load(path, NULL, &binary));
    TRY(order_file_read(target->order_path, &order));
    excuse_toolchain(binary);
    CLEANUP(order_check) struct order_check check = order_check(order.names, binary);
    *out = check.totals;
    return NULL;
}

static struct error *verify(const struct trial *trial, struct variant *variant,
                            const struct build *build)
{
    uint64_t functions = 0, placed = 0;
    EACH (module, trial->modules) {
        EACH (target, build->relink.targets) {
            if (!text_equal(target->path, module->path))
                continue;
            TRY(relink_failure(&build->relink, target));
            TRY(note_link_flags(variant, build, target));
            AUTO_FREE char *path = variant_file(trial, variant, module, 0);
            struct check_totals totals = {0};
            TRY(check_module(path, target, &totals));
            functions += totals.functions;
            placed += totals.placed;
        }
    }
    if (!placed || percent(placed, functions) < least_placed_percent)
        return error_hint(error_new("the linker put only %s of %s functions in order",
                                    text_count(placed).text, text_count(functions).text),
                          "`huddle check` on the files in %s says why", path_short(build->orders));
    variant_note_verified(variant, "%s of %s functions in order", text_count(placed).text,
                          text_count(functions).text);
    return NULL;
}

const struct stage stage_order = {.before_build = make_orders, .after_build = verify};
