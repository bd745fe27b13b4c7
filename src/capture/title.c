#include "capture/title.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/text.h"

#include <string.h>

enum {
    LABELS_SHOWN = 4
};

void title_add_label(struct profile *profile, const char *label)
{
    size_t count = arrlenu(profile->labels);
    size_t at = LOWER_BOUND(n, count, strcmp(profile->labels[n], label) < 0);
    if (!*label || at >= MOST_LABELS || (at < count && text_equal(profile->labels[at], label)))
        return;
    const char *copy = arena_strdup(&profile->arena, label);
    arrins(profile->labels, at, copy);
    if (count == MOST_LABELS)
        (void)arrpop(profile->labels);
}

static bool is_assignment(const char *word)
{
    return word[strcspn(word, "=/")] == '=';
}

// Only env is looked through, and only if it has no options, which could take any word.
static const char *program_in(char *const *argv)
{
    if (!text_equal(path_name(argv[0]), "env"))
        return argv[0];
    char *const *word = argv + 1;
    while (*word && **word != '-' && strchr(*word, '='))
        word++;
    return *word && **word != '-' ? *word : argv[0];
}

void title_set(struct profile *profile, char *const *argv, const char *name, bool keeps_arguments)
{
    profile->program = arena_strdup(&profile->arena, program_in(argv));
    AUTO_FREE char *command = keeps_arguments ? shell_join(argv) : must_strdup("");
    AUTO_FREE char *label =
        text_format("%s%s%s", name ?: "", name && *command ? ": " : "", command);
    title_add_label(profile, label);
}

void title_settle(struct profile *profile, bool keeps_arguments)
{
    if (!profile->has_arguments)
        return;
    const char *command = profile->program;
    AUTO_STRINGS char **quoted = *command == '\'' ? shell_split(command) : NULL;
    AUTO_FREE char *first =
        quoted ? must_strdup(quoted[0]) : must_strndup(command, strcspn(command, " \t"));
    profile->program = arena_strdup(&profile->arena, is_assignment(first) ? "" : first);
    profile->has_arguments = false;
    if (keeps_arguments)
        title_add_label(profile, command);
}

char *title_of(const struct profile *profile)
{
    return profile->labels ? text_list((char *const *)profile->labels, LABELS_SHOWN)
                           : must_strdup(profile->program ?: "");
}
