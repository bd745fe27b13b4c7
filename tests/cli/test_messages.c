// Bad input gets one clear message, before any long work.
#include "fixture.h"

static void make_good_files(void)
{
    must("gcc -O2 $PROGRAMS/simple.c -o app && huddle record ./app && huddle order app.hud");
}

TEST_EACH(a_bad_capture_is_named, "report", "order")
{
    make_good_files();
    must("touch empty.hud && head -c 40 app.hud > cut.hud && mkdir folder.hud && "
         "(head -c 8 app.hud; printf '\\177\\0\\0\\0') > newer.hud");
    assert_refused(sh("huddle $EACH missing.hud"), "missing.hud", "No such file");
    assert_refused(sh("huddle $EACH empty.hud"), "empty.hud", "is empty");
    assert_refused(sh("huddle $EACH cut.hud"), "cut.hud", "cut short");
    assert_refused(sh("huddle $EACH app"), "app", "not a huddle capture");
    assert_refused(sh("huddle $EACH folder.hud"), "folder.hud", "is a folder");
    assert_refused(sh("huddle $EACH newer.hud"), "newer.hud", "version 127");
    assert_refused(sh("huddle $EACH /dev/zero"), "/dev/zero", "not a huddle capture");
}

TEST_EACH(a_bad_binary_is_named, "check app.linkorder.txt", "order app.hud --binary", "record",
          "optimize --build false")
{
    make_good_files();
    must("touch empty && head -c 5000 app > cut && strip app -o stripped && chmod +x empty cut");
    assert_refused(sh("huddle $EACH ./empty"), "empty", "is empty");
    assert_refused(sh("huddle $EACH ./cut"), "cut", "cut short");
    if (each_is("optimize --build false")) // there, the build might still link these two
        return;
    struct outcome stripped = sh("huddle $EACH ./stripped");
    assert_refused(stripped, "stripped", "no function symbols");
    assert_string_equal(stripped.out, "");
    assert_refused(sh("huddle $EACH ./missing"), "missing", "No such file");
}

TEST(a_bad_order_file_is_named)
{
    make_good_files();
    must("mkdir none empty && touch empty/app.linkorder.txt");
    assert_refused(sh("huddle check missing.txt app"), "missing.txt", "No such file");
    assert_refused(sh("huddle check empty/app.linkorder.txt app"), "empty/app", "is empty");
    assert_refused(sh("huddle check app app"), "app", "not a text file");
    assert_refused(sh("huddle check app.linkorder.txt app.hud"), "app.hud", "not an ELF file");
    assert_refused(sh("huddle relink --orders none -- touch built"), "none", ".linkorder.txt");
    assert_refused(sh("huddle relink --orders empty -- touch built"), "empty/app", "is empty");
    put("linkorder.json", "{\"modules\": ");
    assert_refused(sh("huddle relink -- touch built"), "linkorder.json", "line 1");
    must("test ! -e built");
}

TEST(an_unwritable_output_is_refused_before_the_program_starts)
{
    make_good_files();
    struct outcome outcome = sh("huddle record -o missing/run.hud -- ./app");
    assert_refused(outcome, "missing/run.hud", "cannot write");
    assert_string_equal(outcome.out, "");
    assert_refused(sh("huddle order app.hud -o app/orders"), "app/orders", "cannot write");
    assert_refused(sh("huddle optimize -o /proc/x --build 'touch built' ./app"), "/proc/x",
                   "write");
    must("test ! -e built");
}

TEST_EACH(output_that_is_lost_is_a_failure, "report app.hud", "report --help", "view app.hud",
          "report gpu.hud")
{
    make_good_files();
    struct outcome outcome =
        sh("cp $SOURCE/tests/captures/v1-gpu.hud gpu.hud && huddle $EACH > /dev/full");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "cannot write the output");
    assert_lacks(outcome.err, "ioctl");
}

TEST_EACH(no_output_replaces_a_binary, "record -o copy ./app", "record --heap -o copy ./app",
          "merge app.hud -o copy", "export app.hud --to folded -o copy", "view app.hud --html copy",
          "compare --html copy ./app ./app", "trial --build true --html copy ./app")
{
    make_good_files();
    struct outcome outcome = sh("cp app copy && huddle $EACH");
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, "overwrite copy");
    must("cmp app copy");
}

TEST_EACH(a_dash_is_standard_output, "merge app.hud -o", "view app.hud --html")
{
    make_good_files();
    must("huddle $EACH named && huddle $EACH - | cmp - named && test ! -e ./-");
    assert_int_equal(sh("huddle record -o - ./app").status, 2);
}

TEST(a_mistyped_word_is_explained)
{
    assert_contains(sh("huddle reprot").err, "did you mean report?");
    assert_contains(sh("huddle report --fromat=csv").err, "did you mean --format?");
    assert_contains(sh("huddle optimize --bild make").err, "did you mean --build?");
    assert_lacks(sh("huddle report --colour").err, "did you mean");
    assert_contains(sh("huddle optimize --t x").err, "--train, --test");
    assert_contains(sh("huddle optimize --yes=1").err, "--yes takes no value");
    assert_contains(sh("huddle optimize -q").err, "unknown option -q");
}

TEST_EACH(wrong_usage_exits_with_2, "", "frobnicate", "record", "record --mode x ./app",
          "record --for -1 ./app", "order", "check one", "compare true", "optimize ./app",
          "report --format xml a.hud", "relink --what make")
{
    struct outcome outcome = sh("huddle $EACH");
    assert_int_equal(outcome.status, 2);
    assert_contains(outcome.err, "--help");
    assert_string_equal(outcome.out, "");
}

TEST(help_opens_with_examples_and_has_colour_only_on_a_terminal)
{
    must("for command in '' $(huddle --help | sed -n '/^Commands/,/^$/s/^  \\([a-z]*\\).*/\\1/p');"
         "do [ \"$(huddle $command --help | head -1)\" = Examples: ] || exit; done");
    need("script");
    assert_contains(must("NO_COLOR= TERM=xterm script -qec 'huddle --help' /dev/null"), "\033[1m");
    assert_lacks(must("NO_COLOR=1 TERM=xterm script -qec 'huddle --help' /dev/null"), "\033");
}
