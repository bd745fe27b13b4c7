// A folder takes only read locks, but anyone can ask which bytes of it others have locked. So a run
// first locks a byte whose offset says what it wants and who it is, and then looks for rivals. If
// two see each other, both let go and try again. This leaves flock(1) on the folder to the user.
#include "stash/project_lock.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

// An offset is a key, the holder's pid namespace, and its pid.
enum {
    PID_BITS = 22,
    HOLDER_BITS = PID_BITS + 16,
    KEY_COUNT = 1 << 24,
    TRIES_TO_BREAK_A_TIE = 3,
};
enum key {
    RUNS_HERE,
    RUNS_BELOW,
    FIRST_MODULE, // and after it, by a hash of the name
};

struct wish {
    char *folder;
    uint32_t key, first_rival, last_rival;
};

static int *held;
static bool has_project, is_nested;
static char **modules;

static int64_t holder_of(pid_t pid)
{
    struct stat space = {0};
    stat("/proc/self/ns/pid", &space);
    return (int64_t)(space.st_ino % (1 << (HOLDER_BITS - PID_BITS))) << PID_BITS | pid;
}

static pid_t parent_of(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/status", pid);
    AUTO_FREE char *status = file_read_small(path);
    const char *line = status ? strstr(status, "\nPPid:") : NULL;
    return line ? (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
}

static bool is_ancestor(int64_t holder)
{
    for (pid_t pid = getppid(); pid > 0; pid = parent_of(pid))
        if (holder_of(pid) == holder)
            return true;
    return false;
}

static bool has_ended(int64_t holder)
{
    pid_t pid = (pid_t)(holder % (1 << PID_BITS));
    AUTO_FREE char *program = text_format("/proc/%d/exe", pid);
    return holder_of(pid) == holder && access(program, F_OK) != 0 && errno == ENOENT;
}

// The holder of a lock that is in the way, or 0.
static int64_t rival_of(const struct wish *wish, int fd)
{
    struct flock rival = {F_WRLCK, SEEK_SET, (off_t)wish->first_rival << HOLDER_BITS,
                          (off_t)(wish->last_rival - wish->first_rival + 1) << HOLDER_BITS};
    if (fcntl(fd, F_OFD_GETLK, &rival) != 0 || rival.l_type == F_UNLCK)
        return 0;
    int64_t holder = rival.l_start % ((off_t)1 << HOLDER_BITS);
    return holder == holder_of(getpid()) ? 0 : holder;
}

static int64_t try_wish(const struct wish *wish)
{
    int fd = open(wish->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    arrput(held, fd);
    struct flock own = {F_RDLCK, SEEK_SET, (off_t)wish->key << HOLDER_BITS | holder_of(getpid()),
                        1};
    return fcntl(fd, F_OFD_SETLK, &own) == 0 ? rival_of(wish, fd) : 0;
}

static struct error *acquire(const struct wish *wishes, const char *what, bool may_wait,
                             bool *has_waited)
{
    size_t held_before = arrlenu(held);
    for (unsigned tries = 0;; tries++) {
        int64_t rival = 0;
        EACH (wish, wishes)
            rival = rival ? rival : try_wish(wish);
        if (!rival)
            return NULL;
        while (arrlenu(held) > held_before)
            close(arrpop(held));
        is_nested = is_ancestor(rival);
        if (is_nested)
            return NULL;
        pid_t pid = (pid_t)(rival % (1 << PID_BITS));
        // Once a run is dead, its watchdog is only putting its files back.
        if (!may_wait && tries >= TRIES_TO_BREAK_A_TIE && !has_ended(rival))
            return error_hint(error_new("another huddle (process %d) is working on %s", pid, what),
                              "run this again when it has ended");
        if (tries == TRIES_TO_BREAK_A_TIE)
            say("waiting for another huddle (process %d), which is working on %s", pid, what);
        *has_waited = true;
        signals_sleep(-1, clock_now() + 0.01 + (double)(clock_now_ns() % 1000) * 40e-6);
        TRY(signals_check());
    }
}

static void wishes_cleanup(struct wish **wishes)
{
    EACH (wish, *wishes)
        free(wish->folder);
    arrfree(*wishes);
}

struct error *project_lock(bool may_wait, bool *has_waited)
{
    if (has_project)
        return NULL;
    CLEANUP(wishes) struct wish *wishes = NULL;
    char *folder = path_resolve(".");
    arrput(wishes, ((struct wish){folder, RUNS_HERE, RUNS_HERE, RUNS_BELOW}));
    while (*folder == '/' && folder[1]) {
        folder = path_folder(folder);
        arrput(wishes, ((struct wish){folder, RUNS_BELOW, RUNS_HERE, RUNS_HERE}));
    }
    TRY(acquire(wishes, "this project", may_wait, has_waited));
    has_project = true;
    return NULL;
}

static struct wish wish_for_module(const char *path)
{
    uint32_t key =
        FIRST_MODULE + stbds_hash_string((char *)path_name(path), 0) % (KEY_COUNT - FIRST_MODULE);
    return (struct wish){path_folder(path), key, key, key};
}

bool project_module_is_taken(const char *path)
{
    struct wish wish = wish_for_module(path);
    AUTO_CLOSE int fd = open(wish.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(wish.folder);
    return !is_nested && rival_of(&wish, fd);
}

struct error *project_lock_module(const char *path, bool *has_waited)
{
    if (is_nested || strings_contain(modules, path))
        return NULL;
    CLEANUP(wishes) struct wish *wishes = NULL;
    arrput(wishes, wish_for_module(path));
    bool may_wait = !modules; // or two runs could each hold what the other waits for
    TRY(acquire(wishes, path_short(path), may_wait, has_waited));
    arrput(modules, must_strdup(path));
    return NULL;
}

void project_lock_list(int **descriptors)
{
    EACH (fd, held)
        arrput(*descriptors, *fd);
}
