// Other tools' profiles as inputs, from the real tools where those can be had.
#include "fixture.h"

#include "base/files/file.h"
#include "base/random.h"
#include "capture/capture.h"
#include "import/importer.h"

static const char *calls_in(const char *input)
{
    return must("huddle report %s --table calls --format tsv | cut -f1-3 | tail -n +2", input);
}

static const struct example {
    const char *name, *text, *order;
} examples[] = {
    {"folded", "game;main;draw;blend 40\ngame;main;input 2\ngame;main;read;sys_read_[k] 3\n",
     "blend draw input main read"},
    {"perf",
     "# a comment\n"
     "my game 12/13 [001] 5.000001: 250 cpu-clock: \n\t  44b blend+0x13 (/opt/game (1))\n"
     "\t  44b helper (inlined)\n\t 7f0 memcpy@@GLIBC_2.14 (/lib/libc.so.6)\n"
     "\t  409 main+0x40 (/opt/game (1))\n\n"
     "dd 14 5.000002: 250 cpu-clock: \n\t  add draw (/opt/game (1))\n"
     "\t  400 puts@plt (/opt/game (1))\n\t  409 main (/opt/game (1))\n\n",
     "blend draw main"},
    {"callgrind",
     "version: 1\ncreator: callgrind-3.19.0\npositions: instr line\nevents: Ir Dr\n"
     "ob=(1) /opt/game\nfn=(1) main\n0x10 3 7 1\ncfn=(2) draw'2\ncalls=5 0x40 9\n+4 * 900\n"
     "fn=(2)\n0x40 9 900\ntotals: 907\n",
     "draw main"},
    {"fdata",
     "1 main 10 1 draw 0 0 15\n1 draw 22 1 main 15 0 15\n1 main 20 2 blend/game.c/1 0 0 4\n"
     "1 input 8 1 input 2 1 90\n",
     "blend draw input main"},
    {"csv", "caller,callee,count\nmain,draw,120\ndraw,blend,4500\nmain,input,3\n",
     "blend draw input main"},
    {"temporal",
     ":ir\n:temporal_prof_traces\n# Num Traces:\n2\n2\n1\nmain,game.c;blend,draw,\n3\n"
     "main, input\n\nmain\n0x12\n1\n1\n",
     "blend draw input main"},
    {"hexdump",
     "00000000  fa d5 8d e7 36 64 95 db  82 b5 f6 80 2b 72 7b 0d  |....6d......+r{.|\n"
     "00000010  00 00 00 00 00 00 00 00  00 00 00 00 00 00 00 00  |................|\n*\n"
     "00080000\n",
     "f10 main"},
    {"list", "# Ordered 3 functions\nmain\narm64:game.o:draw # hot\n.text.hot.blend\n.text*\n",
     "blend draw main"},
};
#define EACH_EXAMPLE "folded", "perf", "callgrind", "fdata", "csv", "temporal", "hexdump", "list"

// Writes `input` and `mapping`. $MAPPING is the option for that, if the format needs it.
static const struct example *put_example(void)
{
    const struct example *example = examples;
    while (!each_is(example->name))
        example++;
    put("input", example->text);
    put("mapping", "MD5 d7b722b80f6b582 f10\nMD5 db956436e78dd5fa main\n");
    setenv("MAPPING", each_is("hexdump") ? "--mapping mapping" : "", 1);
    return example;
}

TEST_EACH(each_command_takes_a_format_by_its_content, EACH_EXAMPLE)
{
    const struct example *example = put_example();
    assert_string_equal(sh("huddle order input $MAPPING").err, "");
    assert_string_equal(must("sort *.linkorder.txt | xargs"), format_text("%s\n", example->order));
    assert_contains(must("huddle report input $MAPPING"), "main");

    must("huddle merge input $MAPPING -o all.hud && huddle order all.hud -o merged");
    assert_string_equal(order_in("merged"), order_in("."));
    assert_string_equal(must("cat input | huddle report - $MAPPING --format csv | cut -d, -f2-"),
                        must("huddle report input $MAPPING --format csv | cut -d, -f2-"));
}

TEST_EACH(files_saved_on_windows_read_the_same, EACH_EXAMPLE)
{
    static const char *const filters[] = {
        "sed 's/$/\\r/'",
        "(printf '\\357\\273\\277'; cat)",
        "(printf '\\377\\376'; sed 's/$/\\r/' | iconv -t UTF-16LE)",
        "(printf '\\376\\377'; iconv -t UTF-16BE)",
        "sed 's/$/  \\n/'",
    };
    put_example();
    const char *report = "huddle report input $MAPPING --format csv 2>&1";
    const char *clean = must("%s", report);
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        assert_string_equal(must("mkdir %zu && for f in input mapping; do %s <$f >%zu/$f; done && "
                                 "cd %zu && %s",
                                 i, filters[i], i, i, report),
                            clean);
}

static struct error *import_quietly(const char *path, struct profile *out)
{
    AUTO_ARRAY char **mappings = NULL;
    arrput(mappings, "mapping");
    CLEANUP(import_session)
    struct import_session session = {mappings, .symbols = &(struct symbol_search){0}};
    AUTO_CLOSE int terminal = divert_messages();
    struct error *err = profile_read(path, &session, out);
    dup2(terminal, STDERR_FILENO);
    return err;
}

TEST_EACH(a_file_cut_in_any_line_warns_with_that_line_and_invents_nothing, "folded", "perf",
          "callgrind", "fdata", "csv", "temporal", "hexdump")
{
    const struct example *example = put_example();
    const char *text = example->text, *names = format_text(" %s game memcpy ", example->order);
    size_t line = 1, warned = 0;
    for (size_t size = 1; size < strlen(text); size++) {
        line += text[size - 1] == '\n';
        assert_ok(file_write("cut", text, size));
        CLEANUP(profile) struct profile profile = {0};
        // Half of the first line may well be a name, and counters are no part of a trace.
        if (!succeeded(import_quietly("cut", &profile)) || line <= (*text == '#' ? 2 : 1) ||
            strchr("\n\t ", text[size - 1]) || (each_is("temporal") && line > 9))
            continue;
        EACH (function, profile.functions)
            if (function->symbol.is_orderable)
                assert_adjacent(names, function->symbol.names[0]);
        AUTO_FREE char *messages = file_read_small("messages");
        assert_contains(messages, format_text("line %zu", line));
        warned++;
    }
    assert_true(warned > 20);
}

TEST_EACH(damage_gives_an_error_or_a_sound_profile, EACH_EXAMPLE)
{
    const char *text = put_example()->text;
    size_t opened = 0;
    struct random dice = {1};
    for (int round = 0; round < 300; round++) {
        AUTO_FREE char *copy = must_strdup(text);
        for (int i = 0; i < 3; i++) {
            uint64_t random = random_next(&dice);
            copy[random % strlen(text)] =
                (char)(i ? text[(random >> 32) % strlen(text)] : (int)(random >> 40));
        }
        assert_ok(file_write("damaged", copy, strlen(text)));
        CLEANUP(profile) struct profile profile = {0}, again = {0};
        if (!succeeded(import_quietly("damaged", &profile)))
            continue;
        assert_ok(capture_write("damaged.hud", &profile));
        assert_ok(capture_read("damaged.hud", &again));
        assert_int_equal(arrlen(again.functions), arrlen(profile.functions));
        opened++;
    }
    assert_true(opened > 100);
}

TEST(a_table_of_pairs_reads_the_same_from_any_spreadsheet)
{
    static const char *const tables[] = {
        "main,draw,1200\ndraw,f(int, char),7\n",
        "sep=;\nCalls of the game\nCaller;Callee;Count;\n"
        "main;draw;1.200;\n;;;\ndraw;f(int, char);7,0;\n",
        "\"count\",\"note\",\"callee\",\"caller\"\n"
        "\"1,200\",\"a \"\"b\"\"\",draw,main\n7,,\"f(int, char)\",draw\n",
        "main\tdraw\t1000\ndraw\tf(int, char)\t7\nmain\tdraw\t2E+02\n",
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        put("pairs", tables[i]);
        assert_string_equal(sh("huddle report pairs").err, "");
        assert_string_equal(calls_in("pairs"), "main\tdraw\t1200\ndraw\tf(int, char)\t7\n");
    }
}

TEST(what_huddle_writes_reads_back)
{
    must(
        "gcc -O2 -ffunction-sections $PROGRAMS/simple.c -o app && huddle record --mode calls ./app "
        "&& "
        "huddle report app.hud --table calls --format csv > pairs && "
        "huddle export app.hud --to callgrind -o grind && huddle export app.hud --to lld -o graph");
    assert_string_equal(
        must("huddle report pairs --table calls --format tsv | cut -f1-3 | sort"),
        must("huddle report app.hud --table calls --format tsv | cut -f1-3 | sort"));
    assert_contains(calls_in("grind"), "main\tearly\t2\n");
    assert_contains(calls_in("graph"), "main\tearly\t2\n");
    for (int i = 0; i < 2; i++) {
        const char *linker = i ? "gold" : "ld";
        must("huddle order app.hud --linker %s -o first && huddle order first/app.linkorder.%s -o "
             "again",
             linker, linker);
        assert_string_equal(order_in("again"), order_in("first"));
    }
}

static void build_overloads(void)
{
    put("game.cpp",
        "#include <cstdio>\n#define F __attribute__((noinline))\n"
        "namespace ui { F void draw(int) { puts(\"a\"); } F void draw(char) { puts(\"b\"); }\n"
        "F void idle() { puts(\"c\"); } }\nF void load() { puts(\"d\"); }\n"
        "int main() { load(); ui::draw(1); for (int i = 0; i < 9; i++) ui::draw('x'); }\n");
    must("g++ -O1 game.cpp -o game");
}

TEST(callgrind_finds_its_binary_and_the_linker_names_in_it)
{
    need("valgrind");
    build_overloads();
    must("valgrind -q --tool=callgrind --callgrind-out-file=profile ./game");
    assert_contains(calls_in("profile"), "main\t_ZN2ui4drawEc\t9\n");
    assert_int_equal(number_from("huddle report profile --format json | jq 'map(.weight) | add'"),
                     number_from("sed -n 's/^totals: //p' profile"));
    must("huddle order profile -o orders");
    assert_string_equal(must("ls orders"), "game.linkorder.txt\nlinkorder.json\n");
    assert_string_equal(must("grep _Z orders/game.linkorder.txt | sort | xargs"),
                        "_Z4loadv _ZN2ui4drawEc _ZN2ui4drawEi\n");
}

TEST(demangled_names_need_a_binary)
{
    build_overloads();
    put("stacks", "main;ui::draw 5\nmain;load 2\nmain;gone 1\n");
    assert_contains(sh("huddle order stacks -o bare").err, "--binary");
    assert_absent(order_in("bare"), "ui::draw");

    assert_contains(sh("huddle order stacks --binary game").err, "1 of the 4 functions");
    assert_string_equal(must("sort game.linkorder.txt | xargs"),
                        "_Z4loadv _ZN2ui4drawEc _ZN2ui4drawEi main\n");
    must("huddle merge stacks -o later.hud && huddle order later.hud --binary game -o later");
    assert_string_equal(order_in("later"), order_in("."));
    assert_refused(sh("gcc $PROGRAMS/simple.c -o other && huddle order stacks --binary other"),
                   "other", "not a build");
}

TEST(a_function_that_is_gone_is_not_the_one_around_it)
{
    build_overloads();
    put("stacks", "main;ui::idle 5\nmain;load()::Local::run 2\n");
    must("huddle order stacks --binary game");
    assert_absent(order_in("."), "_Z4loadv");
}

TEST(a_rust_array_is_found_by_its_folded_spelling)
{
    put("array.c",
        "void go(void) __asm__(\"_ZN32_$LT$$u5b$u8$u3b$$u20$4$u5d$$GT$2go17h0123456789abcdefE\");\n"
        "void go(void) {}\nint main(void) { go(); }\n");
    put("stacks", "main;<[u8: 4]>::go 5\n");
    must("gcc array.c -o array && huddle order stacks --binary array");
    assert_contains(order_in("."), "2go17h");
}

TEST(operators_are_no_brackets)
{
    put("profile", "events: Ir\nfn=main\ncfn=V::operator<(V)'main\ncalls=2 0\n0 1\n");
    assert_string_equal(calls_in("profile"), "main\tV::operator<(V)\t2\n");
    put("table", "S::operator()<int>(int, int),operator>>(A, B),3\n");
    assert_string_equal(calls_in("table"), "S::operator()<int>(int, int)\toperator>>(A, B)\t3\n");
}

TEST(nothing_after_the_first_part_of_a_file_or_line_is_lost)
{
    put("joined", ":ir\n:temporal_prof_traces\n1\n1\n1\nmain,a,\n\nmain\n0x12\n1\n1\n"
                  ":ir\n:temporal_prof_traces\n1\n1\n9\nmain,b,\n\nmain\n0x12\n1\n1\n");
    must("huddle order joined -o traces");
    assert_string_equal(order_in("traces"), " main b a ");
    put("script", "*(.text.c .text.hot.c \".text.a\") *(.text.b)\n");
    must("huddle order script -o patterns");
    assert_string_equal(order_in("patterns"), " c a b ");
}

TEST(half_a_mangled_name_is_left_out_of_a_list)
{
    put("list", "main\n_Z4loadv\n_ZN2ui4dr");
    assert_contains(sh("huddle order list").err, "cut short at line 3");
    assert_string_equal(order_in("."), " main _Z4loadv ");
}

TEST(a_first_stack_of_megabytes_is_recognised)
{
    must("(yes $(printf %%0999d 0 | tr 0 f) | head -1500 | tr '\\n' ';'; echo leaf 7) > stacks");
    assert_contains(must("huddle report stacks --format csv"), "leaf,,,,7,");
}

TEST(a_list_joins_the_capture_that_it_is_merged_with)
{
    build_overloads();
    put("extra", "_ZN2ui4idleEv\nmain\n");
    must("huddle record ./game && huddle order extra game.hud -o orders");
    assert_string_equal(must("ls orders"), "game.linkorder.txt\nlinkorder.json\n");
    assert_adjacent(order_in("orders"), "_ZN2ui4idleEv");
    assert_adjacent(order_in("orders"), "_Z4loadv");
}

TEST(a_real_temporal_profile_gives_the_order_of_first_calls)
{
    need("llvm-profdata-19");
    must("$PROGRAMS/shuffled 60 > app.c");
    if (sh("clang-19 -O1 -fprofile-generate -mllvm -pgo-temporal-instrumentation -mllvm "
           "-disable-preinline app.c -o app")
            .status)
        lack("Clang's profile runtime");
    const char *truth = words_of(must("LLVM_PROFILE_FILE=raw ./app"));
    assert_refused(sh("huddle order raw"), "raw", "llvm-profdata merge --text");
    must("llvm-profdata-19 merge --text raw -o app.proftext && huddle order app.proftext");
    assert_string_equal(order_in("."), truth);
}

TEST(the_heavier_trace_keeps_its_order)
{
    put("a", "main\nload\ndraw\n");
    put("b", "main\ndraw\nload\nquit\n");
    put("list", "a,1\nb,3\n");
    must("huddle order a b --weight a=3 -o first && huddle order list -o second && "
         "huddle order @list --weight 9,1 -o third");
    assert_string_equal(order_in("first"), " main load draw quit ");
    assert_string_equal(order_in("second"), " main draw load quit ");
    assert_string_equal(order_in("third"), order_in("first"));
    put("list", "sep=,\na,1,\nb,3,,\n,\n");
    must("huddle order list -o saved");
    assert_string_equal(order_in("saved"), order_in("second"));
    put("list", "a,1\nc,3\n");
    assert_refused(sh("huddle order list"), "line 2 of list", "no file");
}

TEST(samples_without_stacks_and_simpleperf_text_are_read)
{
    put("flat", "  game 7 1.5: 100 cycles:u:  401136 add+0x1 (/opt/game)\n"
                "  game 7 1.6: 20 faults:  401200 draw (/opt/game)\n"
                "  game 7 1.7: PERF_RECORD_EXIT(7:7):(6:6)\n");
    const char *sums = "--format tsv | cut -f2,6,7 | tail -n +2 | xargs";
    assert_string_equal(must("huddle report flat %s", sums), "add 1 100 draw 1 20\n");
    assert_string_equal(must("huddle report flat --perf-event cycles %s", sums), "add 1 100\n");
    assert_refused(sh("huddle report flat --perf-event misses"), "flat", "1 of faults");

    put("android",
        "RenderThread\t31850/31881 [005] 684943.449406: 250000 cpu-clock:\n"
        "\t           7a1c0 draw (/data/app/base.apk!/lib/arm64-v8a/libgame.so)\n"
        "\t           4f2b4 __start_thread (/apex/com.android.runtime/lib64/libc.so)\n\n");
    assert_string_equal(must("huddle order android >/dev/null && tail *.linkorder.txt && ls *.txt"),
                        "draw\nlibgame.linkorder.txt\n");
}

TEST(files_that_cannot_be_imported_say_what_to_use)
{
    put("frame.pix3", "anything");
    assert_refused(sh("huddle order frame.pix3"), "frame.pix3", "caller,callee,count");
    put("letter", "Dear reader, this is prose.\nIt goes on for a while.\n");
    assert_refused(sh("huddle order letter"), "letter", "nor a profile");
    must("gzip letter");
    assert_refused(sh("huddle order letter.gz"), "letter.gz", "compressed");
    put("counts", ":ir\nmain\n0x12\n1\n1\n");
    assert_refused(sh("huddle order counts"), "counts", "-ftemporal-profile");
    assert_refused(sh("(echo 'a;b 1'; tr '\\0' x </dev/zero) | huddle order -"), "line 2", "limit");
}
