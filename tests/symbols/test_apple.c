// Apple's platforms, with clang and ld64.lld; and what `check` makes of AArch64's long reaches.
#include "cross.h"

#include "symbols/demangle.h"

static const char game_c[] = "#define KEEP __attribute__((noinline))\n"
                             "int idle(int x) { return x * 13 + 5; }\n"
                             "static KEEP int hidden(int x) { return x * 7 + 1; }\n"
                             "int load(int x) { return x + 3; }\n"
                             "int _load(int x) { return x + 99; }\n"
                             "int main(int count, char **words) { return hidden(count); }\n";
static const char engine_cpp[] = "int spare(int x) { return x * 17 + 3; }\n"
                                 "int tick(int x) { return x + 4; }\n"
                                 "int method(int) __asm__(\"-[View draw:at:]\");\n"
                                 "int method(int x) { return x * 5; }\n";
static const char ordered[] = "_main __Z4ticki __load _hidden";

static void link_game(const char *cpu, const char *flags)
{
    must("ld64.lld$V -arch %s -platform_version macos 11 11 -o game %s game.o engine.o", cpu,
         flags);
}

static void build(const char *cpu, const char *link_flags)
{
    need_llvm("ld64.lld");
    put("game.c", game_c);
    put("engine.cpp", engine_cpp);
    must("clang$V --target=%s-apple-macos11 -O1 -g -c game.c engine.cpp", cpu);
    link_game(cpu, link_flags);
}

static const char *layout(void)
{
    return words_of(must("llvm-nm$V -n game | cut -c 20-"));
}

static void record_on_a_device(void)
{
    need("llvm-dwarfdump$V");
    const char *id =
        must("llvm-dwarfdump$V --uuid game | cut -d' ' -f2 | tr -d '\\n-' | tr A-F a-f");
    save_addresses(
        "run.hud", "/var/containers/Game.app/game", id,
        must("for name in %s; do llvm-nm$V game | grep \" $name$\" | cut -c -16; done", ordered));
}

TEST_EACH(an_imported_profile_orders_a_program_and_a_dylib, "arm64", "x86_64")
{
    const char *cpu = getenv("EACH"), *kind = each_is("arm64") ? "" : "-dylib";
    build(cpu, kind);
    put("run.proftext", ":ir\n:temporal_prof_traces\n1\n1\n1\nmain,_Z4ticki,_load,game.c;hidden\n");
    assert_contains(must("huddle order run.proftext --binary game"),
                    "-Wl,-order_file,game.linkorder.txt");
    assert_refused(sh("huddle check game.linkorder.txt game"), "-order_file", "did not take");
    link_game(cpu, format_text("%s -order_file game.linkorder.txt", kind));
    assert_adjacent(layout(), ordered);
    assert_contains(must("huddle check game.linkorder.txt game"), "4 of 4 functions");
}

TEST(bare_names_get_one_underscore_with_no_binary)
{
    build("arm64", "");
    put("bare.txt", "main\n_Z4ticki\n_load\nhidden\n");
    must("huddle order bare.txt --linker ld64 -o first");
    link_game("arm64", "-order_file first/*.linkorder.txt");
    assert_adjacent(layout(), ordered);

    put("cxx.txt", "_Z4ticki\n_Z5sparei\n");
    must("huddle order cxx.txt --linker ld64 -o cxx");
    assert_string_equal(lines_of("cxx/*.linkorder.txt"), " __Z4ticki __Z5sparei ");

    put("apple.txt", "__objc_init\n_environ_init\n+[Protocol load]\n__Z4ticki\n");
    must("huddle order apple.txt --linker ld64 -o second && cmp apple.txt second/*.linkorder.txt");
}

TEST(names_that_have_the_underscore_find_the_same_functions)
{
    build("arm64", "");
    put("old.order", "_main\n-[View draw:at:]\n_load\n__Z4ticki\n");
    must("huddle order old.order --binary game && cmp old.order game.linkorder.txt");
    assert_contains(must("huddle report old.order --binary game"), "tick");
    assert_true(name_is_meant_by("__Z4ticki", "tick(int)"));
}

TEST(check_reads_qualified_lines_and_either_half_of_a_fat_file)
{
    put("game.order",
        "# start-up\n_main # first\narm64:game.o:_hidden\nx86_64:_idle\nengine.o:__Z4ticki\n-[View "
        "draw:at:]\nppc:_gone\n");
    build("x86_64", "");
    need("llvm-lipo$V");
    must("mv game intel");
    build("arm64", "-order_file game.order");
    assert_adjacent(layout(), "_main _hidden __Z4ticki -[View draw:at:]");
    must("llvm-lipo$V -create intel game -output fat");
    const char *findings = must("huddle check game.order fat");
    assert_contains(findings, "4 of 4 functions");
    assert_contains(findings, "4 of 4 still exist");
    assert_refused(sh("huddle check game.order fat --arch x86_64"), "fat", "did not take");
    assert_refused(sh("huddle check game.order fat --arch i386"), "i386", "x86_64");
    assert_refused(sh("huddle check game.order game.o"), "game.o", "not a linked program");

    must("mv intel game");
    record_on_a_device();
    must("mkdir symbols && mv fat symbols && rm game && huddle order run.hud symbols");
    assert_string_equal(lines_of("game.linkorder.txt"), format_text(" %s ", ordered));
}

TEST(a_dsym_names_a_stripped_program)
{
    build("arm64", "");
    need("dsymutil$V");
    record_on_a_device();
    must("dsymutil$V game -o game.app.dSYM && mkdir game.app && llvm-strip$V game -o game.app/game "
         "&& mkdir far && mv run.hud game.app.dSYM far && rm game && echo _hidden > one");
    assert_refused(sh("huddle check one game.app/game"), "game", "no function symbols");
    must("huddle check one game.app/game --symbols far && huddle check one far/game.app.dSYM && "
         "huddle order far/run.hud");
    assert_string_equal(lines_of("game.linkorder.txt"), format_text(" %s ", ordered));
    must("mv far/game.app.dSYM . && huddle check one game.app/game");
}

TEST_EACH(a_bundle_stands_for_its_program, "My Game.app", "My Game.app/Contents/MacOS")
{
    build("arm64", "");
    must("mkdir -p \"$EACH\" && mv game \"$EACH/My Game\" && echo hidden > one && "
         "huddle order one --binary 'My Game.app' --no-predict && huddle check *.txt 'My "
         "Game.app/'");
    assert_string_equal(lines_of("'My Game.linkorder.txt'"), " _hidden ");
}

TEST(damaged_files_load_or_are_refused)
{
    build("arm64", "");
    load_damaged_copies("game");
}

TEST(an_ordered_block_in_the_middle_of_aarch64_text_is_in_place)
{
    need_llvm("ld.lld");
    put("big.s", ".irp f, cold1, cold2, cold3, late, early\n.section .text.\\f, \"ax\"\n.globl "
                 "\\f\n.type \\f, %function\n\\f: bl cold1\nbl cold3\n"
                 ".ifnc \\f, early\n.ifnc \\f, late\n.space 46 << 20\n.endif\n.endif\n.size \\f, . "
                 "- \\f\n.endr\n");
    put("order.txt", "early\nlate\n");
    must("clang$V --target=aarch64-linux-android -c big.s && ld.lld$V -e early "
         "--symbol-ordering-file order.txt big.o -o big");
    assert_in_order(words_of(must("llvm-nm$V -nj big")), "cold1 early late cold3");
    assert_contains(must("huddle check order.txt big"), "2 of 2 functions");
}
