#include "stash/source_watch.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/text.h"
#include "build-hook/protocol.h"

#include <time.h>
#include <xxhash.h>

enum {
    MOST_HASHED_BYTES = 64 << 20
};

struct file_state {
    int64_t modified; // 0 if it is missing
    int64_t size;
    uint64_t hash; // of a source, which a build may write again as it was
    bool is_source, is_generated;
};

struct source_watch {
    struct watched_file {
        char *key;
        struct file_state value;
    } * files;
    int64_t start_ns;
    bool saw_edit;
};

static bool is_source(const char *path)
{
    return path_is_source(path) || path_is_build_file(path);
}

static uint64_t hash_of(const char *path, const struct stat *info)
{
    AUTO_ARRAY uint8_t *bytes = NULL;
    return succeeded(file_read(path, MOST_HASHED_BYTES, &bytes))
               ? XXH3_64bits(bytes, arrlenu(bytes))
               : (uint64_t)modified_ns(info);
}

static void add_if_source(const char *path, const struct stat *info, void *context)
{
    struct source_watch *watch = context;
    if (is_source(path))
        shput(watch->files, path,
              ((struct file_state){modified_ns(info), info->st_size, hash_of(path, info), true}));
}

int64_t wall_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return timespec_ns(now);
}

struct source_watch *source_watch_new(void)
{
    struct source_watch *watch = must_calloc(1, sizeof *watch);
    sh_new_arena(watch->files);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now); // no earlier than any file's time
    watch->start_ns = timespec_ns(now);
    while (wall_clock_ns() <= watch->start_ns) // or an edit could get an earlier time
        usleep(1000);
    AUTO_FREE char *here = path_resolve(".");
    folder_walk(here, add_if_source, watch);
    return watch;
}

void source_watch_free(struct source_watch *watch)
{
    if (watch)
        shfree(watch->files);
    free(watch);
}

void source_watch_add_objects(struct source_watch *watch, char *const *paths, bool are_as_wanted)
{
    EACH (path, paths) {
        struct stat info;
        if (stat(*path, &info) != 0 || (!are_as_wanted && shgeti(watch->files, *path) >= 0))
            continue;
        // A time in the future is no sign of a change.
        bool is_new = !are_as_wanted && modified_ns(&info) > watch->start_ns &&
                      timespec_ns(info.st_ctim) > watch->start_ns;
        shput(watch->files, *path,
              ((struct file_state){is_new ? 0 : modified_ns(&info), info.st_size}));
    }
}

char *source_watch_variable(const struct source_watch *watch)
{
    return text_format(HOOK_NEW_SINCE "=%lld", (long long)watch->start_ns);
}

void source_watch_add_read(struct source_watch *watch, const char *hook_folder)
{
    AUTO_FREE char *list = path_join(hook_folder, HOOK_NEW_FILES_NAME);
    AUTO_ARRAY uint8_t *bytes = NULL;
    if (!succeeded(file_read(list, SIZE_MAX, &bytes)))
        return;
    unlink(list);
    AUTO_FREE char *here =
        path_resolve("."); // where any source that is not watched yet is a build's
    for (struct reader in = reader_over(bytes, arrlenu(bytes)); reader_left(&in);) {
        AUTO_FREE char *path = path_resolve(read_string(&in));
        struct stat info;
        if (is_source(path) && !path_is_inside(path, here) && !path_is_inside(path, hook_folder) &&
            stat(path, &info) == 0 && timespec_ns(info.st_ctim) > watch->start_ns &&
            shgeti(watch->files, path) < 0)
            shput(watch->files, path, (struct file_state){.is_source = true});
    }
}

enum change {
    UNTOUCHED,
    REWRITTEN, // as it was
    CHANGED,
};

static enum change look_again(struct watched_file *file)
{
    struct file_state before = file->value, *now = &file->value;
    struct stat info = {0};
    bool exists = stat(file->key, &info) == 0;
    now->modified = exists ? modified_ns(&info) : 0;
    now->size = info.st_size;
    if (now->modified == before.modified && now->size == before.size)
        return UNTOUCHED;
    if (!now->is_source) // a build may clear away the objects that it has linked
        return exists ? CHANGED : REWRITTEN;
    now->hash = exists ? hash_of(file->key, &info) : 0;
    return now->hash == before.hash ? REWRITTEN : CHANGED;
}

struct error *source_watch_check(struct source_watch *watch, repeatable_step *repeat, void *context)
{
    AUTO_ARRAY ptrdiff_t *suspects = NULL;
    for (ptrdiff_t i = 0; i < shlen(watch->files); i++)
        if (!watch->files[i].value.is_generated && look_again(&watch->files[i]) == CHANGED)
            arrput(suspects, i);
    if (!suspects)
        return NULL;
    CLEANUP(error) struct error *err = repeat(context);

    AUTO_ARRAY char **edited = NULL;
    EACH (suspect, suspects) {
        struct watched_file *file = &watch->files[*suspect];
        file->value.is_generated = look_again(file) != UNTOUCHED;
        if (!file->value.is_generated)
            arrput(edited, (char *)path_short(file->key));
    }
    if (!edited)
        return TAKE(err);
    watch->saw_edit = true;
    AUTO_FREE char *names = text_list(edited, 3);
    return error_hint(error_new("%s changed while huddle was at work", names),
                      "its builds would differ in more than is being judged; run it again, and "
                      "leave the code alone meanwhile");
}

bool source_watch_saw_edit(const struct source_watch *watch)
{
    return watch->saw_edit;
}

struct newness {
    int64_t since_ns;
    bool is_found;
};

static void note_if_new(const char *path, const struct stat *info, void *context)
{
    struct newness *newness = context;
    newness->is_found |=
        modified_ns(info) >= newness->since_ns && (is_source(path) || text_ends_with(path, ".o"));
}

bool sources_written_since(int64_t wall_ns)
{
    struct newness newness = {wall_ns};
    folder_walk(".", note_if_new, &newness);
    return newness.is_found;
}
