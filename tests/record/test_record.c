// What `record` sees of programs of each kind.
#include "fixture.h"

TEST_EACH(first_calls_come_in_order_and_cold_neighbours_stay_out, "gcc -O2", "gcc -O0 -no-pie",
          "gcc -O2 -static", "gcc -O2 -static-pie", "clang -O2",
          "gcc -O2 -fno-asynchronous-unwind-tables", "gcc -O2 -fcf-protection")
{
    must("$EACH $PROGRAMS/simple.c -o app");
    const char *calls = record_unchanged("", "./app");
    assert_in_order(calls, "_start main early middle late");
    assert_absent(calls, "idle");
    assert_absent(calls, "unused");
}

TEST(a_musl_program_is_recorded)
{
    need("musl-gcc");
    must("musl-gcc -O2 -static $PROGRAMS/simple.c -o app");
    assert_in_order(record_unchanged("", "./app"), "main early middle late");
}

TEST_EACH(names_agree_whatever_the_linker_and_the_segments, "bfd", "gold", "lld", "mold")
{
    need("ld.$EACH");
    static const char *const layouts[] = {"-Wl,-z,separate-code", "-Wl,-z,noseparate-code"};
    for (size_t i = 0; i < 4; i++) {
        must("gcc -O2 -fuse-ld=$EACH %s %s $PROGRAMS/simple.c -o app",
             each_is("gold") ? "" : layouts[i % 2], i / 2 ? "-pie" : "-no-pie");
        assert_adjacent(record_unchanged("", "./app"), "main early middle late");
    }
}

TEST(sizes_are_those_that_nm_gives)
{
    must("gcc -O2 $PROGRAMS/simple.c -o app && huddle record -- ./app");
    assert_string_equal(
        must("huddle report app.hud --format csv | awk -F, '$2 == \"main\" {print $1, $3}'"),
        must("nm -S -t d app | awk '$4 == \"main\" {print \"app\", $2 + 0}'"));
}

TEST(cpp_names_are_demangled_only_for_people)
{
    put("app.cpp", "namespace game { struct World { World(); int tick(int); };\n"
                   "World::World() {} int World::tick(int n) { if (n) throw n; return 0; } }\n"
                   "game::World world;\n"
                   "int main() { try { world.tick(1); } catch (int) { return 0; } return 1; }\n");
    must("g++ app.cpp -o app");
    assert_in_order(record_unchanged("", "./app"), "_ZN4game5WorldC1Ev main _ZN4game5World4tickEi");
    assert_contains(must("huddle report run.hud"), "game::World::tick(int)");
    assert_absent(record_unchanged("--until game::World::tick", "./app"), "_fini");
}

TEST(libraries_are_recorded_but_system_ones_only_on_request)
{
    must("gcc -O2 -fPIC -shared $PROGRAMS/library.c -o libwork.so && "
         "gcc -O2 $PROGRAMS/client.c ./libwork.so -o app");
    assert_adjacent(record_unchanged("", "./app"), "early lib_entry lib_early lib_late late");
    assert_lacks(must("huddle report run.hud"), "libc.so");
    record_unchanged("--module libc", "./app");
    assert_contains(must("huddle report run.hud"), "libc.so");
}

TEST(modules_that_take_turns_at_one_address_are_told_apart)
{
    must("gcc -O2 -fPIC -shared $PROGRAMS/library.c -o one.so && "
         "gcc -O2 -fPIC -shared -Dlib_entry=other_entry $PROGRAMS/library.c -o two.so && "
         "gcc $PROGRAMS/loader.c -o app -ldl");
    record_unchanged("", "./app ./one.so lib_entry ./two.so lib_late ./one.so lib_idle");
    assert_string_equal(
        must("huddle report run.hud --format csv | grep ,lib_ | cut -d, -f1,2 | xargs"),
        "one.so,lib_entry one.so,lib_early one.so,lib_late two.so,lib_late one.so,lib_idle\n");
}

TEST(a_wrapper_script_is_followed)
{
    must("gcc -O2 $PROGRAMS/simple.c -o app");
    put("run.sh", "#!/bin/sh\necho start | cat\n./app\nexit 4\n");
    must("chmod +x run.sh");
    assert_in_order(record_unchanged("", "./run.sh"), "main early middle late");
}

TEST(assembly_with_odd_entries_and_tables_is_left_intact)
{
    must("gcc -O2 $PROGRAMS/record/assembly.c -o app");
    const char *calls = record_unchanged("", "./app");
    assert_in_order(calls, "main one_byte into_whole whole");
    assert_absent(calls, "mistyped");
}

TEST_EACH(symbols_are_found_in_a_separate_file, "folder", "file", "link", "id")
{
    must("gcc -O2 -g $PROGRAMS/simple.c -o app -Wl,--build-id=%s && mkdir debug && "
         "objcopy --only-keep-debug app debug/other-name && strip app",
         each_is("link") ? "none" : "0xabcdef0123456789");
    if (each_is("link"))
        must("mv debug/other-name . && objcopy --add-gnu-debuglink=other-name app");
    if (each_is("id"))
        must("mkdir -p debug/.build-id/ab && mv debug/o* debug/.build-id/ab/cdef0123456789.debug");
    const char *options = each_is("file") ? "--symbols debug/other-name" : "--symbols debug";
    assert_in_order(record_unchanged(each_is("link") ? "" : options, "./app"), "early middle late");
}

TEST(a_stripped_recording_is_named_later)
{
    must("gcc -O2 $PROGRAMS/simple.c -o full && strip full -o app && "
         "huddle record --stripped -- ./app");
    assert_refused(sh("huddle order app.hud"), "app", "no function symbols");
    must("huddle order app.hud --symbols full");
    assert_adjacent(words_of(must("cat app.linkorder.txt")), "main early middle late");
}

TEST(an_ordinary_user_can_record)
{
    if (geteuid() != 0) // then every other test shows it
        skip();
    must("gcc -O2 $PROGRAMS/simple.c -o app && cp $(command -v huddle) . && chmod 777 . && "
         "setpriv --reuid=65534 --regid=65534 --clear-groups ./huddle record -- ./app");
    assert_in_order(first_calls_in("app.hud"), "main early middle late");
}

TEST(forbidden_ptrace_is_explained)
{
    must("gcc -O2 $PROGRAMS/simple.c -o app && gcc $PROGRAMS/forbid.c -o forbid");
    struct outcome outcome = sh("ASAN_OPTIONS=detect_leaks=0 ./forbid ptrace huddle record ./app");
    assert_refused(outcome, "ptrace", "SYS_PTRACE");
    assert_string_equal(outcome.out, "");
}
