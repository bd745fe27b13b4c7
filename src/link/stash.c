#include "link/stash.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/minder.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/terminal.h"
#include "base/text.h"
#include "symbols/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>

enum {
    JOURNAL_LIMIT = 64 << 20,
    LONGEST_ABSENCE = 30 * 24 * 60 * 60,
    LONG_AGO = 24 * 60 * 60, // not 0, which some build tools take for a missing file
};

static const double longest_wait_seconds = 5; // for a killed huddle's build to end

// The journal is a list of NUL-terminated paths: the folder that huddle ran in, then each file.
// The original of the nth is the file named n. Once committed, it only leads to the stand-ins.
struct stash {
    char *folder; // held for as long as its huddle or a build of that huddle lives
    int journal;  // locked for as long as its huddle lives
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
    arrput(folders, folder_of_user("/var/tmp"));
    arrput(folders, folder_of_user("/tmp"));
    return folders;
}

// Takes over both.
static struct stash *stash_new(char *folder, int journal)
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
    AUTO_STRINGS char **bases = state_folders();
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

static struct entry *add_entry(struct stash *stash, const char *path)
{
    size_t index = arrlenu(stash->entries);
    struct entry entry = {must_strdup(path), next_original(stash)};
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
        add_entry(stash, path);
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

static void remove_stand_ins(const char *file)
{
    for (enum stand_in which = 0; which < STAND_IN_COUNT; which++) {
        AUTO_FREE char *path = stash_stand_in(file, which);
        unlink(path);
    }
}

static void forget_entries(struct stash *stash)
{
    EACH (entry, stash->entries) {
        remove_stand_ins(entry->path);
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
static struct error *put_back_by_force(const struct stash *stash, const struct entry *entry)
{
    if (succeeded(put_back(entry)))
        return NULL;
    EACH (other, stash->entries)
        remove_stand_ins(other->path);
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

// A linker that was killed leaves a file with no valid header, or one that is not yet executable.
static bool was_built_since(const struct entry *entry, const struct stat *journal)
{
    struct stat now, then;
    return stat(entry->path, &now) == 0 && modified_ns(&now) > modified_ns(journal) &&
           stat(entry->original, &then) == 0 && now.st_size > 0 &&
           !(then.st_mode & ~now.st_mode & S_IXUSR) &&
           (build_id_of_file(entry->path).text[0] || !build_id_of_file(entry->original).text[0]);
}

// A file that was moved or unpacked there since keeps its old time, so it may be either the user's
// or huddle's. huddle's own are links to its stand-ins.
static void keep_if_unknown(const struct entry *entry, const struct stat *journal)
{
    struct stat now;
    if (stat(entry->path, &now) != 0 || now.st_nlink > 1 ||
        timespec_ns(now.st_ctim) <= modified_ns(journal) ||
        modified_ns(&now) > modified_ns(journal) ||
        file_contents_equal(entry->path, entry->original))
        return;
    AUTO_FREE char *aside = text_format("%s.displaced", entry->path);
    if (!path_exists(aside) && rename(entry->path, aside) == 0)
        say("what was in its place is now %s", path_short(aside));
}

static void adopt_entries(struct stash *stash, const uint8_t *journal, const struct stat *info)
{
    struct reader paths = reader_over(journal, arrlenu(journal));
    bool project_exists = path_exists(read_string(&paths));
    for (const char *file; project_exists && *(file = read_string(&paths));) {
        struct entry *entry = add_entry(stash, file);
        AUTO_FREE char *folder = path_folder(file);
        drafts_clear(folder);
        if (was_built_since(entry, info))
            unlink(entry->original);
        if (path_exists(entry->original) && !is_untouched(entry)) {
            say("restoring %s, which an interrupted run left changed", path_short(file));
            keep_if_unknown(entry, info);
        }
    }
}

// The minder of a killed huddle's build holds the folder until that build has ended.
static bool await_release(int folder)
{
    for (double deadline = deadline_after(longest_wait_seconds); leftover_is_held(folder);) {
        if (errno != EWOULDBLOCK || clock_now() > deadline)
            return errno != EWOULDBLOCK;
        usleep(2000);
    }
    return true;
}

// The project may have been moved, or be on a drive that is not mounted. This is said only once.
static bool awaits_project(const char *folder, const char *project, const struct stat *journal)
{
    if (path_exists(project) || time(NULL) - journal->st_mtime > LONGEST_ABSENCE)
        return false;
    AUTO_FREE char *mark = path_join(folder, "said");
    if (mkdir(mark, 0700) == 0)
        warn_of(error_hint(
            error_new("an interrupted run changed files in %s, which is not there now", project),
            "they are put back if it returns within 30 days; the originals are in %s", folder));
    return true;
}

static void clear_without_restoring(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "committed");
    AUTO_ARRAY uint8_t *bytes = NULL;
    if (succeeded(file_read(path, JOURNAL_LIMIT, &bytes))) {
        struct reader paths = reader_over(bytes, arrlenu(bytes));
        read_string(&paths); // the project
        for (const char *file; *(file = read_string(&paths));)
            remove_stand_ins(file);
    }
    folder_remove(folder);
}

static void recover(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "journal");
    AUTO_CLOSE int hold = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int journal = open(path, O_RDWR | O_CLOEXEC);
    if (journal < 0 && errno != ENOENT)
        return;
    if (journal < 0 || lseek(journal, 0, SEEK_END) == 0) { // not begun, or committed
        if (!leftover_is_held(hold))
            clear_without_restoring(folder);
        return;
    }
    struct stat info;
    AUTO_ARRAY uint8_t *bytes = NULL;
    if (flock(journal, LOCK_EX | LOCK_NB) != 0 || !await_release(hold) ||
        fstat(journal, &info) != 0 || !succeeded(file_read(path, JOURNAL_LIMIT, &bytes)) ||
        awaits_project(folder, (const char *)bytes, &info))
        return;
    CLEANUP(stash) struct stash *stash = stash_new(must_strdup(folder), dup(journal));
    adopt_entries(stash, bytes, &info);
}

void stash_recover(void)
{
    AUTO_STRINGS char **bases = state_folders();
    EACH (base, bases) {
        AUTO_FREE char *prefix = path_join(*base, "stash-");
        AUTO_STRINGS char **folders = folder_is_private(*base) ? leftovers_list(prefix) : NULL;
        EACH (folder, folders)
            recover(*folder);
    }
}
