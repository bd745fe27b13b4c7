// Does things that a tracer would disturb, and prints what it finds.
#include "../step.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

STEP(before)
STEP(after)

static void end_children_in_turn(void)
{
    for (int i = 1; i <= 20; i++) {
        if (fork() == 0) {
            close(STDOUT_FILENO);
            close(STDERR_FILENO);
            usleep(50000 * i);
            _exit(0);
        }
    }
}

// The reader is slow, and `ready` says when the transfer has begun.
static void transfer(void)
{
    static char bytes[1000001];
    int ends[2];
    if (pipe(ends) != 0)
        return;
    if (fork() == 0) {
        close(ends[1]);
        if (read(ends[0], bytes, 1) == 1)
            fclose(fopen("ready", "w"));
        usleep(600000);
        while (read(ends[0], bytes, sizeof bytes) > 0)
            continue;
        _exit(0);
    }
    if (fork() == 0) {
        usleep(100000);
        _exit(0);
    }
    printf("wrote %zd\n", write(ends[1], bytes, sizeof bytes));
}

// Were it to start over whenever a child ends, the timeout would outlast them all.
static void time_out(void)
{
    int ends[2], ended = 0;
    char byte;
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 200000},
               sizeof(struct timeval));
    end_children_in_turn();
    int failure = read(ends[0], &byte, 1) < 0 ? errno : 0;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        ended++;
    printf("%s, %s\n", strerror(failure), ended < 20 ? "in time" : "late");
}

static volatile int ticks;

static void on_tick(int number)
{
    ticks += number == SIGALRM;
}

static void work_under_fast_timer(void)
{
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    for (volatile int i = 0; i < 30000000 || !ticks; i++)
        continue;
    signal(SIGALRM, SIG_IGN);
}

static void show_status(void)
{
    static const char *const wanted[] = {"Tracer", "Threads", "SigBlk",     "SigIgn",
                                         "SigCgt", "Seccomp", "NoNewPrivs", "Cpus_allowed"};
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof line, status);)
        for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
            if (strncmp(line, wanted[i], strlen(wanted[i])) == 0)
                fputs(line, stdout);
    fclose(status);
}

static void fill_limit(void)
{
    struct rlimit limit = {64 << 20, 64 << 20};
    setrlimit(RLIMIT_AS, &limit);
    getrlimit(RLIMIT_AS, &limit);
    for (size_t megabytes = 59; megabytes <= 64; megabytes += 5) {
        void *block = mmap(NULL, megabytes << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        printf("%zu of %lu: %d\n", megabytes, limit.rlim_cur >> 20, block != MAP_FAILED);
        munmap(block, megabytes << 20);
    }
}

static void allow_only_output(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){5, rules}) != 0)
        abort();
}

static void count_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    fclose(fopen("ready", "w"));
    int count = sigwaitinfo(&set, NULL) > 0;
    while (sigtimedwait(&set, NULL, &(struct timespec){0, 300000000}) > 0)
        count++;
    printf("%d signal\n", count);
}

static void wait_for_two_parts(void)
{
    int ends[2];
    char bytes[10];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVLOWAT, &(int){sizeof bytes}, sizeof(int));
    for (int i = 0; i < 2; i++)
        if (fork() == 0)
            _exit(usleep(i * 500000) || write(ends[1], "hello", 5) != 5);
    printf("read %zd\n", read(ends[0], bytes, sizeof bytes));
}

static void grow_heap(void)
{
    int steps = 0;
    while (steps < 200 && sbrk(16 << 20) != (void *)-1)
        steps++;
    printf("%d steps\n", steps);
}

static void measure_room(void)
{
    int megabytes = 0;
    while (mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        megabytes++;
    printf("%d\n", megabytes);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    before();
    if (SCENE("transfer"))
        transfer();
    if (SCENE("timeout"))
        time_out();
    if (SCENE("timer"))
        work_under_fast_timer();
    if (SCENE("status"))
        show_status();
    if (SCENE("limit"))
        fill_limit();
    if (SCENE("filter"))
        allow_only_output();
    if (SCENE("strict") && prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        return 1;
    if (SCENE("signals"))
        count_signals();
    if (SCENE("parts"))
        wait_for_two_parts();
    if (SCENE("heap"))
        grow_heap();
    if (SCENE("room"))
        measure_room();
    if (SCENE("discard"))
        printf("%d\n", madvise((void *)((size_t)after & -4096UL), 4096, MADV_DONTNEED));
    if (SCENE("fault"))
        printf("%ld\n", syscall(SYS_prlimit64, 0, RLIMIT_AS, 8, 0) +
                            syscall(SYS_prlimit64, 0, RLIMIT_AS, 0, 8));
    after();
    return (int)syscall(SYS_exit, 0);
}
