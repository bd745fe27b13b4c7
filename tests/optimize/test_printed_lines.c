// The lines that `optimize` prints are pasted in, and a clean build must give the bytes it judged.
#include "fixture.h"

static const char objects_rule[] = "app: $(patsubst %.c,%.o,$(wildcard *.c))\n"
                                   "\t$(CC) $(LDFLAGS) $^ -o $@\n";

// Objects of padding lie between the parts, so that even to move whole objects is a gain.
static void put_sources(void)
{
    skip_if_sanitized();
    need("$(echo $EACH | sed -E 's/.*-fuse-ld=([a-z]+).*/ld.\\1/; t; s/.*/ld/')");
    must("$PROGRAMS/scatter 32 2 100 && for i in $(seq 0 2 31); do echo \"__attribute__((used)) "
         "void pad$i(void) { __asm__(\\\".fill $((200000 + i)), 1, 0x90\\\"); }\" >> part$i.c; "
         "done");
}

static const char *optimize(const char *arguments, const char *program)
{
    const char *said = must("huddle optimize --goal startup --link-once --margin 25 --budget 12 "
                            "%1$s -- %2$s | tee ../said && cp %2$s ../judged",
                            arguments, program);
    assert_contains(said, "Kept");
    return said;
}

// The first block of them.
static const char *printed_lines(void)
{
    return must("awk 'sub(/^    /, \"\") && is_kept { print; has_any = 1; next } has_any { exit } "
                "/^To keep/ { is_kept = 1 }' ../said");
}

static void assert_builds_the_same(const char *clean_build, const char *program)
{
    must("(%s) >&2 && cmp ../judged %s", clean_build, program);
}

static void assert_make_lines_work(const char *make)
{
    put("Makefile", format_text("%s%s", must("cat Makefile"), printed_lines()));
    assert_builds_the_same(format_text("rm -f app *.o && %s", make), "app");
}

static void put_makefile(const char *settings, const char *rules)
{
    put_sources();
    put("Makefile", format_text("%s\n%s", settings, rules));
}

TEST_EACH(with_function_sections, "-fuse-ld=lld -Wl,-z,keep-text-section-prefix", "-fuse-ld=mold")
{
    put_makefile("CFLAGS = -O2 -ffunction-sections\nLDFLAGS = $(EACH)", objects_rule);
    optimize("--build make", "./app");
    assert_builds_the_same(format_text("rm app *.o && %s", must("grep 'huddle relink' ../said")),
                           "app");
    if (!each_is("-fuse-ld=mold"))
        assert_make_lines_work("make");
}

TEST_EACH(for_a_target_that_is_spelt_another_way, "$(CURDIR)/app", "../$(notdir $(CURDIR))/app")
{
    put_makefile("CFLAGS = -O2 -ffunction-sections",
                 format_text("%s%s", getenv("EACH"), objects_rule + strlen("app")));
    optimize("--build make", "./app");
    assert_make_lines_work("make");
}

TEST_EACH(without_function_sections_or_a_rebuild, "-fuse-ld=bfd", "-fuse-ld=lld")
{
    put_makefile("CFLAGS = -O2\nLDFLAGS = $(EACH)", objects_rule);
    optimize("--build make", "./app");
    assert_make_lines_work("make");

    // The same file serves if the flag is added later.
    must("rm *.o && make CFLAGS='-O2 -ffunction-sections'");
    assert_adjacent(layout_of("app"), "f31_6 f31_1 f31_4 f29_6");
}

TEST_EACH(after_a_rebuild_with_variables_on_the_command_line, "-fuse-ld=gold")
{
    put_makefile("", objects_rule);
    optimize("--yes --build 'make CFLAGS=-O2 LDFLAGS=$EACH'", "./app");
    assert_make_lines_work("make CFLAGS=-O2 LDFLAGS=$EACH");
}

TEST_EACH(under_lto, "gcc -flto -fuse-ld=gold", "clang -flto=thin -fuse-ld=lld")
{
    put_makefile("CC = $(EACH)\nCFLAGS = -w", objects_rule);
    optimize("--build make", "./app");
    assert_make_lines_work("make");
}

TEST(compiled_by_a_link_command_that_has_no_variable_for_flags)
{
    put_makefile("", "app: $(wildcard *.c)\n\t$(CC) -O2 $^ -o $@\n");
    optimize("--build make", "./app");
    assert_make_lines_work("make");
}

TEST(before_a_script_of_the_builds_own)
{
    put_makefile("CFLAGS = -ffunction-sections\nLDFLAGS = -Wl,-T,own.ld", objects_rule);
    must("ld --verbose -pie | sed '1,/^====/d; /^====/,$d' > own.ld");
    optimize("--build make", "./app");
    assert_make_lines_work("make");
}

TEST(in_the_large_code_model)
{
    need("clang-19");
    need("ld.lld");
    put_makefile(
        "CC = clang-19\nCFLAGS = -mcmodel=large -ffunction-sections\nLDFLAGS = -fuse-ld=lld",
        objects_rule);
    optimize("--build make", "./app");
    assert_make_lines_work("make");
}

TEST_EACH(for_cmake_and_its_function, "-flto", "-O2")
{
    put_sources();
    const char *head = "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
                       "include($ENV{SOURCE}/cmake/HuddleLinkOrder.cmake)\n";
    const char *targets = "file(GLOB parts part*.c)\nadd_library(parts STATIC ${parts})\n"
                          "add_executable(app main.c)\ntarget_link_libraries(app parts)\n";
    const char *build = "rm -rf out && cmake -B out -G Ninja -DCMAKE_C_FLAGS=$EACH && ninja -C out";
    put("CMakeLists.txt", format_text("%s%s", head, targets));
    must("%s", build);
    optimize("--yes --build 'ninja -C out'", "out/app");

    put("CMakeLists.txt", format_text("%s%s%s%s", head, sh("grep add_compile ../said").out, targets,
                                      must("grep target_link ../said")));
    assert_builds_the_same(build, "out/app");
    put("CMakeLists.txt", format_text("%s%s%s", head, targets, must("grep huddle_link ../said")));
    assert_builds_the_same(build, "out/app");
}

TEST(for_meson_with_a_subproject)
{
    need("meson");
    put_sources();
    must("mkdir -p subprojects/parts && mv part*.c subprojects/parts && cd subprojects/parts && "
         "echo \"project('parts', 'c')\nparts = static_library('parts', "
         "$(printf \"'%%s',\" *.c))\" > meson.build");
    const char *project = "project('app', 'c')\n%sexecutable('app', 'main.c',\n%s"
                          "link_with: subproject('parts').get_variable('parts'))\n";
    const char *build = "rm -rf out && meson setup --buildtype plain out && ninja -C out";
    put("meson.build", format_text(project, "", ""));
    must("%s", build);
    optimize("--yes --build 'ninja -C out'", "out/app");
    put("meson.build",
        format_text(project, must("grep _arguments ../said"), must("grep link_args ../said")));
    assert_builds_the_same(build, "out/app");
}

TEST_EACH(for_automake, "", "-Wall -Werror")
{
    need("automake");
    put_sources();
    put("configure.ac",
        format_text("AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign no-dependencies %s])\n"
                    "AC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
                    getenv("EACH")));
    must("printf '%%s\\n' 'bin_PROGRAMS = app' \"app_SOURCES = $(echo *.c)\" > Makefile.am && "
         "autoreconf -i && ./configure CFLAGS=-O2");
    optimize("--yes --build make", "./app");
    put("Makefile.am", format_text("%s%s", must("cat Makefile.am"), printed_lines()));
    assert_builds_the_same("make clean && make", "app");
}

TEST(for_a_crate_that_has_no_build_script)
{
    skip_if_sanitized();
    need("cargo");
    put("Cargo.toml", "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n"
                      "[[bin]]\nname = 'app'\npath = 'app.rs'\n[profile.dev]\ndebug = false\n");
    must("(for i in $(seq 256); do echo \"#[inline(never)] fn f$i() { unsafe {"
         " std::arch::asm!(\\\".fill 16000, 1, 0x90 # $i\\\") } }\"; done;"
         "echo 'fn main() { let all = std::env::args().count() > 1;'; for i in $(seq 256); do"
         " echo \"if all || $i %% 8 == 0 { f$i() }\"; done; echo }) > app.rs");
    const char *layout = "nm -n target/debug/app | grep -io ' t .*'";
    optimize("--build 'cargo build --offline'", "target/debug/app");
    const char *judged = must("%s", layout);
    must("mkdir .cargo");
    put(".cargo/config.toml", printed_lines());
    assert_string_equal(must("cargo clean && cargo build --offline && %s", layout), judged);
}

// The old order is of functions that no longer run, and nothing but the build accepts `no-pie`.
TEST(a_later_run_renews_what_link_in_order_applies)
{
    put_makefile("CFLAGS = -O2 -ffunction-sections\n"
                 "app: private CC := $(SOURCE)/cmake/link-in-order app.linkorder.txt $(CC)",
                 objects_rule);
    put("pointers.c", "void *pointers[300000] = {[0 ... 299999] = pointers};\n");
    put("app.linkorder.txt", "f0_0\nf2_0\n");
    put("app.linkorder.techniques", "functions\nno-pie\n");
    const char *said = must("make -s -j2 && huddle optimize --goal startup --metric rss --warm "
                            "--margin 10 --budget 6 --build make -- ./app && cp app ../judged");
    assert_contains(said, "link-in-order does that already");
    assert_contains(must("readelf -h app"), "EXEC");
    assert_builds_the_same("rm app && make", "app");
    assert_adjacent(layout_of("app"), "f31_6 f31_1 f31_4 f29_6");
}
