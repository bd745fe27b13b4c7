// `relink` through real builds, with nm as the judge.
#include "fixture.h"

#include <signal.h>

static const char makefile[] = "VPATH = $(PROGRAMS)\n"
                               "CFLAGS = -O2 -fPIC -ffunction-sections $(EXTRA)\n"
                               "app: client.o libwork.so\n"
                               "\t$(CC) $(EXTRA) client.o ./libwork.so -o $@\n"
                               "libwork.so: library.o\n"
                               "\t$(CC) $(EXTRA) -shared $^ -o $@\n";

static void build_and_order(const char *build, const char *program)
{
    must("%s && huddle record -o run.hud -- %s && huddle order run.hud", build, program);
}

static void assert_both_modules_ordered(const char *folder)
{
    assert_adjacent(layout_of(format_text("%s/app", folder)), "main early late");
    assert_adjacent(layout_of(format_text("%s/libwork.so", folder)),
                    "lib_entry lib_early lib_late");
    assert_string_equal(must("%s/app | xargs", folder), "early lib_early lib_late late\n");
}

TEST_EACH(a_program_and_its_library_are_ordered_by_their_own_linker, "lld", "gold", "bfd", "mold")
{
    need("ld.$EACH");
    put("Makefile", makefile);
    build_and_order("make EXTRA=-fuse-ld=$EACH", "./app");
    assert_lacks(layout_of("app"), " early late ");
    const char *signature = "readelf -p .comment -n app | grep -ioE 'lld|gold|mold' | sort -u";
    const char *linker = must("%s", signature);

    assert_lacks(must("huddle relink -- make EXTRA=-fuse-ld=$EACH"), " -c ");
    assert_both_modules_ordered(".");
    assert_string_equal(must("%s", signature), linker);
    must("huddle check app.linkorder.txt app && huddle check libwork.linkorder.txt libwork.so");
}

TEST_EACH(lto_code_is_ordered, "CC=gcc EXTRA=-flto", "CC=gcc EXTRA='-flto -fuse-ld=gold'",
          "CC=clang EXTRA='-flto -fuse-ld=lld'", "CC=clang EXTRA='-flto=thin -fuse-ld=lld'")
{
    need("ld.gold");
    put("Makefile", makefile);
    build_and_order("eval make $EACH", "./app");
    must("eval huddle relink -- make $EACH");
    assert_both_modules_ordered(".");
}

TEST_EACH(constructors_and_exceptions_work_as_before, "lld", "gold", "bfd", "mold")
{
    need("ld.$EACH");
    put("part.cpp", "#include <cstdio>\n#include <string>\nstatic int ran = puts(__FILE__);\n"
                    "void NAME() { if (ran) throw std::string(__FILE__); }\n");
    put("main.cpp", "#include <cstdio>\n#include <string>\nvoid b(), c(), a();\nint main() {\n"
                    "try { c(); a(); b(); } catch (std::string &s) { puts(s.c_str()); } }\n");
    must("for n in a b c; do sed s/NAME/$n/ part.cpp > $n.cpp; done; "
         "g++ -O1 -ffunction-sections -c main.cpp ?.cpp && ar rcs libparts.a b.o a.o c.o");
    const char *build = "g++ -fuse-ld=$EACH main.o libparts.a -o app";
    build_and_order(build, "./app");
    const char *before = must("./app");
    must("huddle relink -- %s && huddle check --min-placed 80 app.linkorder.txt app", build);
    assert_string_equal(must("./app"), before);
}

TEST(a_libtool_project_is_relinked)
{
    need("libtool");
    put("Makefile", "VPATH = $(PROGRAMS)\nLINK = libtool --tag=CC --mode=link cc\n"
                    "app: client.lo libwork.la\n\t$(LINK) $^ -o $@\n"
                    "libwork.la: library.lo\n\t$(LINK) $^ -o $@ -rpath /nowhere\n%.lo: %.c\n"
                    "\tlibtool --tag=CC --mode=compile cc -ffunction-sections -c $< -o $@\n");
    build_and_order("make", "./app");
    must("huddle relink -- make && ./app");
    assert_adjacent(layout_of(".libs/app"), "main early late");
    assert_adjacent(layout_of(".libs/libwork.so"), "lib_entry lib_early lib_late");
}

TEST(a_copy_that_the_build_runs_stays_in_place)
{
    put("Makefile", "app: $(PROGRAMS)/simple.c\n\tstage0/app\n\tcc $< -o $@\n");
    build_and_order("mkdir stage0 && cc $PROGRAMS/simple.c -o stage0/app && make", "./app");
    const char *before = must("ls -l --full-time stage0");
    must("huddle relink -- make");
    assert_adjacent(layout_of("app"), "main early middle late");
    assert_string_equal(must("ls -l --full-time stage0"), before);
}

TEST(mold_orders_a_program_with_a_static_cxx_library)
{
    need("mold");
    must("(cat $PROGRAMS/simple.c && echo 'void fail() { throw 1; }') > app.cpp");
    const char *build = "g++ -O2 -I$PROGRAMS -static-libstdc++ -fuse-ld=mold app.cpp -o app";
    build_and_order(build, "./app");
    must("huddle relink -- %s && ./app", build);
    assert_adjacent(layout_of("app"), "_Z5earlyv _Z6middlev _Z4latev");
}

static void make_parts_for_mold(void)
{
    need("mold");
    put("part.c",
        "#include <stdio.h>\nvoid NAME(void) { puts(__FILE__); }\n"
        "__attribute__((constructor)) static void start_NAME(void) { puts(\"NAME\"); }\n");
    must("for n in a b c; do sed s/NAME/$n/g part.c > $n.c; done; "
         "echo 'void b(void); int main(void) { b(); }' > main.c && "
         "cc -ffunction-sections -c main.c ?.c && ar rc liba.a a.o && ar rc libbc.a b.o c.o");
}

TEST_EACH(mold_takes_the_same_members_of_archives, "-u a liba.a b.o",
          "-Wl,--push-state,--whole-archive liba.a -Wl,--pop-state libbc.a")
{
    make_parts_for_mold();
    build_and_order("cc -fuse-ld=mold main.o $EACH -o app", "./app");
    const char *before = must("./app");
    must("huddle relink -- cc -fuse-ld=mold main.o $EACH -o app");
    assert_string_equal(must("./app"), before);
}

TEST(mold_is_refused_where_the_merge_would_bind_other_code)
{
    make_parts_for_mold();
    must("cc -shared -fPIC b.c -o ../libb.so");
    const char *build = "cc -fuse-ld=mold main.o ../libb.so libbc.a -o app";
    build_and_order(build, "./app");
    const char *before = must("rm libb.linkorder.txt && cksum app");
    assert_refused(sh("huddle relink -- %s", build), "take b from a shared", "-fuse-ld=lld");
    assert_string_equal(must("cksum app"), before);
}

TEST_EACH(a_list_of_the_links_inputs_has_no_scratch_file, "lld", "bfd", "mold")
{
    need("ld.$EACH");
    put("build.ninja", format_text("rule link\n  depfile = app.d\n  deps = gcc\n  command = "
                                   "cc -fuse-ld=%s $in -o $out -Wl,--dependency-file=app.d\n"
                                   "build app: link app.o\n",
                                   getenv("EACH")));
    build_and_order("cc -ffunction-sections -c $PROGRAMS/simple.c -o app.o && ninja", "./app");
    must("huddle relink -- ninja");
    assert_contains(must("ninja"), "no work to do");
}

TEST(under_mold_that_list_keeps_the_archives)
{
    make_parts_for_mold();
    const char *build = "cc -fuse-ld=mold main.o -Wl,--whole-archive libbc.a "
                        "-Wl,--no-whole-archive,--dependency-file=app.d -o app";
    build_and_order(build, "./app");
    const char *before = must("cat app.d");
    assert_string_equal(must("huddle relink -- %s && cat app.d", build), before);
}

TEST(mold_orders_rust)
{
    need("mold");
    need("rustc");
    put("app.rs", "fn main() { println!(\"hello\"); }\n");
    const char *build = "rustc -C link-arg=-fuse-ld=mold app.rs";
    build_and_order(build, "./app");
    assert_string_equal(must("huddle relink -- %s && ./app", build), "hello\n");
}

TEST(the_next_version_of_a_library_gets_the_order)
{
    put("Makefile", "VPATH = $(PROGRAMS)\nCFLAGS = -O2 -fPIC -ffunction-sections\n"
                    "app: client.o libwork.so.$(V)\n\tcc $< ./libwork.so.$(V) -o $@\n"
                    "libwork.so.$(V): library.o\n\tcc -shared $^ -o $@\n");
    build_and_order("make V=1.9", "./app");
    must("make V=1.10 CFLAGS='-O1 -fPIC -ffunction-sections' -B && huddle relink -- make V=1.10");
    assert_adjacent(layout_of("libwork.so.1.10"), "lib_entry lib_early lib_late");
}

TEST_EACH(a_script_that_is_named_like_a_tool_is_a_build, "build-gcc", "build-gold")
{
    put(getenv("EACH"), "#!/bin/sh\ntest $# = 1 && cc -O2 $PROGRAMS/simple.c -o $1\n");
    build_and_order("chmod +x $EACH && ./$EACH app", "./app");
    must("huddle relink -- ./$EACH app");
    assert_adjacent(layout_of("app"), "early middle late");
}

TEST(a_build_may_run_a_sanitized_tool_with_options_of_its_own)
{
    put("Makefile",
        "app:\n\tcc $(PROGRAMS)/simple.c -o app\n\tASAN_OPTIONS=detect_leaks=0 ./tool\n");
    build_and_order("gcc -fsanitize=address $PROGRAMS/simple.c -o tool && make", "./app");
    must("huddle relink -- make");
}

TEST(mold_with_lto_is_refused_with_the_way_out)
{
    need("mold");
    const char *build = "gcc -O2 -flto -fuse-ld=mold $PROGRAMS/simple.c -o app";
    build_and_order(build, "./app");
    assert_refused(sh("huddle relink -- %s", build), "mold takes no order", "-fuse-ld=lld");
}

TEST_EACH(one_compiler_line_is_a_build, "gcc", "clang", "gcc -static", "gcc -s", "ccache gcc")
{
    need("${EACH%% *}");
    setenv("CCACHE_DIR", format_text("%s/ccache", getenv("XDG_STATE_HOME")), 1);
    build_and_order("${EACH% -s} -O2 $PROGRAMS/simple.c -o app", "./app");
    struct outcome outcome = sh("huddle relink -- $EACH -O2 $PROGRAMS/simple.c -o app && ./app");
    assert_int_equal(outcome.status, 0);
    if (each_is("gcc -s"))
        assert_contains(outcome.err, "no symbols to confirm");
    else // a static program has libc's write() among them
        assert_in_order(layout_of("app"), "main early middle late idle");
    if (!each_is("gcc -s"))
        must("huddle check app.linkorder.txt app");
}

// It takes settings as ccache does since 4.8, and answers the same arguments with the same object.
TEST(a_compiler_cache_with_settings_sees_the_new_flag)
{
    put("ccache", "#!/bin/sh\n"
                  "while case $1 in *=*) ;; *) false ;; esac; do shift; done\n"
                  "key=cached-$(echo \"$*\" | cksum | tr -d ' ')\n"
                  "[ -e $key ] || { \"$@\" && cp simple.o $key; }\n"
                  "cp $key simple.o\n");
    put("build", "./ccache debug=false base_dir=/src gcc -O2 -c $PROGRAMS/simple.c &&\n"
                 "gcc simple.o -o app\n");
    build_and_order("chmod +x ccache && sh build", "./app");
    must("huddle relink -- sh build");
    assert_adjacent(layout_of("app"), "main early middle late");
}

// The library does what that of `mold -run` does since mold 2.
TEST(mold_orders_where_it_stands_in_for_gnu_ld)
{
    need("mold");
    put("swap.c",
        "#define _GNU_SOURCE\n#include <string.h>\n#include <unistd.h>\n"
        "#include <dlfcn.h>\n"
        "int execvpe(const char *file, char *const argv[], char *const envp[]) {\n"
        "  __typeof__(execvpe) *next = dlsym(RTLD_NEXT, \"execvpe\");\n"
        "  return next(strcmp(basename(file), \"ld.bfd\") ? file : \"mold\", argv, envp);\n"
        "}\n");
    const char *build = "gcc -O2 -fuse-ld=mold $PROGRAMS/simple.c -o app";
    must("gcc -shared -fPIC swap.c -o swap.so");
    build_and_order(build, "./app");
    must("huddle relink -- sh -c 'LD_PRELOAD=$LD_PRELOAD:$PWD/swap.so %s'", build);
    assert_adjacent(layout_of("app"), "main early middle late");
}

// This wild has the real one's banner and signature.
TEST_EACH(wild_is_named_as_the_obstacle, "clang --ld-path=bin/wild", "gcc -Bbin")
{
    need("${EACH%% *}");
    must("mkdir bin && ln -s wild bin/ld && "
         "echo '.ident \"Linker: Wild version 0.7.0\"' | cc -Wa,--noexecstack -c -xassembler - -o "
         "signature.o");
    put("bin/wild", "#!/bin/sh\ncase \"$*\" in\n"
                    "*--version*) echo 'Wild version 0.7.0 (compatible with GNU linkers)' ;;\n"
                    "*) HUDDLE_INSIDE_LINK=1 exec ld.bfd \"$@\" signature.o ;;\nesac\n");
    const char *build = "$EACH -O2 $PROGRAMS/simple.c -o app";
    must("chmod +x bin/wild");
    build_and_order(build, "./app");
    assert_refused(sh("huddle relink -- %s", build), "wild, its linker", "-fuse-ld=lld");
    assert_refused(sh("huddle check app.linkorder.txt app"), "wild, its linker", "-fuse-ld=lld");
    assert_contains(sh("$SOURCE/cmake/link-in-order app.linkorder.txt %s", build).err,
                    "wild takes no order");
}

// In each place, the first library is a toolchain's or a package's, and the second the user's.
TEST_EACH(a_toolchains_libraries_are_not_the_users, "env/lib/libwork.so env/lib",
          "opt/gcc/lib64/libgomp.so.1 opt/gcc/lib64", "sysroot/usr/lib/libwork.so lib",
          ".linuxbrew/Cellar/work/1.0/lib/libwork.so lib",
          ".rustup/toolchains/stable/lib/libwork.so lib")
{
    must("mkdir -p env/conda-meta sysroot/usr/lib && touch sysroot/usr/lib/crt1.o "
         "sysroot/usr/lib/libc.so");
    put("env/conda-meta/work-1.0-0.json", "{\n  \"files\": [\n    \"lib/libwork.so\"\n  ]\n}\n");
    put("own.c", "__attribute__((constructor)) void own(void) {}\n");
    put("build", "set -- $EACH\nmkdir -p $2 && cc -shared -fPIC own.c -o $2/libown.so &&\n"
                 "cc $PROGRAMS/client.c -Wl,--no-as-needed $PWD/$1 $PWD/$2/libown.so -o app\n");
    must("set -- $EACH && mkdir -p ${1%%/*} && cc -shared -fPIC $PROGRAMS/library.c -o $1");
    build_and_order("sh build", "./app");
    assert_string_equal(must("ls *.linkorder.txt"), "app.linkorder.txt\nlibown.linkorder.txt\n");
    must("huddle relink -- sh build && huddle record --module 'lib[wg]*' -o all.hud -- ./app");
    assert_contains(first_calls_in("all.hud"), " lib_entry ");
}

TEST(check_leaves_out_the_static_runtimes_of_the_compiler_in_cc)
{
    put("runtime.c", "void newer_one(void) {}\nvoid newer_two(void) {}\n");
    put("app.c", "void newer_one(void);\nint main(void) { newer_one(); }\n");
    put("order", "newer_two\nmain\nnewer_one\n");
    must("mkdir toolchain && cc -c runtime.c && ar r toolchain/libgcc_eh.a runtime.o && "
         "cc -static app.c runtime.o -o app");
    assert_refused(sh("CC= huddle check order app"), "app", "did not take");
    assert_contains(must("CC='cc -Btoolchain' huddle check order app"), "1 of 1 functions");
}

TEST_EACH(generated_builds_are_relinked, "Ninja", "Unix Makefiles", "meson")
{
    put("CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
                          "add_compile_options(-O2 -ffunction-sections)\n"
                          "add_library(work SHARED library.c)\n"
                          "set_target_properties(work PROPERTIES VERSION 1.2)\n"
                          "add_executable(app client.c)\ntarget_link_libraries(app work)\n");
    put("meson.build", "project('app', 'c')\n"
                       "add_project_arguments('-ffunction-sections', language: 'c')\n"
                       "executable('app', 'client.c', link_with: library('work', 'library.c'))\n");
    must("cd $PROGRAMS && cp client.c library.c step.h $OLDPWD");
    if (each_is("meson"))
        need("meson");
    must("%s", each_is("meson") ? "meson setup out" : "cmake -B out -G \"$EACH\"");
    const char *build = each_is("meson") ? "ninja -C out" : "cmake --build out";
    build_and_order(build, "out/app");
    must("huddle relink -- %s", build);
    assert_both_modules_ordered("out");
}

TEST(a_cargo_project_is_relinked)
{
    need("cargo");
    put("Cargo.toml", "[package]\nname = \"my-app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
                      "[[bin]]\nname = \"my-app\"\npath = \"main.rs\"\n");
    put("main.rs", "#[inline(never)] fn step_a() { println!(\"a\") }\n"
                   "#[inline(never)] fn step_b() { println!(\"b\") }\n"
                   "#[inline(never)] fn step_c() { println!(\"c\") }\n"
                   "fn main() { step_b(); step_c(); step_a() }\n");
    const char *build = "cargo build --release --offline";
    const char *steps = "nm -n target/release/my-app | grep -o 'step_.' | xargs";
    build_and_order(build, "target/release/my-app");
    assert_string_not_equal(must("%s", steps), "step_b step_c step_a\n");
    must("huddle relink -- %s", build);
    assert_string_equal(must("%s", steps), "step_b step_c step_a\n");
    must("huddle check my-app.linkorder.txt target/release/my-app && target/release/my-app");
}

TEST(a_module_that_is_linked_under_another_name_is_found)
{
    put("Makefile", "app: $(PROGRAMS)/simple.c\n"
                    "\tcc -O2 -ffunction-sections $< -o passing.tmp && mv passing.tmp $@\n");
    build_and_order("make", "./app");
    must("huddle relink -- make");
    assert_adjacent(layout_of("app"), "main early middle late");
}

TEST_EACH(statics_of_one_name_and_archives_are_ordered, "lld", "gold", "bfd")
{
    need("ld.$EACH");
    put("a.c", "static void helper(void) {} void a_idle(void) {} void a(void) { helper(); }\n");
    put("b.c", "static void helper(void) {} void b_idle(void) {} void b(void) { helper(); }\n");
    put("main.c", "void a(void), b(void); int main(void) { b(); a(); }\n");
    put("arguments", "main.o -L. -lparts");
    must("gcc -ffunction-sections -c a.c b.c main.c && ar rcT libparts.a a.o b.o");
    build_and_order("gcc -fuse-ld=$EACH @arguments -o app", "./app");
    must("huddle relink -- gcc -fuse-ld=$EACH @arguments -o app");
    assert_adjacent(layout_of("app"), "main b helper helper a");
}

TEST_EACH(names_stay_text_in_folders_and_linker_scripts, "lld", "gold", "bfd")
{
    need("ld.$EACH");
    must("mkdir \"it's é, (odd)\"");
    assert_int_equal(chdir("it's é, (odd)"), 0);
    put("app.c",
        "void odd(void) __asm__(\"\\\"odd)}*;x\\\"\"); void late(void) {} void idle(void) {}\n"
        "void odd(void) {} int main(void) { odd(); late(); }\n");
    must("sed -i 's/\\\\\"//g' app.c && clang -ffunction-sections -c app.c");
    build_and_order("gcc -fuse-ld=$EACH app.o -o 'my app'", "'./my app'");
    must("huddle relink -- gcc -fuse-ld=$EACH app.o -o 'my app'");
    assert_adjacent(layout_of("'my app'"), "main odd)}*;x late");
}

static const char *prepare_project(void)
{
    put("Makefile", makefile);
    build_and_order("make", "./app");
    return must("cksum app libwork.so; ls -A");
}

static void assert_project_is(const char *before)
{
    assert_string_equal(must("cksum app libwork.so; ls -A"), before);
}

TEST(a_failed_build_changes_nothing)
{
    const char *before = prepare_project();
    assert_refused(sh("huddle relink -- sh -c 'make libwork.so; exit 3'"), "build failed", "3");
    assert_project_is(before);
}

TEST(a_module_that_the_build_does_not_link_is_an_error)
{
    const char *before = prepare_project();
    assert_refused(sh("huddle relink -- make libwork.so"), "did not link", "app");
    assert_project_is(before);
}

TEST_EACH(an_interrupted_build_changes_nothing, "SIGINT", "SIGKILL")
{
    const char *before = prepare_project();
    pid_t huddle = start("huddle relink -- sh -c 'make libwork.so && touch ../linked && sleep 60'");
    await("test -f ../linked");
    kill(-huddle, each_is("SIGINT") ? SIGINT : SIGKILL);
    assert_int_equal(finish(huddle).status, 128 + (each_is("SIGINT") ? SIGINT : SIGKILL));
    await("test -z \"$(ls $XDG_STATE_HOME/huddle)\"");
    assert_project_is(before);
}
