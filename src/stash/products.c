// The build's other products. The hook reports each write before it happens, so the stash copies
// only what the build changes, and never takes a file of the user's or the workload's for one.
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "build-hook/protocol.h"
#include "stash/stash.h"
#include "stash/state.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>

static const char linked_name[] = "linked"; // in the hook's folder, once a module has been

static bool is_elf(const char *path)
{
    char magic[SELFMAG];
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd_read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

// Hidden places outside the project have the settings and caches of tools, which others share. Only
// a program that is installed there is a product.
static bool is_shared_state(const struct stash *stash, const char *path)
{
    size_t common = 0;
    for (size_t i = 0; path[i] && path[i] == stash->project[i]; i++)
        common = path[i] == '/' ? i : common;
    return !path_is_inside(path, stash->project) && strstr(path + common, "/.") && !is_elf(path);
}

static bool is_spared(const struct stash *stash, const char *path)
{
    static const char *const folders[] = {"/.git/", "/.hg/", "/.svn/", "/.jj/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(path, folders[i]))
            return true;
    AUTO_FREE char *stashes = path_folder(stash->folder);
    return file_is_temporary(path) || path_is_inside(path, "/proc") ||
           path_is_inside(path, "/sys") || path_is_inside(path, stashes) ||
           (*stash->build.spared && path_is_inside(path, stash->build.spared)) ||
           path_is_source(path) || text_ends_with(path, ".log") || is_shared_state(stash, path);
}

// What is appended to or edited in place is more likely a log or a database, with others' data in
// it. But Ninja's records have to fit its outputs, and a stamp is nothing but its time.
static bool replaces_contents(enum hook_write how, const char *path, const struct statx *info)
{
    if (how != HOOK_UPDATE && how != HOOK_APPEND)
        return true;
    return text_starts_with(path_name(path), ".ninja_") ||
           (how == HOOK_UPDATE && (info->stx_size == 0 || is_elf(path)));
}

static bool look_at(const char *path, struct statx *info)
{
    return statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, info) == 0;
}

static bool is_from_this_build(const struct stash *stash, const struct statx *info)
{
    struct statx_timestamp born = info->stx_mask & STATX_BTIME ? info->stx_btime : info->stx_mtime;
    return timespec_ns((struct timespec){born.tv_sec, born.tv_nsec}) >= stash->build.began_ns;
}

static bool has_linked(const struct stash *stash)
{
    AUTO_FREE char *mark = path_join(stash->build.folder, linked_name);
    return path_exists(mark);
}

static struct error *before_change(struct stash *stash, enum hook_write how, const char *path)
{
    struct stash_entry *entry = stash_find(stash, path);
    if (entry && entry->kind == ENTRY_BUILT && file_is_in_state(path, &entry->built)) {
        entry->kind = ENTRY_BUILDING;
        TRY(journal_add_entry(stash, entry));
    }
    if (entry && entry->kind != ENTRY_BUILT)
        return how == HOOK_REMOVE ? NULL : entry_unshare(entry);

    // It is not known yet, or someone else has changed it since, which makes a new original.
    if (is_spared(stash, path))
        return NULL;
    struct statx info;
    bool is_product;
    if (look_at(path, &info))
        is_product = S_ISREG(info.stx_mode) && !is_from_this_build(stash, &info) &&
                     access(path, R_OK) == 0 && replaces_contents(how, path, &info);
    else // a new file cannot hold anything of a module until that is linked
        is_product =
            errno == ENOENT && how != HOOK_APPEND && how != HOOK_RENAME && has_linked(stash);
    return is_product ? stash_save(stash, path, ENTRY_BUILDING, how == HOOK_REMOVE) : NULL;
}

// Removing or renaming does not follow a last link.
static char *resolve_folder_of(const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    AUTO_FREE char *resolved = path_resolve(folder);
    return path_join(resolved, path_name(path));
}

static struct error *before_rename(struct stash *stash, const char *from, const char *to)
{
    TRY(before_change(stash, HOOK_RENAME, from));
    // A file that will not come back to its old name must not be taken from its new one.
    struct statx info;
    bool is_users = !stash_find(stash, from) && look_at(from, &info) &&
                    !is_from_this_build(stash, &info) && !file_is_temporary(from);
    return is_users ? NULL : before_change(stash, HOOK_REMOVE, to);
}

static struct error *before_write(struct stash *stash, const char *message)
{
    enum hook_write how = (enum hook_write)message[0];
    const char *named = message + 1;
    bool is_about_name = how == HOOK_REMOVE || how == HOOK_RENAME;
    AUTO_FREE char *path = is_about_name ? resolve_folder_of(named) : path_resolve(named);
    if (how == HOOK_RENAME) {
        AUTO_FREE char *to = resolve_folder_of(named + strlen(named) + 1);
        return before_rename(stash, path, to);
    }
    return how == HOOK_REMOVE && !path_exists(path) ? NULL : before_change(stash, how, path);
}

static void answer(struct stash *stash, int fd)
{
    struct ucred peer;
    char message[2 * PATH_MAX + 3] = "";
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        peer.uid != geteuid())
        return;
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1}, sizeof(struct timeval));
    if (recv(fd, message, sizeof message - 2, 0) < 2)
        return;
    CLEANUP(error) struct error *err = before_write(stash, message);
    send(fd, &(char){err ? ECANCELED : 0}, 1, MSG_NOSIGNAL);
    if (!stash->refusal)
        stash->refusal = TAKE(err);
}

static void *answer_all(void *context)
{
    struct stash *stash = context;
    struct pollfd watched[] = {{stash->listener, POLLIN}, {stash->stop, POLLIN}};
    while (poll(watched, COUNT_OF(watched), -1) < 0 || !watched[1].revents) {
        AUTO_CLOSE int fd = accept4(stash->listener, NULL, NULL, SOCK_CLOEXEC);
        if (fd >= 0)
            answer(stash, fd);
    }
    return NULL;
}

static struct error *cannot_follow(void)
{
    return error_hint(error_errno("cannot follow what the build writes"),
                      "check the limits on open files, processes and memory");
}

struct error *products_listen(struct stash *stash)
{
    stash->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct sockaddr any = {AF_UNIX}; // the kernel chooses an abstract name
    bool listens = bind(stash->listener, &any, sizeof any.sa_family) == 0 &&
                   listen(stash->listener, SOMAXCONN) == 0;
    return listens ? NULL : cannot_follow();
}

struct error *products_start_answering(struct stash *stash)
{
    stash->stop = eventfd(0, EFD_CLOEXEC);
    if (stash->stop < 0)
        return cannot_follow();
    sigset_t before = signals_block_all();
    int failure = pthread_create(&stash->answerer, NULL, answer_all, stash);
    signals_set_mask(before);
    if (!failure)
        return NULL;
    fd_cleanup(&stash->stop);
    errno = failure;
    return cannot_follow();
}

void products_stop_answering(struct stash *stash)
{
    if (stash->stop < 0)
        return;
    AUTO_FREE char *link = path_join(stash->build.folder, HOOK_SOCKET_NAME);
    unlink(link);
    eventfd_write(stash->stop, 1);
    pthread_join(stash->answerer, NULL);
    fd_cleanup(&stash->stop);
    for (int fd; (fd = accept4(stash->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
        close(fd); // a build server, which must not wait for the next build
}

// Files are stamped by a coarser clock. Once that has caught up, no new one can seem older.
static int64_t time_between_files(void)
{
    struct timespec now, coarse;
    clock_gettime(CLOCK_REALTIME, &now);
    while (clock_gettime(CLOCK_REALTIME_COARSE, &coarse) == 0 &&
           timespec_ns(coarse) <= timespec_ns(now) &&
           timespec_ns(now) - timespec_ns(coarse) < 100000000)
        usleep(500);
    return timespec_ns(now) + 1;
}

static void share_claims(const struct stash *stash, const char *folder)
{
    AUTO_FREE char *journal = path_join(stash->folder, JOURNAL_NAME);
    AUTO_FREE char *link = path_join(folder, JOURNAL_NAME);
    if (symlink(journal, link) != 0 && errno != EEXIST)
        warn_of(error_errno("cannot write to %s", folder));
}

struct error *stash_begin_build(struct stash *stash, const char *folder, const char *spared)
{
    free(stash->build.folder);
    free(stash->build.spared);
    stash->build = (struct stash_build){must_strdup(folder), must_strdup(spared ? spared : ""),
                                        time_between_files()};
    TRY(journal_add_build(stash));
    share_claims(stash, folder);
    AUTO_FREE char *mark = path_join(folder, linked_name);
    unlink(mark);

    struct sockaddr_un address = {0};
    AUTO_FREE char *link = path_join(folder, HOOK_SOCKET_NAME);
    if (getsockname(stash->listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) !=
            0 ||
        symlink(address.sun_path + 1, link) != 0)
        return error_hint(error_errno("cannot write to %s", folder), "free some disk space");
    return products_start_answering(stash);
}

struct error *stash_end_build(struct stash *stash, struct error *err)
{
    products_stop_answering(stash);
    EACH (entry, stash->entries) {
        if (entry->kind != ENTRY_BUILDING)
            continue;
        entry->kind = ENTRY_BUILT;
        entry->built = file_state_of(entry->path);
        if (!stash->refusal)
            stash->refusal = journal_add_entry(stash, entry);
    }
    stash_claim_changes(stash);
    if (!stash->refusal)
        stash->refusal = journal_sync(stash);
    if (!stash->refusal)
        return err;
    error_free(err);
    return TAKE(stash->refusal);
}

void stash_claim_changes(struct stash *stash)
{
    futimens(stash->journal, NULL);
}

void stash_claim_changes_through(const char *folder)
{
    AUTO_FREE char *link = path_join(folder, JOURNAL_NAME);
    AUTO_FREE char *mark = path_join(folder, linked_name);
    utimensat(AT_FDCWD, link, NULL, 0);
    mknod(mark, S_IFREG | 0600, 0);
}
