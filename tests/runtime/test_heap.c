// record --heap, <huddle/new.h> and --memory-zone.
#include "fixture.h"

#include <unistd.h>

#define INCLUDE "-I$SOURCE/include"
#define EACH_LINKAGE "none", "static", "shared"

static void build_heap(void)
{
    must("gcc -w -D_GNU_SOURCE -fno-builtin " INCLUDE " $PROGRAMS/heap.c %s -o app",
         each_is("static")   ? "-DMARKED $BUILD/libhuddle.a"
         : each_is("shared") ? "-DMARKED -L$BUILD -lhuddle -Wl,-rpath,$BUILD"
                             : "");
}

static void build_new(const char *compiler, const char *flags)
{
    must("%s -std=c++17 -fsized-deallocation -Wall -Wextra -Werror " INCLUDE
         " $PROGRAMS/new.cpp $BUILD/libhuddle.a %s -o app",
         compiler, flags);
}

// "a 1|a/b 2|", by path.
static const char *rows_of(const char *table, const char *columns)
{
    return must("huddle report app.hud --table %s --format json | "
                "jq -j 'sort_by(.zone)[] | \"\\([.zone, %s] | join(\" \"))|\"'",
                table, columns);
}

static const char *memory_rows(void)
{
    return rows_of("memory", ".allocations, .bytes, .live_bytes");
}

static int total(const char *table, const char *column)
{
    return (int)number_from(
        "huddle report app.hud --table %s --format json | jq 'map(.%s) | add // 0'", table, column);
}

static void assert_no_warnings(void)
{
    assert_string_equal(sh("huddle report app.hud --table memory --format csv 2>&1 >/dev/null | "
                           "grep -E 'warning|unfinished'")
                            .out,
                        "");
}

// "SIZE COUNT|" of the leaks that heap.c makes on purpose.
static const char *leaks(void)
{
    return must("huddle report app.hud --table leaks --format json | jq -j "
                "'map(select(.size > 1000 and .size < 1010)) | sort_by(.size)[] | "
                "\"\\(.size) \\(.blocks)|\"'");
}

TEST(the_library_needs_libc_only_and_exports_only_its_stand_ins)
{
    assert_string_equal(must("readelf -d $BUILD/libhuddle-heap.so | grep NEEDED | "
                             "grep -vE 'libdl|libpthread' | grep -o '\\[.*\\.so'"),
                        "[libc.so\n");
    assert_string_equal(
        sh("nm -D --defined-only $BUILD/libhuddle-heap.so $BUILD/libhuddle-guard.so | grep ' . ' | "
           "grep -vE 'alloc|free|memalign|map|mprotect|brk|exec|daemon|_[eE]xit|prctl|syscall'")
            .out,
        "");
}

TEST_EACH(each_function_of_the_family_counts_once, EACH_LINKAGE)
{
    skip_if_sanitized();
    build_heap();
    must("huddle record --heap ./app family");
    assert_string_equal(memory_rows(), "app 11 1000000 0|");
    assert_int_equal(total("processes", "unknown_frees"), 0);
    if (each_is("none"))
        return;
    must("huddle record --heap ./app arena");
    assert_string_equal(memory_rows(), "app 1 4096 0|arena 4 400 0|");
    assert_no_warnings();
}

TEST_EACH(threads_can_reuse_one_another_s_addresses, EACH_LINKAGE)
{
    skip_if_sanitized();
    build_heap();
    must("GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0 "
         "huddle record --heap ./app threads");
    int of_libc = each_is("none") ? 4 : 0; // a block for each thread, which it keeps
    assert_int_equal(total("memory", "allocations"), 60000 + of_libc);
    assert_int_equal(total("memory", "live_blocks"), of_libc);
    assert_int_equal(total("memory", "bytes") - total("memory", "live_bytes"), 20000 * 6100);
    assert_no_warnings();
}

TEST_EACH(children_have_heaps_of_their_own, EACH_LINKAGE)
{
    skip_if_sanitized();
    build_heap();
    must("huddle record --heap ./app forks");
    assert_string_equal(leaks(), "1001 1|1002 5|1003 5|");
    must("huddle record --heap ./app early");
    assert_string_equal(leaks(), "1004 1|1005 1|");
    assert_int_equal(total("processes", "dropped_events"), 0);
}

// Its functions call one another, and it makes dlsym() allocate as older ones do.
static const char allocator[] =
    "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdlib.h>\n#include <string.h>\n"
    "#include <unistd.h>\n"
    "void *__libc_memalign(size_t, size_t);\n"
    "void *memalign(size_t a, size_t n) { write(1, \"m\", 1); return __libc_memalign(a, n); }\n"
    "static void *own_malloc(size_t n) { return memalign(16, n); }\n"
    "void *malloc(size_t n) { return own_malloc(n); }\n"
    "void *valloc(size_t n) { free(malloc(1)); return memalign(4096, n); }\n"
    "void *dlsym(void *handle, const char *name) {\n"
    "    free(realloc(calloc(1, 32), 64));\n"
    "    if (!strcmp(name, \"malloc\")) return own_malloc;\n"
    "    return dlvsym(handle, name, strcmp(name, \"aligned_alloc\") ? \"GLIBC_2.2.5\" : "
    "\"GLIBC_2.16\");\n"
    "}\n";

TEST(the_user_s_own_preloaded_allocator_stays_in_use)
{
    skip_if_sanitized();
    put("allocator.c", allocator);
    must("gcc -w -fno-builtin -shared -fPIC allocator.c -o liballocator.so");
    build_heap();
    assert_contains(must("LD_PRELOAD=$PWD/liballocator.so huddle record --heap ./app family"), "m");
    assert_string_equal(memory_rows(), "app 11 1000000 0|");
}

TEST_EACH(new_is_followed_over_any_allocator, "c.so.6", "jemalloc.so.2", "tcmalloc_minimal.so.4")
{
    skip_if_sanitized();
    if (sh("gcc -print-file-name=lib$EACH | grep -q /").status != 0)
        lack("that allocator");
    build_new("g++", "-l:lib$EACH");
    must("huddle record --heap ./app");
    assert_string_equal(memory_rows(), "forms 12 3072 0|vectors 100000 9995053 0|");
    must("huddle record --heap -o app.hud env ./app");
    assert_string_equal(memory_rows(), "forms 12 3072 0|vectors 100000 9995053 0|");
}

TEST_EACH(the_header_replaces_new_and_counts_once_with_the_heap, "g++", "clang++")
{
    skip_if_sanitized();
    build_new("$EACH", "-DREPLACED");
    must("./app run-out");
    static const char *const options[] = {"--mode zones", "--heap"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        must("huddle record %s ./app", options[i]);
        assert_string_equal(memory_rows(), "forms 12 3072 0|vectors 100000 9995053 0|");
        assert_int_equal(total("processes", "unknown_frees"), 0);
    }
    must("echo '#include <huddle/new.h>' | $EACH -std=c++11 -fno-exceptions -O2 -Wall -Wextra "
         "-Wpedantic -Werror " INCLUDE " -c -x c++ - -o old.o");
}

TEST(totals_are_those_of_valgrind)
{
    skip_if_sanitized();
    need("valgrind");
    need("sqlite3");
    const char *command = "sqlite3 :memory: 'create table t as select value, hex(value) h from "
                          "generate_series(1, 2000); select max(h) from t group by value / 999'";
    const char *truth =
        must("valgrind --run-libc-freeres=no %s 2>&1 | tr -d , | awk '/in use at/ "
             "{ live = $6 } /total heap/ { printf \"sqlite3 %%d %%d %%d|\", $5, $9, live }'",
             command);
    must("huddle record --heap -o app.hud %s", command);
    assert_string_equal(memory_rows(), truth);
}

TEST(an_installed_huddle_follows_the_heap_from_any_folder)
{
    build_heap();
    must("cmake --install $BUILD --prefix 'a b:c' && './a b:c/bin/huddle' record --heap ./app "
         "family");
    assert_string_equal(memory_rows(), "app 11 1000000 0|");
}

TEST(programs_that_it_cannot_get_into_are_refused)
{
    put("a.c", "#include <stdlib.h>\nint main(void) { return system(\"touch ran\"); }\n");
    static const char *const cases[][2] = {
        {"gcc a.c -static -o app", "linked statically"},
        {"gcc a.c -o app && chmod u+s app", "set-uid"},
        {"gcc a.c -fsanitize=address -o app", "sanitizer"},
        {"gcc a.c -fsanitize=thread -static-libtsan -o app", "sanitizer"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        must("%s", cases[i][0]);
        assert_refused(sh("huddle record --heap ./app"), "app", cases[i][1]);
    }
    must("test ! -e ran && ! ls -d app.hud*");
    if (sh("clang a.c -fsanitize=thread -o app && ./app").status == 0)
        must("huddle record --heap env ./app"); // as a child, it at least runs
}

TEST_EACH(functions_become_memory_zones_and_work_as_before, "g++ -O2 -D_FORTIFY_SOURCE=2",
          "g++ -O0 -no-pie -static-libgcc -static-libstdc++", "clang++ -O2 -Wl,--build-id=none")
{
    must("$EACH $PROGRAMS/functions.cpp -o app && huddle record $(printf -- '--memory-zone %%s ' "
         "recursive many variadic by_value tail_caller tail_callee vectors leaf shapes::overloaded "
         "_Z7throweri 'jumper(int)' cancelled calls_at_once loops_at_once loads_at_once) ./app");
    const char *memory = memory_rows(), *zones = rows_of("zones", ".count");
    assert_contains(memory, "|by_value 1 40 0|");
    assert_contains(memory, "|jumper(int) 1 70 0|jumper(int)/jumper(int) 1 70 0|");
    assert_contains(memory, "|many 1 20 0|"
                            "recursive 2 20 0|recursive/recursive 2 20 0|"
                            "recursive/recursive/recursive 1 10 0|shapes::overloaded 2 5 0|");
    assert_contains(memory, "|tail_caller/tail_callee 1 50 0|variadic 2 60 0|");
    assert_contains(zones, "_Z7throweri 2|_Z7throweri/_Z7throweri 1|by_value 1|calls_at_once 1|"
                           "cancelled 1|jumper(int) 1|jumper(int)/jumper(int) 1|leaf 1|"
                           "loads_at_once 1|loops_at_once 1|");
    assert_no_warnings();

    // What follows an exception is outside. One that is thrown is a block too.
    assert_in_range(number_from("huddle report app.hud --table memory --format json | "
                                "jq 'map(select(.zone | test(\"thrower\")).bytes) | add'"),
                    180, 999);
    must("huddle record --memory-zone cancelled --memory-zone use ./app");
    assert_contains(rows_of("zones", ".count"), "cancelled/use 1|");
}

TEST(functions_that_cannot_be_zones_are_refused_with_the_reason)
{
    must("g++ -O2 -g $PROGRAMS/functions.cpp -o app");
    assert_refused(sh("huddle record --memory-zone absent ./app"), "app", "no function absent");
    assert_refused(sh("huddle record --memory-zone inlined ./app"), "app", "inlined everywhere");
    assert_refused(sh("huddle record --memory-zone too_short ./app"), "app", "shorter than");
    assert_refused(sh("huddle record --memory-zone vfork ./app"), "libc", "return address");
    must("test ! -e app.hud && huddle record --memory-zone never_runs ./app");
    assert_int_equal(total("memory", "allocations"), 0);

    must("ulimit -s 2048 && huddle record --memory-zone recursive ./app 30000");
    assert_int_equal(total("memory", "allocations"), 30001);

    must("strip app -o bare");
    assert_refused(sh("huddle record --memory-zone many ./bare"), "bare", "no function symbols");
    must("huddle record --memory-zone many --symbols app -o app.hud ./bare");
    assert_string_equal(memory_rows(), "many 1 20 0|");
}

TEST(functions_of_libraries_and_plug_ins_become_zones)
{
    put("lib.c", "#include <stdlib.h>\n"
                 "__attribute__((noinline)) static void *make(int n) { return malloc(n + SIZE); }\n"
                 "void *volatile kept;\n"
                 "__attribute__((constructor)) static void start(void) { kept = make(0); }\n"
                 "void ENTRY(int n) { kept = make(n); }\n");
    put("main.c", "#include <dlfcn.h>\n#include <string.h>\nvoid linked(int);\n"
                  "int main(void) {\n"
                  "    linked(1);\n"
                  "    for (int i = 0; i < 2; i++) {\n"
                  "        void *plugin = dlopen(\"libplugin.so\", RTLD_NOW);\n"
                  "        ((void (*)(int))dlsym(plugin, \"plugged\"))(2);\n"
                  "        dlclose(plugin);\n"
                  "    }\n"
                  "    return !strdup(\"abc\");\n"
                  "}\n");
    must(
        "mkdir lib && gcc -O2 -shared -fPIC -DSIZE=100 -DENTRY=linked lib.c -o lib/liblinked.so && "
        "gcc -O2 -shared -fPIC -DSIZE=1000 -DENTRY=plugged lib.c -o lib/libplugin.so && "
        "gcc -fno-builtin main.c -Llib -llinked -Wl,-rpath,'$ORIGIN/lib' -o app");
    must("huddle record --memory-zone make --memory-zone linked ./app");
    assert_string_equal(memory_rows(), "linked 0 0 0|linked/make 1 101 101|make 1 100 100|");
    assert_refused(sh("huddle record --memory-zone plugged ./app"), "app", "--symbols");
    must("huddle record --memory-zone make --symbols lib -o app.hud env ./app");
    assert_string_equal(memory_rows(), "make 6 4205 4205|");
    must("cp lib/libplugin.so . && huddle record --memory-zone plugged ./app");
    assert_string_equal(memory_rows(), "plugged 2 2004 2004|");
    must("huddle record --memory-zone strdup ./app");
    assert_contains(memory_rows(), "strdup 1 4 4|");
}

TEST(a_function_that_is_partly_inlined_is_a_zone_where_it_can_be)
{
    put("a.c",
        "#include <stdlib.h>\n#include <stdio.h>\nvoid *volatile kept;\n"
        "void grow(int n) {\n"
        "    if (__builtin_expect(n < 5, 1)) return;\n"
        "    for (int i = 0; i < n; i++) { kept = malloc(n); fprintf(stderr, \"%d\", i);\n"
        "        fprintf(stderr, \"%d\", n); fprintf(stderr, \"%d\", 2 * n); fflush(stderr); }\n"
        "}\n"
        "void (*volatile pointer)(int) = grow;\n"
        "void twice(int n) { grow(n); grow(n); }\n"
        "int main(int n, char **v) { twice(n + 4); pointer(5); }\n");
    must("gcc -O2 -g a.c -o app && nm app | grep grow.part");
    assert_contains(sh("huddle record --memory-zone grow ./app").err, "inlined in places");
    assert_string_equal(memory_rows(), "grow 15 75 75|");
}

TEST(a_block_that_the_program_describes_is_freed_by_free_alone)
{
    put("tag.c", "#include <huddle/huddle.h>\n#include <stdlib.h>\n"
                 "int main(void) { HUDDLE_MEMORY_ZONE(\"main\"); void *block = malloc(50);\n"
                 "  HUDDLE_ALLOC_AS(block, 50, \"tag\"); free(block); }\n");
    must("gcc " INCLUDE " tag.c $BUILD/libhuddle.a -o app && huddle record --heap -- ./app");
    assert_string_equal(memory_rows(), "main 0 0 0|tag 1 50 0|");
}

TEST(the_capture_never_takes_the_place_of_a_closed_stream)
{
    const char *command = "sh -c 'exec /bin/echo text >&-'";
    struct outcome recorded = sh("ulimit -n 256; huddle record --heap -o app.hud -- %s", command);
    assert_int_equal(recorded.status, sh("%s", command).status);
    assert_lacks(recorded.err, "warning");
}

TEST_EACH(a_zone_spares_the_stacks_next_to_a_fiber_s, "local", "heap")
{
    skip_if_sanitized();
    must("gcc -O1 $PROGRAMS/local_fibers.c -o app");
    assert_string_equal(must("ulimit -s $(ulimit -Hs); huddle record --memory-zone spell ./app %s",
                             each_is("heap") ? "heap" : ""),
                        "360\n");
    assert_string_equal(memory_rows(), "spell 49 3136 0|");
}

TEST(a_worker_that_gives_up_root_is_recorded)
{
    if (geteuid() != 0)
        skip();
    put("app.c", "#include <stdlib.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
                 "int main(void) { if (fork()) return wait(NULL) < 0;\n"
                 "if (setuid(65534) == 0) _exit(!malloc(1000)); }\n");
    must("gcc -fno-builtin app.c -o app && huddle record --heap ./app");
    assert_string_equal(memory_rows(), "app 1 1000 1000|");
}

TEST(a_cxx_function_goes_by_the_name_in_its_source)
{
    skip_if_sanitized();
    put("app.cpp",
        "#include <cstdlib>\n#include <string>\nvoid *volatile kept;\n"
        "std::string tagged() { kept = malloc(1); return {}; }\n"
        "namespace { void hidden() { kept = malloc(2); } }\n"
        "template <class T> struct Box { static void fill() { kept = malloc(4); } };\n"
        "int main() { tagged(); hidden(); Box<int>::fill(); Box<Box<char>>::fill(); }\n");
    must("g++ app.cpp -o app && "
         "huddle record --memory-zone tagged --memory-zone hidden --memory-zone Box::fill ./app");
    assert_string_equal(memory_rows(), "Box::fill 2 8 8|hidden 1 2 2|tagged 1 1 1|");
}
