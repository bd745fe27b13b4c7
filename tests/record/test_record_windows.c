// Recording a part of a run, and a program that is running already.
#include "fixture.h"

#include <signal.h>

static const char *functions_in(const char *capture)
{
    return words_of(must("huddle report %s --format csv | cut -d, -f2", capture));
}

static void build_workers(void)
{
    must("gcc -O2 -pthread $PROGRAMS/workers.c -o app");
}

TEST_EACH(a_window_runs_from_one_function_until_another, "startup", "calls", "branches --complete")
{
    build_workers();
    assert_string_equal(
        record_unchanged("--mode $EACH --from warm_up --until cool_down", "./app threads"),
        " warm_up work forward leaf cool_down ");
    if (each_is("calls"))
        assert_string_equal(must("huddle report run.hud --format csv | awk -F, '$4 ~ /[0-9]/ "
                                 "{print $2, $5}' | sort | xargs"),
                            "cool_down 1 forward 2000000 leaf 2000000 warm_up 1 work 4\n");
}

TEST_EACH(a_window_opens_after_a_while, "startup", "calls", "samples", "branches")
{
    build_workers();
    pid_t huddle = start("huddle record --mode $EACH --after 1 --for 0.3 -o run.hud ./app serve");
    await("test -f run.hud");
    put("stop", "");
    assert_int_equal(finish(huddle).status, 0);
    assert_adjacent(functions_in("run.hud"), "leaf");
    assert_absent(functions_in("run.hud"), "warm_up");
}

TEST(a_window_that_never_opens_is_explained)
{
    build_workers();
    assert_contains(sh("huddle record --from spin ./app").err, "spin was never called");
    assert_contains(sh("huddle record --after spni ./app").err, "has a function spni");
    assert_contains(sh("huddle record --after 100 ./app").err, "before its period began");
}

static const char *code_of(pid_t pid)
{
    return must("set -- $(grep -m1 'r-xp.*/app' /proc/%d/maps | tr - ' '); dd if=/proc/%d/mem "
                "bs=4096 skip=$((0x$1 / 4096)) count=$(((0x$2 - 0x$1) / 4096)) | cksum",
                pid, pid);
}

// Skips where only a parent may attach.
static pid_t start_workers(void)
{
    if (geteuid() != 0 && sh("grep -q '[1-3]' /proc/sys/kernel/yama/ptrace_scope").status == 0)
        skip();
    build_workers();
    pid_t app = start("./app serve");
    await("grep -q 'Threads:.5' /proc/%d/status", app);
    return app;
}

static void assert_ends_well(pid_t app)
{
    put("stop", "");
    struct outcome outcome = finish(app);
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.out, "warm_up\ncool_down\n");
}

TEST_EACH(a_running_program_is_left_unharmed, "startup", "calls", "samples", "branches",
          "branches --complete")
{
    pid_t app = start_workers();
    const char *code = code_of(app);
    for (int i = 0; i < 5; i++) {
        must("huddle record --mode $EACH --pid %d --for 0.2", app);
        assert_adjacent(functions_in("app.hud"), "leaf");
        assert_string_equal(code_of(app), code);
        must("! grep 'TracerPid:.[1-9]' /proc/%d/task/*/status", app);
    }
    assert_ends_well(app);
}

TEST_EACH(an_attachment_ends_at_a_signal, "calls", "samples", "branches")
{
    pid_t app = start_workers();
    must("ulimit -f 1000; huddle record --mode $EACH --pid %d --for 0.1 -o small.hud", app);
    pid_t huddle = start("huddle record --mode $EACH --pid %d", app);
    await("test -f app.hud");
    kill(huddle, each_is("branches") ? SIGUSR1 : SIGINT);
    assert_int_equal(finish(huddle).status, 0);
    assert_adjacent(functions_in("app.hud"), "leaf");
    assert_ends_well(app);
}

TEST_EACH(an_attachment_ends_with_the_program, "calls", "samples")
{
    pid_t app = start_workers();
    pid_t huddle = start("huddle record --mode $EACH --pid %d", app);
    await("test -f app.hud");
    assert_ends_well(app);
    assert_int_equal(finish(huddle).status, 0);
    assert_adjacent(functions_in("app.hud"), each_is("calls") ? "cool_down" : "leaf");
}

TEST(a_running_program_can_be_sampled_by_the_timer)
{
    pid_t app = start_workers();
    must("gcc $PROGRAMS/forbid.c -o forbid && ./forbid perf huddle record --mode samples -p %d "
         "--for 0.3",
         app);
    assert_adjacent(functions_in("app.hud"), "leaf");
    assert_ends_well(app);
}

TEST_EACH(a_sleeping_program_sleeps_on, "startup", "calls")
{
    assert_ends_well(start_workers());
    put("sleeper.c",
        "#include <signal.h>\n#include <sys/epoll.h>\n#include <unistd.h>\n"
        "void on_trap(int n) {} int main(void) { signal(SIGTRAP, on_trap); write(1, \"z\", 1);\n"
        "struct epoll_event e; return epoll_wait(epoll_create(1), &e, 1, 1000) || raise(SIGTRAP); "
        "}\n");
    must("gcc sleeper.c -o sleeper");
    pid_t sleeper = start("./sleeper > asleep");
    await("test -s asleep");
    sh("huddle record --mode $EACH --pid %d --for 0.1", sleeper);
    assert_int_equal(finish(sleeper).status, 0);
}

TEST(a_process_out_of_reach_is_explained)
{
    assert_refused(sh("huddle record --pid 2147483647"), "2147483647", "no process");
    pid_t app = start_workers();
    if (geteuid() == 0) {
        must("cp $(command -v huddle) .");
        assert_refused(
            sh("setpriv --reuid=65534 --regid=65534 --clear-groups ./huddle record -p %d", app),
            format_text("process %d", app), "sudo");
    }
    pid_t first = start("huddle record --pid %d", app);
    await("test -f app.hud");
    assert_refused(sh("huddle record --pid %d --for 1", app), format_text("%d is recording", first),
                   "attach");
    assert_ends_well(app);
}
