// Stripped ELF files, whose names and lines are kept elsewhere.
#include "fixture.h"

static const char source[] = "static volatile int sink;\n"
                             "__attribute__((noinline)) static void hidden(int i) {\n"
                             "  if (i % 3) sink += i;\n"
                             "  else sink = 1; }\n"
                             "__attribute__((noinline)) void shown(int i) { hidden(i); sink++; }\n"
                             "int main(void) {\n"
                             "  for (int i = 0; i < 3000; i++) shown(i); }\n";

// As Fedora does it, only what the dynamic symbols lack is kept.
TEST(mini_debug_info_has_the_names_that_are_not_exported)
{
    need("xz");
    put("app.c", source);
    must("gcc -O1 -rdynamic app.c -o whole && objcopy --only-keep-debug whole names && "
         "objcopy -S -K hidden names && xz names && "
         "objcopy -S --add-section .gnu_debugdata=names.xz whole app && rm whole && "
         "huddle record -o run.hud -- ./app");
    assert_in_order(first_calls_in("run.hud"), "main shown hidden");

    must("mkdir kept && mv app kept && objcopy -R .gnu_debugdata kept/app app");
    must("huddle record --stripped -o bare.hud -- ./app");
    assert_contains(must("huddle report bare.hud --symbols kept"), "hidden");

    must("head -c 100 names.xz > cut.xz && objcopy --add-section .gnu_debugdata=cut.xz app");
    assert_refused(sh("huddle record -o cut.hud -- ./app"), "app", "no function symbols");
}

TEST_EACH(autofdo_finds_lines_by_a_debug_link, "--strip-all", "--strip-debug")
{
    need("llvm-profgen-19");
    put("app.c", source);
    must("mkdir whole kept && clang -O2 -gline-tables-only -fdebug-info-for-profiling app.c -o "
         "whole/app && "
         "objcopy --only-keep-debug whole/app app.dbg && "
         "objcopy $EACH --add-gnu-debuglink=app.dbg whole/app app && "
         "huddle record --mode branches --complete -o run.hud -- ./app");
    const char *export = "huddle export run.hud --to autofdo";
    const char *truth = must("%s --binary whole/app", export);
    assert_contains(truth, " hidden:3000\n");
    assert_string_equal(must("rm -r whole && %s", export), truth);
    must("mv app.dbg kept");
    assert_string_equal(must("%s --symbols kept", export), truth);
    assert_string_equal(must("%s --binary kept/app.dbg", export), truth);
    assert_refused(sh("%s", export), "app", "--symbols");
    assert_refused(sh("rm app && %s --binary kept/app.dbg", export), "app.dbg", "no code");
}

TEST(inlining_is_known_from_a_debug_file)
{
    put("app.c", "volatile int sink; static void helper(int n) { sink = n; }\n"
                 "int main(int n, char **v) { helper(n); }\n");
    must("gcc -O2 -g app.c -o app && objcopy --only-keep-debug app app.dbg && "
         "objcopy --strip-debug --add-gnu-debuglink=app.dbg app");
    assert_refused(sh("huddle record --memory-zone helper ./app"), "app", "inlined everywhere");
    must("mkdir kept && mv app.dbg kept");
    assert_refused(sh("huddle record --memory-zone helper --symbols kept ./app"), "app",
                   "inlined everywhere");
}
