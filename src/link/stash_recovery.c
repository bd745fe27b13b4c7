// The stashes of killed runs: what is still huddle's doing goes back, and the user's work stays.
#include "base/bytes.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/stash_state.h"
#include "symbols/build_id.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

enum {
    JOURNAL_LIMIT = 64 << 20,
    LONGEST_ABSENCE = 30 * 24 * 60 * 60,
};

static const double longest_wait_seconds = 5; // for a killed huddle's build to end

// A linker that was killed leaves a file with no valid header, or one that is not yet executable.
static bool was_built_since(const struct stash_entry *entry, const struct stat *journal)
{
    struct stat now, then;
    return stat(entry->path, &now) == 0 && modified_ns(&now) > modified_ns(journal) &&
           stat(entry->original, &then) == 0 && now.st_size > 0 &&
           !(then.st_mode & ~now.st_mode & S_IXUSR) &&
           (build_id_of_file(entry->path).text[0] || !build_id_of_file(entry->original).text[0]);
}

// A file that was moved or unpacked there since keeps its old time, so it may be either the user's
// or huddle's. huddle's own are links to its stand-ins.
static void keep_if_unknown(const struct stash_entry *entry, const struct stat *journal)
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
        struct stash_entry *entry = stash_add_entry(stash, file);
        AUTO_FREE char *folder = path_folder(file);
        drafts_clear(folder);
        if (was_built_since(entry, info))
            unlink(entry->original);
        if (path_exists(entry->original) && !stash_entry_is_untouched(entry)) {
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
            stash_remove_stand_ins(file);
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
    AUTO_STRINGS char **bases = stash_bases();
    EACH (base, bases) {
        AUTO_FREE char *prefix = path_join(*base, "stash-");
        AUTO_STRINGS char **folders = folder_is_private(*base) ? leftovers_list(prefix) : NULL;
        EACH (folder, folders)
            recover(*folder);
    }
}
