// The recipes of docs/relink.md, run as they are written there.
#include "cross.h"
#include "docs.h"

static const char *recipe(const char *heading)
{
    return block_in_docs("relink.md", heading);
}

static void put_program(void)
{
    skip_if_sanitized();
    must("cp $PROGRAMS/simple.c app.c && cp $PROGRAMS/step.h .");
}

// File times are coarse, so the order is written until it is newer than the last link.
static void put_order(const char *names)
{
    await("touch linked && printf '%%s\\n' %s >app.linkorder.txt && sleep 0.02 && "
          "touch app.linkorder.txt && test app.linkorder.txt -nt linked",
          names);
}

static void assert_follows_the_order_file(const char *build, const char *binary)
{
    static const char *const orders[] = {"early gone middle late", "middle unused late early"};
    static const char *const layouts[] = {"early middle late", "middle unused late early"};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        put_order(orders[i]);
        must("%s", build);
        assert_adjacent(layout_of(binary), layouts[i]);
    }
    const char *linked = must("stat -c %%y %s", binary);
    assert_string_equal(must("%s >&2 && stat -c %%y %s", build, binary), linked);
}

static void put_cmake_project(const char *targets)
{
    put("CMakeLists.txt", format_text("cmake_minimum_required(VERSION 3.16)\nproject(game C)\n"
                                      "include($ENV{SOURCE}/cmake/HuddleLinkOrder.cmake)\n%s",
                                      targets));
}

// The linker and the library that has the code are both chosen after the recipe's lines.
TEST_EACH(cmake_orders_with_any_linker, "bfd", "gold", "lld", "mold")
{
    need("ld.$EACH");
    put_program();
    put("main.c", "int run(void);\nint main(void) { return run(); }\n");
    put("CMakeLists.txt",
        format_text("cmake_minimum_required(VERSION 3.16)\nproject(game C)\n"
                    "add_executable(app main.c)\n%s"
                    "add_library(engine STATIC app.c)\nadd_library(my::engine ALIAS engine)\n"
                    "target_compile_definitions(engine PRIVATE main=run)\n"
                    "target_link_libraries(app $<$<BOOL:1>:my::engine> -fuse-ld=$ENV{EACH})\n",
                    recipe("CMake")));
    put_order("early");
    must("cmake --install $BUILD --prefix 'a, b' && cmake -B out -DCMAKE_PREFIX_PATH=\"$PWD/a, b\" "
         "-G '%s'",
         each_is("gold") || each_is("mold") ? "Ninja" : "Unix Makefiles");
    assert_follows_the_order_file("cmake --build out", "out/app");
    assert_string_equal(must("out/app"), "early\nmiddle\nearly\nlate\n");
}

TEST(a_build_that_uses_the_function_can_be_relinked_in_another_order)
{
    put_program();
    put_cmake_project("add_library(app SHARED app.c)\nhuddle_link_order(app app.linkorder.txt)\n");
    put_order("late early middle");
    must("cmake -B out -G Ninja && ninja -C out");
    assert_adjacent(layout_of("out/libapp.so"), "late early middle");
    must("mkdir new && printf 'middle\\nearly\\nlate\\n' >new/libapp.linkorder.txt && "
         "huddle relink --orders new -- ninja -C out");
    assert_adjacent(layout_of("out/libapp.so"), "middle early late");
}

TEST_EACH(cmake_orders_for_other_platforms, "clang-cl", "windows-msvc", "windows-gnu", "macos11")
{
    bool is_apple = each_is("macos11"), is_cl = each_is("clang-cl");
    need_llvm(is_apple ? "ld64.lld" : "lld-link");
    skip_if_sanitized();
    put("app.c", "int late(void) { return 1; }\nint middle(void) { return 2; }\n"
                 "int early(void) { return 3; }\nint main(void) { return early(); }\n");
    put_cmake_project("set(CMAKE_C_STANDARD_LIBRARIES \"\")\nadd_executable(app app.c)\n"
                      "set_target_properties(app PROPERTIES SUFFIX .exe)\n"
                      "huddle_link_order(app app.linkorder.txt)\n");
    put_order(is_apple ? "_early _late _middle" : "early late middle");
    const char *flags = is_cl ? "/entry:main /nodefaultlib /debug:symtab /opt:noref /manifest:no"
                        : is_apple ? "-fuse-ld=lld -nostdlib"
                        : each_is("windows-gnu")
                            ? "-fuse-ld=lld -nostdlib -Wl,-e,main"
                            : "-Wl,/entry:main,/nodefaultlib,/debug:symtab,/opt:noref";
    if (each_is("windows-gnu"))
        must("echo 'void __main(void) {}' >>app.c");
    must("ln -s $(command -v clang$V) clang-cl && PATH=$(dirname $(realpath clang-cl)):$PATH && "
         "cmake -B out -G Ninja -DCMAKE_SYSTEM_NAME=%s -DCMAKE_C_COMPILER=%s "
         "-DCMAKE_C_COMPILER_WORKS=1 "
         "-DCMAKE_C_COMPILER_TARGET=x86_64-%s -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY "
         "-DCMAKE_BUILD_TYPE=Plain -DCMAKE_INSTALL_NAME_TOOL=true '-DCMAKE_EXE_LINKER_FLAGS=%s' && "
         "ninja -C out",
         is_apple ? "Darwin" : "Windows", is_cl ? "$PWD/clang-cl" : "clang",
         is_apple ? "apple-macos11"
         : is_cl  ? "pc-windows-msvc"
                  : "pc-$EACH",
         flags);
    assert_adjacent(words_of(must("llvm-nm$V -n out/app.exe | awk '{ print $3 }' | tr -d _")),
                    "early late middle");
}

TEST(cmake_says_what_is_wrong_with_the_call)
{
    put_program();
    put_cmake_project("add_executable(app app.c)\nadd_library(engine STATIC app.c)\n"
                      "huddle_link_order(${WHAT})\n");
    assert_contains(sh("cmake -B out '-DWHAT=app;no.txt' 2>&1 | xargs").out,
                    "no.txt does not exist");
    assert_contains(sh("cmake -B out '-DWHAT=engine;app.c'").err, "engine is not linked");
    assert_contains(sh("cmake -B out '-DWHAT=game;app.c'").err, "no target game");
}

// No section has the name of its function here, and one object has no function sections.
TEST_EACH(sections_are_found_in_objects_and_archives, "bfd", "gold")
{
    need("ld.$EACH");
    put_program();
    put("odd.c", "#include \"step.h\"\nSTEP(idler)\n__attribute__((cold)) STEP(rare)\nSTEP(real)\n"
                 "void other(void) __attribute__((alias(\"real\")));\n");
    put("plain.c", "#include \"step.h\"\nSTEP(plain)\n");
    must("gcc -O2 -ffunction-sections -c app.c odd.c && gcc -c plain.c && ar rc 'lib x.a' odd.o "
         "plain.o "
         "&& echo \"'lib x.a' -u rare -u plain\" >inputs && "
         "printf '# "
         "start\\r\\nlate\\r\\nrare\\r\\n\\r\\nmain\\r\\nother\\r\\nearly\\r\\nplain\\r\\n' | "
         "iconv -t UTF-16 >order && $SOURCE/cmake/link-in-order order gcc -fuse-ld=$EACH app.o "
         "@inputs");
    assert_in_order(layout_of("a.out"), "late rare main real early middle");
    if (each_is("gold"))
        return;
    assert_adjacent(layout_of("a.out"), "early plain");
    must("$SOURCE/cmake/link-in-order order gcc app.o odd.o plain.o");
    assert_adjacent(layout_of("a.out"), "early plain");
}

TEST_EACH(code_that_lto_makes_is_ordered, "bfd", "gold")
{
    need("ld.$EACH");
    put_program();
    put_order("early main middle late");
    must("gcc -O2 -flto -c app.c && "
         "$SOURCE/cmake/link-in-order app.linkorder.txt gcc -O2 -flto -fuse-ld=$EACH app.o -o app");
    assert_adjacent(layout_of("app"), "early main middle late");
}

// The script derives sections in awk, and huddle in C.
TEST_EACH(the_script_lays_code_out_as_huddle_does, "bfd -ffunction-sections", "bfd", "bfd -flto",
          "gold -ffunction-sections", "gold -flto", "lld -ffunction-sections")
{
    need("ld.${EACH%% *}");
    skip_if_sanitized();
    const char *link = "gcc -O2 -fuse-ld=$EACH *.o -o app";
    must("$PROGRAMS/scatter 4 2 16 && gcc -O2 -fuse-ld=$EACH -c *.c && %s && "
         "huddle record ./app && huddle order app.hud",
         link);
    const char *plain = layout_of("app");
    must("huddle relink -- %s", link);
    const char *relinked = layout_of("app");
    assert_string_not_equal(relinked, plain);
    must("rm app && $SOURCE/cmake/link-in-order app.linkorder.txt %s", link);
    assert_string_equal(layout_of("app"), relinked);
}

TEST(without_huddle_mold_links_with_a_warning)
{
    need("ld.mold");
    put_program();
    put_order("early middle late");
    must("mkdir bin && ln -s $(for tool in gcc as ld.mold mktemp rm tr awk cat; do command -v "
         "$tool; "
         "done) bin");
    struct outcome outcome = sh("PATH=$PWD/bin $SOURCE/cmake/link-in-order app.linkorder.txt gcc "
                                "-fuse-ld=mold app.c && ./a.out");
    assert_contains(outcome.err, "mold takes no order file");
    assert_int_equal(outcome.status, 0);
}

TEST(a_link_that_huddle_cannot_order_with_mold_goes_ahead)
{
    need("ld.mold");
    put_program();
    put_order("early middle late");
    const char *link = "$SOURCE/cmake/link-in-order app.linkorder.txt gcc -fuse-ld=mold";
    struct outcome outcome = sh("%s -Wl,--wrap=nothing app.c && ./a.out", link);
    assert_contains(outcome.err, "is not applied");
    assert_int_equal(outcome.status, 0);
    outcome = sh("%s missing.o", link);
    assert_lacks(outcome.err, "is not applied");
    assert_int_equal(outcome.status, 1);
}

TEST_EACH(make_follows_the_order, "Make", "Make, with any linker")
{
    put_program();
    put("Makefile", recipe(getenv("EACH")));
    must("cp $SOURCE/cmake/link-in-order .");
    assert_follows_the_order_file("make", "app");
}

TEST(meson_follows_the_order)
{
    need("meson");
    put_program();
    put("meson.build", format_text("project('game', 'c')\n%s", recipe("Meson")));
    put_order("early");
    must("meson setup out");
    assert_follows_the_order_file("ninja -C out", "out/app");
}

TEST(cargo_follows_the_order)
{
    need("cargo");
    skip_if_sanitized();
    put("Cargo.toml", "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n"
                      "[[bin]]\nname = 'app'\npath = 'app.rs'\n");
    put("app.rs", "macro_rules! steps { ($($f:ident)*) => {\n"
                  "    $(#[no_mangle] fn $f() { println!(stringify!($f)); })*\n"
                  "    fn main() { $($f();)* }\n} }\nsteps!(late idle middle unused early);\n");
    put("build.rs", recipe("build.rs"));
    must("cargo build --offline");
    assert_follows_the_order_file("cargo build --offline", "target/debug/app");
}

TEST_EACH(the_flags_for_other_linkers_are_those_that_huddle_prints, "gold", "ld")
{
    put_program();
    const char *flag =
        must("sed -n \"s/^| .$EACH. | .\\(-Wl.*\\)=.*/\\1/p\" $SOURCE/docs/relink.md "
             "| tr -d '\\n'");
    assert_contains(flag, "-Wl,--s");
    assert_contains(must("gcc app.c -o app && huddle record ./app && "
                         "huddle order app.hud --linker $EACH 2>&1"),
                    flag);
}

TEST(the_ci_job_fails_on_a_link_without_the_order)
{
    put_program();
    put("Makefile", recipe("Make"));
    put("job.yml", recipe("CI"));
    put_order("main early middle late");
    must("sed '1,/run: |/d' job.yml >job.sh && GITHUB_STEP_SUMMARY=summary sh -e job.sh");
    assert_contains(must("cat summary"), "| app | pass | 0% |");
    must("sed -i 's/-Wl,--symbol-ordering-file=[^ ]*//' Makefile && rm app");
    assert_int_equal(sh("GITHUB_STEP_SUMMARY=summary sh -e job.sh").status, 1);
    assert_contains(must("cat summary"), "| app | not in order |");
}
