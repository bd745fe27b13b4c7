// What a weight counts, and what other tools' costs come to.
#include "profiles.h"

#define WEIGHTS "--format json | jq -cj 'map([.function, .weight, .weight_unit]) | sort'"

static void put_perf(const char *path, const char *period_and_event)
{
    put(path, format_text("app 7 1.001: %s\n\t1130 draw (/no/app)\n\n"
                          "app 7 1.003: %s\n\t1130 draw (/no/app)\n\n",
                          period_and_event, period_and_event));
}

static const char *in_page(const char *inputs, const char *filter)
{
    return must("huddle view %s --html page.html && grep -A1 'id=\"answer-functions\"' page.html | "
                "tail -1 | sed 's,</script>,,' | jq -cj '%s'",
                inputs, filter);
}

TEST(a_perf_event_gives_the_unit)
{
    static const char *const cases[][2] = {
        {"500 cycles:ppp:", "1000,\"cycles\""},
        {"500 cpu_atom/cycles/u:", "1000,\"cycles\""},
        {"500 instructions/period=500/:", "1000,\"instructions\""},
        {"500 faults:", "1000,\"page-faults\""},
        {"500 cpu-clock:pppH:", "1000,\"ns\""},
        {"1 sched:sched_switch:", "2,\"sched:sched_switch\""},
        {"cpu-clock:", "2,\"samples\""},
        {"500", "1000,\"events\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        put_perf("text", cases[i][0]);
        const char *expected = format_text("[[\"draw\",%s]]", cases[i][1]);
        assert_string_equal(must("huddle report text " WEIGHTS), expected);
        must("huddle merge text -o run.hud && huddle export run.hud --to callgrind -o again");
        assert_string_equal(must("huddle report run.hud " WEIGHTS), expected);
        assert_string_equal(must("huddle report again " WEIGHTS), expected);
        assert_string_equal(in_page("run.hud", "[.total, .unit]"),
                            format_text("[%s]", cases[i][1]));
    }
}

TEST(cycles_are_never_shown_as_time)
{
    put_perf("old", "5000000 cycles:");
    put_perf("new", "6000000 cycles:");
    assert_contains(must("huddle report old | tr -s ' '"), "self total cycles samples");
    const char *change = must("huddle report old new | tr -s ' '");
    assert_contains(change, "change in cycles");
    assert_contains(change, "10,000,000 12,000,000 +2,000,000 (+20.0%)");
    assert_string_equal(must("huddle export old --to speedscope | jq -cj '.profiles[0] | "
                             "[.name, .unit, .endValue]'"),
                        "[\"cycles\",\"none\",10000000]");
    const char *strings = must("huddle export old --to pprof | gunzip | strings");
    assert_contains(strings, "cycles");
    assert_lacks(strings, "nanoseconds");
    // Two samples 2 ms apart last 4 ms, whatever their period.
    assert_string_equal(must("huddle export old --to chrome | jq -j '[.traceEvents[] | "
                             "(.ts // 0) + (.dur // 0)] | max'"),
                        "4000");
}

TEST(other_units_and_modes_are_not_mixed_in_silence)
{
    put_perf("cycles", "500 cycles:");
    put_perf("time", "900 cpu-clock:");
    struct outcome compared = sh("huddle report cycles time --format json | jq -cj "
                                 "'map([.weight, .baseline_weight, .weight_unit])'");
    assert_contains(compared.err, "cycles is in cycles, and time in ns");
    assert_string_equal(compared.out, "[[2,2,\"samples\"]]");
    assert_string_equal(in_page("cycles time", "[.total, .oldTotal, .unit]"), "[2,2,\"samples\"]");
    must("grep -q 'the units differ' page.html");
    assert_contains(sh("huddle merge cycles time -o both.hud").err, "the units differ");
    assert_string_equal(must("huddle report both.hud " WEIGHTS),
                        "[[\"draw\",2800,\"mixed units\"]]");

    put("pairs", "main,draw,5\n");
    assert_contains(sh("huddle report pairs time").err, "the modes differ");
    const char *merged = sh("huddle merge pairs cycles time -o all.hud").err;
    assert_contains(merged, "the modes differ");
    assert_contains(merged, "the units differ");

    struct profile recorded = profile_of("samples", "/no/app", 1);
    ADD_SAMPLE(&recorded, "draw");
    save("run.hud", &recorded);
    assert_string_equal(sh("huddle report run.hud time").err, "");
}

TEST(folded_counts_keep_their_fractions)
{
    put("fractions", "main;a 12\nmain;b 1.234\nmain;c 4e-5\n");
    assert_string_equal(must("huddle report fractions " WEIGHTS),
                        "[[\"a\",12000000,\"millionths\"],[\"b\",1234000,\"millionths\"],"
                        "[\"c\",40,\"millionths\"],[\"main\",0,\"millionths\"]]");
    put("whole", "main;b 2\n");
    const char *sum = "main;a 12\nmain;b 3.234\nmain;c 0.00004\n";
    assert_string_equal(must("huddle export fractions whole --to folded"), sum);
    assert_string_equal(must("huddle export whole fractions --to folded | sort"), sum);
}

TEST(of_two_folded_counts_the_second_is_the_profiles)
{
    put("two", "main 9 1\nmain;a 250 125\nmain;gone 20 0\nmain;job 2 0 4.5\n");
    assert_string_equal(must("huddle export two --to folded"),
                        "main 1\nmain;a 125\nmain;job 2 4.5\n");
    put("one", "main;job 2 7\nmain;a 3\n");
    assert_string_equal(must("huddle export one --to folded"), "main;job 2 7\nmain;a 3\n");
}

TEST(a_row_of_pairs_is_not_misread_in_silence)
{
    put("wide.csv", "caller,callee,count\nmain,a,1,200\nmain,b,5\n");
    put("bare.csv", "main,a,n/a\nmain,b,5\nb,c,6\n");
    struct outcome wide = sh("huddle report wide.csv --table calls --format csv");
    assert_contains(wide.err, "being line 2");
    assert_lacks(wide.out, "main,a,");
    assert_contains(sh("huddle report bare.csv").err, "being line 1");
}

TEST(inclusive_costs_are_those_of_callgrind_annotate)
{
    need("valgrind");
    put("app.c", "volatile int sink;\n"
                 "void leaf(void) { for (int i = 0; i < 50; i++) sink = i; }\n"
                 "void pong(int n); void ping(int n) { leaf(); if (n) pong(n - 1); }\n"
                 "void pong(int n) { if (n) ping(n - 1); leaf(); }\n"
                 "void down(int n) { leaf(); if (n) down(n - 1); }\n"
                 "int main(void) { ping(7); pong(2); down(5); leaf(); }\n");
    must("gcc app.c -o app && valgrind -q --tool=callgrind --callgrind-out-file=out ./app");
    const char *truth =
        must("callgrind_annotate --inclusive=yes --threshold=100 --show-percs=no out | "
             "sed -nE 's/^ *([0-9,]+) .*:(main|leaf|p[io]ng|down) .*/\\2 \\1/p' | "
             "tr -d , | sort");
    assert_contains(truth, "pong ");
    must("huddle merge out -o run.hud");
    static const char *const inputs[] = {"out", "run.hud"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        assert_string_equal(must("huddle report %s --format tsv | awk -F'\\t' "
                                 "'$2 ~ /^(main|leaf|p[io]ng|down)$/ {print $2, $11}' | sort",
                                 inputs[i]),
                            truth);
        assert_string_equal(
            in_page(inputs[i],
                    ".functions | map(select(.[0] | test(\"^(main|leaf|p[io]ng|down)$\")) | "
                    "\"\\(.[0]) \\(.[4][1])\\n\") | sort | add"),
            truth);
    }
}

TEST(large_counts_keep_their_shares_beside_a_long_fraction)
{
    put("a.folded", "main;c 0.1234567\nmain;a 10000000000\nmain;b 90000000000\nmain;d 0.7654321\n");
    const char *callees = must("huddle report a.folded --function main");
    assert_contains(callees, " 90.0%");
    assert_contains(callees, " 10.0%");
    put("b.folded", "main;a 0.4\nmain;b 0.1\n");
    assert_contains(must("huddle report b.folded --table calls"), " 80.0%");
}

TEST_EACH(a_thread_may_have_any_name,
          "#main  2549  5131.178956:    1000 cycles:", "Job: 3  2542       1000 cycles:", "12345")
{
    must("printf '%%*s%%s      55c5ccb7416f add (/opt/app)\\n' 11 '' \"$EACH\" | sed 'p; s/#/x/' > "
         "a.txt");
    const char *row = must("huddle report a.txt --format json | "
                           "jq -r '.[0] | \"\\(.samples) \\(.weight) \\(.weight_unit)\"'");
    assert_string_equal(row, each_is("12345") ? "2 2 samples\n" : "2 2000 cycles\n");
}
