// Merging: what adds up, what stays apart, and that the grouping never matters.
#include "profiles.h"

#include "base/files/file.h"
#include "base/random.h"
#include "capture/merge/merge.h"

static void save_calls(const char *path, const char *callee, uint64_t count)
{
    struct profile profile = profile_of("calls", "/app", 1);
    add_first_call(&profile, "main");
    add_first_call(&profile, callee);
    add_calls(&profile, "main", callee, count, 5, 0);
    save(path, &profile);
}

static uint64_t calls_to(const char *capture, const char *name)
{
    CLEANUP(profile) struct profile profile = load(capture);
    uint64_t total = 0;
    EACH (call, profile.calls)
        total += call->callee == function_named(&profile, name) ? call->count : 0;
    return total;
}

static size_t functions_named(const char *capture, const char *name)
{
    return (size_t)number_from("huddle report %s --format csv | cut -d, -f2 | grep -cx %s || true",
                               capture, name);
}

TEST(a_long_capture_outweighs_a_short_one_unless_told_otherwise)
{
    save_calls("long.hud", "play", 9000);
    save_calls("short.hud", "menu", 30);
    must("huddle merge long.hud short.hud long.hud -o sum.hud");
    assert_int_equal(calls_to("sum.hud", "play"), 18000);
    assert_int_equal(calls_to("sum.hud", "menu"), 30);
    CLEANUP(profile) struct profile sum = load("sum.hud");
    assert_true(arrlen(sum.runs) == 2 && sum.runs[0].weight == 18000 && sum.merged_count == 3);

    must("huddle merge long.hud short.hud --weight ./short.hud=1000 -o named.hud");
    assert_int_equal(calls_to("named.hud", "menu"), 30000);
    must("huddle merge long.hud short.hud --weight 0.5,1e-9 -o listed.hud");
    assert_int_equal(calls_to("listed.hud", "play"), 4500);
    assert_int_equal(calls_to("listed.hud", "menu"), 1);
    must("huddle merge long.hud short.hud --normalize --weight short.hud=2 -o even.hud");
    assert_int_equal(calls_to("even.hud", "menu"), 2 * calls_to("even.hud", "play"));
    struct outcome huge = sh("huddle merge long.hud long.hud --weight 1,1e18 -o huge.hud");
    assert_int_equal(huge.status, 2);
    assert_contains(huge.err, "would not fit");
}

TEST_EACH(bad_weights_are_wrong_usage, "0,1", "1", "1,2,3", "a.hud=-1", "a.hud=x", "other.hud=2")
{
    save_calls("a.hud", "f", 1);
    struct outcome outcome = sh("huddle merge a.hud a.hud --weight $EACH -o out.hud");
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, "--weight");
}

TEST(an_empty_capture_is_left_out_and_none_usable_is_an_error)
{
    save_calls("good.hud", "f", 1);
    struct profile empty = profile_of("startup", "/app", 1);
    save("empty.hud", &empty);
    struct outcome outcome = sh("huddle merge empty.hud good.hud -o out.hud");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "empty.hud holds no calls");
    assert_refused(sh("huddle merge empty.hud -o out.hud"), "empty.hud", "no calls");
    assert_int_equal(sh("huddle merge empty.hud empty.hud -o out.hud").status, 1);
    assert_refused(sh("huddle merge good.hud absent.hud -o out.hud"), "absent.hud", "No such");
    assert_int_equal(calls_to("out.hud", "f"), 1);
}

static void build_with_twin_statics(const char *flags)
{
    must("mkdir -p a b");
    put("a/util.c", "static int helper(void) { return 1; } int one(void) { return helper(); }");
    put("b/util.c", "static int helper(void) { return 2; } int two(void) { return helper(); }");
    put("main.c", "int one(void), two(void); static int helper(void) { return 3; }\n"
                  "#ifdef NEWER\n int added(void) { return 0; }\n#endif\n"
                  "int main(int n, char **v) { return !(helper() + (n > 1 ? one() : two())); }");
    must("cc -O0 %s main.c a/util.c b/util.c -o app", flags);
}

TEST(builds_merge_by_name_and_statics_stay_apart)
{
    build_with_twin_statics("");
    must("huddle record -o one.hud -- ./app 1 && huddle record -o two.hud -- ./app");
    assert_lacks(sh("huddle merge one.hud two.hud -o old.hud").err, "warning");
    assert_int_equal(functions_named("old.hud", "helper"), 3);

    build_with_twin_statics("-DNEWER");
    must("huddle record -o new.hud -- ./app 1");
    assert_contains(sh("huddle merge old.hud new.hud -o all.hud").err, "different builds of app");
    assert_int_equal(functions_named("all.hud", "helper"), 3);
    assert_int_equal(functions_named("all.hud", "main"), 1);
}

TEST(stripped_recordings_merge_by_address_within_a_build)
{
    build_with_twin_statics("");
    must("mkdir debug && cp app debug/app.debug && huddle record -o named.hud -- ./app && strip "
         "app");
    must("huddle record --stripped -o one.hud -- ./app 1");
    must("huddle record --stripped -o two.hud -- ./app");
    must("huddle merge one.hud two.hud named.hud -o partly.hud");
    assert_int_equal(functions_named("partly.hud", "main"), 1);
    assert_int_equal(functions_named("partly.hud", "helper"), 2);
    must("huddle merge partly.hud --symbols debug -o wholly.hud");
    assert_int_equal(functions_named("wholly.hud", "helper"), 3);

    build_with_twin_statics("-DNEWER -s");
    must("huddle record --stripped -o new.hud -- ./app");
    assert_contains(sh("huddle merge two.hud new.hud -o both.hud").err, "stay apart");
}

static const char *random_name(struct random *random)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i"};
    return names[random_below(random, COUNT_OF(names))];
}

// Any mode, of one of two programs, each of which has up to `builds` builds.
static struct profile random_profile(struct random *random, uint64_t builds)
{
    static const char *const modes[] = {"startup", "calls", "samples"};
    uint64_t mode = random_below(random, 3), program = random_below(random, 2);
    uint64_t build = program * 100 + random_below(random, builds);
    struct profile profile = profile_of(modes[mode], program ? "/app" : "/tool", build);
    profile.start_time = random_below(random, 1000);
    for (uint64_t left = 1 + random_below(random, 6); left > 0; left--) {
        const char *a = random_name(random), *b = random_name(random);
        if (mode < 2 && function_named(&profile, a) == arrlenu(profile.first_calls))
            add_first_call(&profile, a);
        if (mode == 1)
            add_calls(&profile, a, profile.functions[0].symbol.names[0],
                      1 + random_below(random, 99), random_below(random, 3), 0);
        if (mode == 2)
            ADD_SAMPLE(&profile, a, b);
    }
    EACH (function, profile.functions)
        function->symbol.start += build * 16;
    return profile;
}

// Splits the inputs at random into stages, to any depth.
static struct profile merge_in_stages(const struct profile *inputs, size_t count,
                                      struct random *random)
{
    CLEANUP(merger) struct merger *merger = merger_new();
    for (size_t done = 0, part; done < count; done += part) {
        part = random && count > 1 ? 1 + random_below(random, MIN(count - done, count - 1)) : 1;
        CLEANUP(profile) struct profile stage = {0};
        if (part > 1)
            stage = merge_in_stages(inputs + done, part, random);
        merger_add(merger, part > 1 ? &stage : &inputs[done], 1);
    }
    return merger_finish(merger);
}

TEST(merging_in_stages_gives_the_same_file)
{
    size_t most_runs = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct random random = {seed};
        CLEANUP(profiles) struct profile *inputs = NULL;
        for (uint64_t left = 2 + random_below(&random, seed % 2 ? 300 : 8); left > 0; left--)
            arrput(inputs, random_profile(&random, 1 + seed % 3));
        struct profile at_once = merge_in_stages(inputs, arrlenu(inputs), NULL);
        struct profile staged = merge_in_stages(inputs, arrlenu(inputs), &random);
        most_runs = MAX(most_runs, arrlenu(at_once.runs));
        save("at-once.hud", &at_once);
        save("staged.hud", &staged);
        if (!file_contents_equal("at-once.hud", "staged.hud"))
            fail_msg("seed %lu", seed);

        struct profile reread = load("staged.hud");
        save("rewritten.hud", &reread);
        assert_true(file_contents_equal("staged.hud", "rewritten.hud"));
    }
    assert_int_equal(most_runs, MOST_RUNS);
}

TEST_EACH(very_many_modules_stay_apart, "/lib%d.so", "/%d/plugin.so")
{
    enum {
        MODULES = 10000
    };
    struct profile profile = {.mode = "startup"};
    for (int i = 0; i < MODULES; i++) {
        struct profile_module module = {format_text(getenv("EACH"), i), build_id_of_code(i + 1)};
        profile_add_function(&profile, profile_add_module(&profile, &module),
                             &(struct function){0x1000, 16, (const char *[]){"f"}, 1, true});
    }
    CLEANUP(merger) struct merger *merger = merger_new();
    merger_add(merger, &profile, 1);
    merger_add(merger, &profile, 1);
    profile_cleanup(&profile);
    CLEANUP(profile) struct profile merged = merger_finish(merger);
    assert_int_equal(arrlen(merged.modules), MODULES);
    assert_int_equal(arrlen(merged.functions), MODULES);
    assert_null(merged.other_builds);
}
