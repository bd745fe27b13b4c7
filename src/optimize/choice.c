#include "optimize/choice.h"

#include "base/text.h"

// A smaller saving could hardly be proven, and is not worth another file in the user's build.
static const double least_share_of_memory = 0.01;
enum {
    LEAST_BYTES_SAVED = 64 * 1024,
    LEAST_BYTES_IN_MODULE = 16 * 1024,
};

const char *const technique_state_names[] = {"skipped", "skipped", "applied", "offered",
                                             "rejected"};

void choice_cleanup(struct choice *choice)
{
    for (size_t id = 0; id < TECHNIQUE_COUNT; id++) {
        free(choice->outcomes[id].reason);
        strings_cleanup(&choice->outcomes[id].modules);
        judgements_cleanup(&choice->outcomes[id].judgements);
    }
    *choice = (struct choice){0};
}

void choice_settle(struct choice *choice, technique_set set, enum technique_state state,
                   const char *reason, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(reason);
    text[strcspn(text, "\n")] = '\0'; // a run's output may follow
    EACH_TECHNIQUE_IN (id, set) {
        free(choice->outcomes[id].reason);
        choice->outcomes[id].reason = must_strdup(text);
        choice->outcomes[id].state = state;
    }
}

technique_set choice_in_state(const struct choice *choice, enum technique_state state)
{
    technique_set set = 0;
    EACH_TECHNIQUE_IN (id, ALL_TECHNIQUES)
        set |= choice->outcomes[id].state == state ? TECHNIQUE_BIT(id) : 0;
    return set;
}

technique_set choice_with_price(const struct choice *choice)
{
    technique_set set = 0;
    EACH_TECHNIQUE_IN (id, ALL_TECHNIQUES)
        set |= choice->outcomes[id].has_price ? TECHNIQUE_BIT(id) : 0;
    return set;
}

technique_set choice_for_module(const struct choice *choice, technique_set set, const char *name)
{
    technique_set own = set & ONLY_FUNCTIONS;
    EACH_TECHNIQUE_IN (id, set)
        own |= strings_contain(choice->outcomes[id].modules, name) ? TECHNIQUE_BIT(id) : 0;
    return own;
}

void choice_share_saving(struct choice *choice, technique_set set, double bytes)
{
    double expected = 0;
    EACH_TECHNIQUE_IN (id, set)
        expected += choice->outcomes[id].bytes_saved;
    bool is_alone = !(set & (set - 1));
    EACH_TECHNIQUE_IN (id, set) {
        struct technique_outcome *outcome = &choice->outcomes[id];
        outcome->bytes_saved = bytes * (expected > 0 ? outcome->bytes_saved / expected : is_alone);
        outcome->is_saving_measured = true;
    }
}

// What the model says of one technique, over all the modules.
struct prospects {
    char **free_modules, **priced_modules; // arrays of borrowed names
    char **kept_modules;                   // likewise: those that have it from an earlier run
    const char *obstacle;
    double bytes_saved;
    bool saves_time, is_possible;
};

struct module_in_hand {
    const struct optimize_request *request;
    const struct training *training;
    char *name;
    struct technique_subject subject;
    technique_set kept_earlier;
    bool is_relinked;
};

// An order is put in the place of any that the build has. Any other technique stays if the build
// has it; but the original may have it only from huddle's last run.
static void consider(const struct module_in_hand *module, enum technique_id id,
                     struct prospects *prospects)
{
    const struct technique *technique = link_techniques[id];
    const struct elf_file *file = module->subject.file;
    bool is_order = id == TECHNIQUE_FUNCTIONS || id == TECHNIQUE_DATA;
    bool was_kept = module->kept_earlier & TECHNIQUE_BIT(id);
    bool has_it = !is_order && technique->has_taken(file, NULL);
    bool build_has_it = has_it && was_kept && module->is_relinked;
    if (build_has_it)
        arrput(prospects->kept_modules, module->name);
    if (build_has_it || module->request->without & TECHNIQUE_BIT(id))
        return;
    struct forecast forecast = technique->forecast(&module->subject);
    forecast.saves_time |= (module->training->promising & TECHNIQUE_BIT(id)) != 0;
    forecast.saves_time &= !(module->training->futile & TECHNIQUE_BIT(id));
    if (was_kept && !module->is_relinked && (has_it || is_order))
        forecast = (struct forecast){.bytes_saved = forecast.bytes_saved, .saves_time = true};
    else if (has_it && !forecast.obstacle)
        forecast.obstacle = "the build does that already";
    if (forecast.obstacle) {
        prospects->obstacle = forecast.obstacle;
        return;
    }
    prospects->is_possible = true;
    forecast.saves_time |= (module->request->named & TECHNIQUE_BIT(id)) != 0;
    if (!forecast.saves_time && forecast.bytes_saved < LEAST_BYTES_IN_MODULE)
        return;
    prospects->saves_time |= forecast.saves_time;
    prospects->bytes_saved += (double)forecast.bytes_saved;
    if (technique->price && !(technique->is_paid && technique->is_paid(file)))
        arrput(prospects->priced_modules, module->name);
    else
        arrput(prospects->free_modules, module->name);
}

static void consider_module(const struct optimize_request *request, const struct training *training,
                            const struct planned_module *planned, bool is_relinked,
                            struct prospects all[TECHNIQUE_COUNT])
{
    CLEANUP(elf_file) struct elf_file file = {0};
    if (!succeeded(elf_file_open(planned->path, &file)))
        return;
    AUTO_ARRAY struct code_range *code =
        plan_code_in(planned, planned->path, &request->run->record_options.symbols);
    struct module_in_hand module = {
        request,
        training,
        planned->name,
        {&file, code, planned->order.bytes, request_times_cold_starts(request),
         request->goal != GOAL_STARTUP},
        .is_relinked = is_relinked,
    };
    AUTO_FREE char *order_path = plan_file_path(request->output, planned->name, &linker_lld);
    error_free(techniques_read(order_path, &module.kept_earlier));
    EACH_TECHNIQUE_IN (id, ALL_TECHNIQUES)
        consider(&module, id, &all[id]);
}

static void add_names(char ***to, char *const *names)
{
    EACH (name, names)
        strings_add_once(to, *name);
}

// Where only some modules would pay the price, the others have the technique without being asked.
static void choose(struct choice *choice, const struct optimize_request *request,
                   enum technique_id id, const struct prospects *prospects, double least_bytes)
{
    struct technique_outcome *outcome = &choice->outcomes[id];
    technique_set bit = TECHNIQUE_BIT(id);
    outcome->bytes_saved = prospects->bytes_saved;
    add_names(&outcome->modules, prospects->kept_modules);
    add_names(&outcome->modules, prospects->free_modules);
    outcome->has_price =
        prospects->priced_modules && (!outcome->modules || request->accepted & bit);
    if (outcome->has_price)
        add_names(&outcome->modules, prospects->priced_modules);

    if (request->without & bit)
        choice_settle(
            choice, bit, STATE_SKIPPED, "--without names it%s",
            prospects->kept_modules ? ", but the build has it until you take its flags out" : "");
    else if (id == TECHNIQUE_FUNCTIONS)
        choice_settle(choice, bit, STATE_APPLIED, "it is proven with the rest");
    else if (link_techniques[id]->needs_order && request->without & ONLY_FUNCTIONS)
        choice_settle(choice, bit, STATE_SKIPPED, "it needs the functions in order");
    else if (prospects->kept_modules)
        choice_settle(choice, bit, STATE_APPLIED, "the build has it from an earlier run");
    else if (!prospects->is_possible)
        choice_settle(choice, bit, STATE_SKIPPED, "%s", prospects->obstacle ?: "no module is ELF");
    else if (!prospects->saves_time && prospects->bytes_saved < least_bytes)
        choice_settle(choice, bit, STATE_SKIPPED, "there is too little for it to gain");
    else
        choice_settle(choice, bit, STATE_OPEN, "the order was not safe to build on");
}

// The first link goes without blocks, as their profile is recorded from it.
static void choose_as_listed(struct choice *choice, const char *folder,
                             const struct planned_module *plan)
{
    EACH (planned, plan) {
        AUTO_FREE char *order_path = plan_file_path(folder, planned->name, &linker_lld);
        technique_set listed;
        error_free(techniques_read(order_path, &listed));
        EACH_TECHNIQUE_IN (id, listed)
            strings_add_once(&choice->outcomes[id].modules, planned->name);
        choice_settle(choice, listed & ~TECHNIQUE_BIT(TECHNIQUE_BLOCKS), STATE_OPEN,
                      "it is listed");
    }
}

void choice_make(struct choice *choice, const struct optimize_request *request,
                 const struct planned_module *plan, const struct training *training,
                 bool are_relinked)
{
    double saved_by_order = choice->outcomes[TECHNIQUE_FUNCTIONS].bytes_saved;
    choice_cleanup(choice);
    if (request->refreshes) {
        choose_as_listed(choice, request->output, plan);
        return;
    }
    struct prospects all[TECHNIQUE_COUNT] = {0};
    EACH (planned, plan)
        consider_module(request, training, planned, are_relinked, all);
    if (are_relinked) // so only the originals could show that
        all[TECHNIQUE_FUNCTIONS].bytes_saved = saved_by_order;
    double least_bytes = MAX(LEAST_BYTES_SAVED, least_share_of_memory * (double)training->peak_rss);
    EACH_TECHNIQUE_IN (id, ALL_TECHNIQUES) {
        choose(choice, request, id, &all[id], least_bytes);
        arrfree(all[id].free_modules);
        arrfree(all[id].priced_modules);
        arrfree(all[id].kept_modules);
    }
}
