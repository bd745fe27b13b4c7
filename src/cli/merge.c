#include "base/array.h"
#include "base/terminal.h"
#include "base/text.h"
#include "capture/capture.h"
#include "capture/title.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "cli/output.h"

static struct error *run(struct invocation *invocation)
{
    const char *output = NULL, *name = NULL;
    CLEANUP(input_options) struct input_options options = {.refuses_gpu = true};
    const struct option_spec specs[] = {
        {"output", "FILE", "the merged capture, which may be one of the inputs", 'o',
         .text = &output},
        {"name", "NAME", "what to call it, in place of its inputs' names and commands",
         .text = &name},
        {"binary", "FILE", "where an imported profile's functions are (repeatable)",
         .list = &options.binaries},
        OPTIONS_FOR_INPUTS(&options),
        OPTION_KEEP_ARGUMENTS(&options),
        {0},
    };
    char **captures;
    TRY(options_parse(invocation, specs, &captures));
    if (!output)
        return error_usage("name the merged capture with -o");
    if (text_equal(output, "-") && isatty(STDOUT_FILENO))
        return error_usage("a capture is binary; name a file with -o");
    if (!text_equal(output, "-"))
        TRY(output_check_capture(output));

    CLEANUP(profile) struct profile merged = {0};
    TRY(inputs_merge(captures, &options, &merged));
    if (name) {
        arrfree(merged.labels);
        title_add_label(&merged, name);
    }
    TRY(capture_write(output, &merged));
    size_t functions = arrlenu(merged.functions);
    say("merged %s recording%s of %s function%s into %s", text_count(merged.merged_count).text,
        plural(merged.merged_count), text_count(functions).text, plural(functions), output);
    return NULL;
}

const struct command command_merge = {
    .name = "merge",
    .summary = "Add up many captures into one",
    .examples = "  huddle merge captures/*.hud -o all.hud\n"
                "  huddle merge menu.hud level.hud --normalize --weight level.hud=3 -o game.hud\n"
                "  huddle merge all.hud today.hud -o all.hud\n",
    .usage = "INPUT... -o FILE [OPTIONS]",
    .details = "Captures add up by their total of calls, so a long one outweighs a short one.\n"
               "Merging in stages gives the same file as merging at once. Other tools' profiles\n"
               "are inputs too: see docs/import.md.\n",
    .run = run,
};
