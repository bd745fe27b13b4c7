// The NDK's way to an order file, with the dump of a real instrumented program.
#include "fixture.h"

// Leaves app, mapping and libapp.order, and returns the functions in the order that they ran.
static const char *instrument(int count, const char *flags)
{
    need("clang-19");
    must("$PROGRAMS/shuffled %d > app.c", count);
    if (sh("clang-19 %s -DDUMP -forder-file-instrumentation -mllvm "
           "-orderfile-write-mapping=mapping "
           "app.c -o app",
           flags)
            .status)
        lack("Clang's profile runtime");
    return words_of(must("LLVM_PROFILE_FILE=libapp ./app"));
}

TEST(each_form_of_a_dump_gives_the_exact_order)
{
    static const char *const forms[] = {
        "cat",
        "hexdump -C",
        "od -h",
        "od -A d -t x8",
        // As certutil -encodeHex has it: a tab, no bars, no "*", and CRLF.
        ("hexdump -v -e '\"%04_ax\\t\" 8/1 \"%02x \" \" \" 8/1 \"%02x \" \"  \"' -e '16/1 \"%_p\" "
         "\"\\r\\n\"'"),
    };
    need("hexdump");
    const char *truth = instrument(500, "-O1");
    assert_true(number_from("grep -c '^MD5 [0-9a-f]\\{1,15\\} ' mapping") > 10); // the short hashes
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        must("%s < libapp.order > dump%zu", forms[i], i);
        assert_string_equal(sh("huddle order dump%zu --mapping mapping -o mapped%zu", i, i).err,
                            "");
        assert_string_equal(order_in(format_text("mapped%zu", i)), truth);
        assert_string_equal(sh("huddle order dump%zu --binary app -o hashed%zu", i, i).err, "");
        assert_string_equal(order_in(format_text("hashed%zu", i)), truth);
    }
}

TEST(the_printed_lines_order_a_release_build)
{
    need("ld.lld");
    const char *truth = instrument(100, "-O1");
    const char *advice = must("huddle order libapp.order --mapping mapping -o 'my orders'");
    assert_contains(advice, "LOCAL_LDFLAGS");
    put("advice", advice);
    must("(echo 'cmake_minimum_required(VERSION 3.22)'; echo 'project(app C)'; "
         "echo 'add_executable(app app.c)'; grep -E '^ *(target_|set_property)' advice) > "
         "CMakeLists.txt && "
         "cmake -G Ninja -B out -DCMAKE_C_COMPILER=clang-19 -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld "
         "&& "
         "ninja -C out");
    assert_contains(layout_of("out/app"), truth);
}

TEST(the_order_can_be_cut_thinned_and_filled_up)
{
    assert_string_equal(instrument(10, "-O1"), " main f9 f8 f7 f6 f4 f3 f2 f1 ");
    const char *order = "huddle order libapp.order --mapping mapping";
    must("%s --last-symbol f6 --denylist f8,main -o cut", order);
    assert_string_equal(order_in("cut"), " f9 f7 f6 ");
    must("printf 'f5\\r\\nf1' > denied && %s --leftover --denylist @denied -o filled", order);
    assert_string_equal(order_in("filled"), " main f9 f8 f7 f6 f4 f3 f2 f0 ");
    assert_refused(sh("%s --last-symbol f5", order), "f5", "never");
    assert_refused(sh("%s --denylist 'f*,main'", order), "libapp", "nothing");
}

TEST(a_list_is_judged_without_a_binary)
{
    put("order", "main\n_ZN2ui4drawEi\nload\n");
    assert_contains(must("huddle check order --allowlist ui::draw,quit --denylist quit "
                         "--partial main,gone,load --min-count 3"),
                    "valid");
    assert_refused(sh("huddle check order --allowlist main,quit"), "order", "allow list: quit");
    assert_refused(sh("huddle check order --denylist 'ui::*'"), "order",
                   "deny list: _ZN2ui4drawEi");
    assert_refused(sh("huddle check order --partial load,gone,main"), "order", "main before load");
    assert_refused(sh("huddle check order --min-count 4"), "order", "3 names");
    assert_int_equal(sh("huddle check order").status, 2);
}

TEST(each_library_gets_its_own_file)
{
    const char *truth = instrument(30, "-O1");
    must("cp libapp.order libapp-2.order && head -c 16 libapp.order > libaudio.order && "
         "truncate -s 512K libaudio.order && huddle order lib*.order --mapping mapping -o out");
    assert_string_equal(words_of(must("cat out/libapp*.txt")), truth);
    assert_int_equal(number_from("wc -l < out/libaudio.linkorder.txt"), 2);
}

TEST(dumps_that_were_joined_all_count)
{
    const char *truth = instrument(10, "-O1");
    must("head -c 16 libapp.order > short && truncate -s 512K short && "
         "cat short short libapp.order > raw && (od -h short; od -h libapp.order) > text");
    assert_string_equal(sh("huddle order raw --binary app -o 1").err, "");
    assert_string_equal(order_in("1"), truth);
    assert_string_equal(sh("huddle order text --binary app -o 2").err, "");
    assert_string_equal(order_in("2"), truth);
}

// Each library has a function `common`, as C++ libraries have their templates.
static void dump_two_libraries(const char *flags)
{
    put("lib.c", "#define F(f) __attribute__((noinline)) void f(void) { __asm__ volatile(\"\"); }\n"
                 "#define JOIN(a, b) a##_##b\n#define OWN(lib, f) JOIN(lib, f)\n"
                 "int __llvm_orderfile_dump(void), __llvm_profile_set_filename(const char *);\n"
                 "static F(common) F(OWN(LIB, a)) F(OWN(LIB, b)) F(OWN(LIB, idle))\n"
                 "void OWN(LIB, run)(const char *dump) { OWN(LIB, b)(); common(); OWN(LIB, a)();\n"
                 "__llvm_profile_set_filename(dump); __llvm_orderfile_dump(); }\n");
    put("two.c", "void game_run(char *), audio_run(char *);\n"
                 "int main(void) { game_run(\"libgame\"); audio_run(\"libaudio\"); }\n");
    must("rm -f mapping *.order && for l in game audio; do clang-19 -O1 -shared -fPIC -DLIB=$l "
         "-forder-file-instrumentation -mllvm -orderfile-write-mapping=mapping lib.c "
         "-o lib$l.so %s; done && cc two.c ./libgame.so ./libaudio.so -o two && ./two",
         flags);
}

TEST(libraries_of_one_process_stay_apart)
{
    instrument(1, "-O1");
    const char *order = "huddle order libgame.order libaudio.order --mapping mapping";
    dump_two_libraries("");
    assert_refused(sh("%s", order), "libaudio.order", "another library");

    put("own.map", "{ local: _llvm_order_file_buffer*; };\n");
    dump_two_libraries("-Wl,--version-script=own.map");
    must("%s --binary libgame.so -o one", order);
    assert_string_equal(must("xargs < one/libgame.linkorder.txt"),
                        "game_run game_b common game_a\n");
    assert_string_equal(must("xargs < one/libaudio.linkorder.txt"),
                        "audio_run audio_b common audio_a\n");
    const char *filled = must("%s --leftover -o all >&2 && cat all/libgame.linkorder.txt", order);
    assert_contains(filled, "game_idle");
    assert_absent(filled, "audio_run");
}

TEST(lists_take_the_commas_and_stars_of_cpp_names)
{
    // f(char*), f(char, int), g<int, long>() and S::operator[](int)
    put("order", "_Z1fPc\n_Z1fci\n_Z1gIilEvv\n_ZN1SixEi\nmain\n");
    must("huddle order order --denylist 'f(char*),g<int, long>,*::operator[]' -o out");
    assert_string_equal(order_in("out"), " _Z1fci main ");
    assert_refused(sh("huddle check out/*.txt --allowlist 'main,f(char*)'"), "order",
                   "allow list: f(char*)");
}

TEST(faults_of_the_build_and_of_the_dump_are_pointed_out)
{
    instrument(30, "-O0");
    assert_refused(sh("huddle order libapp.order --mapping mapping"), "libapp.order", "-O0");
    const char *truth = instrument(30, "-O1");
    assert_refused(sh("huddle order libapp.order --mapping nowhere"), "nowhere", "-O0");
    assert_refused(sh("huddle order libapp.order"), "libapp.order", "--mapping");
    assert_refused(sh("huddle order mapping"), "mapping", "--mapping");

    must("grep -v ' f1.$' mapping > older && echo 'MD5 1234 other' > foreign");
    assert_contains(sh("huddle order libapp.order --mapping older").err, "8 of the 25 hashes");
    assert_refused(sh("huddle order libapp.order --mapping foreign"), "foreign", "another build");

    must("head -c 200 libapp.order > full && for i in $(seq 12); do cat full full > twice; "
         "mv twice full; done && truncate -s 512K full && od -h full > full.txt");
    for (int is_text = 0; is_text <= 1; is_text++) {
        assert_contains(
            sh("huddle order full%s --mapping mapping -o out", is_text ? ".txt" : "").err,
            "65,536");
        assert_string_equal(order_in("out"), truth);
    }
    assert_contains(
        sh("head -c 20 libapp.order > cut && huddle order cut --mapping mapping -o two").err,
        "cut short after byte 16");
    assert_int_equal(number_from("wc -l < two/cut.linkorder.txt"), 2);
}
