// Exports of zones, read back by tests/readers and compared with `huddle report`.
#include "profiles.h"

#include <signal.h>

#define EACH_STREAM "perfetto", "chrome", "speedscope"

// From a reader's slices to the report's rows. The readers' text has U+FFFD for stray bytes too.
#define ZONE_TOTALS                                                                       \
    "map(select(.path and (.track | test(\"^frames|bytes$\") | not))) | group_by(.path) " \
    "| map([.[0].path, length, (map(.self) | add)])"

// Returns what the program printed: its pid.
static const char *record(const char *argument)
{
    must("gcc -O1 -I$SOURCE/include $PROGRAMS/exported.c $BUILD/libhuddle.a -o app");
    return must("huddle record --mode zones -o run.hud -- ./app %s", argument);
}

static void read_back(const char *reader, const char *arguments)
{
    need("node");
    if (sh("test -d $SOURCE/node_modules/speedscope").status != 0)
        lack("speedscope");
    must("huddle export %s -o out && node $SOURCE/tests/readers/read.js %s out > read", arguments,
         reader);
}

static const char *found(const char *filter)
{
    return must("jq -cj '%s' read", filter);
}

static const char *reported(const char *table, const char *filter)
{
    const char *rows =
        must("huddle report run.hud --table %s --format json | jq -cj '%s'", table, filter);
    assert_string_not_equal(rows, "[]");
    return rows;
}

static void assert_zones_as_reported(void)
{
    assert_string_equal(found(ZONE_TOTALS),
                        reported("zones", "map([.zone, .count, .self_ns]) | sort"));
}

TEST_EACH(timelines_hold_everything, "perfetto", "chrome")
{
    const char *pid = record("");
    read_back("$EACH", "run.hud --to $EACH");
    assert_zones_as_reported();
    assert_string_equal(
        found("map(select(.path and .path[:7] != \"update/\") | \"\\(.track): \\(.path) "
              "\\([.category] + .remarks | join(\" \"))\\n\") | unique | add"),
        "audio \"1\": mix zone\n"
        "audio \"1\": mix/queue wait\n"
        "frames: frame frame\n"
        "job: step zone\n"
        "main: child zone\n"
        "main: level memory\n"
        "main: level/textures memory\n"
        "main: never left zone unfinished\n"
        "main: update zone\n"
        "spans: download span\n"
        "spans: request span\n");
    assert_string_equal(found("map(select(.path == \"update\"))[0].tid"), pid);
    assert_string_equal(found("map(select(.path[:7]? == \"update/\"))[0].path"),
                        "update/a;\"b\" \\ \n\x01 \xef\xbf\xbd \xc3\xa9");
    assert_string_equal(found("map(select(.category == \"frame\")) | length"), "4");
    assert_string_equal(found("map(select(.track == \"speed\").value) == [0.1, -1e300]"), "true");
    assert_string_equal(found("map(.text // empty) | join(\"|\")"),
                        "speed = nan|speed = inf|speed = -inf|said \"so\"\t\xef\xbf\xbd|bye");
    assert_string_equal(found("map(select(.track[:6] == \"memory\")) | group_by(.track) | "
                              "map(\"\\(.[0].track) \\(.[0].value) \\(map(.value) | max) "
                              "\\(last.value)\\n\") | add"),
                        "memory 0 100000 60000\n"
                        "memory: level 0 100000 60000\n"
                        "memory: level (own) 0 100000 10000\n"
                        "memory: level/textures 0 50000 50000\n");

    read_back("$EACH", "run.hud --to $EACH --use memory --plot-step 1");
    assert_string_equal(found("map(select(.track == \"memory\")) | length"), "192");
    assert_string_equal(found("map(select(.path))"), "[]");
}

TEST_EACH(a_process_that_is_there_twice_stays_apart, "perfetto", "chrome")
{
    const char *pid = record("");
    read_back("$EACH", "run.hud $(cp run.hud copy.hud && echo copy.hud) --to $EACH");
    assert_string_equal(found("map(select(.path == \"level\").process) | join(\"|\")"),
                        format_text("app|app [%s]", pid));
}

TEST(speedscope_reads_zones_and_allocations)
{
    const char *pid = record("");
    read_back("speedscope", "run.hud --to speedscope");
    assert_zones_as_reported();
    assert_string_equal(found("map(select(.path == \"level\"))[0].track"),
                        format_text("main (tid %s) in app (pid %s)", pid, pid));
    assert_string_equal(found("map(select(.track == \"allocated bytes\") | [.path, .self]) | sort"),
                        "[[\"level\",100000],[\"level/textures\",50000]]");
    read_back("speedscope", "run.hud --to speedscope --use inuse_objects");
    assert_string_equal(found(".[:2] | map([.track, .self])"),
                        "[[\"live blocks\",1],[\"live blocks\",10]]");
}

// It leaves out Chrome's async events, and puts arguments in names.
TEST_EACH(speedscope_reads_the_other_formats, "chrome", "pprof")
{
    record("");
    read_back("speedscope", "run.hud --to $EACH");
    assert_string_equal(
        found(ZONE_TOTALS "| map(select(.[0] | test(\"^(mix|level|step|never)\")) | [.[0], .[2]])"),
        reported("zones", "map(select(.zone | test(\"^(mix|level|step|never)\")) | "
                          "[.zone, .self_ns]) | sort"));
}

TEST(pprof_format_reads_zones_and_memory)
{
    record("");
    read_back("pprof", "run.hud --to pprof");
    assert_string_equal(
        found("map(select(.count > 0) | [.path, .count, .time]) | sort"),
        reported("zones",
                 "map([(.zone | gsub(\"[[:cntrl:]]\"; \" \")), .count, .self_ns]) | sort"));
    read_back("pprof", "run.hud --to pprof --use memory");
    assert_string_equal(
        found("map([.path, .alloc_objects, .alloc_space, .inuse_objects, .inuse_space, .peak])"),
        "[[\"level\",100,100000,10,10000,100000],[\"level/textures\",1,50000,1,50000,50000]]");
}

TEST(go_tool_pprof_shows_the_measure_that_was_chosen)
{
    need("go");
    record("");
    must("huddle export run.hud --to pprof -o all && "
         "huddle export run.hud --to pprof --use inuse_space -o live");
    assert_contains(must("go tool pprof -top all"), "Type: time");
    assert_string_equal(must("go tool pprof -top -unit=B live | awk '/%% .*[a-z]$/ && $1 ~ /B$/ "
                             "{ print $6, $1, $4 }'"),
                        "textures 50000B 50000B\nlevel 10000B 60000B\n");
}

TEST(folded_stacks_weigh_what_was_chosen)
{
    record("");
    assert_string_equal(must("huddle export run.hud --to folded | sed -n 's/^mix;queue //p'"),
                        format_text("%s\n", reported("zones", ".[] | select(.zone == "
                                                              "\"mix/queue\").self_ns")));
    assert_contains(must("huddle export run.hud --to folded --use count"),
                    "\nupdate;a:\"b\" \\    \xef\xbf\xbd \xc3\xa9 5\n");
    assert_string_equal(must("huddle export run.hud --to folded --use memory"),
                        "level 100000\nlevel;textures 50000\n");
    assert_string_equal(must("huddle export run.hud --to folded --use inuse_space"),
                        "level 10000\nlevel;textures 50000\n");
}

TEST_EACH(a_cut_capture_exports_what_is_left, EACH_STREAM)
{
    record("10000");
    must("truncate -s $(($(stat -c %%s run.hud) * 3 / 4)) run.hud");
    read_back("$EACH", "run.hud --to $EACH");
    assert_zones_as_reported();
}

TEST(threads_that_outgrow_memory_come_back_in_order)
{
    record("150000");
    assert_refused(sh("TMPDIR=absent huddle export run.hud --to speedscope -o out"), "absent",
                   "TMPDIR");
    const char *sum = "awk -F '[:,]' '/\"O\"/ { t -= $4; n++ } /\"C\"/ { t += $4 } "
                      "END { printf \"%d %.0f\", n, t }'";
    assert_string_equal(must("huddle export run.hud --to speedscope | %s", sum),
                        reported("zones", ".[0] | \"\\(.count) \\(.total_ns)\""));
}

TEST_EACH(a_full_disk_leaves_the_old_file, EACH_STREAM)
{
    record("10000");
    must("mkdir to && echo old 1 > to/out");
    assert_refused(sh("ulimit -f 100 && huddle export run.hud --to $EACH -o to/out"), "to/out",
                   "too large");
    assert_refused(sh("huddle export run.hud --to $EACH -o /dev/full"), "/dev/full", "No space");
    assert_string_equal(must("ls -A to && cat to/out"), "out\nold 1\n");
}

TEST(ctrl_c_leaves_no_file)
{
    record("1000000");
    must("mkdir to");
    pid_t export = start("huddle export run.hud --to chrome -o to/out");
    await("find to -type f -size +0 | grep -q .");
    kill(export, SIGINT);
    assert_int_equal(finish(export).status, 128 + SIGINT);
    assert_string_equal(must("ls -A to"), "");
}

TEST_EACH(what_is_not_there_is_refused, "perfetto", "pprof")
{
    record("1");
    assert_refused(sh("huddle export run.hud --to $EACH --use memory -o out"), "run.hud",
                   "no allocations");
    assert_refused(sh("huddle export run.hud --to dot"), "run.hud", "perfetto");
    assert_int_equal(sh("huddle export run.hud --to $EACH --plot-step 0").status, 2);
    struct profile profile = profile_of("calls", "/app", 1);
    add_calls(&profile, "main", "draw", 3, 0, 0);
    save("calls.hud", &profile);
    assert_refused(sh("huddle export calls.hud --to $EACH --use zones -o out"), "calls.hud",
                   "no zones");
    assert_refused(sh("huddle export calls.hud --to chrome -o out"), "calls.hud", "speedscope");
    must("test ! -e out");
}

// Three samples in a row, and one after a sleep.
static void save_samples(void)
{
    struct profile profile = profile_of("samples", "/app", 1);
    add_calls(&profile, "main", "_Z4drawi", 300, 4, 0);
    ADD_SAMPLE(&profile, "main", "_Z4drawi");
    ADD_SAMPLE(&profile, "main", "_Z4drawi");
    ADD_SAMPLE(&profile, "main");
    ADD_SAMPLE(&profile, "main");
    for (uint64_t i = 0; i < 4; i++) {
        profile.samples[i].thread = 42;
        profile.samples[i].time_ns = (i < 3 ? i : 50) * 1000000;
    }
    save("run.hud", &profile);
}

TEST(speedscope_reads_samples_and_calls)
{
    save_samples();
    read_back("speedscope", "run.hud --to speedscope");
    assert_string_equal(found("map(\"\\(.track) \\(.path) \\(.self)\\n\") | add"),
                        "CPU time main/draw(int) 2000000\nCPU time main 2000000\n"
                        "calls main/draw(int) 300\ncalls main 0\n");
}

TEST_EACH(timed_samples_become_slices, "perfetto", "chrome")
{
    save_samples();
    read_back("$EACH", "run.hud --to $EACH");
    assert_string_equal(found("map(\"\\(.tid) \\(.path) \\(.time) \\(.self)\\n\") | add"),
                        "42 main/draw(int) 0 2000000\n42 main 0 1000000\n"
                        "42 main 50000000 1000000\n");
}
