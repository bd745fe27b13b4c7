// `huddle check` on runs, folders and stripped binaries. The truth is from nm, and from links that
// are really made with no order and with a fresh one.
#include "fixture.h"
#include "link/manifest.h"

#include <math.h>

#define LINK "cc -fuse-ld=${EACH:-bfd} main.c parts.o -o "
#define LINK_IN_ORDER "$SOURCE/cmake/link-in-order app.linkorder.txt " LINK "app"

// 128 functions of 16 KiB, in one object.
static void put_parts(const char *flags)
{
    must("for i in $(seq 0 127); do "
         "echo \"void f$i(void) { __asm__(\\\".fill $((16000 + i)), 1, 0x90\\\"); }\"; "
         "done >parts.c && cc -ffunction-sections %s -c parts.c",
         flags);
}

// `numbers` are shell words.
static void put_main(const char *numbers)
{
    must("{ echo 'int main(void) {'; for i in %s; do echo \"void f$i(void); f$i();\"; done; "
         "echo '}'; } >main.c",
         numbers);
}

static void order_afresh(const char *numbers)
{
    put_main(numbers);
    must(LINK "app && huddle order --no-predict --train ./app && " LINK_IN_ORDER);
}

static void change_to(const char *numbers)
{
    put_main(numbers);
    must(LINK_IN_ORDER);
}

static const char old_run[] = "$(seq 0 16 127)", new_run[] = "$(seq 0 8 127)";

// Without the line that names each command.
static struct outcome check_quietly(const char *arguments)
{
    return sh("huddle check %s 2>said; status=$?; grep -v 'recording first' said >&2; exit $status",
              arguments);
}

static double figure(const char *arguments, const char *name)
{
    return number_from("huddle check %s --format json | jq '.[0].%s'", arguments, name);
}

// The 64 KiB windows of the functions that main.c calls, averaged over 16 places for the file.
static double windows_in(const char *binary)
{
    return number_from("nm -S -td %s | awk 'NR == FNR { if (match($0, /f[0-9]+/)) "
                       "ran[substr($0, RSTART, RLENGTH)]; next } $4 in ran || $4 == \"main\" { "
                       "for (s = 0; s < 65536; s += 4096) { seen[s, int((s + $1) / 65536)]; "
                       "seen[s, int((s + $1 + $2 - 1) / 65536)] } } "
                       "END { for (w in seen) n++; print n / 16 }' main.c -",
                       binary);
}

TEST_EACH(new_start_up_code_fails_the_gate_until_its_hint_is_followed, "bfd", "lld")
{
    put_parts("");
    order_afresh(old_run);
    assert_contains(must("huddle check app.linkorder.txt app --train ./app"), "Gain      0% lost");
    change_to(new_run);
    must("huddle check app.linkorder.txt app && huddle record -o run.hud -- ./app && " LINK
         "plain");
    const char *arguments = "app.linkorder.txt app --capture run.hud";
    struct outcome stale = sh("huddle check %s", arguments);
    assert_refused(stale, "app has lost", "(the limit is 20%)");
    assert_contains(stale.out, "(largest first):\n  f120\n  f104\n");
    must("huddle check %s --max-lost 70", arguments);
    assert_int_equal(figure(arguments, "unlisted"), 8);

    double now = windows_in("app"), plain = windows_in("plain");
    double lost = figure(arguments, "lost_percent");
    assert_true(fabs(figure(arguments, "mapped_bytes") / 65536 - now) <= 1.5);
    assert_true(fabs(figure(arguments, "unordered_bytes") / 65536 - plain) <= 1.5);
    put("Makefile", "app: main.c parts.o\n\tcc -fuse-ld=$(EACH) $^ -o $@\n");
    must("huddle check app.linkorder.txt app --train ./app 2>&1 | "
         "sed -n 's/.*hint: run `\\(.*\\)`$/\\1/p' >mend && sh mend");
    assert_string_equal(must("cat mend"), "huddle refresh --build make --train ./app\n");
    must("huddle check app.linkorder.txt app --train ./app --max-lost 0");
    assert_true(fabs(lost - 100 * (now - windows_in("app")) / (plain - windows_in("app"))) <= 8);
}

TEST(a_renewed_order_does_not_pass_until_it_is_linked)
{
    put_parts("");
    order_afresh("$(seq 0 63)");
    change_to("$(seq 0 63) 80 96 112");
    must("huddle record -o run.hud -- ./app && huddle order --no-predict run.hud");
    assert_refused(sh("huddle check ."), "app was not linked with app.linkorder.txt", "remove app");

    // Nor when neither the files' times nor the objects tell.
    must("touch app && mv parts.o parts.away");
    const char *arguments = ". --capture run.hud --max-lost 10";
    assert_refused(sh("huddle check %s", arguments), "app was not linked", "3 functions are out");
    must("mv parts.away parts.o && " LINK_IN_ORDER " && huddle check %s", arguments);
}

TEST(a_few_functions_that_share_a_section_are_no_loss)
{
    skip_if_sanitized();
    put_parts("");
    must("sed -n 65,128p parts.c >whole.c && sed -i 65,128d parts.c && cc -c whole.c && "
         "cc -ffunction-sections -c parts.c");
    put_main("$(seq 0 63) 80 96 112");
    const char *link = "cc main.c parts.o whole.o -o app";
    must("%s && huddle order --no-predict --train ./app && "
         "$SOURCE/cmake/link-in-order app.linkorder.txt %s",
         link, link);
    assert_contains(must("huddle check . --train ./app --max-lost 0"), "whole.o");
}

TEST(code_that_leaves_for_a_library_with_no_order_is_lost)
{
    put_parts("-fPIC");
    order_afresh(old_run);
    must("cc -shared parts.o -o libparts.so && cc main.c ./libparts.so -o app && "
         "huddle record -o run.hud -- ./app");
    assert_refused(sh("huddle check . --capture run.hud"), "in libparts.so, which has no order",
                   "huddle optimize --build");
    double mapped = figure(". --capture run.hud", "mapped_bytes") / 65536;
    assert_true(fabs(mapped - windows_in("libparts.so") - windows_in("app")) <= 1.5);
    // A library whose functions were never listed is the team's choice.
    must("echo main >app.linkorder.txt && huddle check . --capture run.hud");
}

TEST(a_predicted_function_that_now_runs_is_new_code)
{
    skip_if_sanitized();
    put_parts("");
    must("{ echo main; seq -f f%%g 0 127; } >app.linkorder.txt");
    change_to("$(seq 0 7) $(seq 31 16 127)");
    struct outcome outcome = check_quietly(". --train ./app");
    assert_refused(outcome, "app has lost", "huddle refresh");
    assert_null(strstr(outcome.err, "more runs"));
}

static const char *hint_after_noting(const char *build)
{
    assert_null(manifest_note_build(".", build));
    return sh("huddle check .").err;
}

TEST(the_remedy_has_the_build_command_if_that_can_be_committed)
{
    must("echo 'int main(void) {}' | cc -xc - -o app && echo gone >app.linkorder.txt && "
         "echo '{\"modules\": {}}' >linkorder.json && touch build.ninja");
    assert_contains(sh("huddle check .").err, "`huddle refresh --build ninja --train YOUR_RUN`");
    assert_contains(hint_after_noting("make -C out -j8"), "--build 'make -C out -j8' ");
    const char *const private[] = {"TOKEN=hunter2 make", "make KEY=hunter2", "make -C /hunter2",
                                   "make -C/hunter2", "./build.sh hunter2"};
    for (size_t i = 0; i < COUNT_OF(private); i++) {
        assert_contains(hint_after_noting(private[i]), "--build YOUR_BUILD ");
        must("! grep hunter2 linkorder.json");
    }
}

TEST(code_that_an_order_cannot_help_is_no_part_of_the_gain)
{
    put_parts("");
    order_afresh("$(seq 0 15)"); // side by side already
    change_to("$(seq 0 15) 48 80 112");
    assert_true(figure(". --train ./app", "lost_percent") > 90);
}

TEST(a_loss_of_one_window_does_not_fail_a_small_gain)
{
    put_parts("");
    order_afresh("0 8");
    change_to("0 8 100");
    assert_true(figure(". --train ./app", "lost_percent") > 30);
    assert_contains(must("huddle check . --train ./app"), "too little memory to matter");
}

TEST(listed_code_that_no_longer_runs_is_a_loss_too)
{
    put_parts("-fno-asynchronous-unwind-tables");
    order_afresh("$(seq 0 127)");
    change_to(new_run);
    assert_refused(check_quietly(". --train ./app"), "app has lost", "check with them all");
}

TEST(names_that_are_gone_fail_a_run_only_if_asked_to)
{
    put_parts("");
    order_afresh(old_run);
    must("printf 'gone%%s\\n' 1 2 3 >>app.linkorder.txt && huddle check . --train ./app");
    assert_refused(sh("huddle check ."), "app.linkorder.txt", "is stale");
    assert_refused(check_quietly(". --train ./app --max-stale 10"), "app.linkorder.txt",
                   "is stale");
}

TEST(what_cannot_move_is_not_lost)
{
    put_parts("-fno-function-sections");
    order_afresh(new_run);
    assert_refused(check_quietly(". --train ./app"), "app", "did not take");
    assert_contains(must("huddle check . --train ./app --min-placed 0"), "Gain      0% lost");
}

TEST(a_capture_has_to_be_of_the_same_code)
{
    put_parts("");
    order_afresh(old_run);
    must("mkdir plain && " LINK "plain/app && huddle record -o plain.hud -- plain/app && "
         "echo 'int main(void) {}' | cc -xc - -o other && "
         "huddle record -o other.hud -- ./other");
    assert_int_equal(figure("app.linkorder.txt app --capture plain.hud", "mapped_bytes"),
                     figure("app.linkorder.txt app --train ./app", "mapped_bytes"));
    assert_refused(sh("huddle check app.linkorder.txt app --capture other.hud"), "app did not run",
                   "other");
    change_to(new_run);
    assert_refused(sh("huddle check app.linkorder.txt app --capture plain.hud"),
                   "another build of app", "1 of the 9 functions");
}

TEST(a_run_ends_at_its_mark)
{
    put_parts("");
    order_afresh(old_run);
    put_main("0 16 32 48 64 80 96 112 1 8 24 40 56 72");
    must("sed -i 's/^void f1(/int puts(const char *), fflush(void *), usleep(int); "
         "puts(\"up\"); fflush(0); if (access(\"fast\", 0)) usleep(9000000); &/; "
         "1i int access(const char *, int);' main.c && " LINK_IN_ORDER);
    assert_int_equal(figure(". --train ./app --ready up", "unlisted"), 0);
    assert_int_equal(figure(". --train ./app --prepare 'touch fast' --until f8", "unlisted"), 2);
    assert_int_equal(figure(". --train ./app", "unlisted"), 6);
}

TEST(a_stripped_binary_gets_its_symbols_from_wherever_they_are)
{
    put_parts("");
    order_afresh(old_run);
    change_to(new_run);
    double lost = figure(". --train ./app", "lost_percent");
    must("mkdir out debug && strip -o out/app app && huddle record -o run.hud -- ./app");
    assert_int_equal(figure("app.linkorder.txt out/app --capture run.hud", "placed"), 9);
    must("objcopy --only-keep-debug app debug/app.debug && rm app");
    assert_int_equal(figure(". out --symbols debug", "placed"), 9);
    assert_int_equal(figure(". .", "placed"), 9);
    assert_refused(check_quietly(". . --train out/app"), "out/app", "--symbols debug/app.debug");
    must("huddle order --train out/app --symbols debug/app.debug -o new && grep -q f120 new/*.txt");

    assert_refused(sh("huddle check app.linkorder.txt out/app"), "out/app", "--train CMD");
    must("rm -r debug");
    assert_int_equal(figure(". out --capture run.hud", "unlisted"), 8);
    assert_true(fabs(figure(". out --train out/app", "lost_percent") - lost) < 3);
    assert_refused(check_quietly(". out --train out/app"), "out/app has lost", "symbols");
}

TEST(each_order_of_a_folder_finds_its_binary)
{
    put_parts("-fPIC");
    put_main(old_run);
    must("mkdir -p out/lib && cc -shared parts.o -o out/lib/libparts.so.1 && "
         "cc main.c -L out/lib -l:libparts.so.1 -Wl,-rpath,$PWD/out/lib -o out/app && "
         "huddle order --no-predict --train out/app -o orders && cp out/lib/libparts.so.1 plain && "
         "$SOURCE/cmake/link-in-order orders/libparts.linkorder.txt "
         "cc -shared parts.o -o out/lib/libparts.so.1 && cp plain out/app.old && mv out moved && "
         "ln -s moved out");
    const char *rows = "--format json | jq -r '.[] | [.module, .binary, .verdict] | @csv' | xargs";
    const char *both = "app,moved/app,pass libparts,moved/lib/libparts.so.1,pass\n";
    assert_string_equal(must("huddle check orders moved --train moved/app %s", rows), both);
    assert_string_equal(must("huddle check orders/*.txt moved/lib/* moved/app %s", rows), both);

    assert_refused(sh("huddle check orders moved/app"), "libparts.linkorder.txt has no binary",
                   "moved/app");
    assert_string_equal(must("huddle check orders moved/app %s", rows),
                        "app,moved/app,pass libparts,,no binary\n");
    must("rm orders/linkorder.json && cp plain moved/libparts.so.0");
    assert_refused(sh("huddle check orders moved"), "fits several builds", "moved/libparts.so.0");
    must("huddle check orders moved --train moved/app");
}

TEST(markdown_has_a_verdict_a_table_the_new_functions_and_the_command)
{
    put_parts("");
    order_afresh(old_run);
    put_main(new_run);
    must("cc -c main.c && for o in main.o parts.o; do objcopy --redefine-sym 'f120=`me`|#1*' $o; "
         "done && $SOURCE/cmake/link-in-order app.linkorder.txt cc main.o parts.o -o app");
    struct outcome outcome = sh("huddle check . --train './app \"a b\"' --format markdown");
    assert_int_equal(outcome.status, 1);
    assert_true(text_starts_with(outcome.out, "**Link order: fails.** `app` has lost "));
    assert_contains(outcome.out, "\n| app | gain lost | ");
    assert_contains(outcome.out, "\n- `` `me`|#1* ``, 16.1 kB\n- `f104`, 16.1 kB\n");
    assert_contains(outcome.out,
                    "```sh\nhuddle refresh --build YOUR_BUILD --train './app \"a b\"'\n```");
    assert_contains(must("huddle check app.linkorder.txt app --format markdown"),
                    "passes.**\n\n| names | stale | functions | placed | bytes | placed");
}

static void link_with_every_nth_table(int n)
{
    must("for i in $(seq 0 %d 255); do echo .rodata.t$i t$i -; done >app.linkorder.data", n);
    must(LINK_IN_ORDER);
}

TEST(new_data_of_old_functions_is_a_loss)
{
    must("for i in $(seq 0 255); do echo \"const char t$i[8000] = {1};\"; done >parts.c && "
         "cc -fdata-sections -c parts.c && echo main >app.linkorder.txt && "
         "printf 'functions\\ndata\\n' >app.linkorder.techniques");
    must("{ echo 'int main(int x) {'; for i in $(seq 0 16 255); do "
         "echo \"extern const char t$i[]; x &= t$i[0];\"; done; echo 'return !x; }'; } >main.c");
    link_with_every_nth_table(16);
    assert_contains(must("huddle check . --train ./app"), "Gain      0% lost");
    link_with_every_nth_table(32);
    struct outcome outcome = check_quietly(". --train ./app");
    assert_refused(outcome, "app has lost", "huddle refresh --build YOUR_BUILD --train ./app");
    assert_contains(outcome.out, "\nData ");
    double lost = figure(". --train ./app", "mapped_bytes - .[0].fresh_bytes");
    assert_in_range(lost, 7 * 65536, 8 * 65536 + 1); // a window for each table that was left out
    must("echo data >app.linkorder.techniques");
    assert_refused(check_quietly(". --train ./app"), "app has lost", "huddle refresh");
}

TEST(new_use_of_a_static_runtime_is_a_loss)
{
    put("main.c", "#include <glob.h>\n#include <regex.h>\n#include <stdio.h>\n#include <time.h>\n"
                  "int main(int count, char **words) { if (count < 2) return 0;\n"
                  "regex_t r; regcomp(&r, words[1], 0); glob_t g; glob(words[1], 0, 0, &g);\n"
                  "time_t t = 0; return !printf(\"%f %s\", 1.5, ctime(&t)); }\n");
    const char *link = "$SOURCE/cmake/link-in-order app.linkorder.txt cc -static main.o -o app";
    must(
        "cc -c main.c && cc -static main.o -o app && huddle order --no-predict --train ./app && %s",
        link);
    must("huddle check . --train ./app --max-lost 0");
    assert_refused(check_quietly(". --train './app a' --max-lost 0"), "app has lost", "fresh");
    must("huddle order --train './app a' && %s && huddle check . --train './app a' --max-lost 0",
         link);
}
