// A Graphviz drawing of the heaviest pairs. A whole program's are more than `dot` can lay out.
#include "export/exporter.h"

#include "base/terminal.h"
#include "base/text.h"

#include <math.h>

enum {
    MOST_LABEL_BYTES = 80
};

// Even a plain label takes backslash escapes and HTML entities.
static char *label_of(const char *name)
{
    AUTO_FREE char *plain = export_plain_text(name);
    char *label = must_strdup("");
    for (const char *at = plain; *at; at++) {
        bool starts_character = ((unsigned char)*at & 0xc0) != 0x80;
        if (at - plain >= MOST_LABEL_BYTES && starts_character) {
            text_append(&label, "...");
            break;
        }
        if (*at == '&')
            text_append(&label, "&amp;");
        else
            text_append(&label, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    return label;
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

// The larger its share of the time, or else of the calls, the deeper its colour.
static void write_node(const struct export_job *job, uint32_t function, uint8_t **out)
{
    const struct totals *totals = job->totals;
    const struct function_totals *sums = &totals->functions[function];
    double self = share(sums->self.weight, totals->samples.weight);
    AUTO_FREE char *label = label_of(job->names[function]);
    if (sums->calls)
        text_append(&label, "\\n%s call%s", text_count(sums->calls).text, plural(sums->calls));
    if (sums->total.count)
        text_append(&label, "\\n%.1f%% self, %.1f%% total", 100 * self,
                    100 * share(sums->total.weight, totals->samples.weight));
    double heat = totals->samples.count ? self : share(sums->calls, totals->calls);
    write_line(out, "  f%u [label=\"%s\", fillcolor=\"0.07 %.2f 1\"];", function, label,
               0.8 * sqrt(heat));
}

static double share_of_pair(const struct totals *totals, const struct pair_totals *pair)
{
    return share(pair_weight(pair), pair->calls ? totals->calls : totals->samples.weight);
}

static void write_edge(const struct totals *totals, const struct pair_totals *pair, uint8_t **out)
{
    write_line(out, "  f%u -> f%u [label=\" %s%s\", penwidth=%.1f%s];", pair->caller, pair->callee,
               text_count(pair_count(pair)).text, pair->calls ? "" : " sampled",
               1 + 5 * sqrt(share_of_pair(totals, pair)),
               pair->indirect_calls ? ", style=dashed" : "");
}

static struct error *write_dot(const struct export_job *job, uint8_t **out)
{
    const struct totals *totals = job->totals;
    size_t count = MIN(arrlenu(totals->pairs), job->most_pairs);
    bool is_whole = count == arrlenu(totals->pairs);
    AUTO_FREE bool *is_drawn = must_calloc(arrlenu(totals->functions), sizeof *is_drawn);
    for (size_t i = 0; i < count; i++)
        is_drawn[totals->pairs[i].caller] = is_drawn[totals->pairs[i].callee] = true;

    write_line(out, "digraph calls {\n"
                    "  rankdir=LR;\n"
                    "  node [shape=box, style=filled, fontname=\"sans-serif\"];\n"
                    "  edge [fontname=\"sans-serif\", fontsize=10];");
    for (uint32_t i = 0; i < arrlenu(totals->functions); i++)
        if (is_drawn[i] || (is_whole && totals->functions[i].self.count))
            write_node(job, i, out);
    for (size_t i = 0; i < count; i++)
        write_edge(totals, &totals->pairs[i], out);
    write_line(out, "}");
    if (!is_whole)
        say("the graph has the heaviest %s of %s pairs; for more, raise --top",
            text_count(count).text, text_count(arrlenu(totals->pairs)).text);
    return NULL;
}

const struct exporter exporter_dot = {
    .name = "dot",
    .synonyms = (const char *[]){"graphviz", "gv", NULL},
    .reader = "dot -Tsvg -O ",
    .wants_brief_names = true,
    .write = write_dot,
};
