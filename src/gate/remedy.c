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

static void add_recording(char **command, const char *training, const char *capture,
                          const struct run_rules *rules)
{
    const struct record_options *options = &rules->record_options;
    if (rules->prepare) {
        text_append(command, "sh");
        add_option(command, "-c", rules->prepare);
        text_append(command, " && ");
    }
    text_append(command, "huddle record -o %s", capture);
    add_option(command, "--until", options->until);
    add_option(command, "--ready", rules->ready.text);
    EACH (module, options->modules)
        add_option(command, "--module", *module);
    EACH (name, options->excluded)
        add_option(command, "--exclude", *name);
    EACH (path, options->symbols.paths)
        add_option(command, "--symbols", *path);
    AUTO_FREE char *program = shell_program(training);
    AUTO_FREE char *quoted = shell_quote(training);
    text_append(command, program ? " -- %s" : " -- sh -c %s", program ? training : quoted);
    text_append(command, rules->allow_failure ? "; " : " && ");
}

static char *renewal(const char *folder, const struct run_sources *runs)
{
    char *command = NULL;
    AUTO_FREE char *captures = NULL;
    EACH (path, runs->captures)
        add_word(&captures, *path);
    EACH (training, runs->trainings) {
        AUTO_FREE char *capture = text_format("run%td.hud", training - runs->trainings + 1);
        add_recording(&command, *training, capture, runs->rules);
        add_word(&captures, capture);
    }
    text_append(&command, "huddle order%s", captures);
    EACH (path, runs->rules->record_options.symbols.paths)
        add_option(&command, "--symbols", *path);
    if (!text_equal(folder, "."))
        add_option(&command, "-o", folder);
    return command;
}

char *remedy_for(struct findings *modules, const struct run_sources *runs)
{
    char *command = NULL;
    EACH (findings, modules) {
        if (!findings_need_renewal(findings))
            continue;
        AUTO_FREE char *folder = path_folder(findings->place->path);
        command = command ?: renewal(folder, runs);
        findings->failure = error_hint(findings->failure, "renew it, and link again: %s", command);
        if (!findings->has_names)
            text_append(&findings->failure->hint, "; that takes the build with its symbols");
        else if (!findings->gain.news && findings->verdict == VERDICT_GAIN_LOST)
            text_append(&findings->failure->hint,
                        "; but no function that ran is new, so if the order was made from more "
                        "runs than these, check with them all");
    }
    return command;
}
