// All that `optimize` kept, in builds that have no huddle. These tests link and keep as it does,
// but prove nothing first, which is its slow part.
#include "fixture.h"

#include "base/files/path.h"
#include "base/files/scratch.h"
#include "base/process/preload.h"
#include "base/process/shell.h"
#include "build-hook/protocol.h"
#include "link/kept_link.h"
#include "link/recipe.h"
#include "link/relink.h"
#include "link/targets.h"

#include <fcntl.h>

#define LAUNCHER "$SOURCE/cmake/link-in-order kept/app.linkorder.txt "
#define BY_FLAGS "functions data read-ahead packed-relocations no-pie"
#define IN_PROGRAMS BY_FLAGS " unused-libraries huge-pages"

static const char objects_rule[] = "app: $(patsubst %.c,%.o,$(wildcard *.c))\n"
                                   "\t$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) -o $@\n";

static void put_sources(void)
{
    must("$PROGRAMS/scatter_data 4");
}

// For -B../bin. Debian's usual one cannot pack relocations.
static void need_recent_lld(void)
{
    need("ld.lld-19");
    must("mkdir ../bin && ln -s $(command -v ld.lld-19) ../bin/ld.lld");
}

static void keep_module(const struct relink *relink, const char *build)
{
    const struct link_target *target = relink->targets;
    const struct link_report *report = relink_report_for(relink, target);
    assert_ok(relink_failure(relink, target));
    AUTO_FREE char *folder = path_resolve("kept");
    const char *path = format_text("%s/%s", folder, path_name(target->order_path));
    assert_ok(kept_link_write(report, target, path));
    AUTO_FREE char *used =
        path_resolve(path_exists("Cargo.toml") ? "target/debug/app" : report->output);
    AUTO_ARRAY struct recipe_module *modules = NULL;
    arrput(modules, ((struct recipe_module){used, path, linker_named(report->linker), report}));
    AUTO_FREE char *recipe = recipe_text(build, "kept", modules);
    put("../said", recipe);
}

// Links with the techniques, leaves their files in `kept`, and the printed lines in ../said.
static void keep(const char *module, const char *techniques, const char *build)
{
    must("mkdir -p ../orders kept && printf '%%s\\n' f3_2 f3_0 f1_2 f1_0 f2_1 | "
         "tee ../orders/%1$s.linkorder.txt >kept/%1$s.linkorder.txt && "
         "printf '%%s\\n' %2$s >../orders/%1$s.linkorder.techniques",
         module, techniques);
    CLEANUP(relink) struct relink relink = {0};
    assert_ok(targets_find("../orders", &relink.targets));
    relink.targets->training = (struct link_training){.ran_count = 4, .code_bytes = 1};
    assert_ok(scratch_create(&relink.folder));
    const char *hook = format_text("%s/" HOOK_LIBRARY_NAME, relink.folder);
    must("ln -s $BUILD/libhuddle-build-hook.so %s && ln -s $BUILD/huddle %s/" HOOK_SHIM_NAME, hook,
         relink.folder);
    preload_add(&relink.environment, hook);

    CLEANUP(stash) struct stash *stash = NULL;
    assert_ok(stash_open(&stash));
    AUTO_STRINGS char **argv = shell_arguments(build);
    AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    assert_ok(relink_build(&relink, stash, argv, nowhere));
    stash_commit(stash);
    keep_module(&relink, build);
}

static void keep_objects(const char *flags, const char *techniques, const char *link)
{
    skip_if_sanitized();
    put_sources();
    must("gcc -O1 -ffunction-sections -fdata-sections %s -c *.c", flags);
    keep("app", techniques, link);
}

// The first block of them.
static const char *printed_lines(void)
{
    return must("awk 'sub(/^    /, \"\") { print; has_any = 1; next } has_any { exit }' ../said");
}

static const char *symbols_of(const char *binary)
{
    return must("nm -n %s | awk '$NF ~ /^(f|constants|shared|pointers|variables|zeroes)[0-9]/ "
                "{ print $NF }' | tr '\\n' ' '",
                binary);
}

// Their places, the file's type and what the loader is asked for.
static const char *shape_of(const char *binary)
{
    return format_text(
        "%s\n%s", symbols_of(binary),
        must("readelf -hdW %1$s | grep -oE 'Type: *[A-Z]+|\\(RELR\\)|\\[lib.*\\]'; "
             "readelf -lW %1$s | awk '$1 == \"LOAD\" { print $NF }' | sort -u; "
             "grep -ac 'huddle: read ahead' %1$s; readelf -rW %1$s | grep -c ' f[0-9]'; :",
             binary));
}

static void assert_data_is_in_order(const char *binary)
{
    const char *symbols = format_text(" %s", symbols_of(binary));
    assert_adjacent(symbols, "f3_2 f3_0 f1_2 f1_0");
    assert_adjacent(symbols, "variables3_2 variables3_0 variables1_2 variables1_0");
    assert_adjacent(symbols, "zeroes3_2 zeroes3_0 zeroes1_2 zeroes1_0");
    assert_in_order(symbols, "constants3_2 constants3_0 constants1_2 constants1_0");
}

static void assert_has_what_flags_give(const char *binary)
{
    assert_data_is_in_order(binary);
    assert_contains(shape_of(binary), "EXEC");
    assert_adjacent(layout_of(binary), "huddle_read_ahead f3_2");
}

TEST_EACH(the_script_gives_the_file_that_huddle_does, "bfd", "gold", "lld", "bfd -flto")
{
    need("ld.${EACH%% *}");
    need_recent_lld();
    const char *link = "gcc -O1 -B../bin -fuse-ld=${EACH%% *} *.o -Wl,--no-as-needed -lm -o app";
    bool has_lto = strstr(getenv("EACH"), "lto");
    keep_objects(each_is("bfd -flto") ? "-flto -fno-inline" : "", has_lto ? "data" : IN_PROGRAMS,
                 link);
    const char *shape = shape_of("app"), *symbols = must("nm -n app"), *said = must("./app");
    struct outcome outcome = sh("rm app && " LAUNCHER "%s", link);
    assert_string_equal(outcome.err, "");
    assert_string_equal(shape_of("app"), shape);
    assert_string_equal(must("nm -n app"), symbols);
    assert_string_equal(must("./app"), said);
    must("huddle check --max-stale 100 kept/app.linkorder.txt app");
    if (has_lto)
        return;
    assert_has_what_flags_give("app");
    assert_lacks(shape, "libm.so");
}

TEST(the_script_gives_a_library_what_huddle_does)
{
    need_recent_lld();
    const char *link = "gcc -B../bin -shared -fuse-ld=lld @inputs -o app";
    put("inputs", "main.o part0.o part1.o part2.o part3.o -Xlinker --no-as-needed -lm\n");
    keep_objects("-fPIC", "functions data read-ahead packed-relocations unused-libraries symbolic",
                 link);
    must("mv app measured && echo no-pie >>kept/app.linkorder.techniques");
    assert_contains(sh(LAUNCHER "%s", link).err, "without no-pie");
    must("cmp app measured && readelf -d app | grep -q RELR && ! readelf -drW app | grep 'libm\\| "
         "f[0-9]'");
}

// The profile says that f3_2 ran, and nothing of its branches.
TEST_EACH(the_script_splits_blocks_as_huddle_does, "-fuse-ld=bfd", "-fuse-ld=lld -Wl,-O1,-s")
{
    need("llvm-bolt-19");
    need_recent_lld();
    const char *link = "gcc -B../bin $EACH *.o -o app";
    bool is_lld = strstr(getenv("EACH"), "lld");
    keep_objects("-g", is_lld ? "functions data packed-relocations" : "functions data read-ahead",
                 link);
    const char *said = must("./app");
    must("mv app unsplit && echo blocks >>kept/app.linkorder.techniques");
    put("kept/app.linkorder.fdata.gz",
        "0 [unknown] 0 1 huddle_room 10000 0 0\n0 [unknown] 0 1 f3_2 0 0 1\n");
    assert_string_equal(must(LAUNCHER "%s 2>&1", link), "");
    must("readelf -S app | grep -q bolt.org.text && strip app -o stripped");
    assert_string_equal(must("./stripped"), said);
    if (is_lld)
        assert_lacks(must("readelf -S app"), ".symtab");
    else
        assert_contains(must("addr2line -e app $(nm app | awk '$3 == \"f3_2\" { print $1 }')"),
                        "/part3.c:");
    must("mv app by-script && huddle relink --orders kept -- %s && cmp app by-script", link);

    if (!is_lld) {
        const char *packed = "-Wl,-z,pack-relative-relocs,-Tdata=0x900000";
        assert_contains(must(LAUNCHER "%s %s 2>&1", link, packed), "without blocks");
        assert_string_equal(must("./app"), said);
    }
    must("sed -i s/f3_2/gone/ kept/*.fdata.gz");
    assert_contains(must(LAUNCHER "%s 2>&1 && cmp app unsplit", link), "without blocks");
}

TEST(a_fault_in_one_file_costs_only_its_technique)
{
    const char *link = "gcc *.o -o app";
    keep_objects("", BY_FLAGS, link);
    const char *shape = shape_of("app");
    must("cd kept && for file in app.linkorder.data app.linkorder.techniques; do "
         "sed 's/$/\\r\\n/' $file | iconv -t UTF-16 >new && mv new $file; done");
    assert_string_equal(sh(LAUNCHER "%s", link).err, "");
    assert_string_equal(shape_of("app"), shape);

    static const char *const ways[] = {LAUNCHER, "huddle relink --orders kept -- "};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        must("cp -r kept whole && echo 'int x = ;' >kept/app.readahead.c");
        assert_contains(must("%s%s 2>&1", ways[i], link), "without read-ahead");
        assert_data_is_in_order("app");
        struct outcome checked = sh("huddle check kept/app.linkorder.txt app");
        assert_contains(checked.out,
                        "Also has  data, packed-relocations, no-pie\nLacks     read-ahead");
        assert_refused(checked, "app", "read-ahead");

        must("cp whole/*.c kept && head -c 999 app >kept/app.linkorder.data");
        assert_contains(must("%s%s 2>&1", ways[i], link), "without data");
        assert_adjacent(layout_of("app"), "huddle_read_ahead f3_2");

        must("cp whole/*.data kept && echo 'int main;' >>kept/app.readahead.c");
        assert_contains(must("%s%s 2>&1", ways[i], link), "the link fails with");
        assert_adjacent(layout_of("app"), "f3_2 f3_0 f1_2 f1_0");

        must("head -c 999 app >kept/app.linkorder.techniques && rm app");
        assert_contains(must("%s%s 2>&1", ways[i], link), "app.linkorder.techniques");
        assert_adjacent(layout_of("app"), "f3_2 f3_0 f1_2 f1_0");
        must("rm -r kept && mv whole kept");
    }
    struct outcome outcome = sh(LAUNCHER "gcc part0.o -o app");
    assert_int_equal(outcome.status, 1);
    assert_lacks(outcome.err, "link-in-order");
}

TEST(the_script_leaves_data_to_a_script_of_the_builds_own)
{
    keep_objects("", BY_FLAGS, "gcc *.o -o app");
    must("ld --verbose | sed '1,/^====/d; /^====/,$d' >own.ld");
    assert_contains(must(LAUNCHER "gcc *.o -Wl,-T,own.ld,--dependency-file=list -o app 2>&1"),
                    "without data, as the build's own linker script");
    assert_adjacent(layout_of("app"), "huddle_read_ahead f3_2 f3_0");
    must("ls $(tr -d ':\\\\' <list)");
}

TEST(under_huddle_the_script_leaves_a_link_to_it)
{
    keep_objects("", IN_PROGRAMS, "gcc *.o -o app");
    const char *shape = shape_of("app");
    must("mkdir new && printf '%%s\\n' f0_1 f3_0 >new/app.linkorder.txt && "
         "huddle relink --orders new -- sh -c \"" LAUNCHER "gcc *.o -o app && " LAUNCHER
         "gcc *.o -Wl,--build-id=none -o other\"");
    assert_adjacent(layout_of("app"), "f0_1 f3_0");
    assert_absent(layout_of("app"), "huddle_read_ahead");
    assert_string_equal(shape_of("other"), shape);
}

TEST(cmake_follows_every_kept_file)
{
    keep_objects("", BY_FLAGS, "gcc *.o -o app");
    put("CMakeLists.txt", "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
                          "include($ENV{SOURCE}/cmake/HuddleLinkOrder.cmake)\n"
                          "file(GLOB parts part*.c)\nadd_library(parts STATIC ${parts})\n"
                          "add_executable(app main.c)\ntarget_link_libraries(app parts)\n"
                          "huddle_link_order(app \"kept [1]/app.linkorder.txt\")\n");
    must("mv kept 'kept [1]' && mv kept*/*.techniques list && cmake -B out -G Ninja && ninja -C "
         "out");
    assert_absent(layout_of("out/app"), "huddle_read_ahead");
    must("mv list 'kept [1]/app.linkorder.techniques' && ninja -C out");
    assert_has_what_flags_give("out/app");
    assert_lacks(must("ninja -C out"), "Linking");
    must("sed -i s/huddle_read_ahead/renamed/ kept*/*.c && ninja -C out");
    assert_in_order(layout_of("out/app"), "renamed");
    must("rm kept*/*.c && ninja -C out");
    assert_absent(layout_of("out/app"), "renamed");
}

// Only main() is left, in one object, and it has no data.
static void assert_outlives_the_sources(const char *build, const char *program)
{
    must("rm part* && "
         "echo 'int main(void) { return 0; }' >main.c && %s >&2 && %s",
         build, program);
}

static void assert_make_lines_work(const char *settings, const char *techniques)
{
    skip_if_sanitized();
    need("${EACH%% *}");
    put_sources();
    put("Makefile", format_text("CC = $(EACH)\n%s\n%s", settings, objects_rule));
    keep("app", techniques, "make -j2");
    const char *shape = shape_of("app"), *said = must("./app");
    put("Makefile", format_text("%s%s", must("cat Makefile"), printed_lines()));
    must("rm app *.o && make -j2");
    assert_string_equal(shape_of("app"), shape);
    assert_string_equal(must("./app"), said);
    must("huddle check --max-stale 100 kept/app.linkorder.txt app");
}

TEST_EACH(flags_carry_it_all_under_make, "gcc -std=c89 -fuse-ld=bfd",
          "g++ -std=c++17 -fuse-ld=gold", "clang++ -std=c++17 -fuse-ld=lld -flto")
{
    const char *settings = "CFLAGS = -Wall -Wextra -Werror -pedantic\n"
                           "%.o: %.c\n\t$(CC) -xc -std=c99 $(CFLAGS) -w -c $<\n";
    assert_make_lines_work(settings, BY_FLAGS " huge-pages");
    assert_lacks(printed_lines(), "link-in-order");
    assert_has_what_flags_give("app");
    must("huddle relink --orders kept -- make");
    assert_has_what_flags_give("app");
    assert_outlives_the_sources("make -j2", "./app");
}

TEST_EACH(what_flags_cannot_do_gets_the_script_under_make, "gcc")
{
    assert_make_lines_work("LDLIBS = -Wl,--no-as-needed -lm", IN_PROGRAMS);
    assert_lacks(shape_of("app"), "libm.so");
    must("cmp kept/link-in-order $SOURCE/cmake/link-in-order");
    assert_outlives_the_sources("make -j2", "./app");
}

TEST_EACH(the_link_spoils_no_list_of_dependencies, "gcc -MMD")
{
    must("echo 'typedef int none;' >app.c");
    assert_make_lines_work("-include app.d\n.DEFAULT_GOAL = app", BY_FLAGS);
    assert_contains(must("cat app.d"), "app.o: app.c");
}

TEST_EACH(the_flags_of_an_earlier_run_follow_one_that_keeps_less, "gcc -fuse-ld=lld")
{
    need("ld.lld");
    assert_make_lines_work("", "functions data");
    assert_data_is_in_order("app");
    const char *with_data = shape_of("app");
    keep("app", "functions", "make");
    assert_string_not_equal(shape_of("app"), with_data);
    must("mv app measured && make && cmp app measured");
}

static void move_to(const char *folder)
{
    must("mkdir '../%s'", folder);
    assert_int_equal(chdir(format_text("../%s", folder)), 0);
}

TEST_EACH(the_lines_for_cmake_carry_it_all, BY_FLAGS, IN_PROGRAMS)
{
    skip_if_sanitized();
    need("ld.lld");
    move_to("a, b");
    put_sources();
    const char *head = "cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
                       "include(CheckPIESupported)\ncheck_pie_supported()\n"
                       "set(CMAKE_POSITION_INDEPENDENT_CODE ON)\n";
    const char *targets = "file(GLOB sources *.c)\nadd_executable(app ${sources})\n"
                          "target_link_libraries(app -fuse-ld=lld -Wl,--no-as-needed m)\n";
    put("CMakeLists.txt", format_text("%s%s", head, targets));
    must("cmake -B out -G Ninja");
    keep("app", getenv("EACH"), "ninja -C out");
    const char *shape = shape_of("out/app");
    put("CMakeLists.txt", format_text("%s%s%s%s", head, must("grep add_compile ../said"), targets,
                                      must("grep -E 'target_|set_prop' ../said")));
    must("ninja -C out clean && ninja -C out");
    assert_string_equal(shape_of("out/app"), shape);
    assert_has_what_flags_give("out/app");
}

TEST(the_lines_for_meson_carry_it_all)
{
    skip_if_sanitized();
    need("meson");
    put_sources();
    const char *project = "project('app', 'c')\n%sexecutable('app', 'main.c', 'part0.c', "
                          "'part1.c', 'part2.c', 'part3.c',\n%spie: true)\n";
    put("meson.build", format_text(project, "", ""));
    must("meson setup out");
    keep("app", BY_FLAGS, "ninja -C out");
    const char *shape = shape_of("out/app");
    put("meson.build",
        format_text(project, must("grep _arguments ../said"), must("grep link_args ../said")));
    must("ninja -C out clean && ninja -C out");
    assert_string_equal(shape_of("out/app"), shape);

    keep("app", IN_PROGRAMS, "ninja -C out");
    assert_contains(printed_lines(), "in front of the compiler that links app: sh ");
    assert_lacks(printed_lines(), "link_args");
}

// The Makefile does what Automake's would, which takes long to make.
TEST(the_lines_for_a_libtool_library_carry_it_all)
{
    skip_if_sanitized();
    need("libtool");
    put("app.c", "int f3_0(void) { return 0; }\nint f3_2(void) { return f3_0(); }\n");
    put("Makefile.am", "");
    put("Makefile",
        "libapp.la: app.lo\n"
        "\tlibtool --tag=CC --mode=link gcc $(libapp_la_LDFLAGS) -rpath /lib $^ -o $@\n"
        "app.lo:\n\tlibtool --tag=CC --mode=compile gcc -shared -ffunction-sections -c app.c\n");
    keep("libapp", "functions read-ahead packed-relocations symbolic", "make");
    const char *shape = shape_of(".libs/libapp.so");
    put("Makefile", format_text("%s%s", must("cat Makefile"), printed_lines()));
    must("rm libapp.la && make");
    assert_string_equal(shape_of(".libs/libapp.so"), shape);
    assert_adjacent(layout_of(".libs/libapp.so"), "huddle_read_ahead f3_2 f3_0");
}

TEST(the_lines_for_cargo_carry_it_all)
{
    skip_if_sanitized();
    need("cargo");
    put("Cargo.toml", "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n"
                      "[[bin]]\nname = 'app'\npath = 'app.rs'\n[profile.dev]\ndebug = false\n");
    put("app.rs", "macro_rules! steps { ($($f:ident)*) => {\n"
                  "    $(#[no_mangle] fn $f() { println!(stringify!($f)); })*\n"
                  "    fn main() { $($f();)* }\n} }\nsteps!(f1_0 f1_2 f2_1 f3_0 f3_2);\n");
    keep("app", BY_FLAGS, "cargo build -q --offline");
    const char *shape = shape_of("target/debug/app");
    must("mkdir .cargo");
    put(".cargo/config.toml", printed_lines());
    must("cargo clean && cargo build --offline");
    assert_string_equal(shape_of("target/debug/app"), shape);
    must("rm -r .cargo && (echo 'fn main() {'; grep println ../said; echo }) >build.rs && "
         "cargo clean && cargo build --offline");
    assert_string_equal(shape_of("target/debug/app"), shape);
    assert_adjacent(layout_of("target/debug/app"), "huddle_read_ahead f3_2");
}

// Under LTO, one object has the constants of all crates.
TEST(the_data_of_a_crate_keeps_its_order_in_a_new_version)
{
    skip_if_sanitized();
    need("cargo");
    put("Cargo.toml", "[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'\n"
                      "[[bin]]\nname = 'app'\npath = 'app.rs'\n"
                      "[profile.dev]\ndebug = false\nincremental = false\nlto = true\n");
    put("app.rs",
        "macro_rules! steps { ($($f:ident)*) => { $(#[no_mangle] fn $f() {\n"
        "    std::hint::black_box(concat!(\"<text of \", stringify!($f), \">\")); })*\n"
        "    fn main() { $($f();)* }\n} }\nsteps!(f0_0 f1_0 f1_1 f1_2 f3_0 f3_1 f3_2);\n");
    keep("app", "functions data", "cargo build -q --offline");
    must("mkdir .cargo");
    put(".cargo/config.toml", printed_lines());
    const char *texts = must("sed -i s/0.1.0/0.2.0/ Cargo.toml && cargo build --offline && "
                             "grep -aoP '<text of \\K....' target/debug/app");
    assert_adjacent(words_of(texts), "f3_2 f3_0 f1_2 f1_0");
    must("cp target/debug/app launched && huddle relink --orders kept -- cargo build --offline && "
         "cmp launched target/debug/app");
}

// GCC numbers the statics of all functions in a file together.
TEST_EACH(a_renumbered_static_keeps_its_place, "gold", "lld")
{
    need("ld.$EACH");
    skip_if_sanitized();
    put("app.c", "#define F(f) int f(void) { static int of_##f = 1; return of_##f++; }\n"
                 "F(f1_0) F(f1_1) F(f1_2) F(f3_0) F(f3_1) F(f3_2) int main(void) {}\n");
    const char *compile = "gcc -O1 -ffunction-sections -fdata-sections -c app.c";
    const char *statics = "nm -n app | grep -o 'of_f.*'";
    must("%s", compile);
    keep("app", "functions data", "gcc -fuse-ld=$EACH app.o -o app");
    const char *before = must("%s", statics);
    must("echo 'F(more)' >>app.c && %s && " LAUNCHER "gcc -fuse-ld=$EACH app.o -o app", compile);
    assert_string_not_equal(must("%s", statics), before);
    assert_adjacent(words_of(must("%s | cut -c4-7", statics)), "f3_2 f3_0 f1_2 f1_0");
}

TEST_EACH(the_lines_for_make_follow_a_renamed_function, "bfd", "gold", "lld")
{
    skip_if_sanitized();
    put("app.c", "void f3_2(void) {} void idle(void) {} void work(void) __asm__(\"f3_0.isra.0\");\n"
                 "void f1_2(void) {} void work(void) {} int main(void) {}\n");
    put("Makefile",
        format_text("CFLAGS = -ffunction-sections\nLDFLAGS = -fuse-ld=$(EACH)\n%s", objects_rule));
    keep("app", "functions", "make");
    assert_int_equal(strstr(printed_lines(), "link-in-order") != NULL, each_is("lld"));
    put("Makefile", format_text("%s%s", must("cat Makefile"), printed_lines()));
    must("sed -i s/isra.0/isra.1/ app.c && make -B");
    assert_adjacent(layout_of("app"), "f3_2 f3_0.isra.1 f1_2");
}
