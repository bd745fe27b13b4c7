#include "plan/earlier.h"

#include "base/files/path.h"
#include "base/terminal.h"
#include "link/manifest.h"
#include "order/revision.h"
#include "plan/names.h"

static bool has_races(const struct profile *profile)
{
    AUTO_ARRAY uint64_t *threads = NULL;
    EACH (call, profile->first_calls)
        arrput(threads, call->thread);
    SORT(threads, compare_uint64);
    size_t count = 0;
    EACH (thread, threads)
        count += thread == threads || thread[-1] != *thread;
    return count > MAX(arrlenu(profile->runs), 1);
}

static void earlier_lines_cleanup(struct earlier_line **lines)
{
    EACH (line, *lines)
        arrfree(line->functions);
    arrfree(*lines);
}

// The workload has the functions under the names that an order file gives them.
static struct earlier_line *follow_names(const struct planned_module *planned)
{
    const struct order_file *earlier = &planned->earlier;
    struct binary build = {planned->path, .functions = planned->workload.functions};
    CLEANUP(follower)
    struct follower *follower =
        follower_new(earlier->names, planned->binary ? &earlier->namesakes : NULL, &build);
    struct earlier_line *lines = NULL;
    EACH (name, earlier->names) {
        struct earlier_line line = {0};
        line.is_exact = follower_find(follower, *name, &line.functions) == NAME_EXACT;
        arrput(lines, line);
    }
    return lines;
}

// A file that cannot be read is as good as none.
static void revise(const struct plan_inputs *inputs, enum goal earlier_goal, bool has_races,
                   struct planned_module *planned)
{
    AUTO_FREE char *path = plan_file_path(inputs->folder, planned->name, &linker_lld);
    if (!path_is_file(path) || !succeeded(order_file_read(path, &planned->earlier)))
        return;
    CLEANUP(earlier_lines) struct earlier_line *lines = follow_names(planned);
    bool was_from_counts = earlier_goal == GOAL_BOTH || earlier_goal == GOAL_SPEED;
    bool lacks_counts = was_from_counts && planned->goal != inputs->goal;
    struct revision_inputs revision = {
        &planned->workload,
        lines,
        planned->goal,
        .has_other_goal =
            earlier_goal != GOAL_UNKNOWN && earlier_goal != planned->goal && !lacks_counts,
        .ignores_turns = lacks_counts || has_races,
    };
    bool is_revised =
        order_revise(&revision, planned->candidates, &planned->predicted, &planned->newcomers);
    if (lacks_counts && is_revised)
        planned->goal = earlier_goal;
    else if (lacks_counts)
        say("%s was for speed too, and without call counts is now only for start-up", path);
}

void plan_revise(const struct plan_inputs *inputs, struct planned_module *plan)
{
    CLEANUP(manifest) struct manifest_entry *manifest = NULL;
    error_free(manifest_read(inputs->folder, &manifest));
    bool races = has_races(inputs->profile);
    EACH (planned, plan)
        revise(inputs, manifest_goal(manifest, planned->name), races, planned);
}
