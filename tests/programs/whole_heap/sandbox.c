// Installs a seccomp filter in the way that the first argument names, and then works under it.
#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <huddle/huddle.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define RULE(call, verdict) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, verdict)
#define ALLOW(call) RULE(call, SECCOMP_RET_ALLOW)
#define INSTALL(otherwise, ...)                                                                  \
    do {                                                                                         \
        struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), __VA_ARGS__,        \
                                      BPF_STMT(BPF_RET | BPF_K, otherwise)};                     \
        struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};                        \
        assert(                                                                                  \
            !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter)); \
    } while (0)

static void *work(void *rounds)
{
    for (long i = 0; i < (long)rounds; i++) {
        HUDDLE_MEMORY_ZONE("work");
        free(malloc(50));
    }
    return NULL;
}

static void use_libseccomp(void)
{
    void *library = dlopen("libseccomp.so.2", RTLD_NOW | RTLD_DEEPBIND);
    void *rules = ((void *(*)(unsigned))dlsym(library, "seccomp_init"))(SECCOMP_RET_KILL_PROCESS);
    int (*add)(void *, unsigned, int, unsigned, ...) = dlsym(library, "seccomp_rule_add");
    assert(!add(rules, SECCOMP_RET_ALLOW, SYS_exit_group, 0) &&
           !add(rules, SECCOMP_RET_ALLOW, SYS_brk, 0));
    assert(!((int (*)(void *))dlsym(library, "seccomp_load"))(rules));
}

static void run_children(char *program)
{
    for (int i = 0; i < 2; i++) {
        int status;
        if (fork() == 0)
            _exit(i ? execl(program, program, "nothing", NULL) : !!work((void *)10));
        assert(wait(&status) > 0 && status == 0);
    }
}

int main(int argc, char **argv)
{
    const char *way = argv[1];
    void *rounds = (void *)(argc > 2 ? strtol(argv[2], NULL, 10) : 100);
    free(malloc(1));
    assert(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    if (!strcmp(way, "strict")) {
        assert(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
        syscall(SYS_exit, work(rounds));
    } else if (!strcmp(way, "libseccomp")) {
        use_libseccomp();
    } else if (!strcmp(way, "bare")) {
        INSTALL(SECCOMP_RET_KILL_PROCESS, ALLOW(exit_group));
    } else if (!strcmp(way, "thread")) {
        INSTALL(SECCOMP_RET_KILL_PROCESS, ALLOW(exit_group), ALLOW(exit), ALLOW(clone),
                ALLOW(clone3), ALLOW(mmap), ALLOW(munmap), ALLOW(mprotect), ALLOW(madvise),
                ALLOW(futex), ALLOW(rseq), ALLOW(set_robust_list), ALLOW(rt_sigaction),
                ALLOW(rt_sigprocmask));
        pthread_t id;
        return pthread_create(&id, NULL, work, rounds) || pthread_join(id, NULL);
    } else if (!strcmp(way, "no-flock")) {
        INSTALL(SECCOMP_RET_ALLOW, RULE(flock, SECCOMP_RET_KILL_PROCESS));
        run_children(argv[0]);
    } else if (!strcmp(way, "no-reboot")) {
        INSTALL(SECCOMP_RET_ALLOW, RULE(reboot, SECCOMP_RET_KILL_PROCESS));
        run_children(argv[0]);
    }
    return !!work(rounds);
}
