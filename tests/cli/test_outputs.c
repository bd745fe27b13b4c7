// What an output may replace, and what it gives away.
#include "profiles.h"

#include <signal.h>

#define WITH_ZONES "-I$SOURCE/include $BUILD/libhuddle.a"
#define WITH_RECORDER "$SOURCE/runtime/recorder/huddle_recorder.c"

static void record_app(void)
{
    put("app.c", "#include <unistd.h>\n void never(void) {} void work(void) {}\n"
                 "int main(int n, char **v) { work(); return n == 2 ? pause() : n > 2 ? 7 : 0; }");
    must("cc app.c -o app && huddle record --mode calls -- ./app && cp app.hud good.hud");
}

TEST_EACH(an_empty_recording_replaces_nothing, "--from never", "--mode calls --after 100",
          "--mode branches --from never", "--mode samples --rate 1", "--mode zones", "--last 1",
          "--mode gpu")
{
    record_app();
    assert_int_equal(sh("huddle record $EACH -- ./app fail now").status, 7);
    must("cmp app.hud good.hud");
}

TEST(nor_does_its_checkpoint)
{
    record_app();
    struct outcome outcome = sh("huddle record -o app.hud --for 1.2 -- sleep 1.3");
    assert_contains(outcome.err, "app.hud still holds an earlier one");
    must("cmp app.hud good.hud");
}

TEST(nor_does_that_of_an_idle_process)
{
    if (geteuid() != 0 && sh("grep -q '[1-3]' /proc/sys/kernel/yama/ptrace_scope").status == 0)
        skip();
    record_app();
    pid_t app = start("./app secret-word");
    await("grep -q '(app) S' /proc/%d/stat", app);
    must("huddle record --pid %1$d --for 0.01 && cmp app.hud good.hud && "
         "huddle record --pid %1$d --for 0.01 -o bare.hud && "
         "huddle record --pid %1$d --for 0.01 -o kept.hud --keep-arguments",
         app);
    kill(app, SIGKILL);
    finish(app);
    assert_lacks(must("huddle view bare.hud --html -"), "secret-word");
    assert_contains(must("huddle report kept.hud"), "/app secret-word");
}

TEST_EACH(no_output_replaces_a_source_or_a_binary, "record -o $F ./app",
          "record --heap -o $F ./app", "merge app.hud -o $F", "view app.hud --html $F",
          "export app.hud --to folded -o $F")
{
    record_app();
    put("config.h", "#define WIDTH 80\n#define HEIGHT 25\n");
    put("jobs.mk", "JOBS = 4\n");
    must("cc -c app.c && ln -s app.c link");
    static const char *const others[] = {"app.c", "config.h", "jobs.mk", "app.o", "link"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct outcome outcome = sh("F=%s; cp $F before; eval huddle $EACH", others[i]);
        assert_int_equal(outcome.status, 2);
        assert_contains(outcome.err, format_text("overwrite %s", others[i]));
        must("cmp before %s", others[i]);
    }
    must(": > out; for F in out out /dev/null; do eval huddle $EACH || exit; done; test -s out");
    must("F=/dev/stdout; eval huddle $EACH | grep -ac .");
}

TEST(a_capture_gives_way_only_to_a_capture_and_replaces_nothing_else)
{
    record_app();
    must("huddle view app.hud --html page && huddle export app.hud --to folded -o stacks");
    assert_int_equal(sh("huddle view app.hud --html good.hud").status, 2);
    assert_int_equal(sh("huddle export app.hud --to dot -o good.hud").status, 2);
    must("huddle export app.hud --to dot -o page");
    assert_int_equal(sh("huddle merge stacks -o stacks").status, 2);
}

TEST_EACH(libhuddle_replaces_a_capture_only_once_it_has_events, "huddle_start(v[1])",
          "huddle_start_flight_recorder(v[1], 9, 0)")
{
    put("app.c", "#include <huddle/huddle.h>\n"
                 "int main(int n, char **v) { if (START) return 3;\n"
                 "  if (n > 2) { HUDDLE_ZONE(\"%s\", v[2]); } }");
    must("cc \"-DSTART=$EACH\" app.c " WITH_ZONES " -o app && ./app own.hud first && "
         "./app own.hud && cp app.c before");
    assert_contains(must("huddle report own.hud"), "first");
    assert_contains(must("./app own.hud second && huddle report own.hud"), "second");
    assert_int_equal(sh("./app app.c third").status, 3);
    assert_string_equal(must("cmp app.c before && ls"), "app\napp.c\nbefore\nown.hud\n");
}

TEST(a_flight_recorder_saves_over_nothing_with_nothing)
{
    record_app();
    put("saver.c", "#include <huddle/huddle.h>\n"
                   "int main(void) { huddle_start_flight_recorder(\"own.hud\", 9, 0);\n"
                   "  if (!huddle_save(\"app.hud\")) return 1;\n"
                   "  { HUDDLE_ZONE(\"work\"); }\n"
                   "  return !huddle_save(\"app.c\") || huddle_save(\"new.hud\"); }");
    must("cc saver.c " WITH_ZONES " -o saver && ./saver && cmp app.hud good.hud && cc -c app.c");
}

TEST(the_portable_recorder_is_as_careful_and_ignores_a_process_title)
{
    record_app();
    must("cc -c " WITH_RECORDER " && cc app.c huddle_recorder.o -o plain && "
         "cc -finstrument-functions app.c huddle_recorder.o -o 'my app'");
    assert_contains(sh("HUDDLE_OUTPUT=app.hud ./plain").err, "earlier recording");
    assert_contains(sh("HUDDLE_OUTPUT=app.c './my app'").err, "not a capture");
    must("cmp app.hud good.hud && cc -c app.c && HUDDLE_OUTPUT=app.hud "
         "bash -c 'exec -a \"app --key=secret-word\" \"./my app\"'");
    const char *page = must("huddle view app.hud --html -");
    assert_contains(page, "/my app\"");
    assert_lacks(page, "secret-word");
}

TEST_EACH(the_parts_of_a_killed_run_stay, "run.hud", "/dev/null")
{
    record_app();
    sh("TMPDIR=$PWD huddle record --heap -o $EACH -- sh -c 'kill -KILL $PPID'");
    struct outcome outcome = sh("TMPDIR=$PWD huddle record --heap -o $EACH -- ./app");
    assert_int_equal(outcome.status, 0);
    const char *hint = strstr(outcome.err, "`huddle merge");
    assert_non_null(hint);
    assert_contains(
        must("%.*s && huddle report FILE --table processes", (int)strcspn(hint + 1, "`"), hint + 1),
        "sh");
}

// All that can be made of run.hud.
static const char *everything_shown(const char *options)
{
    return must("huddle merge run.hud good.hud -o all.hud %1$s && huddle view all.hud --html - && "
                "huddle report run.hud %1$s && huddle view run.hud --html - %1$s && "
                "for to in speedscope callgrind; do huddle export run.hud --to $to %1$s; done; :",
                options);
}

TEST_EACH(arguments_are_left_out_unless_asked_for, "--mode calls ./app -k secret-word",
          "--mode calls env KEY=secret-word ./app", "--mode calls env -u secret-word ./app",
          "--mode calls sh -c 'KEY=secret-word ./app'", "--heap sh -c './app -k secret-word'")
{
    record_app();
    sh("eval huddle record -o run.hud \"$EACH\"");
    assert_lacks(everything_shown("--keep-arguments"), "secret-word");
    sh("eval huddle record -o run.hud --keep-arguments \"$EACH\"");
    assert_contains(must("huddle view run.hud --html -"), "secret-word");
}

TEST_EACH(a_stored_command_is_cut_down_to_its_program, "'./my app' --key secret-word",
          "./it's --key=secret-word", "KEY=secret-word ./app")
{
    record_app();
    struct profile profile = load("app.hud");
    profile.program = getenv("EACH");
    profile.has_arguments = true;
    save("run.hud", &profile);
    assert_lacks(everything_shown(""), "secret-word");
    assert_contains(must("huddle view run.hud --html - --keep-arguments"), "secret-word");

    must(
        "{ echo \"cmd: $EACH\"; huddle export app.hud --to callgrind | grep -v ^cmd:; } > run.hud");
    assert_lacks(everything_shown(""), "secret-word");
    assert_contains(must("huddle export run.hud --to callgrind --keep-arguments"), "secret-word");
}

TEST(names_tell_runs_apart)
{
    record_app();
    must("huddle record --mode calls --name menu -o a.hud ./app && "
         "huddle record --mode calls --name 'level 1' -o b.hud ./app");
    assert_contains(must("huddle report a.hud b.hud"), "a.hud: menu\n\nb.hud: level 1\n");
    assert_lacks(must("huddle report a.hud --format csv"), "menu");
    assert_contains(must("huddle view a.hud --html -"), "\"command\":\"menu\"");
    assert_contains(must("huddle export a.hud --to speedscope"), "\"name\":\"menu\"");
    assert_contains(must("huddle merge a.hud app.hud b.hud a.hud -o - | huddle export - --to "
                         "callgrind"),
                    "cmd: level 1, menu\n");
    assert_contains(must("huddle merge a.hud b.hud --name all -o c.hud && huddle report c.hud"),
                    "c.hud: all\n");
}
