// huddle is killed at seeded moments. What is asserted holds whichever moment that turns out to be.
#include "survival.h"

#include "base/clock.h"

#include <signal.h>

struct victim {
    const char *command;
    struct random random;
    uint64_t calls; // those that killer.c counts in a whole run
    double seconds;
};

static struct victim victim_of(const char *command)
{
    must("gcc -shared -fPIC $PROGRAMS/killer.c -o ../killer.so");
    double began = clock_now();
    struct outcome whole = sh("LD_PRELOAD=../killer.so %s", command);
    assert_contains(whole.err, "killer counted ");
    assert_int_equal(whole.status, 0);
    return (struct victim){
        command,
        {number_setting("SEED")},
        strtoull(strstr(whole.err, "killer counted ") + strlen("killer counted "), NULL, 10),
        clock_now() - began};
}

// Either at one of its own steps, or after some time, which is more likely to hit a child's.
// Returns its exit status.
static int run_and_kill(struct victim *victim)
{
    static const int signals[] = {SIGKILL, SIGKILL, SIGKILL, SIGKILL, SIGTERM, SIGINT};
    int signal = signals[random_below(&victim->random, COUNT_OF(signals))];
    bool hits_group = random_below(&victim->random, 2),
         is_timed = !random_below(&victim->random, 3);
    double share = (double)random_below(&victim->random, 10000) / 10000;
    pid_t huddle = start("env LD_PRELOAD=../killer.so KILL_AT=%.0f KILL_SIGNAL=%d KILL_GROUP=%d %s",
                         is_timed ? 0 : 1 + share * (double)victim->calls, signal, hits_group,
                         victim->command);
    if (is_timed) {
        usleep((useconds_t)(share * victim->seconds * 1e6));
        kill(hits_group ? -huddle : huddle, signal);
    }
    struct outcome outcome = finish(huddle);
    // A recording that is cut short may have nothing to show, which is a failure.
    if (outcome.status > 1 && outcome.status != 128 + signal)
        fail_msg("status %d after signal %d:\n%s", outcome.status, signal, outcome.err);
    return outcome.status;
}

TEST_EACH(a_killed_job_loses_nothing, "relink", "optimize", "trial")
{
    skip_if_sanitized();
    const char *job = getenv("EACH");
    make_folders();
    make_project(48);
    struct victim victim = victim_of(job_named(job));
    for (int round = (each_is("relink") ? 8 : 2) * number_setting("ROUNDS"); round > 0; round--) {
        must("rm -rf ../out/app.* ../out/trial; %s cp ../original app",
             each_is("trial") ? "make clean app &&" : "");
        int status = run_and_kill(&victim);
        if (status != 128 + SIGKILL)
            assert_binary_is_intact(job, status);
        await_processes_here(0);
        assert_binary_is_intact(job, status);
    }
    must("%s", victim.command);
    assert_no_leftovers();
}

// A run in the test above is too short for a verdict, and so keeps nothing.
TEST(a_kill_while_the_relink_is_kept_leaves_one_build_or_the_other)
{
    skip_if_sanitized();
    make_folders();
    make_project(1024);
    setenv("KILL_ONCE", "../out/app.linkorder.txt", 1);
    struct victim victim = victim_of("huddle optimize --build make --goal speed --margin 25 "
                                     "--link-once -o ../out -- ./app");
    must("cp app ../relinked && ! cmp -s app ../original");
    for (int round = 3 * number_setting("ROUNDS"); round > 0; round--) {
        must("rm -rf ../out/*; cp --remove-destination ../original app");
        uint64_t step = 1 + random_below(&victim.random, victim.calls);
        assert_int_equal(sh("LD_PRELOAD=../killer.so KILL_AT=%ju KILL_SIGNAL=%d %s",
                            (uintmax_t)step, SIGKILL, victim.command)
                             .status,
                         128 + SIGKILL);
        await_processes_here(0);
        assert_binary_is_intact("optimize", 128 + SIGKILL);
        assert_string_equal(must("ls -A"), "Makefile\napp\napp.c\napp.o\n");
    }
}

TEST_EACH(a_killed_recording_leaves_no_process_and_no_broken_capture, "startup", "calls", "samples",
          "branches --complete", "zones", "zones --heap",
          "gpu --submit 2 --repeats 1 --pictures none")
{
    skip_if_sanitized();
    make_folders();
    struct victim victim =
        victim_of(format_text("huddle record --mode $EACH -o ../out/run.hud -- %s",
                              make_recorded_program(getenv("EACH"))));
    for (int round = 4 * number_setting("ROUNDS"); round > 0; round--) {
        run_and_kill(&victim);
        await_processes_here(0);
        assert_capture_is_whole("../out/run.hud");
    }
    must("%s && rm -rf ../out/run.hud.parts-*", victim.command);
    assert_no_leftovers();
}

TEST_EACH(an_attached_program_outlives_huddle, "startup", "calls", "samples --until cool_down",
          "branches --complete")
{
    if (geteuid() != 0 && sh("grep -q '[1-3]' /proc/sys/kernel/yama/ptrace_scope").status == 0)
        skip();
    make_folders();
    must("gcc -O1 -pthread $PROGRAMS/workers.c -o app");
    pid_t app = start("nice ./app serve");
    await("grep -q 'Threads:.5' /proc/%d/status", app);
    struct victim victim =
        victim_of(format_text("huddle record --mode $EACH --pid %d --for 0.05", app));
    for (int round = 2 * number_setting("ROUNDS"); round > 0; round--) {
        run_and_kill(&victim);
        await_processes_here(1);
        must("! grep -E 'TracerPid:.[1-9]|State:.[tTZ]' /proc/%d/task/*/status", app);
    }

    pid_t huddle = start("huddle record --mode $EACH --pid %d", app);
    await("grep -q 'TracerPid:.[1-9]' /proc/%d/status", app);
    kill(-huddle, SIGKILL);
    finish(huddle);
    await_processes_here(1);
    put("stop", "");
    struct outcome outcome = finish(app);
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.out, "warm_up\ncool_down\n");
}

TEST_EACH(what_huddle_started_does_not_spin_on, "compare --timeout 200 'sh spin' 'sh spin'",
          "optimize --build 'sh spin' -- ./app", "trial --build 'sh spin' -- ./app")
{
    make_folders();
    put("spin", "sh -c 'touch spinning; exec sleep 200' & wait");
    pid_t huddle = start("huddle %s", getenv("EACH"));
    await("test -e spinning");
    kill(huddle, SIGKILL);
    finish(huddle);
    await_processes_here(0);
}

// The pipe closes when the files are back.
TEST_EACH(files_come_back_with_no_further_command, "KILL alone", "KILL group", "QUIT alone",
          "QUIT group", "SEGV alone", "USR1 group")
{
    make_folders();
    make_project(48);
    must("gzip < app > app.gz && mkfifo ../pipe");
    const char *before = state_of("*");
    pid_t reader = start("cat ../pipe");
    pid_t huddle = start("prlimit --core=0 huddle relink --orders ../orders -- sh -c 'make; "
                         "gzip < app > app.gz; truncate -s 5000 app; touch ../cut; sleep 200' "
                         "2> ../pipe");
    await("test -e ../cut");
    must("kill -s ${EACH%% *} -- %d", strstr(getenv("EACH"), "group") ? -huddle : huddle);
    assert_true(finish(huddle).status != 0);
    assert_contains(finish(reader).out, "restoring app, app.gz");
    assert_string_equal(state_of("*"), before);
    assert_no_leftovers();
}

TEST(what_a_build_writes_as_it_is_stopped_comes_back_too)
{
    make_folders();
    make_project(48);
    put("../build", "trap 'cat app > late; echo > app; exit' TERM\n"
                    "make; touch ../cut; sleep 200 & wait");
    must("cp app late");
    const char *before = state_of("*");
    pid_t huddle = start("huddle relink --orders ../orders -- sh ../build");
    await("test -e ../cut");
    kill(huddle, SIGKILL);
    finish(huddle);
    await_processes_here(0);
    assert_string_equal(state_of("*"), before);
}

// As in a power cut, nothing is left to put the files back.
static void kill_a_relink_after(const char *build)
{
    make_folders();
    make_project(48);
    must("cp app copy && gzip -k app");
    pid_t huddle =
        start("huddle relink --orders ../orders -- sh -c '%s; touch ../cut; sleep 200'", build);
    await("test -e ../cut");
    kill(-huddle, SIGSTOP);
    must("here=$PWD; cd /; for p in $(find /proc/[0-9]*/cwd -maxdepth 0 -lname $here | cut -d/ "
         "-f3); "
         "do ! grep -qx hud-minder /proc/$p/comm || kill -KILL $p; done");
    kill(-huddle, SIGKILL);
    finish(huddle);
    await_processes_here(0);
}

TEST(after_a_power_cut_the_next_command_restores_all_but_later_work)
{
    kill_a_relink_after("make && gzip -kf app && cp app copy && cp app new && cp app newer");
    must("cmp app ../relinked && cp /bin/true copy && echo mine > newer && "
         "printf torn >> $(echo $XDG_STATE_HOME/huddle/stash-*/journal) && "
         "touch -r ../cut $XDG_STATE_HOME/huddle/stash-*/journal");
    assert_contains(sh("huddle report missing.hud").err, "restoring app");
    must("cmp app ../original && gunzip < app.gz | cmp - app && cmp copy /bin/true && "
         "test ! -e new -a -e newer");
}

TEST(an_older_file_that_was_moved_there_since_is_not_lost)
{
    kill_a_relink_after("make");
    must("cp /bin/true ../release && touch -d 2020-01-01 ../release && "
         "mv ../release app");
    assert_contains(sh("huddle report missing.hud").err, "app.displaced");
    must("cmp app ../original && cmp app.displaced /bin/true");
}

TEST(originals_wait_for_a_project_that_is_away)
{
    kill_a_relink_after("rm app");
    const char *said =
        must("here=$PWD; cd ..; mv \"$here\" away; for run in 1 2; do "
             "huddle report missing.hud 2>&1; done | grep -c 'not there now'; mv away \"$here\"");
    assert_string_equal(said, "1\n");
    assert_contains(sh("huddle report missing.hud").err, "restoring app");
    must("cmp app ../original");
    assert_string_equal(must("ls $XDG_STATE_HOME/huddle"), "");
}

TEST(only_huddles_own_parts_are_cleared)
{
    must("gcc $PROGRAMS/simple.c -o app");
    sh("huddle record --mode zones -o run.hud -- sh -c 'kill -KILL $PPID'");
    must("cp -a run.hud.parts-* run.hud.parts-backup && echo x > run.hud.parts-01.tar && "
         "huddle record --heap -o run.hud -- ./app");
    assert_string_equal(must("ls -d run.hud.parts-*"),
                        "run.hud.parts-01.tar\nrun.hud.parts-backup\n");
}

TEST(a_living_run_keeps_its_files)
{
    make_folders();
    make_project(48);
    pid_t huddle = start("huddle relink --orders ../orders -- sh -c 'touch ../began; "
                         "until [ -e ../go ]; do sleep 0.01; done; make'");
    await("test -e ../began");
    must("cp -r . ../other && cd ../other && huddle relink --orders ../orders -- make -B; "
         "touch ../go");
    assert_int_equal(finish(huddle).status, 0);
    must("cmp app ../relinked");
}
