#include "link/stash.h"

#include "base/array.h"
#include "base/file.h"
#include "base/minder.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/stash_state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

enum {
    LONG_AGO = 24 * 60 * 60, // not 0, which some build tools take for a missing file
};

char **stash_bases(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char **folders = NULL;
    if (state && *state == '/')
        arrput(folders, path_join(state, "huddle"));
    else if (home && *home == '/')
        arrput(folders, path_join(home, ".local/state/huddle"));
    arrput(folders, folder_of_user("/var/tmp"));
    arrput(folders, folder_of_user("/tmp"));
    return folders;
}

struct stash *stash_new(char *folder, int journal)
{
    struct stash *stash = must_calloc(1, sizeof *stash);
    *stash = (struct stash){folder, journal};
    return stash;
}

static struct error *journal_add(struct stash *stash, const char *path)
{
    return fd_write(stash->journal, path, strlen(path) + 1)
               ? NULL
               : error_errno("cannot write a journal in %s", stash->folder);
}

// A journal says which files to overwrite, so nobody else may have had a hand in it.
static struct error *stash_open_in(const char *base, struct stash **out)
{
    TRY(folder_create(base, 0700));
    if (!folder_is_private(base))
        return error_new("%s is not yours alone", base);
    AUTO_FREE char *prefix = path_join(base, "stash-");
    CLEANUP(scratch) char *folder = scratch_create_at(prefix);
    if (!folder)
        return error_errno("cannot create a folder in %s", base);
    AUTO_FREE char *path = path_join(folder, "journal");
    int journal = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    CLEANUP(stash) struct stash *stash = stash_new(TAKE(folder), journal);
    if (journal < 0 || TEMP_FAILURE_RETRY(flock(journal, LOCK_EX)) != 0)
        return error_errno("cannot create a journal in %s", base);
    AUTO_FREE char *here = path_resolve(".");
    TRY(journal_add(stash, here));
    minder_set_witness(journal);
    *out = TAKE(stash);
    return NULL;
}

struct error *stash_open(struct stash **out)
{
    AUTO_STRINGS char **bases = stash_bases();
    CLEANUP(error) struct error *first = NULL;
    EACH (base, bases) {
        CLEANUP(error) struct error *err = stash_open_in(*base, out);
        if (!err)
            return NULL;
        first = first ? first : TAKE(err);
    }
    return error_hint(error_context(TAKE(first), "cannot keep your binaries safe"),
                      "set XDG_STATE_HOME to a folder that you can write to, with room");
}

static char *next_original(const struct stash *stash)
{
    return text_format("%s/%zu", stash->folder, arrlenu(stash->entries));
}

struct stash_entry *stash_add_entry(struct stash *stash, const char *path)
{
    size_t index = arrlenu(stash->entries);
    struct stash_entry entry = {must_strdup(path), next_original(stash)};
    arrput(stash->entries, entry);
    shput(stash->by_path, entry.path, index);
    return &stash->entries[index];
}

const char *stash_original(const struct stash *stash, const char *path)
{
    struct name_map *by_path = stash->by_path;
    ptrdiff_t at = by_path ? shgeti(by_path, path) : -1;
    return at < 0 ? NULL : stash->entries[by_path[at].value].original;
}

static struct error *remember(struct stash *stash, const char *path,
                              struct error *(*save)(const char *from, const char *to))
{
    if (stash_original(stash, path) || !path_is_file(path))
        return NULL;
    off_t length = lseek(stash->journal, 0, SEEK_END);
    AUTO_FREE char *original = next_original(stash);
    struct error *err = journal_add(stash, path);
    err = err ? err : save(path, original);
    if (!err) {
        stash_add_entry(stash, path);
        return NULL;
    }
    (void)!ftruncate(stash->journal, length);
    return error_hint(error_context(err, "cannot keep %s safe", path_short(path)),
                      "free some disk space, or set XDG_STATE_HOME to another folder");
}

struct error *stash_copy(struct stash *stash, const char *path)
{
    return remember(stash, path, file_copy);
}

struct error *stash_take(struct stash *stash, const char *path)
{
    TRY(remember(stash, path, file_link));
    if (path_is_file(path) && unlink(path) != 0)
        return error_hint(error_errno("cannot replace %s", path_short(path)),
                          "work on a build that you can write to");
    return NULL;
}

struct error *stash_age(struct stash *stash, const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    if (!path_is_file(path) || access(folder, W_OK) != 0)
        return NULL;
    TRY(remember(stash, path, file_link));
    TRY(file_copy(path, path)); // the original shares its times with the file until then
    if (utimensat(AT_FDCWD, path, (struct timespec[]){{LONG_AGO}, {LONG_AGO}}, 0) != 0)
        return error_errno("cannot set the time of %s", path_short(path));
    return NULL;
}

char *stash_stand_in(const char *path, unsigned which)
{
    AUTO_FREE char *folder = path_folder(path);
    return text_format("%s/.huddle-%d-%s", folder, which, path_name(path));
}

bool stash_entry_is_untouched(const struct stash_entry *entry)
{
    AUTO_FREE char *copy = stash_stand_in(entry->path, 0);
    struct stat now, then;
    return stat(entry->path, &now) == 0 && stat(entry->original, &then) == 0 &&
           modified_ns(&now) == modified_ns(&then) && now.st_mode == then.st_mode &&
           !path_same_file(entry->path, copy) && file_contents_equal(entry->path, entry->original);
}

static struct error *put_back(const struct stash_entry *entry)
{
    if (!path_exists(entry->original) || stash_entry_is_untouched(entry))
        return NULL;
    AUTO_FREE char *folder = path_folder(entry->path);
    TRY(folder_create(folder, 0777));
    return file_link(entry->original, entry->path);
}

struct error *stash_fill_gaps(struct stash *stash)
{
    struct stat now;
    EACH (entry, stash->entries)
        if (stat(entry->path, &now) != 0 || now.st_mtime == LONG_AGO)
            TRY(put_back(entry));
    return NULL;
}

void stash_claim_changes(struct stash *stash)
{
    futimens(stash->journal, NULL);
}

void stash_share_claims(const struct stash *stash, const char *folder)
{
    AUTO_FREE char *journal = path_join(stash->folder, "journal");
    AUTO_FREE char *link = path_join(folder, "journal");
    if (symlink(journal, link) != 0 && errno != EEXIST)
        warn_of(error_errno("cannot write to %s", folder));
}

void stash_claim_changes_through(const char *folder)
{
    AUTO_FREE char *link = path_join(folder, "journal");
    utimensat(AT_FDCWD, link, NULL, 0);
}

void stash_remove_stand_ins(const char *file)
{
    for (unsigned which = 0; which < 100; which++) {
        AUTO_FREE char *path = stash_stand_in(file, which);
        unlink(path);
    }
}

static void forget_entries(struct stash *stash)
{
    EACH (entry, stash->entries) {
        stash_remove_stand_ins(entry->path);
        free(entry->path);
        free(entry->original);
    }
    arrfree(stash->entries);
    shfree(stash->by_path);
}

void stash_commit(struct stash *stash)
{
    AUTO_FREE char *journal = path_join(stash->folder, "journal");
    AUTO_FREE char *committed = path_join(stash->folder, "committed");
    if (rename(journal, committed) != 0)
        unlink(journal);
    forget_entries(stash);
}

// On a full disk, the original needs the room that huddle's own files take.
static struct error *put_back_by_force(const struct stash *stash, const struct stash_entry *entry)
{
    if (succeeded(put_back(entry)))
        return NULL;
    EACH (other, stash->entries)
        stash_remove_stand_ins(other->path);
    if (succeeded(put_back(entry)))
        return NULL;
    unlink(entry->path);
    return put_back(entry);
}

void stash_undo(struct stash *stash)
{
    if (!stash)
        return;
    bool all_back = true;
    EACH (entry, stash->entries) {
        struct error *err =
            error_context(put_back_by_force(stash, entry), "cannot restore %s", entry->path);
        all_back &= !err;
        warn_of(error_hint(err, "it is safe in %s, and the next run tries again", entry->original));
    }
    forget_entries(stash);
    if (all_back)
        folder_remove(stash->folder);
    minder_set_witness(-1);
    close(stash->journal);
    scratch_leave(&stash->folder);
    free(stash);
}
