// From captures to order files, and whether `check` can tell what became of them.
#include "fixture.h"

static const char *order_of(const char *module)
{
    return words_of(must("cat %s.linkorder.txt", module));
}

static void record_simple(const char *flags)
{
    must("gcc -O2 -ffunction-sections %s $PROGRAMS/simple.c -o app && huddle record -- ./app",
         flags);
}

TEST(each_module_gets_a_file_of_its_own_functions)
{
    must("gcc -O2 -fPIC -shared $PROGRAMS/library.c -o libwork.so.1 && "
         "gcc -O2 $PROGRAMS/client.c ./libwork.so.1 -o Game.exe && huddle record ./Game.exe");
    assert_contains(must("huddle order Game.exe.hud -o out"), "64 KiB windows");
    assert_adjacent(order_of("out/Game"), "main early late");
    assert_lacks(order_of("out/Game"), "lib_");
    assert_adjacent(order_of("out/libwork"), "lib_entry lib_early lib_late");
    assert_absent(order_of("out/libwork"), "main");
}

TEST(modules_that_would_collide_keep_their_extensions)
{
    must("gcc -O2 -fPIC -shared $PROGRAMS/library.c -o game.so && "
         "gcc -O2 $PROGRAMS/client.c ./game.so -o game.bin && huddle record ./game.bin && "
         "huddle order game.bin.hud");
    assert_string_equal(must("echo *.txt"), "game.bin.linkorder.txt game.so.linkorder.txt\n");
}

TEST(every_capture_adds_its_functions)
{
    must("gcc -O2 -pthread $PROGRAMS/processes.c -o app; huddle record -o a.hud ./app copy; "
         "huddle record -o b.hud ./app && huddle order a.hud b.hud");
    assert_in_order(order_of("app"), "main in_copy");
    assert_in_order(order_of("app"), "main before after");
    assert_string_equal(must("sort app.linkorder.txt | uniq -d"), "");
}

TEST(a_capture_needs_no_binary)
{
    record_simple("");
    must("rm app && huddle order app.hud");
    assert_adjacent(order_of("app"), "main early middle late");
}

TEST_EACH(the_printed_flag_orders_a_link_without_huddle, "lld", "gold", "ld")
{
    const char *linker = each_is("ld") ? "bfd" : "$EACH";
    need(format_text("ld.%s", linker));
    record_simple("");
    assert_lacks(layout_of("app"), " early middle late ");
    must("gcc -O2 -ffunction-sections -fuse-ld=%s $PROGRAMS/simple.c -o app "
         "$(huddle order app.hud --linker $EACH | sed -n 's/.*: -Wl/-Wl/p')",
         linker);
    assert_adjacent(layout_of("app"), "main early middle late");
    must("./app && huddle check app.linkorder.txt app");
}

TEST(aliases_and_folded_functions_are_all_listed)
{
    put("app.c", "volatile int n; void twin_a(void) { n++; } void twin_b(void) { n++; }\n"
                 "void real(void) { n--; } void nickname(void) __attribute__((alias(\"real\")));\n"
                 "int main(void) { twin_b(); nickname(); }\n");
    must("gcc -ffunction-sections -fuse-ld=lld -Wl,--icf=all app.c -o app && "
         "huddle record ./app && huddle order app.hud");
    assert_adjacent(order_of("app"), "main twin_a twin_b nickname real");
}

TEST(a_cold_part_is_listed_only_if_it_ran)
{
    put("app.c",
        "#include <stdio.h>\n"
        "__attribute__((cold, noinline)) void oops(void) { puts(\"oops\"); }\n"
        "__attribute__((noinline)) int work(int n) {\n"
        "    if (n > 1) { oops(); printf(\"%d\\n\", n); oops(); } return puts(\"x\") < 0; }\n"
        "int main(int argc, char **argv) { return work(argc); }\n");
    must("gcc -O2 -ffunction-sections app.c -o app && huddle record ./app && huddle order app.hud");
    assert_adjacent(layout_of("app"), "work.cold");
    assert_absent(order_of("app"), "work.cold");
    must("huddle record ./app fail && huddle order app.hud");
    assert_adjacent(order_of("app"), "work work.cold oops");
}

TEST(an_old_capture_places_a_static_that_thinlto_renamed)
{
    const char *library = "volatile int n; void idle(void) { n += %d; }\n"
                          "__attribute__((noinline)) static void hidden(void) { n++; }\n"
                          "void api(void) { hidden(); }\n";
    const char *build = "clang -O2 -flto=thin -fuse-ld=lld main.c library.c -o app";
    put("main.c", "void api(void); int main(void) { api(); }\n");
    put("library.c", format_text(library, 1));
    const char *old_name = must("%s && nm app | grep -o 'hidden.llvm.*'", build);
    must("huddle record ./app");
    put("library.c", format_text(library, 2));
    const char *new_name = must("%s && nm app | grep -o 'hidden.llvm.*'", build);
    assert_string_not_equal(old_name, new_name);
    must("huddle order app.hud --binary app");
    assert_contains(must("cat app.linkorder.txt"), new_name);
}

TEST_EACH(an_old_capture_survives_a_new_suffix, "f.constprop.0 f.constprop.3", "f.isra.0 f",
          "f.__uniq.1234 f.__uniq.9876",
          "_ZN3app4work17h0123456789abcdefE _ZN3app4work17hfedcba9876543210E",
          "_RNvCs1234abcd_3app4work _RNvCs9876zyxw_3app4work")
{
    put("app.c", "void work(void) __asm__(NAME); void work(void) {} void other(void) {}\n"
                 "int main(void) { work(); other(); }\n");
    must("set -- $EACH; gcc -DNAME=\\\"$1\\\" app.c -o app && huddle record ./app && "
         "gcc -DNAME=\\\"$2\\\" app.c -o app && huddle order app.hud --binary app && "
         "grep -Fx $2 app.linkorder.txt && ! grep -Fx $1 app.linkorder.txt");
}

TEST_EACH(another_build_is_refused_by_name_whatever_the_id, "fast", "md5", "sha1", "none")
{
    record_simple("-fuse-ld=lld -Wl,--build-id=$EACH");
    if (!each_is("none"))
        must("huddle order app.hud && grep $(readelf -n app | sed -n 's/.*Build ID: //p') *.json");
    must("mkdir same other && mv app same && huddle order app.hud --symbols same && "
         "gcc -O2 -fuse-ld=lld -Wl,--build-id=$EACH $PROGRAMS/server.c -o other/app");
    assert_refused(sh("huddle order app.hud --symbols other"), "other/app", "not the build");
    must("gcc -O2 $PROGRAMS/forbid.c -o stranger");
    assert_refused(sh("huddle order app.hud --binary stranger"), "stranger", "not a build of");
}

TEST(check_gives_the_share_of_names_lost)
{
    record_simple("");
    must("huddle order app.hud && gcc -O2 -ffunction-sections -Dearly=first -Dlate=last "
         "$PROGRAMS/simple.c -o app");
    struct outcome outcome = sh("huddle check app.linkorder.txt app");
    assert_refused(outcome, "app.linkorder.txt", "stale: 50.0%");
    assert_contains(outcome.out, "Stale names:\n  early\n  late\n");
    must("huddle check --max-stale 50 --min-placed 0 app.linkorder.txt app");
}

TEST(check_names_the_objects_that_lack_function_sections)
{
    must("gcc -O2 -c $PROGRAMS/simple.c && gcc simple.o -o app && huddle record ./app && "
         "huddle order app.hud && "
         "gcc simple.o -o app -fuse-ld=lld -Wl,--symbol-ordering-file=app.linkorder.txt");
    struct outcome outcome = sh("huddle check app.linkorder.txt app");
    assert_refused(outcome, "did not take", "-ffunction-sections");
    assert_contains(outcome.out, "-ffunction-sections:\n  simple.o\n");
    assert_contains(outcome.out, "4 of 4 still exist");
}

TEST_EACH(an_order_file_reads_the_same_however_it_was_saved, "sed 's/$/\\r/'", "tr '\\n' '\\r'",
          "iconv -t UTF-16", "(printf '\\376\\377'; iconv -t UTF-16BE)",
          "sed '1s/^/\\xef\\xbb\\xbf/'", "sed G", "sed 's/.*/  &\\t/'", "head -c -1")
{
    record_simple("");
    put("clean.txt", "main\nlate\nearly\n");
    must("(eval \"$EACH\") < clean.txt > saved.txt && ! cmp -s clean.txt saved.txt");
    const char *check = "huddle check --min-placed 0 --format json";
    assert_string_equal(must("%s saved.txt app", check), must("%s clean.txt app", check));
}
