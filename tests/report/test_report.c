// The tables of `report`.
#include "profiles.h"

static void save_counted(void)
{
    struct profile profile = profile_of("calls", "/app", 1);
    add_first_call(&profile, "main");
    add_first_call(&profile, "_ZN5World4tickEi");
    add_first_call(&profile, "draw");
    add_first_call(&profile, "tiny");
    add_calls(&profile, "main", "_ZN5World4tickEi", 60, 4, 0);
    add_calls(&profile, "main", "draw", 5, 8, 0);
    add_calls(&profile, "main", "draw", 10, 12, CALL_INDIRECT);
    add_calls(&profile, "main", "_ZN5World4tickEi", 30, 12, CALL_INDIRECT);
    add_calls(&profile, "_ZN5World4tickEi", "draw", 7, 4, CALL_TAIL);
    arrput(profile.uncounted, ((struct uncounted){function_named(&profile, "tiny"), "too short"}));
    save("calls.hud", &profile);
}

static void save_sampled(void)
{
    struct profile profile = profile_of("samples", "/app", 1);
    ADD_SAMPLE(&profile, "main", "walk", "walk", "walk");
    ADD_SAMPLE(&profile, "main", "walk");
    profile_add_module(&profile, &(struct profile_module){"/lib/libc.so.6", .is_foreign = true});
    profile_add_function(&profile, 1,
                         &(struct function){.names = (const char *[]){"[libc.so.6]"}, 1});
    ADD_SAMPLE(&profile, "main", "walk", "[libc.so.6]");
    save("samples.hud", &profile);
}

static const char *columns(const char *arguments, const char *wanted)
{
    return must("huddle report %s --format json | jq -r '.[] | [%s] | map(tostring) | join(\" \")'",
                arguments, wanted);
}

TEST(functions_have_their_calls_and_the_uncounted_do_not_read_as_zero)
{
    save_counted();
    assert_string_equal(columns("calls.hud", ".function, .first, .calls, .samples, .uncounted"),
                        "main 0 null null null\n"
                        "_ZN5World4tickEi 1 90 null null\n"
                        "draw 2 22 null null\n"
                        "tiny 3 null null too short\n");
    assert_contains(must("huddle report calls.hud | sed -n 2p"), "World::tick(int)");
}

TEST(samples_count_once_in_a_recursive_stack_and_unknown_code_has_a_row)
{
    save_sampled();
    assert_string_equal(
        columns("samples.hud", ".module, .function, .first, .samples, .weight, .total_samples"),
        "app walk null 2 2000000 3\n"
        "libc.so.6 [libc.so.6] null 1 1000000 1\n"
        "app main null 0 0 3\n");
    assert_string_equal(columns("samples.hud --table calls", ".caller, .callee, .count, .unit"),
                        "main walk 3 samples\nwalk walk 1 samples\nwalk [libc.so.6] 1 samples\n");
}

TEST(calls_have_a_row_for_each_pair_and_sites_for_each_target)
{
    save_counted();
    assert_string_equal(
        columns("calls.hud --table calls", ".caller, .callee, .count, .indirect, .tail"),
        "main _ZN5World4tickEi 90 30 0\nmain draw 15 10 0\n_ZN5World4tickEi draw 7 0 7\n");
    assert_string_equal(columns("calls.hud --table sites", ".site, .callee, .count, .site_count"),
                        "12 _ZN5World4tickEi 30 40\n12 draw 10 40\n");
    assert_contains(must("huddle report calls.hud --table sites"), "main+0xc");
}

TEST_EACH(one_function_stands_between_its_callers_and_callees, "World::tick", "_ZN5World4tickEi",
          "*tick*")
{
    save_counted();
    assert_string_equal(must("huddle report calls.hud --function \"$EACH\" | "
                             "awk 'NR > 1 { print $1, $2, $NF }'"),
                        "caller 90 main\nfunction 90 World::tick(int)\ncallee 7 draw\n");
    assert_string_equal(columns("calls.hud --function \"$EACH\"", ".count"), "90\n7\n");
    assert_refused(sh("huddle report calls.hud --function tock"), "calls.hud", "tock");
}

TEST(a_table_that_was_not_recorded_says_how_to_get_it)
{
    save_sampled();
    struct outcome outcome = sh("huddle report samples.hud --table sites --format json");
    assert_int_equal(outcome.status, 0);
    assert_string_equal(outcome.out, "[\n]\n");
    assert_contains(outcome.err, "--mode calls");
}

static double resident(const char *arguments, const char *section, const char *column)
{
    return number_from("huddle report %s --table pages --format json | "
                       "jq '.[] | select(.section == \"%s\") | .%s'",
                       arguments, section, column);
}

TEST_EACH(pages_follow_the_code_that_ran_and_the_data_that_it_names, "-pie", "-fno-pie -no-pie")
{
    put("data.c", "const char read_table[1 << 20] = {1}, unread_table[1 << 20] = {1};\n"
                  "volatile int at, sink; void *pointers[50000] = {[0 ... 49999] = (void *)&at};\n"
                  "__attribute__((constructor)) void look(void) { sink = read_table[at]; }\n");
    must("$PROGRAMS/generate 4096 > app.c && cc -O1 -ffunction-sections $EACH -c app.c data.c && "
         "cc $EACH app.o data.o -o app && huddle record ./app");
    assert_true(resident("app.hud", ".text", "after_bytes") * 10 <
                resident("app.hud", ".text", "before_bytes"));
    assert_in_range(resident("app.hud", ".rodata", "before_bytes"), 1, 2 * 65536);
    assert_int_equal(resident("app.hud", ".data", "before_bytes") > 390000, each_is("-pie"));
    assert_int_equal(resident("app.hud", ".rela.dyn", "before_bytes"),
                     number_from("size -A app | awk '$1 == \".rela.dyn\" { print $2 }'"));

    // The prediction holds for the real link, and the capture still knows how the old one was.
    double before = resident("app.hud", ".text", "before_pages");
    double predicted = resident("app.hud", ".text", "after_pages");
    must("huddle order app.hud && huddle relink -- cc $EACH app.o data.o -o app");
    assert_in_range(resident("app.hud --binary app", ".text", "after_pages"), predicted - 1,
                    predicted + 3);
    assert_int_equal(resident("app.hud --binary app", ".text", "before_pages"), before);
    assert_contains(sh("rm app && huddle report app.hud --table pages").err, "not at hand");
    assert_int_equal(resident("app.hud", ".text", "after_pages"), predicted);
}

TEST(pages_of_ordered_data_count_with_their_usual_section)
{
    put("app.c", "const char table[3 << 12] __attribute__((aligned(4096))) = {1};\n"
                 "const char own[8192] __attribute__((section(\"mine\"))) = {1};\n"
                 "int main(int n, char **v) { return table[n] + own[n]; }\n");
    put("order.ld", "SECTIONS { .rodata.ordered : { *(.rodata.table) } } INSERT BEFORE .rodata;\n");
    must("cc -O1 -fdata-sections app.c -Wl,-T,order.ld -o app && huddle record ./app");
    assert_contains(must("size -A app"), ".rodata.ordered");
    assert_lacks(must("huddle report app.hud --table pages --format csv"), ".ordered");
    assert_int_equal(resident("app.hud", ".rodata", "size"),
                     number_from("size -A app | awk '/^.rodata/ { n += $2 } END { print n }'"));
    assert_in_range(resident("app.hud", ".rodata", "before_pages"), 3, 4);
    assert_true(resident("app.hud", "mine", "before_pages") > 0);
}
