// `record --mode samples`, from perf events and from the timer.
#include "fixture.h"

#include <string.h>

#include "capture/capture.h"

static const char *record_samples(const char *command)
{
    must("gcc -O2 -fomit-frame-pointer -pthread $PROGRAMS/workers.c -o app && "
         "gcc $PROGRAMS/forbid.c -o forbid");
    struct outcome outcome = sh("%s huddle record --mode samples -o run.hud %s",
                                each_is("timer") ? "./forbid perf" : "", command);
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.out, "warm_up\ncool_down\n");
    if (each_is("timer"))
        assert_contains(outcome.err, "timer");
    return must("huddle export run.hud --to folded -o stacks.txt && cat stacks.txt");
}

static double share_of_stacks(const char *pattern)
{
    return number_from("awk '{all += $NF} /%s/ {some += $NF} END {print some / all}' stacks.txt",
                       pattern);
}

TEST_EACH(stacks_are_whole_without_frame_pointers, "perf", "timer")
{
    record_samples("./app compute");
    assert_true(share_of_stacks(";compute;middle;spin ") > 0.5);
    assert_true(share_of_stacks(";spin ") == share_of_stacks(";compute;middle;spin "));
    record_samples("sh -c './app compute-forks'");
    assert_true(share_of_stacks("^_start;.*;main;compute;middle;spin ") > 0.5);
}

TEST_EACH(stacks_go_on_through_a_signal, "perf", "timer")
{
    record_samples("./app handler");
    assert_true(share_of_stacks("^_start;.*;main;.*;on_request;middle;spin ") > 0.5);
}

TEST_EACH(samples_have_thread_ids_and_times, "perf", "timer")
{
    record_samples("./app compute");
    CLEANUP(profile) struct profile profile = {0};
    assert_ok(capture_read("run.hud", &profile));
    AUTO_MAP struct name_map *threads = NULL;
    uint64_t last = 0;
    EACH (sample, profile.samples) {
        name_map_add(&threads, format_text("%u", sample->thread));
        assert_in_range(sample->time_ns, last, profile.duration_ns);
        assert_int_equal(sample->weight, 1000000);
        last = sample->time_ns;
    }
    assert_in_range(shlen(threads), 4, 5);
}

TEST_EACH(threads_have_the_names_that_they_took_or_inherited, "perf", "timer")
{
    put("named.c", "#include <pthread.h>\n#include <sys/prctl.h>\n"
                   "void *spin(void *name) { if (name) prctl(PR_SET_NAME, name);\n"
                   "  for (volatile int i = 0; i < 50000000;) i++; return 0; }\n"
                   "int main(void) { pthread_t a, b; pthread_create(&a, 0, spin, \"Audio 2\");\n"
                   "  pthread_create(&b, 0, spin, 0); pthread_join(a, 0); pthread_join(b, 0); }\n");
    must("gcc -pthread named.c -o named && gcc $PROGRAMS/forbid.c -o forbid && "
         "%s huddle record --mode samples ./named",
         each_is("timer") ? "./forbid perf" : "");
    assert_string_equal(
        must("huddle export named.hud --to chrome -o out.json && jq -c '[.. | objects | "
             "select(.name == \"thread_name\").args.name] | unique' out.json"),
        "[\"Audio 2\",\"named\"]\n");
}

TEST_EACH(a_window_leaves_out_what_is_around_it, "perf", "timer")
{
    assert_lacks(record_samples("--from warm_up --until cool_down ./app compute"), "work");
    assert_true(share_of_stacks(";spin ") > 0.5);
}

TEST(samples_give_an_order)
{
    record_samples("./app compute");
    must("huddle order run.hud && grep -x spin app.linkorder.txt && test ! -e libc.linkorder.txt");
}

TEST(an_ordinary_user_can_sample)
{
    if (geteuid() != 0)
        skip();
    must("gcc -O2 -pthread $PROGRAMS/workers.c -o app && cp $(command -v huddle) . && chmod 777 . "
         "&& ulimit -l 64 && setpriv --reuid=65534 --regid=65534 --clear-groups "
         "./huddle record --mode samples ./app compute");
    assert_contains(must("huddle report app.hud"), "spin");
}

TEST(threads_that_end_between_samples_are_pointed_out)
{
    put("app.c", "#include <pthread.h>\n#include <time.h>\n"
                 "static void *work(void *none) { for (volatile int i = 0; i < 500000; i++); "
                 "return none; }\n"
                 "int main(void) { for (pthread_t thread; clock() < CLOCKS_PER_SEC * 2 / 3;)\n"
                 "{ pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); } }\n");
    const char *said =
        sh("gcc -pthread app.c -o app && huddle record --mode samples --rate 20 ./app").err;
    if (strstr(said, "perf events are denied"))
        skip();
    assert_contains(said, "the samples cover");
}
