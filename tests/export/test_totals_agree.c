// For any capture, every way to look at it gives the totals that went into it.
//
// Each seed makes up samples, calls and zones. The test adds them up for itself as it goes, and
// every reading is brought to the same lines of "NAME NUMBER".
#include "profiles.h"

#include "base/random.h"

#include <inttypes.h>
#include <signal.h>

// From an array of names with numbers.
#define SUMS                                                                             \
    "group_by(.[0]) | map([.[0][0], (map(.[1]) | add)] | select(.[1] > 0) | \"\\(.[0]) " \
    "\\(.[1])\\n\") | add"

enum {
    NAMES = 10,
    MOST_DEPTH = 6,
    THREADS = 3,
};

struct truth {
    uint64_t self[NAMES], total[NAMES], samples[NAMES], calls[NAMES];
};

static const char *lines_of(const uint64_t *numbers)
{
    const char *lines = "";
    for (int i = 0; i < NAMES; i++)
        if (numbers[i])
            lines = format_text("%sf%d %" PRIu64 "\n", lines, i, numbers[i]);
    return lines;
}

static uint32_t function_numbered(struct profile *profile, uint64_t number)
{
    return function_named(profile, format_text("f%" PRIu64, number));
}

// Stacks repeat, and recurse both directly and by way of others.
static void add_random_sample(struct profile *profile, struct random *random, struct truth *truth)
{
    struct stack_sample sample = {NO_FRAME, .count = 1 + random_below(random, 4)};
    sample.weight = sample.count + random_below(random, 1 << 30);
    bool is_on_stack[NAMES] = {0};
    uint64_t name = 0;
    for (uint64_t depth = 1 + random_below(random, MOST_DEPTH); depth; depth--) {
        name = random_below(random, NAMES);
        struct frame frame = {function_numbered(profile, name), sample.frame};
        sample.frame = (uint32_t)arrlen(profile->frames);
        arrput(profile->frames, frame);
        truth->total[name] += is_on_stack[name] ? 0 : sample.weight;
        is_on_stack[name] = true;
    }
    truth->self[name] += sample.weight;
    truth->samples[name] += sample.count;
    arrput(profile->samples, sample);
}

static struct truth save_random_functions(struct random *random, const char *unit)
{
    struct truth truth = {0};
    struct profile profile = profile_of("mixed", "/no/app", 1);
    profile.unit = unit;
    for (uint64_t left = 1 + random_below(random, 200); left; left--)
        add_random_sample(&profile, random, &truth);
    for (uint64_t left = 1 + random_below(random, 40); left; left--) {
        uint64_t caller = random_below(random, NAMES), callee = random_below(random, NAMES);
        uint64_t count = 1 + random_below(random, 1ULL << 34);
        add_calls(&profile, format_text("f%" PRIu64, caller), format_text("f%" PRIu64, callee),
                  count, (uint32_t)random_below(random, 3), 0);
        truth.calls[callee] += count;
    }
    save("run.hud", &profile);
    return truth;
}

static void assert_sums(const char *file, const char *filter, const char *expected)
{
    assert_string_equal(must("jq -j '%s | " SUMS "' %s", filter, file), expected);
}

// As a report's rows.
static void export_and_import(const char *options)
{
    must("huddle export run.hud %s -o out && huddle report out --format json > read", options);
}

static void export_and_read(const char *format)
{
    need("node");
    if (sh("test -d $SOURCE/node_modules/speedscope").status != 0)
        lack("speedscope");
    must("huddle export run.hud --to %s -o out && node $SOURCE/tests/readers/read.js %s out > read",
         format, format);
}

// Into the files `served` and `embedded`.
static void ask_viewer(const char *route)
{
    need("curl");
    pid_t server = start("env XDG_CACHE_HOME=$PWD/cache huddle view run.hud > address");
    await("grep -q / address && curl -sSf --noproxy '*' $(cat address)api/%s > served && "
          "jq -e '.isComplete != false' served",
          route);
    kill(server, SIGINT);
    finish(server);
    must("XDG_CACHE_HOME=$PWD/unused huddle view run.hud --html page.html && "
         "grep -A1 'id=\"answer-%s\"' page.html | tail -1 | sed 's,</script>,,' > embedded",
         route);
}

static const char *const answers[] = {"served", "embedded"};

TEST_EACH(of_samples_and_calls, "1", "2", "3")
{
    static const char *const units[][2] = {
        {"ns", "cpu"}, {"cycles", "cycles"}, {"page-faults", "page-faults"}};
    uint64_t seed = strtoull(getenv("EACH"), NULL, 10);
    const char *unit = units[seed % COUNT_OF(units)][0], *type = units[seed % COUNT_OF(units)][1];
    struct truth truth = save_random_functions(&(struct random){seed}, unit);
    const char *self = lines_of(truth.self), *total = lines_of(truth.total),
               *samples = lines_of(truth.samples), *calls = lines_of(truth.calls);
    const char *weights =
        format_text("map(select(.weight_unit == \"%s\") | [.function, .weight])", unit);

    must("huddle report run.hud --format json > read");
    assert_sums("read", weights, self);
    assert_sums("read", "map([.function, .total_weight])", total);
    assert_sums("read", "map([.function, .samples])", samples);
    assert_sums("read", "map([.function, .calls])", calls);

    export_and_import("--to callgrind");
    assert_sums("read", weights, self);
    assert_sums("read", "map([.function, .total_weight])", total);
    assert_sums("read", "map([.function, .samples])", samples);
    assert_sums("read", "map([.function, .calls])", calls);
    export_and_import("--to folded");
    assert_sums("read", "map([.function, .samples])", samples);
    export_and_import("--to folded --use calls");
    assert_sums("read", "map([.function, .samples])", calls);

    export_and_read("pprof");
    assert_sums("read", format_text("map([.path[-2:], .\"%s\"])", type), self);
    assert_sums("read",
                format_text("map([(.path / \"/\" | unique[]) as $f | [$f, .\"%s\"]][])", type),
                total);
    assert_sums("read", "map([.path[-2:], .samples])", samples);
    assert_sums("read", "map([.path[-2:], .calls])", calls);

    must("huddle export run.hud --to speedscope > read");
    const char *leaves =
        ".shared.frames as $f | .profiles[%d] | [.samples, .weights] | transpose | "
        "map([$f[.[0][-1]].name, .[1]])";
    assert_sums("read", format_text(leaves, 0), self);
    assert_sums("read", format_text(leaves, 1), calls);

    ask_viewer("functions");
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        assert_string_equal(must("jq -j .unit %s", answers[i]), unit);
        assert_sums(answers[i], ".functions | map([.[0], .[4][0]])", self);
        assert_sums(answers[i], ".functions | map([.[0], .[4][1]])", total);
        assert_sums(answers[i], ".functions | map([.[0], .[4][2]])", calls);
        assert_sums(answers[i], ".functions as $f | .frames | map([$f[.[1]][0], .[2]])", self);
        assert_sums(answers[i], ".functions as $f | .pairs | map([$f[.[1]][0], .[2]])", calls);
    }
}

// Gives how often each name was entered. Some zones are never left.
static const char *record_random_zones(struct random *random)
{
    uint64_t counts[NAMES] = {0}, depths[THREADS] = {0};
    AUTO_FREE char *script = NULL;
    for (uint64_t left = 20 + random_below(random, 300); left; left--) {
        uint64_t thread = random_below(random, THREADS), name = random_below(random, NAMES);
        bool enters = random_below(random, MOST_DEPTH) >= depths[thread];
        text_append(&script, "%" PRIu64 " %c 0 0 f%" PRIu64 "\n", thread, enters ? 'e' : 'l', name);
        depths[thread] = enters ? depths[thread] + 1 : depths[thread] - 1;
        counts[name] += enters;
    }
    put("script", script);
    must("gcc -I$SOURCE/include $PROGRAMS/zone_script.c $BUILD/libhuddle.a -o app && "
         "huddle record --mode zones -o run.hud -- ./app < script");
    return lines_of(counts);
}

// Only the run knows the times, so for those the others have to agree with the report.
TEST_EACH(of_zones, "1")
{
    const char *counts = record_random_zones(&(struct random){strtoull(getenv("EACH"), NULL, 10)});
    must("huddle report run.hud --table zones --format json > read");
    assert_sums("read", "map([.zone[-2:], .count])", counts);
    const char *self = must("jq -j 'map([.zone[-2:], .self_ns]) | " SUMS "' read");

    static const char *const timelines[] = {"perfetto", "chrome", "speedscope"};
    for (size_t i = 0; i < COUNT_OF(timelines); i++) {
        export_and_read(timelines[i]);
        assert_sums("read", "map(select(.path) | [.path[-2:], 1])", counts);
        assert_sums("read", "map(select(.path) | [.path[-2:], .self])", self);
    }
    export_and_read("pprof");
    assert_sums("read", "map([.path[-2:], .count])", counts);
    assert_sums("read", "map([.path[-2:], .time])", self);
    export_and_import("--to folded");
    assert_sums("read", "map([.function, .weight])", self);

    ask_viewer("timeline");
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        assert_sums(answers[i], ".zones[1:] | map([.name, .count])", counts);
        assert_sums(answers[i], ".zones[1:] | map([.name, .self])", self);
    }
}
