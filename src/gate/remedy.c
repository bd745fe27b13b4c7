#include "gate/remedy.h"

#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/text.h"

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

// Their files come from a link, which `order` does not make.
static bool needs_build(const struct findings *modules)
{
    EACH (findings, modules)
        if (findings_need_renewal(findings) &&
            findings->kept & (TECHNIQUE_BIT(TECHNIQUE_DATA) | TECHNIQUE_BIT(TECHNIQUE_BLOCKS)))
            return true;
    return false;
}

static char *renewal(const char *folder, const struct findings *modules,
                     const struct run_sources *runs)
{
    bool builds = needs_build(modules);
    char *command = must_strdup(builds ? "huddle refresh --build YOUR_BUILD" : "huddle order");
    EACH (path, runs->captures) {
        if (builds)
            add_option(&command, "--train", "YOUR_RUN");
        else
            add_word(&command, *path);
    }
    add_trainings(&command, runs->trainings, runs->rules);
    EACH (path, runs->rules->record_options.symbols.paths)
        add_option(&command, "--symbols", *path);
    EACH (findings, modules)
        add_option(&command, "--symbols", findings->symbols_path);
    if (!text_equal(folder, "."))
        add_option(&command, "-o", folder);
    return command;
}

static const char *caveat_of(const struct findings *findings)
{
    if (!findings->has_names)
        return "Run that on the build before it is stripped. Without symbols, a link that lacks "
               "the order looks the same.";
    if (gain_loss_is_of_idle_code(&findings->gain))
        return "Most of the loss is from listed functions that did not run. If the order was made "
               "from more runs than these, check with them all instead.";
    return NULL;
}

struct remedy remedy_for(struct findings *modules, const struct run_sources *runs)
{
    struct remedy remedy = {0};
    EACH (findings, modules) {
        if (!findings_need_renewal(findings))
            continue;
        AUTO_FREE char *folder = path_folder(findings->place->path);
        const char *caveat = caveat_of(findings);
        remedy.command = remedy.command ?: renewal(folder, modules, runs);
        remedy.caveat = remedy.caveat ?: caveat;
        findings->failure = error_hint(findings->failure, "run `%s`, and link again%s%s",
                                       remedy.command, caveat ? ". " : "", caveat ?: "");
    }
    return remedy;
}
