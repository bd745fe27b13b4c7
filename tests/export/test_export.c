// Each export, as the tool that it is for reads it.
#include "profiles.h"

#define AWKWARD "(7) a;b \"q\" \\N &lt; <b>\nfn=x \xff"

// Counted, sampled, or both.
static void save_capture(bool has_calls, bool has_samples)
{
    struct profile profile = profile_of("mixed", "/app", 1);
    if (has_calls) {
        add_calls(&profile, "main", "_Z4drawi", 300, 4, 0);
        add_calls(&profile, "main", "_Z4drawi", 21, 9, CALL_INDIRECT);
        add_calls(&profile, "_Z4drawi", AWKWARD, 7, 4, 0);
    }
    if (has_samples) {
        ADD_SAMPLE(&profile, "main", "_Z4drawi");
        ADD_SAMPLE(&profile, "main", "_Z4drawi", AWKWARD);
        ADD_SAMPLE(&profile, "main", "_Z4drawi");
        ADD_SAMPLE(&profile, "main");
    }
    save("run.hud", &profile);
}

TEST(folded_stacks_add_up_and_each_keeps_to_its_line)
{
    save_capture(true, true);
    assert_string_equal(must("huddle export run.hud --to folded"),
                        "main;draw(int) 2\n"
                        "main;draw(int);(7) a:b \"q\" \\N &lt: <b> fn=x \xef\xbf\xbd 1\n"
                        "main 1\n");
    assert_string_equal(
        must("huddle export run.hud --to Collapsed --use calls --mangled | head -1"),
        "main;_Z4drawi 321\n");
}

TEST(callgrind_annotate_reads_costs_and_calls)
{
    need("callgrind_annotate");
    save_capture(true, true);
    must("huddle export run.hud --to callgrind -o callgrind.out");
    const char *annotate = "callgrind_annotate --threshold=100 --show-percs=no callgrind.out";
    assert_string_equal(sh("%s", annotate).err, "");
    assert_contains(must("%s | tr -s ' '", annotate), "2,000,000 2 321 ???:draw(int) [/app]");
    assert_contains(must("%s | tr -s ' '", annotate), "1,000,000 1 7 ???:(7) a;b");
    assert_contains(must("%s --tree=calling --inclusive=yes | tr -s ' '", annotate),
                    "3,000,000 3 321 > ???:draw(int) (321x)");
}

TEST(pprof_reads_stacks_and_calls)
{
    need("go");
    save_capture(true, true);
    must("huddle export run.hud --to pprof -o run.pb.gz");
    const char *top = "awk '/^ *[0-9]/ { print $1, $4, $6 }' | head -2";
    assert_string_equal(must("go tool pprof -top run.pb.gz | %s", top),
                        "2ms 3ms draw(int)\n1ms 1ms (7)\n");
    assert_string_equal(must("go tool pprof -top -sample_index=calls run.pb.gz | %s", top),
                        "321 328 draw(int)\n7 7 (7)\n");
}

TEST(pprof_is_a_well_formed_message)
{
    need("protoc");
    save_capture(false, true);
    put("decoded", must("huddle export run.hud --to pprof | gunzip | protoc --decode_raw"));
    assert_string_equal(must("grep -m1 '^6:' decoded"), "6: \"\"\n");
    assert_true(number_from("grep -c '^2 {' decoded") == 3);
}

TEST(graphviz_draws_names_as_they_are)
{
    need("dot");
    save_capture(true, true);
    struct outcome outcome = sh("huddle export run.hud --to graphviz | dot -Tsvg");
    assert_string_equal(outcome.err, "");
    assert_contains(outcome.out, "(7) a;b &quot;q&quot; \\N &amp;lt; &lt;b&gt; fn=x");
    assert_contains(outcome.out, "321 calls");
    assert_true(
        number_from("huddle export run.hud --to dot --top 1 | dot -Tplain | grep -c ^node") == 2);
}

TEST(lld_puts_callers_beside_their_callees)
{
    put("app.c", "void leaf(void) {} void idle1(void) {} void hot(void) { leaf(); }\n"
                 "void idle2(void) {} int main(void) { hot(); }\n");
    struct profile profile = profile_of("calls", "/app", 1);
    add_calls(&profile, "main", "hot", 1000, 0, 0);
    add_calls(&profile, "hot", "leaf", 900, 0, 0);
    add_calls(&profile, "hot", AWKWARD, 900, 0, 0);
    profile_add_module(&profile, &(struct profile_module){"/libutil.so.1"});
    add_calls(&profile, "hot", "exported", 5000, 0, 0);
    add_calls(&profile, "exported", "internal", 3, 0, 0);
    save("run.hud", &profile);

    assert_contains(sh("huddle export run.hud --to lld -o graph.txt").err, "libutil.so.1");
    must("clang -ffunction-sections -fuse-ld=lld app.c -o app "
         "-Wl,--fatal-warnings,--call-graph-ordering-file=graph.txt");
    assert_adjacent(layout_of("app"), "main hot leaf");
    assert_string_equal(must("huddle export run.hud --to lld --module libutil"),
                        "exported internal 3\n");
    assert_refused(sh("huddle export run.hud --to lld --module other"), "run.hud", "other");
}

TEST(namesakes_stay_apart)
{
    struct profile profile = profile_of("calls", "/app", 1);
    add_calls(&profile, "main", "init", 1, 0, 0);
    profile.functions[1].symbol.source = "net.c";
    struct function twin = {0x9000, 16, (const char *[]){"init"}, 1, true, "gfx.c"};
    struct call_count call = {0, profile_add_function(&profile, 0, &twin), .count = 2};
    arrput(profile.calls, call);
    save("run.hud", &profile);
    assert_string_equal(must("huddle export run.hud --to folded"),
                        "main;init [gfx.c] 2\nmain;init [net.c] 1\n");
}

TEST_EACH(what_cannot_be_exported_leaves_the_output_alone, "folded", "pprof", "callgrind", "dot",
          "lld")
{
    struct profile profile = profile_of("startup", "/app", 1);
    add_first_call(&profile, "main");
    save("start.hud", &profile);
    put("out", "main;old 1\n");
    assert_refused(sh("huddle export start.hud --to $EACH -o out"), "start.hud", "no call counts");
    assert_int_equal(sh("huddle export start.hud --to $EACH -o start.hud").status, 2);
    assert_int_equal(sh("huddle export start.hud --to x$EACH -o out").status, 2);
    assert_string_equal(must("cat out"), "main;old 1\n");
    save_capture(false, true);
    must("huddle export run.hud --to $EACH -o out && test -s out");
}
