// The stashes of runs that died. A watchdog undoes one at once. If that died too, the next command
// does, and has to tell what is still huddle's doing from the user's work since.
#include "base/clock.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/files/scratch.h"
#include "base/process/watchdog.h"
#include "base/terminal.h"
#include "base/text.h"
#include "stash/project_lock.h"
#include "stash/stash.h"
#include "stash/state.h"
#include "symbols/load.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

enum {
    LONGEST_ABSENCE = 30 * 24 * 60 * 60,
};

static const double longest_wait_seconds = 5; // for a watchdog to finish

static void clear_without_restoring(struct stash *stash)
{
    journal_load(stash, COMMITTED_NAME);
    stash_forget_entries(stash);
    folder_remove(stash->folder);
}

// It speaks last, since nobody may be reading.
static void undo_and_say(struct stash *stash)
{
    AUTO_STRINGS char **names = NULL;
    EACH (entry, stash->entries)
        if (entry->original && entry_needs_restoring(entry))
            arrput(names, must_strdup(path_short(entry->path)));
    stash_undo(stash);
    AUTO_FREE char *list = text_list(names, 5);
    if (names)
        say("restoring %s, which an interrupted run left changed", list);
}

struct watch {
    struct stash *stash;
    int huddle; // a socket, whose other end the watchdog of a build has too
};

static void watch(void *context)
{
    const struct watch *watch = context;
    struct stash *stash = watch->stash;
    char byte;
    TEMP_FAILURE_RETRY(fcntl(stash->journal, F_SETLKW, &(struct flock){F_RDLCK}));
    if (recv(watch->huddle, &byte, 1, MSG_DONTWAIT) == 1)
        return;
    bool is_open = journal_load(stash, JOURNAL_NAME);
    if (is_open && stash->build.folder) // a build goes on writing until it is stopped
        warn_of(products_start_answering(stash));
    fd_read(watch->huddle, &byte, 1);
    products_stop_answering(stash);
    if (stash->build.folder)
        folder_remove(stash->build.folder);
    if (is_open)
        undo_and_say(stash);
    else
        clear_without_restoring(stash);
}

struct error *stash_start_watchdog(struct stash *stash)
{
    int ends[2];
    AUTO_CLOSE int hold = open(stash->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (hold < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_hint(error_errno("cannot start a watchdog"), "check the limit on open files");
    leftover_hold(hold);
    AUTO_CLOSE int far_end = ends[1];
    AUTO_ARRAY int *kept = NULL;
    project_lock_list(&kept);
    arrput(kept, hold);
    arrput(kept, far_end);
    arrput(kept, stash->journal);
    arrput(kept, stash->listener);
    struct error *err = watchdog_fork(watch, &(struct watch){stash, far_end}, kept);
    stash->watchdog = ends[0];
    return err;
}

void stash_dismiss_watchdog(struct stash *stash)
{
    char byte = 0;
    bool is_told = stash->watchdog >= 0 && send(stash->watchdog, &byte, 1, MSG_NOSIGNAL) == 1;
    fd_cleanup(&stash->journal);
    if (is_told)
        fd_read(stash->watchdog, &byte, 1);
    fd_cleanup(&stash->watchdog);
}

// A linker that was killed leaves a file with no valid header, or one that is not yet executable.
static bool was_built_since(const struct stash_entry *entry, const struct stat *journal)
{
    struct stat now;
    return stat(entry->path, &now) == 0 && modified_ns(&now) > modified_ns(journal) &&
           (!entry->original ||
            (now.st_size > 0 && !(entry->attributes.mode & ~now.st_mode & S_IXUSR) &&
             (build_id_of_file(entry->path).text[0] ||
              !build_id_of_file(entry->original).text[0])));
}

// A file that was moved or unpacked there since keeps its old time, so it may be either the user's
// or huddle's. huddle's own are links to its slots.
static void keep_if_unknown(const struct stash_entry *entry, const struct stat *journal)
{
    struct stat now;
    if (stat(entry->path, &now) != 0 || now.st_nlink > 1 ||
        timespec_ns(now.st_ctim) <= modified_ns(journal) ||
        modified_ns(&now) > modified_ns(journal) ||
        (entry->original && file_contents_equal(entry->path, entry->original)))
        return;
    AUTO_FREE char *aside = text_format("%s.displaced", entry->path);
    if (!path_exists(aside) && rename(entry->path, aside) == 0)
        say("what was in the place of %s is now %s", path_short(entry->path), path_short(aside));
}

static void spare_later_work(struct stash *stash, const struct stat *journal)
{
    EACH (entry, stash->entries) {
        if (entry->kind == ENTRY_BUILT || !entry_needs_restoring(entry))
            continue;
        if (!was_built_since(entry, journal))
            keep_if_unknown(entry, journal);
        else if (entry->original)
            unlink(entry->original);
        else
            entry->kind = ENTRY_BUILT; // and not as it was built
    }
}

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
static bool awaits_project(const struct stash *stash, const struct stat *journal)
{
    if (!stash->entries || time(NULL) - journal->st_mtime > LONGEST_ABSENCE)
        return false;
    AUTO_FREE char *mark = path_join(stash->folder, "said");
    if (mkdir(mark, 0700) == 0)
        warn_of(
            error_hint(error_new("an interrupted run changed files in %s, which is not there now",
                                 stash->project),
                       "they are put back if it returns within 30 days; the originals are in %s",
                       stash->folder));
    return true;
}

static bool huddle_lives(int journal)
{
    struct flock lock = {F_RDLCK};
    return fcntl(journal, F_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

static void recover(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, JOURNAL_NAME);
    AUTO_CLOSE int hold = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int journal = open(path, O_RDONLY | O_CLOEXEC);
    if (journal < 0 && errno != ENOENT)
        return;
    bool has_begun = journal >= 0 && lseek(journal, 0, SEEK_END) > 0; // and is not committed
    if (has_begun ? huddle_lives(journal) || !await_release(hold) : leftover_is_held(hold))
        return;

    struct stash *stash = stash_new(must_strdup(folder), -1);
    struct stat info;
    if (stat(path, &info) != 0) {
        clear_without_restoring(stash);
    } else if (journal_load(stash, JOURNAL_NAME)) {
        if (stash->project && path_exists(stash->project)) {
            spare_later_work(stash, &info);
            undo_and_say(stash);
            return;
        }
        if (!awaits_project(stash, &info))
            folder_remove(folder);
    }
    stash_free(stash);
}

void stash_recover(void)
{
    AUTO_STRINGS char **bases = stash_bases();
    EACH (base, bases) {
        AUTO_FREE char *prefix = path_join(*base, "stash-");
        AUTO_STRINGS char **folders = folder_is_private(*base) ? leftovers_list(prefix) : NULL;
        EACH (folder, folders)
            if (!scratch_is_own(*folder))
                recover(*folder);
    }
}
