#include "link/stash.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/file.h"
#include "base/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "symbols/elf_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

enum {
    JOURNAL_LIMIT = 64 << 20,
    LONG_AGO = 24 * 60 * 60, // not 0, which some build tools take for a missing file
};

// The journal is a list of NUL-terminated paths: the folder that huddle ran in, then each file.
// The original of the nth is the file named n.
struct stash {
    char *folder;
    int journal; // locked for as long as its huddle lives
    struct entry {
        char *path, *original;
    } * entries;
    struct name_map *by_path;
};

static char **state_folders(void)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char **folders = NULL;
    if (state && *state == '/')
        arrput(folders, path_join(state, "huddle"));
    else if (home && *home == '/')
        arrput(folders, path_join(home, ".local/state/huddle"));
    arrput(folders, text_format("/var/tmp/huddle-%u", geteuid()));
    arrput(folders, text_format("/tmp/huddle-%u", geteuid()));
    return folders;
}

// A journal says which files to overwrite, so nobody else may have had a hand in it.
static bool is_private(const char *folder)
{
    struct stat info;
    return lstat(folder, &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
           !(info.st_mode & (S_IWGRP | S_IWOTH));
}

static struct stash *stash_in(const char *folder, int open_flags)
{
    AUTO_FREE char *path = path_join(folder, "journal");
    AUTO_CLOSE int journal = open(path, O_RDWR | O_APPEND | O_CLOEXEC | open_flags, 0600);
    if (journal < 0 || flock(journal, LOCK_EX | (open_flags ? 0 : LOCK_NB)) != 0)
        return NULL;
    struct stash *stash = must_calloc(1, sizeof *stash);
    *stash = (struct stash){.folder = must_strdup(folder), .journal = journal};
    journal = -1;
    return stash;
}

static struct error *journal_add(struct stash *stash, const char *path)
{
    if (fd_write(stash->journal, path, strlen(path) + 1))
        return NULL;
    return error_hint(error_errno("cannot write a journal in %s", stash->folder),
                      "free some disk space, or set XDG_STATE_HOME to another folder");
}

struct error *stash_open(struct stash **out)
{
    AUTO_STRINGS char **bases = state_folders();
    EACH (base, bases) {
        AUTO_FREE char *folder = path_join(*base, "stash-XXXXXX");
        if (succeeded(folder_create(*base, 0700)) && is_private(*base) && mkdtemp(folder) &&
            (*out = stash_in(folder, O_CREAT))) {
            AUTO_FREE char *here = path_resolve(".");
            return journal_add(*out, here);
        }
    }
    return error_hint(error_errno("cannot keep your binaries safe in %s", bases[0]),
                      "set XDG_STATE_HOME to a folder that you can write to");
}

static struct entry *add_entry(struct stash *stash, const char *path)
{
    size_t index = arrlenu(stash->entries);
    struct entry entry = {must_strdup(path), text_format("%s/%zu", stash->folder, index)};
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
    TRY(journal_add(stash, path));
    return save(path, add_entry(stash, path)->original);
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

char *stash_stand_in(const char *path, enum stand_in which)
{
    AUTO_FREE char *folder = path_folder(path);
    return text_format("%s/.huddle-%d-%s", folder, which, path_name(path));
}

static bool is_untouched(const struct entry *entry)
{
    AUTO_FREE char *copy = stash_stand_in(entry->path, STAND_IN_OLD);
    struct stat now, then;
    return stat(entry->path, &now) == 0 && stat(entry->original, &then) == 0 &&
           modified_ns(&now) == modified_ns(&then) && now.st_mode == then.st_mode &&
           !path_same_file(entry->path, copy) && file_contents_equal(entry->path, entry->original);
}

static struct error *put_back(const struct entry *entry)
{
    if (!path_exists(entry->original) || is_untouched(entry))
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

static void remove_stand_ins(const struct entry *entry)
{
    for (enum stand_in which = 0; which < STAND_IN_COUNT; which++) {
        AUTO_FREE char *path = stash_stand_in(entry->path, which);
        unlink(path);
    }
}

static void forget_entries(struct stash *stash)
{
    EACH (entry, stash->entries) {
        remove_stand_ins(entry);
        free(entry->path);
        free(entry->original);
    }
    arrfree(stash->entries);
    shfree(stash->by_path);
}

void stash_commit(struct stash *stash)
{
    AUTO_FREE char *journal = path_join(stash->folder, "journal");
    unlink(journal);
    forget_entries(stash);
}

void stash_undo(struct stash *stash)
{
    if (!stash)
        return;
    bool all_back = true;
    EACH (entry, stash->entries) {
        struct error *err = error_context(put_back(entry), "cannot restore %s", entry->path);
        all_back &= !err;
        warn_of(error_hint(err, "it is safe in %s, and the next run tries again", entry->original));
    }
    forget_entries(stash);
    if (all_back)
        folder_remove(stash->folder);
    close(stash->journal);
    free(stash->folder);
    free(stash);
}

// A linker that was killed leaves a file with no valid header, or one that is cut short.
static bool was_built_since(const struct entry *entry, const struct stat *journal)
{
    struct stat now;
    return stat(entry->path, &now) == 0 && modified_ns(&now) > modified_ns(journal) &&
           (build_id_of_file(entry->path).text[0] || !build_id_of_file(entry->original).text[0]);
}

static void recover(const char *folder)
{
    CLEANUP(stash) struct stash *stash = NULL;
    AUTO_FREE char *path = path_join(folder, "journal");
    AUTO_ARRAY uint8_t *journal = NULL;
    struct stat info;
    if (stat(path, &info) != 0 || info.st_size == 0 ||
        !succeeded(file_read(path, JOURNAL_LIMIT, &journal)) || !(stash = stash_in(folder, 0)))
        return;

    struct reader paths = reader_over(journal, arrlenu(journal));
    bool project_exists = path_exists(read_string(&paths));
    for (const char *file; project_exists && *(file = read_string(&paths));) {
        struct entry *entry = add_entry(stash, file);
        if (was_built_since(entry, &info))
            unlink(entry->original);
        else if (path_exists(entry->original) && !is_untouched(entry))
            say("restoring %s, which an interrupted run left changed", path_short(file));
    }
}

void stash_recover(void)
{
    AUTO_STRINGS char **bases = state_folders();
    EACH (base, bases) {
        DIR *listing = is_private(*base) ? opendir(*base) : NULL;
        for (struct dirent *item; listing && (item = readdir(listing));) {
            AUTO_FREE char *folder = path_join(*base, item->d_name);
            if (text_starts_with(item->d_name, "stash-"))
                recover(folder);
        }
        if (listing)
            closedir(listing);
    }
}
