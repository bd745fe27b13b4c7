// A program under `record` behaves as it does without it, however it runs and ends.
#include "fixture.h"

#include <signal.h>

static const char *record_scene(const char *program, const char *scene)
{
    must("gcc -O2 -pthread $PROGRAMS/%s.c -o app", program);
    return record_unchanged("", format_text("./app %s", scene));
}

TEST(children_add_to_the_parents_trace)
{
    assert_in_order(record_scene("processes", "system"), "before in_child in_copy after");
}

TEST(a_vfork_child_can_call_a_new_function)
{
    assert_in_order(record_scene("processes", "vfork"), "before in_child in_copy after");
    assert_in_order(record_scene("processes", "spawn"), "before in_copy after");
}

TEST(threads_that_rush_into_one_function_give_one_entry)
{
    const char *calls = record_scene("processes", "threads");
    assert_in_order(calls, "before in_thread after");
    assert_absent(strstr(calls, "in_thread"), "in_thread");
}

TEST(any_thread_can_fork_or_exec)
{
    assert_in_order(record_scene("processes", "thread-forks"), "in_child in_copy after");
    assert_in_order(record_scene("processes", "thread-execs"), "before in_child in_copy");
}

TEST_EACH(a_sudden_end_leaves_a_usable_capture, "kill", "_exit", "abort", "crash")
{
    assert_in_order(record_scene("processes", "$EACH"), "before after");
    must("huddle order run.hud && grep -x after app.linkorder.txt");
}

TEST(the_program_sees_all_its_cpus)
{
    assert_in_order(record_scene("processes", "cpus"), "before after");
}

TEST_EACH(a_program_can_use_ptrace, "startup", "calls", "branches")
{
    must("gcc -O2 -pthread $PROGRAMS/processes.c -o app");
    assert_in_order(record_unchanged("--mode $EACH", "./app ptrace"),
                    each_is("branches") ? "main before" : "main before after");
}

TEST_EACH(sigtrap_stays_as_the_program_set_it, "blocked", "ignored", "pending", "in-handler",
          "own-breakpoint")
{
    assert_adjacent(record_scene("record/sigtrap", "$EACH"), "fresh");
}

TEST(input_environment_and_descriptors_are_the_programs_own)
{
    const char *probe =
        "sh -c 'cat; env | sort; ls /proc/self/fd; grep ^Sig[BI] /proc/self/status'";
    assert_string_equal(must("echo hello | huddle record -o run.hud -- %s", probe),
                        must("echo hello | %s", probe));
}

TEST(ignored_signals_do_not_starve_a_timed_wait)
{
    put("app.c", "#include <signal.h>\n#include <sys/epoll.h>\n#include <unistd.h>\n"
                 "int main(void) { pid_t parent = getpid(); struct epoll_event event;\n"
                 "if (!fork()) { while (getppid() == parent) { kill(parent, SIGWINCH); "
                 "usleep(20000); } _exit(0); }\n"
                 "return epoll_wait(epoll_create(1), &event, 1, 300); }\n");
    must("gcc app.c -o app && huddle record ./app");
}

TEST(the_program_keeps_the_terminal)
{
    need("script");
    assert_contains(must("script -qec \"huddle record -- sh -c 'test -t 0 -a -t 1 && echo tty'\" "
                         "/dev/null"),
                    "tty");
}

static pid_t start_server(const char *options)
{
    must("gcc -O2 $PROGRAMS/server.c -o app");
    pid_t huddle = start("huddle record %s -o run.hud -- ./app", options);
    await("test -s pid");
    return huddle;
}

TEST_EACH(the_program_goes_on_with_its_own_code, "--until serve", "--for 1")
{
    pid_t huddle = start_server("$EACH");
    await("! grep -q rwx /proc/$(cat pid)/maps && test -f run.hud");
    put("stop", "");
    struct outcome outcome = finish(huddle);
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.out, "shut_down");
    assert_in_order(first_calls_in("run.hud"), "main load serve");
    assert_absent(first_calls_in("run.hud"), "shut_down");
}

TEST_EACH(an_interrupt_reaches_the_program_and_saves_the_capture, "huddle", "group")
{
    pid_t huddle = start_server("");
    kill(each_is("group") ? -huddle : huddle, SIGINT);
    assert_int_equal(finish(huddle).status, 42);
    assert_in_order(first_calls_in("run.hud"), "main load serve");
}

TEST_EACH(the_program_outlives_huddle, "startup", "calls", "branches")
{
    pid_t huddle = start_server("--mode $EACH");
    await("huddle report run.hud | grep -q serve");
    kill(huddle, SIGKILL);
    put("stop", "");
    await("! grep -qs 'State:.[^Z]' /proc/$(cat pid)/status");
    assert_contains(finish(huddle).out, "shut_down");
    assert_in_order(first_calls_in("run.hud"), "main load serve");
}

TEST(a_stopped_program_stays_stopped_until_it_is_continued)
{
    pid_t huddle = start_server("");
    must("kill -STOP $(cat pid)");
    await("grep -i 'State:.t' /proc/$(cat pid)/status");
    must("touch stop && sleep 0.2"); // in which it would end, if it ran
    must("grep -i 'State:.t' /proc/$(cat pid)/status && kill -CONT $(cat pid)");
    assert_int_equal(finish(huddle).status, 0);
    assert_in_order(first_calls_in("run.hud"), "serve shut_down");
}
