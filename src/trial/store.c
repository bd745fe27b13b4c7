// The trial's folder, which lets a later run go on where this one stopped.
//
// A variant counts as made once its variant.json is there. All are dropped when `fingerprint`, the
// text of everything that went into them, no longer matches.
#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/json.h"
#include "base/process/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "trial/variant.h"

#include <fcntl.h>
#include <sys/file.h>
#include <xxhash.h>

enum {
    LARGEST_HASHED_INPUT = 256 << 20,
};

struct error *store_open(struct trial *trial)
{
    const char *shown = trial->plan->folder;
    TRY(folder_check_writable(shown));
    TRY(folder_create(shown, 0777));
    trial->folder = path_resolve(shown);
    AUTO_CLOSE int lock = open(trial->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (flock(lock, LOCK_EX | LOCK_NB) != 0)
        return error_hint(error_new("another trial is using %s", shown), "wait for it to end");
    trial->lock = lock;
    lock = -1;

    AUTO_FREE char *fingerprint = path_join(trial->folder, "fingerprint");
    AUTO_FREE char *variants = path_join(trial->folder, "variants");
    AUTO_FREE char *log = path_join(trial->folder, "build.log");
    if (path_exists(fingerprint))
        return NULL;
    if (path_exists(variants) || path_exists(log))
        return error_hint(error_new("%s has files that a trial would overwrite", shown),
                          "give -o a folder of its own");
    return file_write(fingerprint, "", 0);
}

static bool is_module(const struct trial *trial, const char *path)
{
    EACH (module, trial->modules)
        if (path_same_file(module->path, path))
            return true;
    return false;
}

// The files that a command names are likely to be its input. They go by their contents, as it may
// write one anew each time.
static void append_training(char **text, const struct trial *trial, const char *set,
                            const char *command)
{
    text_append(text, "train %s=%s\n", set, command);
    AUTO_STRINGS char **words = shell_split(command);
    EACH (word, words) {
        AUTO_ARRAY uint8_t *bytes = NULL;
        if (path_is_file(*word) && !is_module(trial, *word) &&
            succeeded(file_read(*word, LARGEST_HASHED_INPUT, &bytes)))
            text_append(text, "input %s %016llx\n", *word,
                        (unsigned long long)XXH3_64bits(bytes, arrlenu(bytes)));
    }
}

static char *fingerprint_of(const struct trial *trial)
{
    const struct trial_plan *plan = trial->plan;
    const char *prepare = plan->run_rules->prepare;
    char *text = text_format("folder %s\nbuild %s\nprepare %s\nlayouts %zu\n", trial->folder,
                             plan->build, prepare ? prepare : "", (size_t)plan->layouts);
    EACH (set, plan->sets)
        EACH (command, set->commands)
            append_training(&text, trial, set->name, *command);
    EACH (module, trial->modules)
        text_append(&text, "module %s %s\n", module->path, module->id.text);
    return text;
}

struct error *store_drop_stale(const struct trial *trial)
{
    AUTO_FREE char *path = path_join(trial->folder, "fingerprint");
    AUTO_FREE char *before = file_read_small(path);
    AUTO_FREE char *now = fingerprint_of(trial);
    if (!before)
        return error_hint(error_new("the build removed %s", trial->plan->folder),
                          "give -o a folder outside the project");
    if (text_equal(before, now))
        return NULL;
    if (*before)
        say("starting afresh, as the program or its training has changed since the last trial");
    AUTO_FREE char *variants = path_join(trial->folder, "variants");
    folder_remove(variants);
    return file_write(path, now, strlen(now));
}

static bool has_all_files(const struct trial *trial, const struct variant *variant)
{
    EACH (module, trial->modules) {
        for (size_t layout = 0; layout < trial->plan->layouts; layout++) {
            AUTO_FREE char *path = variant_file(trial, variant, module, layout);
            if (!path_is_file(path))
                return false;
        }
    }
    return true;
}

bool store_load(const struct trial *trial, struct variant *variant)
{
    AUTO_FREE char *path = path_join(variant->folder, "variant.json");
    json_auto_t *root = json_load_file(path, 0, NULL);
    const char *flags = json_string_value(json_object_get(root, "flags"));
    const char *verification = json_string_value(json_object_get(root, "verification"));
    if (!flags || !has_all_files(trial, variant))
        return false;
    variant->flags = must_strdup(flags);
    variant->verification = verification ? must_strdup(verification) : NULL;
    const json_t *steps = json_object_get(root, "steps");
    for (size_t i = 0; json_is_string(json_array_get(steps, i)); i++)
        arrput(variant->steps, must_strdup(json_string_value(json_array_get(steps, i))));
    return true;
}

struct error *store_save(const struct variant *variant)
{
    json_auto_t *root =
        json_pack("{s:o, s:o, s:s?}", "flags", json_text(variant->flags), "steps",
                  json_texts(variant->steps), "verification", variant->verification);
    AUTO_FREE char *text = json_dumps(root, JSON_INDENT(2));
    AUTO_FREE char *path = path_join(variant->folder, "variant.json");
    return file_write(path, text, strlen(text));
}
