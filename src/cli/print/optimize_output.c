#include "cli/print/optimize_output.h"

#include "base/files/path.h"
#include "base/terminal.h"
#include "link/check/summary.h"
#include "link/recipe.h"
#include "measure/decision.h"
#include "measure/results.h"

#include <math.h>

// Those that decide are shown in this order, and the last two beside them.
static const struct criterion rows[] = {
    {METRIC_WALL_TIME, .is_cold = true},
    {METRIC_WALL_TIME},
    {METRIC_PRINTED, .is_cold = true},
    {METRIC_PRINTED},
    {METRIC_PEAK_RSS},
    {METRIC_PEAK_RSS, .is_cold = true},
    {METRIC_BYTES_READ, .is_cold = true},
    {METRIC_MINOR_FAULTS},
};

static void print_heading(enum format format, enum style style, const char *text, const char *rest)
{
    if (format == FORMAT_MARKDOWN) {
        fputs("**", stdout);
        markdown_print_text(text, stdout);
        fputs("**", stdout);
    } else {
        printf("\n%s", terminal_style(stdout, style));
        terminal_put(stdout, text);
        fputs(terminal_style(stdout, STYLE_PLAIN), stdout);
    }
    print_line(format, "%s", rest);
}

static void add_row(struct table *table, const struct judgement *judgement, struct criterion row)
{
    struct contrast contrast = judgement_contrast(judgement, 1, 0, row);
    table_string(table, criterion_label(row));
    for (size_t side = 0; side < 2; side++)
        table_string(
            table,
            metric_text(judgement, row.metric, judgement_typical(judgement, side, row)).text);
    table_estimate(table, &contrast.estimate);
    AUTO_FREE char *verdict = verdict_text(&contrast, row.metric);
    table_string(table, judgement_decides_by(judgement, row) ? verdict : "");
}

static void print_variance(const struct judgement *judgement, enum format format)
{
    AUTO_FREE char *text = NULL;
    for (const struct criterion *row = rows; row < rows + COUNT_OF(rows); row++) {
        struct ratio_range range = judgement_contrast(judgement, 1, 0, *row).variance;
        if (judgement_decides_by(judgement, *row) && !isnan(range.low))
            text_append(&text, "%s%s %.3f to %.3f", text ? ", " : "", criterion_label(*row),
                        range.low, range.high);
    }
    if (text)
        print_line(format, "Layout luck: %s.", text);
}

static void print_judgement(const struct judgement *judgement, enum format format)
{
    CLEANUP(table) struct table table = {0};
    TABLE_TEXTS(&table, "");
    TABLE_NUMBERS(&table, "Before", "After", "Ratio", "95% interval");
    TABLE_TEXTS(&table, "Verdict");
    for (const struct criterion *row = rows; row < rows + COUNT_OF(rows); row++)
        if (judgement_decides_by(judgement, *row) ||
            (row->metric != METRIC_PEAK_RSS && judgement_experiment(judgement, *row)))
            add_row(&table, judgement, *row);
    print_heading(format, STYLE_BOLD, judgement->sides->command, "");
    table_print(&table, format, stdout);
    if (format == FORMAT_MARKDOWN)
        putchar('\n');
    print_variance(judgement, format);
    print_method(judgement, format);
}

char *optimize_recipe(const struct optimization *job)
{
    AUTO_ARRAY struct recipe_module *modules = NULL;
    AUTO_STRINGS char **paths = NULL;
    EACH (planned, job->builds.plan) {
        const struct link_report *report = builds_report(&job->builds, planned);
        arrput(paths, optimize_order_path(job, planned));
        arrput(modules, ((struct recipe_module){planned->path, arrlast(paths),
                                                linker_named(report->linker), report}));
    }
    return recipe_text(job->request->build, job->request->output, modules);
}

static void print_kept(const struct optimization *job, enum format format)
{
    AUTO_ARRAY char **names = NULL;
    EACH (planned, job->builds.plan)
        arrput(names, (char *)path_short(planned->path));
    AUTO_FREE char *list = text_list(names, 8);
    AUTO_FREE char *heading = text_format("Kept the relinked %s.", list);
    print_heading(format, STYLE_GOOD, heading, " The next link without the order undoes it.");
    AUTO_FREE char *recipe = optimize_recipe(job);
    terminal_put(stdout, recipe); // its indented lines are code in Markdown too
}

static void print_rejected(const struct optimization *job, enum format format)
{
    AUTO_FREE char *reason = text_format(" %s.", job->rejection);
    print_heading(format, STYLE_WARNING, "No proven gain:", reason);
    EACH (planned, job->judgements ? job->builds.plan : NULL) {
        AUTO_FREE char *obstacle = link_obstacle(builds_report(&job->builds, planned));
        if (obstacle)
            print_line(format, "Not all of the order for %s could be applied: %s.", planned->name,
                       obstacle);
    }
    print_line(format, "The original is restored.");
}

static const char *noun_of(struct criterion criterion)
{
    if (criterion.metric == METRIC_PEAK_RSS)
        return "memory";
    if (criterion.metric == METRIC_PRINTED)
        return criterion.is_cold ? "in its number from cold" : "in its number";
    return criterion.is_cold ? "time from cold" : "time when warm";
}

static char *proven_differences(const struct judgement *judgement)
{
    char *lines = NULL;
    EACH (criterion, judgement->criteria) {
        struct contrast contrast = judgement_contrast(judgement, 1, 0, *criterion);
        double ratio = contrast.estimate.ratio,
               before = judgement_typical(judgement, 0, *criterion);
        if (contrast_proves(&contrast, VERDICT_FASTER) ||
            contrast_proves(&contrast, VERDICT_SLOWER))
            text_append(&lines, "    %4.1f%% %s %s, of %s\n", 100 * fabs(ratio - 1),
                        ratio < 1 ? "less" : "more", noun_of(*criterion),
                        metric_text(judgement, criterion->metric, before).text);
    }
    return lines;
}

static char *driver_flag(const struct offer *offer)
{
    char *flag = must_strdup("-Wl");
    for (const char *const *argument = offer->arguments; *argument; argument++)
        text_append(&flag, ",%s", *argument);
    return flag;
}

static void print_proven_offer(const struct offer_trial *trial, const char *folder,
                               enum format format)
{
    const struct offer *offer = trial->offer;
    AUTO_FREE char *heading = text_format("An offer, not applied: %s.", offer->name);
    print_heading(format, STYLE_GOOD, heading, "");
    EACH (judgement, trial->judgements) {
        AUTO_FREE char *lines = proven_differences(judgement);
        if (!lines)
            continue;
        print_line(format, "Proven for `%s`:", judgement->sides->command);
        printf("%s%s", lines, format == FORMAT_MARKDOWN ? "\n" : "");
    }
    AUTO_FREE char *flag = driver_flag(offer);
    AUTO_FREE char *text = text_format("The price: %s.\nIf that is acceptable:\n\n", offer->price);
    EACH (module, trial->modules) {
        text_append(&text, "    link %s with %s\n", path_name(module->planned->path), flag);
        AUTO_FREE char *path = module->source ? offer_source_path(folder, offer, module) : NULL;
        if (path)
            text_append(&text, "    and add %s to its sources\n", path);
    }
    terminal_put(stdout, text);
}

static void print_offer(const struct offer_trial *trial, const char *folder, enum format format)
{
    AUTO_FREE char *flag = driver_flag(trial->offer);
    if (trial->state != OFFER_POINTLESS && (trial->state != OFFER_PROVEN || format != FORMAT_TEXT))
        putchar('\n');
    if (trial->state == OFFER_SKIPPED)
        print_line(format, "Not measured: %s (%s); %s.", trial->offer->name, flag, trial->reason);
    else if (trial->state == OFFER_REJECTED)
        print_line(format, "Also tried: %s; %s.", trial->offer->name, trial->reason);
    else if (trial->state == OFFER_PROVEN)
        print_proven_offer(trial, folder, format);
}

void optimize_print(const struct optimization *job, enum format format)
{
    EACH (judgement, job->judgements)
        print_judgement(judgement, format);
    if (job->rejection)
        print_rejected(job, format);
    else
        print_kept(job, format);
    EACH (trial, job->offers)
        print_offer(trial, job->request->output, format);
}

static void add_technique(json_t *all, const char *name, const char *state, const char *reason)
{
    json_array_append_new(all, json_pack("{s:s, s:s, s:o}", "name", name, "state", state, "reason",
                                         json_text(reason)));
}

json_t *optimize_json(const struct optimization *job)
{
    json_t *root = results_json(job->judgements, arrlenu(job->judgements), 1);
    json_t *techniques = json_array();
    add_technique(techniques, "functions", job->rejection ? "rejected" : "applied",
                  job->rejection ?: "it is proven better");
    EACH (trial, job->offers) {
        bool is_proven = trial->state == OFFER_PROVEN;
        AUTO_FREE char *price = text_format("it is proven better, but %s", trial->offer->price);
        add_technique(techniques, trial->offer->key,
                      is_proven                        ? "offered"
                      : trial->state == OFFER_REJECTED ? "rejected"
                                                       : "skipped",
                      is_proven ? price : trial->reason ?: "the order was not safe to build on");
    }
    json_object_set_new(root, "kept", json_boolean(!job->rejection));
    json_object_set_new(root, "techniques", techniques);
    return root;
}
