// What `order` makes of calls, samples and many captures, and what it predicts.
#include "profiles.h"

static const char *order_of(const char *module)
{
    return words_of(must("cat %s.linkorder.txt", module));
}

static void build_features(const char *flags)
{
    must("$PROGRAMS/features > app.c && gcc -O1 -ffunction-sections %s app.c -o app", flags);
}

static void relink_features(void)
{
    must("gcc -O1 -ffunction-sections -fuse-ld=lld app.c -o ordered "
         "-Wl,--symbol-ordering-file=app.linkorder.txt,--no-warn-symbol-ordering");
}

// Of 64 KiB, in which nm finds the starts of the functions that match.
static int windows_of(const char *binary, const char *pattern)
{
    return (int)number_from("nm %s | grep -E ' (%s)$' | cut -c1-12 | sort -u | wc -l", binary,
                            pattern);
}

// Calls `once` first, and then `hot` that many times.
static void save_calls(const char *path, const char *hot, uint64_t count)
{
    struct profile profile = profile_of("calls", "/nowhere/app", 1);
    add_first_call(&profile, "main");
    add_first_call(&profile, "once");
    add_first_call(&profile, hot);
    add_calls(&profile, "main", "once", 1, 0, 0);
    add_calls(&profile, "main", hot, count, 0, 0);
    save(path, &profile);
}

TEST(each_goal_gives_its_own_order)
{
    put("app.c",
        "volatile int n; void setup(void) { n++; } void leaf(void) { n++; }\n"
        "void report(void) { n++; }\n"
        "void frame(void) { for (int i = 0; i < 50; i++) leaf(); }\n"
        "int main(void) { leaf(); setup(); report(); for (int i = 0; i < 999; i++) frame(); }\n");
    must("gcc -ffunction-sections app.c -o app && huddle record --mode calls ./app");
    must("huddle order app.hud --goal startup");
    assert_adjacent(order_of("app"), "main leaf setup report frame");
    const char *goals[] = {"speed", "both"};
    for (size_t i = 0; i < COUNT_OF(goals); i++) {
        must("huddle order app.hud --goal %s && gcc -ffunction-sections -fuse-ld=lld app.c -o fast "
             "-Wl,--symbol-ordering-file=app.linkorder.txt",
             goals[i]);
        assert_adjacent(layout_of("fast"), "frame leaf");
        assert_in_order(layout_of("fast"), "leaf setup");
    }
}

TEST(samples_alone_are_enough_for_speed)
{
    struct profile profile = profile_of("samples", "/nowhere/app", 1);
    ADD_SAMPLE(&profile, "main", "frame", "input");
    for (int i = 0; i < 50; i++)
        ADD_SAMPLE(&profile, "main", "frame", "draw");
    save("run.hud", &profile);
    assert_string_equal(sh("huddle order run.hud --goal speed").err, "");
    assert_adjacent(order_of("app"), "frame draw");
}

TEST(foreign_modules_and_unknown_code_are_never_ordered)
{
    struct profile profile = profile_of("samples", "/nowhere/app", 1);
    ADD_SAMPLE(&profile, "main", "[app]");
    struct function *unknown = &profile.functions[function_named(&profile, "[app]")].symbol;
    *unknown = (struct function){.names = unknown->names, .name_count = 1};
    profile_add_module(&profile, &(struct profile_module){"/lib/libc.so.6", .is_foreign = true});
    ADD_SAMPLE(&profile, "main", "memcpy");
    save("run.hud", &profile);
    must("huddle order run.hud");
    assert_string_equal(must("cat *.linkorder.txt"), "main\n");
}

TEST_EACH(the_longer_capture_wins_unless_weights_say_otherwise, "", "--weight short.hud=1000",
          "--normalize --weight 1,3")
{
    save_calls("long.hud", "walk", 100000);
    save_calls("short.hud", "swim", 1000);
    must("huddle order long.hud short.hud --goal speed $EACH");
    assert_adjacent(order_of("app"), each_is("") ? "main walk" : "main swim");
}

TEST(a_capture_with_no_calls_is_passed_over)
{
    save_calls("good.hud", "walk", 1000);
    struct profile empty = profile_of("calls", "/nowhere/app", 1);
    save("empty.hud", &empty);
    struct outcome outcome = sh("huddle order empty.hud good.hud");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "empty.hud holds no calls");
    assert_adjacent(order_of("app"), "walk");
    assert_refused(sh("huddle order empty.hud"), "empty.hud", "no calls");
    assert_int_equal(sh("huddle order empty.hud empty.hud").status, 1);
}

TEST(different_builds_merge_by_name_for_the_one_at_hand)
{
    must("gcc -O2 $PROGRAMS/simple.c -o app && huddle record -o old.hud ./app && "
         "gcc -O1 -Dlate=last $PROGRAMS/simple.c -o app && huddle record -o new.hud ./app");
    assert_contains(sh("huddle order old.hud new.hud").err, "merged by name");
    assert_in_order(order_of("app"), "main early middle last");
    assert_absent(order_of("app"), "late");
}

TEST(speed_without_counts_says_how_to_get_them)
{
    must("gcc -O2 $PROGRAMS/simple.c -o app && huddle record ./app");
    assert_contains(sh("huddle order app.hud --goal speed").err, "--mode calls");
    assert_adjacent(order_of("app"), "main early middle late");
}

TEST(a_small_program_is_promised_no_gain_and_gets_no_prediction)
{
    put("app.c", "void rare(void) {} int main(int argc, char **argv) { if (argc > 1) rare(); }\n");
    must("gcc -ffunction-sections app.c -o app && huddle record ./app");
    assert_contains(must("huddle order app.hud"), "expect no gain");
    assert_absent(order_of("app"), "rare");
}

TEST(the_gain_is_promised_once_and_not_for_a_program_already_in_order)
{
    build_features("");
    assert_contains(must("huddle record ./app a && huddle order app.hud"), "expect a run to map");
    relink_features();
    assert_contains(must("huddle record ./ordered a && huddle order ordered.hud"),
                    "expect no gain");
}

TEST(each_of_many_runs_finds_its_code_together)
{
    build_features("");
    must("for run in ab bc ca; do huddle record -o $run.hud ./app $run; done && "
         "huddle order ??.hud --goal startup && cp app.linkorder.txt once && "
         "huddle order ??.hud --goal startup && cmp once app.linkorder.txt");
    relink_features();
    assert_in_range(windows_of("app", "b[0-9]+"), 7, 9);
    assert_in_range(windows_of("ordered", "b[0-9]+"), 1, 2);
    assert_in_order(layout_of("ordered"), "main b0");
}

TEST_EACH(what_running_code_can_reach_is_predicted, "-fPIE -pie", "-fno-PIE -no-pie",
          "-fPIE -pie -Wl,-z,pack-relative-relocs", "-fPIE -pie -fuse-ld=lld")
{
    build_features("$EACH");
    must("huddle record ./app a && huddle order app.hud --no-predict");
    const char *ran = order_of("app");
    assert_absent(ran, "rare0");
    must("huddle order app.hud");
    const char *all = order_of("app");
    assert_true(text_starts_with(all, ran));
    assert_adjacent(all, "helper0 rare0");
    assert_adjacent(all, "handler1");
    assert_absent(all, "unreachable0");
}

TEST(calls_that_a_library_makes_through_its_plt_are_followed)
{
    put("main.c", "int start(int, char **); int main(int c, char **v) { return start(c, v); }\n");
    must("$PROGRAMS/features > app.c && gcc -O1 -fPIC -shared -Dmain=start app.c -o libwork.so && "
         "gcc main.c ./libwork.so -o app && huddle record ./app a && huddle order app.hud");
    assert_adjacent(order_of("libwork"), "helper0 rare0");
    assert_absent(order_of("libwork"), "unreachable0");
}

TEST(an_input_that_was_not_recorded_gains_too)
{
    build_features("");
    must("huddle record ./app a && huddle order app.hud --no-predict");
    relink_features();
    assert_in_range(windows_of("ordered", "(rare|helper)[0-9]+"), 6, 9);
    must("huddle order app.hud");
    relink_features();
    assert_in_range(windows_of("ordered", "(rare|helper)[0-9]+"), 1, 2);
    must("./ordered A && huddle check --min-placed 100 app.linkorder.txt ordered");
}
