// Public profiles with known results. They are not part of the project, so these skip without them.
#include "fixture.h"

static void need_samples(void)
{
    if (sh("ln -s $SOURCE/../shared/samples/* . && test -d ndk").status != 0)
        skip();
}

static const char *order_of(const char *inputs)
{
    return words_of(
        must("rm -rf out && huddle order %s -o out >/dev/null && cat out/*.txt", inputs));
}

static const char *sums_of(const char *input)
{
    return must("huddle report %s --format json | "
                "jq -c '[(map(.calls), map(.samples), map(.weight)) | add // 0]'",
                input);
}

TEST(totals_are_those_counted_from_each_file)
{
    static const char *const expected[][2] = {
        {"bolt/blarge.fdata", "[350,0,0]"},
        {"bolt/bat_profile_2.fdata", "[350,0,0]"},
        {"bolt/exc4sw.fdata", "[100,0,0]"},
        {"bolt/reorder-data-writable-ptload.fdata", "[0,0,0]"},
        {"callgrind/bool.callgrind", "[15877967,309292148,309292148]"},
        {"callgrind/googlecode-issue98.callgrind", "[26582344,1356335734,1356335734]"},
        {"callgrind/issue35.callgrind", "[971,9600070538,9600070538]"},
        {"callgrind/selinux.callgrind", "[527249026,95507934985,95507934985]"},
        {"callgrind/empty.callgrind", "[0,0,0]"},
        {"perf-script/perf-funcab-cmd-01.txt", "[0,169,169]"},
        {"perf-script/perf-cycles-instructions-01.txt", "[0,444,444]"},
        {"perf-script/perf-cycles-instructions-01.txt --perf-event instructions", "[0,333,333]"},
        {"perf-script/perf-dd-stacks-01.txt", "[0,11,111111110]"},
        {"perf-script/perf-mirageos-stacks-01.txt", "[0,53,53]"},
        {"perf-script/perf-rust-Yamakaky-dcpu.txt", "[0,58,6850637]"},
        {"perf-script/issue28.perf", "[0,14,10128556]"},
        {"perf-script/issue28-demangled.perf", "[0,14,10128556]"},
        {"folded/perf-funcab-cmd-01-collapsed-all.txt", "[0,169,169]"},
        {"folded/perf-cycles-instructions-01-collapsed-all.txt", "[0,333,333]"},
        {"folded/perf-dd-stacks-01-collapsed-all.txt", "[0,101010100,101010100]"},
        {"folded/perf-mirageos-stacks-01-collapsed-all.txt", "[0,52,52]"},
        {"folded/perf-rust-Yamakaky-dcpu-collapsed-all.txt", "[0,6850637,6850637]"},
    };
    need_samples();
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(sums_of(expected[i][0]), format_text("%s\n", expected[i][1]));
        assert_lacks(sh("huddle report %s", expected[i][0]).err, " line ");
    }
    assert_contains(must("huddle report perf-script/issue28-demangled.perf"),
                    " operator+(Blivet, Blivet)\n");
}

TEST(the_heaviest_pairs_are_the_known_ones)
{
    static const char *const expected[][2] = {
        {"bolt/blarge.fdata", "main usqrt 199 main SolveCubic 151"},
        {"callgrind/bool.callgrind", "g_slice_alloc slab_allocator_alloc_chunk 397324"},
        {"callgrind/googlecode-issue98.callgrind", "luaM_realloc_ l_alloc 2411772"},
        {"callgrind/issue35.callgrind", "check_match strcmp 91"},
        {"callgrind/selinux.callgrind", "define_te_avtab_helper ebitmap_node_get_bit 25493056"},
        {"perf-script/perf-funcab-cmd-01.txt",
         "__libc_start_main main 169 main func_b 88 main func_a 81"},
    };
    need_samples();
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_contains(
            must("huddle report %s --table calls --format tsv | cut -f1-3 | tr '\\t\\n' '  '",
                 expected[i][0]),
            format_text("count %s ", expected[i][1]));
}

TEST(lists_give_the_known_orders)
{
    need_samples();
    const char *example = words_of(must("cat ndk/example.orderfile"));
    assert_string_equal(order_of("ndk/example.prof --mapping ndk/example-mapping.txt"), example);
    assert_string_equal(order_of("ndk/example-od.prof --mapping ndk/example-mapping.txt"), example);
    assert_string_equal(
        order_of("ndk/example.prof --mapping ndk/example-mapping.txt --last-symbol main"),
        " _GLOBAL__sub_I_main.cpp main ");
    assert_string_equal(order_of("ndk/example.prof --mapping ndk/example-mapping.txt --leftover"),
                        format_text("%s_Z4partPiii ", example));
    assert_string_equal(order_of("ndk/merge/?.orderfile"), " main b c d a e f ");
    assert_string_equal(order_of("ndk/merge/[12].orderfile"), " main b c d e f ");
    assert_string_equal(order_of("ndk/merge/merge.txt"), " main b c d e f a ");
    assert_string_equal(order_of("llvm-temporal/read-traces.proftext"), " foo goo bar ");
    assert_string_equal(order_of("llvm-temporal/show-order.proftext"), " a b c x ");
    assert_string_equal(order_of("llvm-temporal/show-order-error.proftext"), " a b ");
    assert_string_equal(order_of("orderfiles/ndk-demo.orderfile"),
                        words_of(must("tail -n 4 orderfiles/ndk-demo.orderfile")));
    assert_string_equal(order_of("orderfiles/libobjc.order"),
                        words_of(must("cat orderfiles/libobjc.order")));
    assert_string_equal(order_of("orderfiles/libobjc.order --linker ld64"),
                        words_of(must("cat orderfiles/libobjc.order")));
}

TEST(the_example_order_passes_and_fails_the_known_rules)
{
    static const char *const rules[][2] = {
        {"--min-count 3", "--min-count 10"},
        {"--partial @ndk/partial.txt", "--partial @ndk/partial_bad.txt"},
        {"--allowlist @ndk/allowlistv.txt", "--allowlist @ndk/denylist.txt"},
        {"--denylist @ndk/denylist.txt", "--denylist @ndk/allowlistv.txt"},
    };
    need_samples();
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        for (int fails = 0; fails <= 1; fails++)
            assert_int_equal(sh("huddle check ndk/example.orderfile %s", rules[i][fails]).status,
                             fails);
}
