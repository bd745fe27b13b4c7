// An order of one build is applied to a later one, in which functions have other hashes or
// suffixes. Each function holds a number, by which objdump finds it whatever its name.
#include "fixture.h"

#include "symbols/name_key.h"

#define LAUNCHER "$SOURCE/cmake/link-in-order app.linkorder.txt "

static const char *marks_in(const char *binary)
{
    return words_of(must("objdump -d %s | sed -n 's/.*\\$0x7654\\(..\\),.*/\\1/p' | uniq", binary));
}

static void order_from(const char *build)
{
    must("%s && huddle record ./app && huddle order app.hud --goal startup --no-predict", build);
}

// `build` runs under relink, and `launched` has link-in-order. Both must give the same file.
static void assert_keeps_places(const char *build, const char *launched, const char *marks)
{
    must("rm app && huddle relink -- sh -c '%s' && mv app relinked", build);
    assert_adjacent(marks_in("relinked"), marks);
    struct outcome outcome = sh("%s", launched);
    assert_string_equal(outcome.err, "");
    assert_string_equal(must("objdump -dj .text -j .text.ordered app | tail -n +3"),
                        must("objdump -dj .text -j .text.ordered relinked | tail -n +3"));
}

static void assert_some_names_are_gone(void)
{
    must("nm -j app | grep -qvxFf - app.linkorder.txt");
}

TEST_EACH(names_are_equal_but_for_a_hash_or_a_suffix, "f.llvm.123 f", "f.lto_priv.0 f.lto_priv.2",
          "f.__uniq.12.llvm.3 f.__uniq.45", "f.part.0.cold f.part.1.cold.2", "count.3 count.12",
          "_ZN1a4b..c17h0123456789abcdefE.llvm.1 _ZN1a4b..c17hfedcba9876543210E",
          "_RINvCs0123456789a_3app1fNtB2_1TEBq_ _RINvCs0123456789_3app1fNtB2_1TEBp_")
{
    AUTO_FREE char *one = name_key(must("printf %%s ${EACH%% *}"), NAME_RENUMBERED);
    AUTO_FREE char *other = name_key(must("printf %%s ${EACH#* }"), NAME_RENUMBERED);
    assert_string_equal(one, other);
}

TEST_EACH(other_names_differ, "f f.cold", "f1 f2", "_RNvCs1a_3app1f _RNvCs1a_3app1g",
          "_RINvCs1a_3app1fhEB2_ _RINvCs1a_3app1fmEB2_")
{
    AUTO_FREE char *one = name_key(must("printf %%s ${EACH%% *}"), NAME_RECLONED);
    AUTO_FREE char *other = name_key(must("printf %%s ${EACH#* }"), NAME_RECLONED);
    assert_string_not_equal(one, other);
}

// In legacy names the instances are all alike, and so are their sizes.
TEST_EACH(instances_of_a_generic_keep_their_places, "", "-Csymbol-mangling-version=v0")
{
    skip_if_sanitized();
    need("rustc");
    put("app.rs", "use std::hint::black_box;\n"
                  "#[inline(never)] fn inner<const N: u32>() { black_box(0x765420 + N); }\n"
                  "#[inline(never)] fn outer<const N: u32>() {\n"
                  "    black_box(0x765410 + N); inner::<N>(); black_box(N);\n}\n"
                  "macro_rules! steps { ($($n:literal $runs:literal),*) => {\n"
                  "    fn main() { $(if black_box($runs) { outer::<$n>() })* }\n} }\n"
                  "steps!(1 false, 7 true, 3 false, 4 false, 2 true, 6 false, 5 true);\n");
    order_from("rustc -O $EACH -Cstrip=debuginfo -Cmetadata=1 app.rs");
    const char *build = "rustc -O $EACH -Cstrip=debuginfo -Cmetadata=2 app.rs";
    must("cp $SOURCE/cmake/link-in-order .");
    assert_keeps_places(build, format_text("%s -Clinker=./link-in-order", build),
                        "17 27 12 22 15 25");
    assert_some_names_are_gone();
    assert_contains(must("huddle check --max-stale 0 app.linkorder.txt app"), "(100.0%)");
}

TEST_EACH(statics_that_thinlto_exports_keep_their_places, "", "-s")
{
    skip_if_sanitized();
    const char *library =
        "extern volatile int n; void idle%1$d(void) { n += %2$d; }\n"
        "__attribute__((noinline)) static void hidden(void) { n = 0x76541%1$d; }\n"
        "void api%1$d(void) { hidden(); }\n";
    put("main.c", "volatile int n; void api1(void), api2(void), api3(void);\n"
                  "int main(int count) { api3(); if (count > 1) api2(); api1(); return 0; }\n");
    const char *build = "clang -w -O2 -flto=thin -fuse-ld=lld *.c -o app";
    for (int version = 1; version <= 2; version++) {
        for (int i = 1; i <= 3; i++)
            put(format_text("part%d.c", i), format_text(library, i, version));
        if (version == 1)
            order_from(build);
    }
    must("%s", build);
    assert_some_names_are_gone();
    assert_keeps_places(format_text("%s $EACH", build), format_text(LAUNCHER "%s $EACH", build),
                        "13 11");
}

// The clone that runs gives its number up to a new one.
TEST_EACH(a_renumbered_clone_keeps_its_place, "bfd", "lld")
{
    skip_if_sanitized();
    need("ld.$EACH");
    put("app.c", "volatile int n;\n"
                 "__attribute__((noinline)) static void work(int mark, int step) {\n"
                 "    for (int i = 0; i < n; i++) n = n / step;\n    n = mark;\n}\n"
                 "void first(void) { n = 0x765410; } void last(void) { n = 0x765413; }\n"
                 "void run(void) { first(); work(0x765411, 7); last(); }\n"
                 "#ifdef LATER\nvoid other(void) { work(0x765412, 1); }\n#endif\n"
                 "int main(void) { run(); }\n");
    const char *build = "gcc -O3 -fno-inline --param ipa-cp-eval-threshold=1 -ffunction-sections "
                        "-fuse-ld=$EACH app.c -o app";
    order_from(build);
    assert_contains(must("cat app.linkorder.txt"), "work.constprop.0");
    must("%s -DLATER && objdump --disassemble=run app | grep work.constprop.1", build);
    assert_keeps_places(format_text("%s -DLATER", build), format_text(LAUNCHER "%s -DLATER", build),
                        "10 11 13");
}

TEST(a_damaged_file_of_namesakes_is_passed_over)
{
    put("app.c", "#define F(f, name) void f(void) __asm__(name); void f(void)\nvolatile int n;\n"
                 "F(a, \"a.isra.1\") { n = 0x765411; } F(b, \"b\") { n = 0x765412; }\n"
                 "F(c, \"c.part.0\") { n = 0x765413; } int main(void) {}\n");
    put("app.linkorder.txt", "c.part.2\na\nb.llvm.12\n");
    put("app.linkorder.namesakes", "\xef\xbb\xbf<<<<<<< ours\r\n\r\nc.part.2 x y\r\na 0 1\r\na");
    const char *build = "gcc -ffunction-sections -fuse-ld=lld app.c -o app";
    must("%s", build);
    assert_keeps_places(build, format_text(LAUNCHER "%s", build), "13 11 12");
}
