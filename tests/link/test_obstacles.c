// What can keep an order from taking: it takes all the same, or the true cause is named.
#include "fixture.h"

static const char ordered[] = "main f2_6 f2_1 f2_4 f0_6 f0_1 f0_4";

// `compile` makes the objects, and `link` is the compiler with its flags.
static void build(const char *compile, const char *link)
{
    need("$(echo $EACH | sed -E 's/.*-fuse-ld=([a-z]+).*/ld.\\1/; t; s/.*/ld/')");
    must("$PROGRAMS/scatter 3 2 100 && %s && echo \"%s *.o -o app\" > link && sh link && "
         "printf '%%s\\n' %s > app.linkorder.txt",
         compile, link, ordered);
}

static void assert_takes(void)
{
    struct outcome outcome = sh("huddle relink -- sh link && ./app");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "7 of 7");
    assert_lacks(outcome.err, "hint");
    assert_adjacent(layout_of("app"), ordered);
    const char *symbols = must("huddle check app.linkorder.txt app >&2 && nm -n app");
    assert_string_equal(
        must("rm app && $SOURCE/cmake/link-in-order app.linkorder.txt $(cat link) && nm -n app"),
        symbols);
}

static void assert_blames(const char *said, const char *cause)
{
    assert_contains(said, cause);
    if (!strstr(cause, "-ffunction-sections"))
        assert_lacks(said, "-ffunction-sections");
}

static void assert_both_blame(const char *cause)
{
    assert_blames(must("huddle relink -- sh link 2>&1"), cause);
    assert_blames(sh("huddle check app.linkorder.txt app 2>&1").out, cause);
}

TEST_EACH(the_large_code_model_is_ordered, "-fuse-ld=lld", "-fuse-ld=lld -flto", "-fuse-ld=bfd",
          "-fuse-ld=mold")
{
    need("clang-19");
    build("clang-19 -O2 -mcmodel=large -ffunction-sections -w $EACH -c *.c",
          "clang-19 -mcmodel=large $EACH");
    assert_takes();
}

TEST_EACH(the_linkers_own_layout_gives_way, "-fuse-ld=lld -Wl,-z,keep-text-section-prefix",
          "-fuse-ld=gold -z keep-text-section-prefix", "-fuse-ld=gold -Wl,-z,text-unlikely-segment",
          "-fuse-ld=gold -Wl,--sort-section=name", "-fuse-ld=bfd -Wl,--sort-section=name",
          "-fuse-ld=lld -Wl,--shuffle-sections=.text.?*=7")
{
    build("gcc -O2 -ffunction-sections -c *.c", "gcc $EACH");
    assert_takes();
}

TEST_EACH(cold_functions_are_ordered_under_lto, "gcc -flto -fuse-ld=bfd", "gcc -flto -fuse-ld=gold",
          "clang -flto=thin -fuse-ld=gold", "clang -flto -fuse-ld=bfd")
{
    build("$EACH -w -O2 -c *.c", "$EACH -O2");
    assert_takes();
}

TEST_EACH(a_function_is_found_under_the_name_that_it_was_folded_into, "-fuse-ld=gold")
{
    build("echo 'int twin(int);' >> main.c && sed -n 's/f2_4/twin/;9,10p' part2.c > a.c && "
          "clang -O2 -ffunction-sections -fno-asynchronous-unwind-tables -c *.c",
          "clang $EACH -Wl,--icf=all");
    must("huddle relink -- sh link && huddle check --min-placed 100 app.linkorder.txt app");
    assert_true(number_from("nm app | grep -E 'twin|f2_4' | cut -d' ' -f1 | uniq | wc -l") == 1);
}

TEST(gold_cannot_order_the_large_code_model)
{
    need("clang-19");
    need("ld.gold");
    build("clang-19 -O2 -mcmodel=large -ffunction-sections -c *.c", "clang-19 -fuse-ld=gold");
    assert_both_blame("-mcmodel=large");
}

TEST_EACH(sections_without_names_are_not_taken_for_a_lack_of_sections, "-fuse-ld=lld",
          "-fuse-ld=gold", "-fuse-ld=bfd", "-fuse-ld=mold")
{
    build("clang -O2 -ffunction-sections -fno-unique-section-names -c *.c", "clang $EACH");
    if (each_is("-fuse-ld=lld"))
        assert_takes();
    else
        assert_both_blame("-fno-unique-section-names");
}

TEST_EACH(a_section_attribute_is_named, "boot", ".text.boot")
{
    build("sed -i \"s/noinline/section(\\\"$EACH\\\")/\" part*.c && gcc -ffunction-sections -c *.c",
          "gcc");
    assert_both_blame(format_text(": %s\n", getenv("EACH")));
}

TEST(assembly_is_not_said_to_lack_a_compilers_flag)
{
    build(
        "gcc -S -fno-ident part*.c && sed -i /.file/d *.s && gcc -c -ffunction-sections *.s main.c",
        "gcc");
    assert_both_blame("in assembly");
}

TEST_EACH(a_partial_link_is_told_from_its_parts, "-ffunction-sections", "")
{
    put("merge.ld", "SECTIONS { .text : { *(.text .text.*) } }\n");
    build("mkdir parts && gcc -ffunction-sections -c main.c && cd parts && "
          "gcc $EACH -c ../part*.c && ld -r -T ../merge.ld *.o -o ../all.o && cd ..",
          "gcc");
    assert_both_blame(each_is("") ? "without -ffunction-sections: parts/part" : "(ld -r)");
}

TEST(a_script_that_places_objects_is_named)
{
    need("ld.lld");
    build("gcc -ffunction-sections -c *.c && ld --verbose -pie | "
          "sed '1,/^====/d; /^====/,$d; s/\\*(.text .stub/*part0.o(.text.*) &/' > own.ld",
          "gcc -fuse-ld=lld -T own.ld");
    assert_blames(must("huddle relink -- sh link 2>&1"), "own linker script");
}

TEST(check_names_the_output_sections_that_divide_the_order)
{
    need("ld.lld");
    build("gcc -O2 -ffunction-sections -c *.c", "gcc -fuse-ld=lld -Wl,-z,keep-text-section-prefix");
    struct outcome outcome = sh("$(cat link) -Wl,--symbol-ordering-file=app.linkorder.txt && "
                                "huddle check app.linkorder.txt app");
    assert_refused(outcome, ".text.hot", "keep-text-section-prefix");
    assert_lacks(outcome.err, "-ffunction-sections");
}

TEST_EACH(check_names_the_flag_that_gccs_lto_needs_at_the_link, "-g", "-g0")
{
    build("gcc -O2 -flto $EACH -ffunction-sections -c *.c", "gcc -O2 -flto $EACH");
    assert_refused(sh("huddle check app.linkorder.txt app"), "LTO", "-ffunction-sections");
}

// One is another build of the same source, and the other has a function of the same name and size.
TEST(check_blames_no_object_that_is_not_in_the_binary)
{
    build("gcc -O2 -ffunction-sections -c *.c && mkdir other && cd other && gcc -c ../part0.c && "
          "sed 's/f2_0/stranger/' ../part2.c | gcc -O2 -xc -c - -o tool.o && cd ..",
          "gcc");
    assert_blames(sh("huddle check app.linkorder.txt app 2>&1").out, "link with the order");
    const char *said =
        sh("gcc -O2 -c part2.c && sh link && huddle check app.linkorder.txt app").out;
    assert_contains(said, "-ffunction-sections:\n  part2.o\n");
    assert_lacks(said, "other/");
}

TEST(relink_blames_no_member_of_an_archive_that_the_link_left_out)
{
    build("gcc -O2 -c *.c && sed 's/f0_0/stranger/' part0.c | gcc -xc -c - -o spare.o && "
          "ar rc spare.a spare.o && rm spare.o",
          "gcc");
    const char *said = must("huddle relink -- gcc *.o spare.a -o app 2>&1");
    assert_contains(said, "part0.o");
    assert_lacks(said, "spare");
}
