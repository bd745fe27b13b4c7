// What counts as another output, and how printed numbers are read.
#include "fixture.h"

#include "base/random.h"
#include "measure/behaviour/behaviour.h"
#include "measure/behaviour/difference.h"

#include <math.h>

enum {
    MOST_RUNS = 8
};

// The last of the texts is the candidate's. Returns "" if it fits.
static const char *difference_of(struct difference_rules rules, const char *const *texts)
{
    struct content contents[MOST_RUNS] = {0};
    AUTO_ARRAY const struct content **originals = NULL;
    size_t count = 0;
    for (; texts[count]; count++) {
        contents[count].limit = BEHAVIOUR_KEPT_BYTES;
        for (const char *at = texts[count]; *at; at++)
            content_add(&contents[count], *at == '~' ? "" : at, 1); // ~ stands for a zero byte
        arrput(originals, &contents[count]);
    }
    const struct content *candidate = arrpop(originals);
    AUTO_FREE char *found = difference_find(originals, candidate, rules);
    while (count--)
        content_cleanup(&contents[count]);
    return format_text("%s", found ?: "");
}
#define DIFFERENCE(...) \
    difference_of((struct difference_rules){.run_seconds = 1}, (const char *[]){__VA_ARGS__, NULL})

TEST(the_first_difference_is_shown)
{
    assert_string_equal(DIFFERENCE("a\nyes\nb\n", "a\nyes\nb\n", "a\nno\nc\n"),
                        "line 2 is \"no\", not \"yes\"");
    assert_string_equal(DIFFERENCE("a\nb\n", "a\nb\n", "a\n"), "line 2, \"b\", is missing");
    assert_string_equal(DIFFERENCE("a\n", "a\n", "a\nb\n"), "line 2, \"b\", is new");
    assert_string_not_equal(DIFFERENCE("a b\n", "a b\n", "a  b\n"), "");
    assert_string_not_equal(DIFFERENCE("a\n", "a\n", "a"), "");
    assert_string_not_equal(DIFFERENCE("a\nb\n", "a\nb\n", "b\na\n"), "");
}

TEST(what_varies_by_itself_does_not_hide_what_is_beside_it)
{
    assert_string_equal(DIFFERENCE("pid 9 sum 5\n", "pid 10 sum 5\n", "pid 123 sum 5\n"), "");
    assert_contains(DIFFERENCE("pid 9 sum 5\n", "pid 10 sum 5\n", "pid 11 sum 6\n"), "sum 6");
    assert_string_equal(DIFFERENCE("in /tmp/aXb: ok\n", "in /tmp/Q9z: ok\n", "in /tmp/k: ok\n"),
                        "");
    assert_contains(DIFFERENCE("12:00:01 ok\n", "12:00:02 ok\n", "12:00:03 bad\n"), "bad");
}

TEST(nor_does_it_hide_the_next_field_or_the_next_row)
{
    assert_contains(DIFFERENCE("4711,42\n", "4712,42\n", "4713,666\n"), "666");
    assert_contains(DIFFERENCE("4711:42\n", "4712:42\n", "4713:43\n"), "43");
    assert_string_equal(DIFFERENCE("4,711 left\n", "4,712 left\n", "5,001 left\n"), "");
    assert_contains(DIFFERENCE("1 7\n2 8\n3 42\n", "1 9\n2 6\n3 42\n", "1 5\n2 4\n3 43\n"), "43");
    assert_string_equal(DIFFERENCE("1 7\n2 8\n3 1\n4 1\n5 1\n", "1 9\n2 6\n3 2\n4 2\n5 1\n",
                                   "1 5\n2 4\n3 3\n4 3\n5 3\n"),
                        "");
}

TEST(threads_may_print_in_any_order_but_not_other_things)
{
    assert_string_equal(DIFFERENCE("x\ny\nz\n", "y\nx\nz\n", "z\ny\nx\n"), "");
    assert_string_not_equal(DIFFERENCE("x\ny\nz\n", "y\nx\nz\n", "z\nw\nx\n"), "");
}

TEST(a_faster_build_may_print_a_shorter_time)
{
    assert_string_equal(DIFFERENCE("took 1 s\n", "took 1 s\n", "took 800 ms\n"), "");
    assert_string_not_equal(DIFFERENCE("eta 50 s\n", "eta 50 s\n", "eta 40 s\n"), "");
    assert_string_not_equal(DIFFERENCE("found 1\n", "found 1\n", "found 0\n"), "");
}

TEST(binary_data_may_have_a_stamp)
{
    assert_string_equal(
        DIFFERENCE("~1 and then the data", "~2 and then the data", "~3 and then the data"), "");
    assert_contains(
        DIFFERENCE("~1 and then the data", "~2 and then the data", "~3 and then the date"),
        "byte 19 is 0x65, not 0x61");
}

TEST(a_run_that_is_ended_early_may_have_got_further)
{
    const char *texts[] = {"up\n", "up\ntick\n", "up\ntick\ntick\nti", NULL};
    assert_string_equal(difference_of((struct difference_rules){.is_cut_short = true}, texts), "");
    texts[2] = "down\ntick\n";
    assert_contains(difference_of((struct difference_rules){.is_cut_short = true}, texts), "down");
}

TEST(but_it_may_not_have_done_far_less)
{
    struct difference_rules rules = {.is_cut_short = true};
    assert_contains(difference_of(rules, (const char *[]){"a\nb\n", "a\nb\n", "a\n", NULL}),
                    "missing");
    assert_contains(difference_of(rules, (const char *[]){"a\nb\n", "a\nb\nc\n", "", NULL}),
                    "missing");
    assert_contains(difference_of(rules, (const char *[]){"~abc", "~abcd", "~", NULL}), "1 bytes");
}

// A log of seeded words, with fields that differ in each run. Word `spoilt` is changed.
static const char *random_log(uint64_t seed, uint64_t run, size_t spoilt)
{
    static const char *const words[] = {"open", "ok", "frame", "7", "1024", "-3.5", "0xbeef"};
    struct random steady = {seed}, varying = {seed * MOST_RUNS + run};
    AUTO_FREE char *text = NULL;
    for (size_t line = 0, count = 0; line < 12; line++) {
        text_append(&text, "step%c", (int)('a' + line));
        for (size_t i = 0; i < 4; i++) {
            if (random_below(&steady, 2))
                text_append(&text, " [%d]", (int)random_below(&varying, 1000000));
            size_t choice = random_below(&steady, COUNT_OF(words)) + (count++ == spoilt);
            text_append(&text, " = %s ;", words[choice % COUNT_OF(words)]);
        }
        text_append(&text, "\n");
    }
    return format_text("%s", text);
}

TEST(in_random_logs_just_the_steady_words_count)
{
    for (uint64_t seed = 1; seed <= 500; seed++) {
        const char *first = random_log(seed, 0, SIZE_MAX), *second = random_log(seed, 1, SIZE_MAX);
        assert_string_equal(DIFFERENCE(first, second, random_log(seed, 2, SIZE_MAX)), "");
        size_t spoilt = seed % 48;
        assert_contains(DIFFERENCE(first, second, random_log(seed, 2, spoilt)),
                        format_text("line %zu is", spoilt / 4 + 1));
    }
}

TEST(numbers_keep_their_units)
{
    static const struct {
        const char *text, *dimension;
        double value;
    } cases[] = {
        {"900 ms", "s", 0.9},     {"1.2s", "s", 1.2},        {"1m2.5s", "s", 62.5},
        {"0:01.25", "s", 1.25},   {"7 µs", "s", 7e-6},       {"3 Seconds", "s", 3},
        {"1,5 s", "s", 1.5},      {"1,500 ns", "s", 1.5e-6}, {"2.5e3 ms", "s", 2.5},
        {"3 KiB", "B", 3072},     {"2 MB", "B", 2e6},        {"7 MB/s", "B/s", 7e6},
        {"5k ops/s", "/s", 5000}, {"60 fps", "/s", 60},      {"3 items/ms", "/s", 3000},
        {"12 messages", "", 12},  {"4 Monsters", "", 4},     {"1.5M", "", 1.5e6},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct reading reading;
        reading_scan(cases[i].text, &reading);
        if (fabs(reading.value * reading.scale / cases[i].value - 1) > 1e-9 ||
            !text_equal(reading.dimension, cases[i].dimension))
            fail_msg("'%s' reads as %g %s", cases[i].text, reading.value * reading.scale,
                     reading.dimension);
    }
}
