// The kept files are renewed as the source changes, and no more of them than has to be.
#include "fixture.h"

static const char snapshot[] = "rm -rf ../old && mkdir ../old && cp *linkorder* ../old && "
                               "{ cp app.*.c ../old || true; } 2>/dev/null";

// How many lines came or went, in the file that changed the most.
static double most_lines_changed(void)
{
    return number_from("for f in ../old/*; do diff $f ${f##*/} | grep -c '^[<>]'; done | "
                       "sort -n | tail -1");
}

// 200 functions of 1 kB, each with a table. Every fourth runs.
static void put_sources(void)
{
    must(
        "for i in $(seq 200); do echo \"const int t$i[300] = {$i}; int f$i(int x) "
        "{ __asm__ volatile(\\\".fill 1000, 1, 0x90\\\"); return x + t$i[x & 1]; }\"; done "
        ">parts.c "
        "&& { echo '#define CALL(f) { int f(int); x = f(x); }'; echo 'int main(int x, char **v) {';"
        "seq -f 'CALL(f%%g)' 200 -4 1; echo 'return !x; }'; } >main.c");
    put("Makefile", "CFLAGS = -ffunction-sections -fdata-sections\n"
                    "app: main.o parts.o\n\t$(LAUNCHER) $(CC) $^ -o $@ $(LDFLAGS)\n");
}

static void refresh(void)
{
    must("huddle refresh --goal startup --build 'make -s' -- ./app");
}

// The files of an old `optimize`, all out of date, and the lines that use them.
static void keep_by(const char *way)
{
    const char *form = text_equal(way, "bfd") ? "ld" : way;
    const char *option = text_equal(way, "bfd")    ? "--script"
                         : text_equal(way, "gold") ? "--section-ordering-file"
                                                   : "--script=app.linkorder.data.ld,"
                                                     "--symbol-ordering-file";
    put_sources();
    put("app.linkorder.txt", "f1\n");
    put("app.linkorder.techniques", "functions\ndata\nread-ahead\n");
    put("app.linkorder.data", ".rodata.t1 t1 -\n");
    put("app.readahead.c", "__attribute__((used)) static void huddle_read_ahead(void) {}\n");
    if (text_equal(way, "launcher")) {
        must("echo 'LAUNCHER = $(SOURCE)/cmake/link-in-order app.linkorder.txt' >>Makefile");
        return;
    }
    need(format_text("ld.%s", way));
    if (text_equal(way, "lld"))
        put("app.linkorder.data.ld", "");
    put(format_text("app.linkorder.%s", form),
        text_equal(way, "bfd") ? "SECTIONS { .x : { *(.text.f1) } } INSERT BEFORE .text;\n"
                               : "f1\n");
    must("echo 'LDFLAGS = -fuse-ld=%s -Wl,%s=app.linkorder.%s app.readahead.c' >>Makefile", way,
         option, form);
}

static const char *tables_of(const char *binary)
{
    return words_of(must("nm -n %s | awk '$3 ~ /^t[0-9]+$/ { print $3 }'", binary));
}

TEST_EACH(one_command_renews_all_that_the_build_uses, "bfd", "lld", "launcher")
{
    keep_by(getenv("EACH"));
    refresh();
    must("huddle check app.linkorder.txt app && rm app && make -s && %s", snapshot);
    assert_adjacent(layout_of("app"), "main f200 f196 f192");
    assert_adjacent(tables_of("app"), "t200 t196 t192");
    assert_contains(must("cat app.readahead.c"), "CODE_BYTES 65536UL");
    assert_contains(must("huddle refresh --goal startup --build 'make -s' -- ./app"),
                    "All are up to date");
    assert_true(most_lines_changed() == 0);

    must("sed -i 's/(f196)/(f7)/' main.c");
    refresh();
    assert_in_range(most_lines_changed(), 1, 6);
    must("rm app && make -s");
    assert_adjacent(layout_of("app"), "f200 f7");
    assert_adjacent(tables_of("app"), "t200 t7");
}

TEST_EACH(order_renews_what_needs_no_link_and_names_the_rest, "bfd", "gold", "lld")
{
    keep_by(getenv("EACH"));
    refresh();
    must("%s && huddle record -o a.hud -- ./app && huddle order a.hud", snapshot);
    assert_true(most_lines_changed() == 0);

    must("seq -f 'CALL(f%%g)' 1 4 200 >more && sed -i '/(f196)/r more' main.c && make -s");
    struct outcome outcome = sh("huddle record -o a.hud -- ./app && huddle order a.hud");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "a link to renew all of app.linkorder.data\n");
    assert_contains(must("cat app.readahead.c"), "CODE_BYTES 131072UL");
    assert_true(most_lines_changed() <= 200);
    assert_true(number_from("diff ../old/app.linkorder.txt . | grep -c '^[<>]'") == 50);
    must("rm app && make -s");
    assert_adjacent(layout_of("app"), "f196 f1 f5");
    assert_in_order(tables_of("app"), "t4 t1 t5");
    assert_adjacent(tables_of("app"), "t200 t196 t192");
}

// The build compiles the old files of C itself, and the link must get each new one in its place.
TEST(the_link_has_the_renewed_sources_once)
{
    keep_by("bfd");
    put("app.hugepages.c", "__attribute__((used)) static void ask_for_huge_pages(void) {}\n");
    must("echo huge-pages >>app.linkorder.techniques && echo 'LDFLAGS += app.hugepages.c' "
         ">>Makefile");
    refresh();
    assert_true(number_from("nm app | grep -c -e huddle_read_ahead -e ask_for_huge_pages") == 2);
    assert_contains(must("strings app"), "huddle: read ahead");
    assert_contains(must("nm -u app"), "madvise");
}

TEST_EACH(a_failure_leaves_every_file_as_it_was, "echo oops >>main.c", "mkdir linkorder.json")
{
    keep_by("bfd");
    must("make -s && cp app ../app && %s && eval \"$EACH\"", snapshot);
    assert_int_equal(sh("huddle refresh --goal startup --build 'make -s' -- ./app").status, 1);
    assert_true(most_lines_changed() == 0);
    must("cmp app ../app");
}

TEST(a_folder_with_no_order_is_refused_before_the_build)
{
    assert_refused(sh("huddle refresh --build 'touch built' -- true"), "linkorder.txt", "optimize");
    must("test ! -e built");
}

// An argument decides which of two threads goes first, as a race would.
TEST_EACH(threads_that_take_other_turns_change_nothing, "startup", "calls")
{
    put_sources();
    put("main.c",
        "#include <pthread.h>\n"
        "int f1(int), f2(int), f3(int), f4(int);\n"
        "void *a(void *p) { f1(f2(0)); return p; }\n"
        "void *b(void *p) { f3(f4(0)); return p; }\n"
        "int main(int count, char **v) { pthread_t t; for (int i = 0; i < 2; i++) {\n"
        "    pthread_create(&t, 0, (i + count) % 2 ? a : b, 0); pthread_join(t, 0); } }\n");
    must("make -s && huddle record --mode $EACH -o a.hud -- ./app && huddle order a.hud && %s && "
         "huddle record --mode $EACH -o b.hud -- ./app other && huddle order b.hud",
         snapshot);
    assert_in_order(first_calls_in("a.hud"), "a b");
    assert_in_order(first_calls_in("b.hud"), "b a");
    assert_true(most_lines_changed() == 0);
}

// Other inputs are predicted from each function's neighbours, which an order changes.
TEST(a_build_in_order_gives_the_predictions_of_a_plain_one)
{
    must(
        "$PROGRAMS/scatter 24 3 1500 && sed -i 's/hot,\\|cold,//' part*.c && cat part*.c >all.c && "
        "cc -c -ffunction-sections all.c main.c && cc all.o main.o -o app && "
        "huddle record -o a.hud -- ./app && huddle order a.hud -o plain --linker ld && "
        "cc all.o main.o -o app -Wl,--script=plain/app.linkorder.ld && "
        "huddle record -o b.hud -- ./app && huddle order b.hud -o ordered");
    assert_true(number_from("wc -l <plain/app.linkorder.txt") > 60);
    assert_string_equal(order_in("ordered"), order_in("plain"));
}

// Neither a capture without counts nor the default goal may undo what the order was made for.
TEST_EACH(an_order_keeps_its_goal, "speed", "startup")
{
    put_sources();
    must("make -s && huddle record --mode calls -o calls.hud -- ./app && "
         "huddle order calls.hud --goal speed -o speed && huddle order calls.hud --goal startup -o "
         "startup"
         " && ! cmp speed/*.txt startup/*.txt && huddle order calls.hud --goal $EACH && %s",
         snapshot);
    must("huddle record -o a.hud -- ./app && huddle order a.hud && huddle refresh --build make -- "
         "./app");
    assert_true(most_lines_changed() == 0);
}

TEST(a_build_that_bolt_has_rewritten_is_renewed_as_a_plain_one)
{
    skip_if_sanitized();
    if (sh("ls /usr/bin | grep -E '^llvm-bolt(-[0-9]+)?$'").status != 0)
        lack("llvm-bolt");
    must("$PROGRAMS/generate 64 >work.c && echo main >app.linkorder.txt");
    put("app.linkorder.techniques", "functions\nblocks\n");
    put("Makefile", "CFLAGS = -O1 -ffunction-sections\napp: work.o\n"
                    "\t$(SOURCE)/cmake/link-in-order app.linkorder.txt $(CC) $^ -o $@\n");
    refresh();
    assert_contains(must("%s && readelf -SW app", snapshot), ".bolt.org.text");
    refresh();
    assert_true(most_lines_changed() == 0);
    must("cmp ../old/app.linkorder.fdata.gz app.linkorder.fdata.gz");
}

TEST(a_renamed_function_keeps_its_line)
{
    put_sources();
    const char *names =
        "sed -i 's/int f8(int x)/int f8(int) __asm__(\"f8.llvm.1\"); &/' parts.c && "
        "sed -i '1a int f8(int) __asm__(\"f8.llvm.1\");' main.c";
    // The fresh order would have it elsewhere, as it has been moved by hand.
    must(
        "%s && make -s && huddle order --train ./app && sed -i '/^f8.llvm/d; /^f100$/a f8.llvm.1' "
        "app.linkorder.txt && sed -i s/llvm.1/llvm.2/ *.c && make -s && huddle order --train ./app",
        names);
    assert_adjacent(order_in("."), "f100 f8.llvm.2 f96");
}

// One line stands for the eight statics of its name. It is moved by hand, and so has to stay.
TEST(predictions_stay_though_they_share_their_names)
{
    must("for i in $(seq 8); do echo \"static void rare(void) { __asm__(\\\".fill 99, 1, "
         "0x90\\\"); } "
         "void odd$i(void) {} void f$i(int x) { if (x) rare(), odd$i(); }\" >p$i.c; done && "
         "{ seq -f 'void f%%g(int);' 8; echo 'void pad(void) { __asm__(\".fill 200000, 1, 0x90\"); "
         "}'; "
         "echo 'int main(void) {'; seq -f 'f%%g(0);' 8; echo '}'; } >main.c && "
         "cc -ffunction-sections *.c -o app && huddle order --train ./app && grep -qx rare *.txt");
    must("sed -i '/^odd1$/d; $a odd1' *.txt && %s && huddle order --train ./app", snapshot);
    assert_true(most_lines_changed() == 0);
}

// f8 and its table get a hash, as from ThinLTO.
static void put_hashes(void)
{
    must("sed -i '1i int f8(int) __asm__(\"f8.llvm.1\"); "
         "extern const int t8[300] __asm__(\"t8.llvm.1\");' parts.c main.c");
}

TEST_EACH(a_name_keeps_its_spelling_only_where_the_link_follows_it, "launcher", "bfd")
{
    skip_if_sanitized();
    keep_by(getenv("EACH"));
    put_hashes();
    refresh();
    must("%s && sed -i s/llvm.1/llvm.2/g parts.c main.c", snapshot);
    refresh();
    bool follows = text_equal(getenv("EACH"), "launcher");
    assert_int_equal(most_lines_changed() == 0, follows);
    must("cp $SOURCE/cmake/link-in-order . && rm app && make -s && huddle order --train ./app");
    assert_adjacent(order_in("."), follows ? "f12 f8.llvm.1 f4" : "f12 f8.llvm.2 f4");
    assert_adjacent(layout_of("app"), "f12 f8.llvm.2 f4");
}

// New twins, which nothing tells from it, would be taken along by the old name.
TEST(a_spelling_that_leads_to_another_function_too_is_replaced)
{
    keep_by("launcher");
    put_hashes();
    must("sed -i 's/x = f(x)/int (*volatile p)(int) = f; x = p(x)/' main.c");
    must("echo functions >app.linkorder.techniques && cp $SOURCE/cmake/link-in-order . && make -s "
         "&& huddle order --train ./app && sed -i s/llvm.1/llvm.2/g parts.c main.c && "
         "for n in 9 10 11; do sed -i \"1a int f$n(int) __asm__(\\\"f8.llvm.$n\\\");\" parts.c; "
         "done "
         "&& make -s && "
         "huddle order --train ./app");
    assert_adjacent(order_in("."), "f12 f8.llvm.2 f4");
}

TEST(line_ends_are_no_change_and_comments_stay_with_their_lines)
{
    put_sources();
    must("make -s && huddle order --train ./app --linker ld && "
         "sed -i '/^f8$/i # eight\n/^f100$/i # hundred\n$a # end' app.linkorder.txt && "
         "sed -i 's/$/\\r/; 1s/^/\\xef\\xbb\\xbf/' *linkorder* && %s && huddle order --train ./app",
         snapshot);
    assert_true(most_lines_changed() == 0);
    must("sed -i /f100/d main.c && make -s && sed -i s/f100/gone/ app.linkorder.txt && "
         "huddle order --train ./app");
    const char *text = must("cat app.linkorder.txt");
    assert_contains(text, "f104\n# hundred\nf96\n");
    assert_contains(text, "f12\n# eight\nf8\n");
    assert_string_equal(words_of(must("tail -1 app.linkorder.txt")), words_of("# end"));
}

TEST_EACH(the_launcher_links_from_a_checkout_with_crlf, "sh ./link-in-order", "./link-in-order")
{
    skip_if_sanitized();
    put("main.c", "void a(void) {} void b(void) {} int main(void) {}\n");
    put("app.linkorder.txt", "main\r\nb\r\na\r\n");
    must("sed 's/$/\\r/' $SOURCE/cmake/link-in-order >link-in-order && chmod +x link-in-order && "
         "$EACH app.linkorder.txt cc main.c -o app");
    assert_adjacent(layout_of("app"), "main b a");
    assert_int_equal(sh("$EACH app.linkorder.txt cc none.c -o app").status, 1);
}

TEST_EACH(one_command_settles_conflicts_and_brings_back_deleted_files, "bfd", "lld")
{
    keep_by(getenv("EACH"));
    refresh();
    must("%s && rm app app.readahead.c *.ld && for f in *linkorder*; do "
         "sed -i -e '2i <<<<<<< HEAD' -e '2a =======\\n) other\\n>>>>>>> b' $f; done && "
         "cp -r . ../conflicted",
         snapshot);
    assert_int_equal(sh("huddle refresh --build false -- ./app").status, 1);
    must("diff -r . ../conflicted && huddle refresh --build 'make -s' -- ./app");
    must("for f in ../old/*; do diff $f . || exit; done");
    assert_string_equal(must("ls *linkorder* app.*.c | sort"), must("ls ../old | sort"));
}
