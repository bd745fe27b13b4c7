#include "optimize/layouts.h"

#include "base/terminal.h"
#include "base/text.h"
#include "link/padding.h"
#include "symbols/load.h"

// By default they may take this much on top of the budget.
static const double share_for_links = 0.25;

static struct error *link_layout(struct builds *builds, bool is_ordered, size_t layout,
                                 unsigned *out)
{
    AUTO_FREE char *padding = NULL;
    TRY(padding_assemble("cc", layout, builds->scratch, &padding));
    EACH (target, builds->relink.targets)
        arrput(target->extra_arguments, must_strdup(padding));
    AUTO_FREE char *purpose =
        text_format("the %s code in layout %zu", is_ordered ? "new" : "old", layout + 1);
    return builds_make(builds, purpose, is_ordered, out);
}

// An earlier run of huddle may have left an order in the original that the build knows nothing of.
static struct error *check_is_like_original(const struct builds *builds)
{
    EACH (planned, builds->plan) {
        CLEANUP(binary) struct binary *linked = NULL;
        TRY(binary_load(builds_report(builds, planned)->output,
                        &builds->request->run->record_options.symbols, &linked));
        if (planned->binary && linked->has_symbols && !binary_has_order_of(linked, planned->binary))
            return error_new("the build links %s in another order than it had", planned->name);
    }
    return NULL;
}

static struct error *link_layouts(struct builds *builds, size_t count, struct layouts sides[2])
{
    for (size_t side = 0; side < 2; side++) {
        for (size_t layout = 1; layout < count; layout++) {
            TRY(link_layout(builds, side == 1, layout, &sides[side].slots[layout]));
            if (side == 0 && layout == 1)
                TRY(check_is_like_original(builds));
        }
    }
    return NULL;
}

static struct error *copy_layouts(struct builds *builds, size_t count, struct layouts sides[2])
{
    for (size_t side = 0; side < 2; side++)
        for (size_t layout = 1; layout < count; layout++)
            TRY(builds_copy(builds, sides[side].slots[0], &sides[side].slots[layout]));
    return NULL;
}

// After a rebuild the original cannot be linked again, as its objects are gone.
bool layouts_can_be_links(const struct builds *builds)
{
    return !builds->links_once && !builds->has_recompiled;
}

struct error *layouts_link(struct builds *builds, struct layouts sides[2], struct proof_plan *plan)
{
    struct error *err = link_layouts(builds, plan->layouts, sides);
    plan->layouts_are_links = !err;
    if (!err || builds_cannot_go_on(builds))
        return err;
    warn_of(error_hint(error_context(err, "going on with copies for layouts"),
                       "add --link-once to spare the attempt"));
    return copy_layouts(builds, plan->layouts, sides);
}

struct error *layouts_make(struct proof *proof, bool may_link, struct layouts sides[2],
                           struct proof_plan *plan)
{
    struct builds *builds = proof->builds;
    const struct optimize_request *request = builds->request;
    plan->layouts = request->layouts ?: DEFAULT_LAYOUTS;
    if (!request->layouts && proof_least_seconds(proof, plan) > proof->seconds_left)
        plan->layouts = 1; // each would take a run that a verdict needs
    double seconds = builds->seconds * (double)(2 * plan->layouts - 1);
    bool has_time = request->layouts || seconds <= share_for_links * request->budget;
    return may_link && has_time && plan->layouts > 1 && layouts_can_be_links(builds)
               ? layouts_link(builds, sides, plan)
               : copy_layouts(builds, plan->layouts, sides);
}
