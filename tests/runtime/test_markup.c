// The example game, and code that is marked up for other profilers.
#include "fixture.h"

#include "analyze/zones/playback.h"
#include "analyze/zones/player.h"
#include "capture/capture.h"

#define STRICT "-Wall -Wextra -Wshadow -pedantic -Werror"
#define EACH_COMPILER                                                      \
    "gcc -std=c99 -O2", "clang -std=c11 -O0", "g++ -std=c++11 -O0 -x c++", \
        "clang++ -std=c++20 -O2 -x c++"

static void build(const char *program, const char *flags)
{
    skip_if_sanitized();
    must("$EACH " STRICT " -I$SOURCE/include -I$SOURCE/include/huddle/compat %s $PROGRAMS/%s "
         "-x none $BUILD/libhuddle.a -o app",
         flags, program);
}

// Its output. Nothing may be amiss in the capture.
static const char *record(void)
{
    const char *out = must("huddle record --mode zones -o app.hud -- ./app");
    assert_lacks(sh("huddle report app.hud --table zones").err, "warning");
    return out;
}

// "a 1|a/b 2|", by path.
static const char *rows_of(const char *table, const char *columns)
{
    return must("huddle report app.hud --table %s --format json | "
                "jq -j 'sort_by(.zone)[] | \"\\([.zone, %s] | join(\" \"))|\"'",
                table, columns);
}

static void add_mark(void *context, const struct mark *mark)
{
    const char **marks = context;
    *marks = mark->kind == MARK_PLOT
                 ? format_text("%s%s=%.12g|", *marks, mark->text, mark->value)
                 : format_text("%s%s|", *marks, mark->kind == MARK_FRAME ? "tick" : mark->text);
}

static const char *marks(void)
{
    const char *all = "";
    CLEANUP(profile) struct profile profile = {0};
    CLEANUP(playback) struct playback playback = {0};
    struct playback_listener listener = {&all, .mark = add_mark};
    assert_ok(capture_read("app.hud", &profile));
    assert_ok(playback_run(&profile.timeline, &listener, &playback));
    return all;
}

TEST(the_example_game_shows_its_two_faults)
{
    need("make");
    must(
        "cp $SOURCE/examples/game/Makefile $SOURCE/examples/game/*.cpp $SOURCE/examples/game/*.h . "
        "&& make -j2 CXXFLAGS='-std=c++17 -Wall -Wextra -Werror' "
        "HUDDLE_INCLUDE=-I$SOURCE/include HUDDLE_LIB=-L$BUILD");
    assert_string_equal(must("huddle record --mode zones -o app.hud -- ./game 12"),
                        "played 12 frames\n");
    const char *zones = rows_of("zones", ".count");
    assert_contains(zones, "|Update/Physics/Solve/Solver pass 48|");
    assert_contains(zones, "|Load harbour 1|");
    assert_contains(rows_of("memory", ".allocations"), "|Level/Textures/Lightmaps ");
    assert_string_equal(must("huddle report app.hud --table leaks --format json | "
                             "jq -r 'map(.zone) | unique[]'"),
                        "Decals\n");
    assert_contains(must("huddle report app.hud --table memory --format json | "
                         "jq -r 'max_by(.temporaries).zone'"),
                    "Pathfinding");
}

static void check_telemetry_2(void)
{
    assert_string_equal(rows_of("zones", ".count"),
                        "download map 1|level 1|level/load 1|outer 1|outer/inner 5% 1|pass 0 2|"
                        "pass 0/pass 0 2|pass 1 1|pass 1/pass 1 1|queue 1 1|queue 1 (held) 2|"
                        "unnamed 1|");
    assert_contains(rows_of("memory", ".allocations, .bytes, .live_bytes"), "level 2 130 100|");
    assert_contains(rows_of("memory", ".bytes"), "mesh 7 2000|");
    assert_contains(rows_of("zones", ".kind"), "|queue 1 wait|");
    assert_string_equal(marks(), "tick|tick|tick|spike 2.5 16 1099511627776|load % of all=1.5|"
                                 "zero=0|early=-3|early 2=0.25|late 2=8589934592|");
    assert_contains(must("huddle report app.hud --table threads"), "thread 1");
}

TEST_EACH(telemetry_2_is_recorded, EACH_COMPILER)
{
    build("telemetry2.c", "'-DHEADER=\"telemetry.h\"'");
    assert_string_equal(record(), "ok 1\n");
    check_telemetry_2();
}

TEST_EACH(telemetry_3_is_recorded, EACH_COMPILER)
{
    build("telemetry3.c", "'-DHEADER=\"rad_tm.h\"'");
    assert_string_equal(must("./app"), "0 0 1\n");
    assert_string_equal(record(), "1 1 1\n");
    assert_string_equal(rows_of("zones", ".count"),
                        "finish 1|finish/queue 1|frame 3|frame/detail 1|frame/detail/draw 1 1|"
                        "frame/draw 0 2|queue (held) 1|upload 1|");
    assert_contains(rows_of("memory", ".bytes, .live_bytes"), "texture 64 0|");
    assert_lacks(rows_of("memory", ".bytes"), "silent");
    assert_string_equal(marks(), "tick|tick|tick|heat=0.5|time moves: 1|");
    const char *threads = must("huddle report app.hud --table threads");
    assert_contains(threads, "worker");
    assert_lacks(threads, "silent");
}

TEST_EACH(telemetry_as_an_engine_has_it, "g++ -std=c++11 -O2", "clang++ -std=c++20")
{
    build("telemetry_engine.cpp", "");
    record();
    assert_string_equal(rows_of("zones", ".count"), "abc café 1|load 1|stream 0 1|stream 1 1|");
    assert_string_equal(marks(), "€|w  |é|h|é|+0042|0x10000000000|3|-1|0.25|c|(null)|%y %d|");
}

TEST_EACH(without_a_version_the_first_argument_tells, "gcc -O1", "clang++ -x c++")
{
    build("telemetry2.c", "'-DHEADER=<huddle/telemetry.h>'");
    record();
    check_telemetry_2();
    build("telemetry3.c", "'-DHEADER=<huddle/telemetry.h>'");
    record();
    assert_contains(rows_of("zones", ".count"), "|frame 3|frame/detail 1|");
}

TEST_EACH(tm_open_to_a_file_makes_a_capture, "gcc")
{
    build("telemetry2.c", "'-DHEADER=\"telemetry.h\"'");
    assert_string_equal(must("./app && ./app no/such.hud && ls"), "refused 0\nrefused 0\napp\n");
    assert_string_equal(must("./app app.hud"), "ok 1\n");
    check_telemetry_2();
    assert_string_equal(must("mkdir dumps && ./app dumps && ls dumps"), "ok 1\ngame.hud\n");
}

TEST_EACH(ntelemetry_needs_no_library, "gcc", "clang++ -x c++")
{
    skip_if_sanitized();
    assert_string_equal(must("for version in 2 3; do $EACH " STRICT " -DNTELEMETRY "
                             "-I$SOURCE/include '-DHEADER=<huddle/telemetry.h>' "
                             "$PROGRAMS/telemetry$version.c -o app && ./app || exit; done"),
                        "disabled 0\n0 0 0\n");
}

TEST_EACH(pix_is_recorded_only_with_use_pix, "g++ -std=c++11 -O2",
          "clang++ -std=c++20 -fshort-wchar")
{
    build("pix.cpp", "-DUSE_PIX");
    record();
    assert_string_equal(rows_of("zones", ".count"),
                        "café € 😀 1|café € 😀/100% narrow 1|frame 3|frame/draw 0 2|"
                        "frame/draw 0/pass 0 2|frame/draw 1 1|frame/draw 1/pass 1 1|"
                        "wide 0 1|wide 1 1|");
    assert_string_equal(marks(), "a wide 1 c d 0.5 1099511627776|narrow b %S|"
                                 "é€ é € fffffffe -2   x|0|é € é 2.0|heat=1.5|");
    assert_contains(rows_of("memory", ".bytes, .live_bytes"),
                    "allocator 1 100 0|allocator 2 30 30|");
    must("$EACH " STRICT " -I$SOURCE/include/huddle/compat $PROGRAMS/pix.cpp -o app && ./app");
}

// A name that is written out at each use would take more than its length.
TEST_EACH(constant_names_are_written_once, "g++ -O0", "clang++ -O2")
{
    skip_if_sanitized();
    put("names.cpp",
        "#include <huddle/pix.h>\n#include <huddle/telemetry.h>\n"
        "static void in_function() { tmFunction(0, 0); tmZone(0, 0, __FUNCTION__);\n"
        "  tmZone(0, 0, \"%s\", __FUNCTION__); }\n"
        "int main() { huddle_start(\"app.hud\"); for (int i = 0; i < 100; i++) { in_function();\n"
        "  tmZone(0, 0, \"in_zone\"); tmZone(0, 0, \"%s\", \"in_argument\");\n"
        "  tmEnter(0, 0, \"in_enter\"); tmLeave(0); PIXScopedEvent(0, L\"in_wide\");\n"
        "  PIXBeginEvent(&i, 0, \"in_narrow\"); PIXEndEvent(); } return huddle_stop(); }\n");
    must("$EACH -DUSE_PIX -I$SOURCE/include names.cpp $BUILD/libhuddle.a -o app && ./app");
    assert_int_equal(
        number_from("grep -aoE 'in_(function|zone|argument|enter|wide|narrow)' app.hud | wc -l"),
        8);
}
