#include "gate/remedy.h"

#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "gate/build_command.h"

static void add_word(char **command, const char *word)
{
    AUTO_FREE char *quoted = shell_quote(word);
    text_append(command, " %s", quoted);
}

static void add_option(char **command, const char *option, const char *value)
{
    if (!value)
        return;
    add_word(command, option);
    add_word(command, value);
}

static void add_trainings(char **command, char *const *trainings, const struct run_rules *rules)
{
    EACH (training, trainings)
        add_option(command, "--train", *training);
    add_option(command, "--until", rules->record_options.until);
    add_option(command, "--ready", rules->ready.text);
    add_option(command, "--prepare", rules->prepare);
    if (rules->timeout > 0)
        text_append(command, " --timeout %g", rules->timeout);
    if (rules->allow_failure)
        add_word(command, "--allow-failure");
    EACH (module, rules->record_options.modules)
        add_option(command, "--module", *module);
    EACH (name, rules->record_options.excluded)
        add_option(command, "--exclude", *name);
}

static bool has_departures(const struct findings *findings)
{
    return findings->has_gain && gain_chief_loss(&findings->gain) == LOSS_OF_DEPARTURES;
}

// Only `optimize` gives a module its first order, and only `order` does without a link.
static char *start_command(const char *folder, const struct findings *findings,
                           const struct findings *modules)
{
    if (!findings->is_local)
        return must_strdup("huddle order");
    bool adds_module = false;
    EACH (other, modules)
        adds_module |= findings_need_renewal(other) && has_departures(other);
    char *command = must_strdup(adds_module ? "huddle optimize" : "huddle refresh");
    AUTO_FREE char *build = build_command_for(folder, findings->binary->path);
    add_option(&command, "--build", build ?: "YOUR_BUILD");
    return command;
}

static char *renewal(const char *folder, const struct findings *findings,
                     const struct findings *modules, const struct run_sources *runs)
{
    char *command = start_command(folder, findings, modules);
    if (findings->is_local && (runs->captures || !runs->trainings))
        add_option(&command, "--train", "YOUR_RUN");
    EACH (path, findings->is_local ? NULL : runs->captures)
        add_word(&command, *path);
    add_trainings(&command, runs->trainings, runs->rules);
    EACH (path, runs->rules->record_options.symbols.paths)
        add_option(&command, "--symbols", *path);
    EACH (other, modules)
        add_option(&command, "--symbols", other->symbols_path);
    if (!text_equal(folder, "."))
        add_option(&command, "-o", folder);
    return command;
}

static const char *caveat_of(const struct findings *findings)
{
    if (!findings->has_names)
        return "Without symbols, a link that lacks the order looks the same.";
    switch (gain_chief_loss(&findings->gain)) {
    case LOSS_OF_DEPARTURES:
        return "Then have your build link that module with its new order too.";
    case LOSS_OF_IDLE_CODE:
        return "Most of the loss is from listed functions that did not run. If the order was made "
               "from more runs than these, check with them all instead.";
    case LOSS_OF_SPARSE_CODE:
        return "Most of what ran lies far apart in the order. If that was made from more runs than "
               "these, check with them all instead.";
    default:
        return NULL;
    }
}

struct remedy remedy_for(struct findings *modules, const struct run_sources *runs)
{
    struct remedy remedy = {0};
    EACH (findings, modules) {
        if (!findings_need_renewal(findings))
            continue;
        AUTO_FREE char *folder = path_folder(findings->place->path);
        const char *caveat = caveat_of(findings);
        if (!remedy.command) {
            remedy.command = renewal(folder, findings, modules, runs);
            remedy.links = findings->is_local;
        }
        remedy.caveat = remedy.caveat ?: caveat;
        findings->failure =
            error_hint(findings->failure, "run `%s`%s%s%s", remedy.command,
                       remedy.links ? "" : ", and link again", caveat ? ". " : "", caveat ?: "");
    }
    return remedy;
}
