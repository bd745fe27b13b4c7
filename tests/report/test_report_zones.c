// The tables of marked-up code, two captures compared, and budgets.
#include "fixture.h"

static void build(const char *source)
{
    must("gcc -O1 -I$SOURCE/include %s $BUILD/libhuddle.a -o app", source);
}

// See programs/timed.c for the arguments.
static void record(const char *capture, const char *arguments)
{
    if (sh("test -e app").status != 0)
        build("$PROGRAMS/timed.c");
    sh("huddle record --mode zones -o %s -- ./app %s", capture, arguments);
}

static void record_main(const char *body)
{
    put("app.c", format_text("#include <huddle/huddle.h>\nint main(void) { %s }\n", body));
    build("app.c");
    must("huddle record --mode zones -o a.hud -- ./app");
}

static const char *query(const char *arguments, const char *filter)
{
    return must("huddle report %s --format json | jq -jc '%s'", arguments, filter);
}

#define assert_query(arguments, filter, expected) \
    assert_string_equal(query(arguments, filter), expected)
#define assert_holds(arguments, filter) assert_query(arguments, filter, "true")

TEST(zones_have_times_that_add_up)
{
    record("a.hud", "20 5000");
    assert_contains(must("huddle report a.hud --format csv"), "zone,count,total_ns,self_ns,");
    assert_query("a.hud", "sort_by(.zone) | map(\"\\(.zone) \\(.count) \\(.kind)\") | join(\"|\")",
                 "level 1 memory|level/mesh 1 memory|tick 4 zone|tick/physics 4 zone|"
                 "tick/strings 4 memory");
    assert_holds("a.hud", "INDEX(.zone) | .tick.total_ns == .tick.self_ns + "
                          ".[\"tick/physics\"].total_ns + .[\"tick/strings\"].total_ns");
    assert_holds("a.hud", "all([.min_ns, .p50_ns, .p90_ns, .p99_ns, .max_ns] | . == sort) and "
                          "all(.mean_ns == (.total_ns / .count | floor))");
    assert_holds("a.hud --zone physics", "length == 1 and .[0].max_ns >= 20e6");
    assert_holds("a.hud",
                 "map(select(.zone | contains(\"/\") | not).total_ns) | . == (sort | reverse)");

    struct outcome outcome = sh("huddle report a.hud");
    assert_contains(outcome.out, "  memory    mesh\n");
    assert_contains(outcome.err,
                    "also has memory, frames, leaks, usage, allocations, plots, messages");
    assert_contains(must("huddle report a.hud --format markdown"), "| tick/physics |");
    const char *narrowed = must("huddle report a.hud --zone tick");
    assert_contains(narrowed, "physics");
    assert_lacks(narrowed, "level");
    assert_query("a.hud --zone 'tick/*s'", "length", "2");
    assert_refused(sh("huddle report a.hud --zone sics"), "a.hud", "no zone named sics");
}

TEST(a_span_a_wait_and_a_zone_of_one_name_are_three_rows)
{
    record_main("HUDDLE_SPAN_BEGIN(1, \"load\");"
                "for (int i = 0; i < 3; i++) { HUDDLE_ZONE(\"load\"); }"
                "for (int i = 0; i < 2; i++) { HUDDLE_LOCK_WAIT(\"load\"); }"
                "HUDDLE_SPAN_END(1);");
    assert_query("a.hud", "map([.zone, .kind, .count]) | sort",
                 "[[\"load\",\"span\",1],[\"load\",\"wait\",2],[\"load\",\"zone\",3]]");
    assert_query("a.hud a.hud", "map([.kind, .baseline_count, .count]) | sort",
                 "[[\"span\",1,1],[\"wait\",2,2],[\"zone\",3,3]]");
    must("huddle report a.hud --budget load:count=3 --budget 'load (span):count=1'");
    assert_contains(sh("huddle report a.hud --budget load:count=1").err, "load (wait) is over");
    assert_string_equal(must("huddle export a.hud --to folded --use count -o - | sort"),
                        "load (span) 1\nload (wait) 2\nload 3\n");
}

TEST(a_merge_counts_the_allocations_of_each_capture_as_it_does_alone)
{
    record_main("HUDDLE_ALLOC(1, 700);");
    must("mv a.hud plain.hud");
    record_main("HUDDLE_ALLOC(1, 5); HUDDLE_MEMORY_ZONE(\"level\"); HUDDLE_ALLOC(2, 30);");
    must("huddle merge plain.hud a.hud -o both.hud && huddle merge a.hud both.hud -o again.hud");
    const char *bytes = "map([.zone, .bytes])";
    assert_query("plain.hud --table memory", bytes, "[[\"app\",700]]");
    assert_query("a.hud --table memory", bytes, "[[\"level\",30]]");
    assert_query("both.hud --table memory", bytes, "[[\"app\",700],[\"level\",30]]");
    assert_query("again.hud --table memory", bytes, "[[\"app\",700],[\"level\",60]]");
}

TEST(memory_has_own_and_inclusive_metrics_and_points_out_temporaries)
{
    record("a.hud", "0 5000");
    assert_contains(must("huddle report a.hud --table memory --format csv"),
                    "zone,allocations,bytes,peak_bytes,live_bytes,");
    assert_query("a.hud --table memory",
                 "map([.zone, .allocations, .peak_bytes, .live_blocks, .inclusive_allocations, "
                 ".inclusive_peak_bytes])",
                 "[[\"level\",3,2070,3,4,7070],[\"level/mesh\",1,5000,0,1,5000],"
                 "[\"strings\",400,16,0,400,16]]");
    struct outcome outcome = sh("huddle report a.hud --table memory --format csv");
    assert_contains(outcome.err, "strings is full of short-lived temporaries");
    assert_lacks(outcome.err, "level");
    assert_contains(outcome.err, "1 free was of unknown blocks");
    assert_contains(must("huddle report a.hud --table memory"), "temporaries  strings\n");
}

TEST(frames_say_what_made_them_slow)
{
    record("a.hud", "30 1");
    assert_query("a.hud --table frames", "map([.frame, .allocations, .bytes])",
                 "[[1,100,1600],[2,100,1600],[3,100,1600],[4,100,1600]]");
    assert_holds("a.hud --table frames",
                 ".[2].longest_ns >= 30e6 and .[2].duration_ns >= .[2].longest_ns and "
                 ".[2].start_ns + .[2].duration_ns == .[3].start_ns");
    assert_string_equal(
        must("huddle report a.hud --table frames | awk '$1 == \"slowest\" { getline; printf $2 }'"),
        query("a.hud --table frames", "max_by(.duration_ns).frame"));
}

TEST(a_frame_remembers_its_longest_zone_across_frames_of_other_names)
{
    record_main("HUDDLE_FRAME(); { HUDDLE_ZONE(\"physics\"); } HUDDLE_FRAME_NAMED(\"Step\"); "
                "HUDDLE_FRAME();");
    assert_query("a.hud --table frames", "map(.longest_zone)", "[\"physics\"]");
}

TEST(a_cut_capture_meets_no_budget)
{
    record_main("for (int i = 0; i < 1000000; i++) { HUDDLE_ZONE(\"tick\"); }");
    must("huddle report a.hud --budget tick:count=1000000");
    struct outcome cut = sh("head -c $(($(stat -c %%s a.hud) * 3 / 4)) a.hud > cut.hud && "
                            "huddle report cut.hud --budget tick:count=1000000");
    assert_int_equal(cut.status, 1);
    assert_contains(cut.err, "cut.hud has lost events");
}

TEST(leaks_are_by_zone_and_size_and_in_doubt_after_a_crash)
{
    record("a.hud", "0 1");
    assert_query("a.hud --table leaks", "map([.zone, .size, .blocks, .bytes, .first_address])",
                 "[[\"level\",1000,2,2000,\"0x1\"],[\"level\",70,1,70,\"0x3\"]]");
    assert_lacks(sh("huddle report a.hud --table leaks").err, "did not exit");
    assert_contains(sh("huddle report a.hud --table leaks --zone strings").err, "no leaks");
    record("b.hud", "0 1 crash");
    assert_contains(sh("huddle report b.hud --table leaks").err, "did not exit");
    assert_query("b.hud --zone crash", "map([.unfinished, .p50_ns])", "[[1,null]]");
    must("huddle merge a.hud b.hud -o both.hud");
    assert_query("both.hud --table leaks", "map(.blocks)", "[4,2]");
}

TEST(each_event_has_a_row_for_scripts)
{
    record("a.hud", "0 5000");
    assert_query("a.hud --table usage --zone level --plot-step 1",
                 "map(select(.series == \"inclusive\").bytes)", "[1000,2000,2070,7070,2070]");
    assert_query("a.hud --table usage --zone level", "map(select(.series == \"inclusive\").bytes)",
                 "[7070,2070]");
    assert_holds("a.hud --table allocations --zone mesh", ".[0] | .end_ns - .start_ns >= 2e6");
    assert_query("a.hud --table allocations", "[length, (map(select(.end_ns == null)) | length)]",
                 "[404,3]");
    assert_holds("a.hud --table plots", "map(.value) == [range(1; 5) * 0.1]");
    assert_query("a.hud --table messages", ".[].message", "say \"hi\", then go");
    assert_holds("a.hud --table threads", ".[0] | .name == \"game\" and .thread == .pid");
    assert_query("a.hud --table processes", ".[0] | [.program, .unknown_frees, .exited]",
                 "[\"app\",1,1]");
}

TEST(long_tables_are_whole_in_every_format)
{
    record_main("for (int i = 0; i < 8192; i++) { HUDDLE_ALLOC(i + 1, i); HUDDLE_FRAME(); }");
    assert_holds("a.hud --table allocations", "map(.size) | sort == [range(8192)]");
    assert_holds("a.hud --table frames", "map(.frame) == [range(1; 8192)]");
    const char *const formats[] = {"csv", "tsv", "text", "markdown"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct outcome outcome =
            sh("huddle report a.hud --table allocations --format %s | "
               "awk '/0x/ { rows++ } /address/ { heads++ } END { print heads, rows }'",
               formats[i]);
        assert_string_equal(outcome.out, "1 8192\n");
        assert_string_equal(outcome.err, "");
    }
}

TEST(what_a_capture_lacks_comes_with_the_way_to_get_it)
{
    record_main("HUDDLE_ALLOC(1, 8);");
    assert_query("a.hud", "map([.zone, .live_bytes])", "[[\"app\",8]]");
    assert_contains(sh("huddle report a.hud --table zones").err, "huddle/huddle.h");
    assert_contains(sh("huddle report a.hud --table frames").err, "HUDDLE_FRAME");
    assert_contains(sh("huddle report a.hud --table plots").err, "HUDDLE_PLOT");
    assert_contains(sh("huddle report a.hud --table functions").err, "without --mode zones");
    assert_refused(sh("huddle order a.hud"), "a.hud", "no functions");
    assert_int_equal(sh("huddle report a.hud --table plots --zone app").status, 2);
    assert_int_equal(sh("huddle report a.hud a.hud --table leaks").status, 2);
    assert_int_equal(sh("huddle report a.hud --plot-step 0").status, 2);

    put("empty.callgrind", "# callgrind format\nevents: Ir\n");
    struct outcome outcome = sh("huddle order empty.callgrind");
    assert_refused(outcome, "empty.callgrind", "no ");
    assert_lacks(outcome.err, "--module");
}

TEST(two_captures_show_both_sides_and_the_change)
{
    record("old.hud", "0 5000 gone");
    record("new.hud", "20 9000 added");
    assert_string_equal(must("huddle report old.hud new.hud"),
                        must("huddle report new.hud --baseline old.hud"));
    assert_holds("old.hud new.hud",
                 "all(.change_total_ns == (.total_ns // 0) - (.baseline_total_ns // 0)) "
                 "and (map(.change_total_ns | fabs) | . == (sort | reverse))");
    assert_string_equal(query("old.hud new.hud --zone physics", ".[0].baseline_total_ns"),
                        query("old.hud --zone physics", ".[0].total_ns"));
    assert_query("old.hud new.hud", "map(select(.only_in) | [.zone, .only_in]) | sort",
                 "[[\"added\",\"new\"],[\"gone\",\"baseline\"]]");
    assert_query("old.hud new.hud --zone gone", "map(.change_count)", "[-1]");
    assert_query("old.hud new.hud --table memory",
                 ".[0] | [.zone, .baseline_peak_bytes, .peak_bytes]", "[\"level/mesh\",5000,9000]");
    assert_contains(must("huddle report old.hud new.hud --table memory"), "+4.00 kB (+80.0%)");
    assert_holds("old.hud new.hud --table frames", ".[0] | .name == \"frame\" and .max_ns >= 20e6");

    put("old.folded", "main;slow 10\nmain;same 5\n");
    put("new.folded", "main;slow 30\nmain;same 5\n");
    assert_holds("old.folded new.folded",
                 ".[0] | .function == \"slow\" and .weight == 3 * .baseline_weight");
}

static struct outcome budget(const char *limits)
{
    return sh("huddle report a.hud --budget %s", limits);
}

static void assert_over(const char *limits, const char *message)
{
    struct outcome outcome = budget(limits);
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, message);
}

#define assert_within(limits) assert_int_equal(budget(limits).status, 0)

TEST(budgets_fail_for_each_zone_that_is_over)
{
    record("a.hud", "20 5000");
    assert_over("tick/physics=19ms", "tick/physics is over budget: max is ");
    assert_over("physics:p99=19ms", "p99 is ");
    assert_over("'*=1ms'", "level/mesh is over");
    assert_over("frames=19ms", "frames/frame is over");
    assert_over("frames:allocations=99", "allocations is 100");
    assert_over("level=7069B", "peak is 7.07 kB, 1 B more");
    assert_over("level:live=2kB", "live is 2.07 kB");
    assert_over("tick:count=3 --budget tick:count=4", "fails 1 of 2 budgets");
    assert_over("nothing=1s", "matches no zone");
    assert_over("/physics=1000s", "matches no zone");
    assert_over("physics=1MB", "matches no memory zone");
    assert_within("level=7070B --budget level:own_peak=2070B --budget level=7KiB");
    assert_within("mesh:live=0 --budget strings:allocations=400 --budget frames:allocations=100");
    assert_within(
        format_text("physics:total=%sns", query("a.hud --zone physics", ".[0].total_ns")));

    record("old.hud", "0 4000 gone");
    assert_within("mesh:peak=+25% --budget mesh=+1kB --budget '*:count=+0%' --baseline old.hud");
    assert_over("mesh=+24% --table memory --baseline old.hud", "than the 4.96 kB");
    assert_within("physics=+0% --baseline a.hud");
    assert_int_equal(sh("huddle report a.hud old.hud --budget gone=+10%%").status, 1);
}

TEST(budgets_can_name_any_zone)
{
    record("a.hud", "0 1 'a=b' World::count 'x:p99' 'p*' 'dir/file' 'v[0]' 'job #1'");
    const char *const names[][2] = {
        {"a=b", "a=b"},
        {"World::count", "World::count"},
        {"x:p99:max", "x:p99"},
        {"x\\:p99", "x:p99"},
        {"p*", "p*"},
        {"?\\*", "p*"},
        {"dir/file", "dir/file"},
        {"v[0]", "v[0]"},
        {"job #1", "job #1"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        put("budgets", format_text("# limits\r\n\r\n%s = 1 ms # was a=2ms\r\n", names[i][0]));
        assert_over("@budgets", format_text("huddle: %s is over", names[i][1]));
    }
}

TEST(malformed_budgets_are_wrong_usage)
{
    record("a.hud", "0 1");
    put("bad", "tick=1s\ntick=soon\n");
    put("none", "# nothing\n");
    const char *const limits[] = {
        "tick",           "=4ms",           "tick=",
        "tick=4",         "tick=-4ms",      "tick=4,5ms",
        "tick=nanms",     "tick=10%",       "tick=+10%",
        "tick:count=4ms", "tick:p99=4MB",   "tick:count=1.5",
        "tick:p101=1s",   "tick:median=1s", "tick=99999999999999999999s",
        "@bad",           "@none",
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (budget(limits[i]).status != 2)
            fail_msg("%s was taken", limits[i]);
    assert_contains(budget("@bad").err, "bad:2");
    assert_refused(budget("@missing"), "missing", "No such file");
}
