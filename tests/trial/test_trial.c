// `trial` on real builds. Where a verdict matters, the metric is a number that a script derives
// from the binary, so that no test depends on time.
#include "fixture.h"

#include "trial/techniques/gcc_samples.h"

#include <signal.h>

#define TRIAL "huddle trial --build 'make clean && make' "
#define QUICKLY "--budget 1ms --layouts 1 --format json "

// The compiler's flags end up in the binary, where scripts can see them.
static void make_project(const char *flags)
{
    must("cp $PROGRAMS/interpreter.c .");
    put("Makefile", format_text("CFLAGS = -O2 -Wall -Werror -frecord-gcc-switches %s\n"
                                "app: interpreter.o\n\tgcc $(CFLAGS) $< -o $@\n"
                                "%%.o: %%.c\n\tgcc $(CFLAGS) -c $<\n"
                                "clean:\n\trm -f app *.o\n",
                                flags));
    must("make && mkdir usual && cp app *.o usual");
}

static void assert_ordinary_build(void)
{
    must("cmp app usual/app && cmp interpreter.o usual/interpreter.o");
}

static const char *result(const char *variant, const char *key)
{
    return must("jq -j '.results[] | select(.variant == \"%s\") | .%s' out.json", variant, key);
}

static void need_clang_pgo(void)
{
    if (sh("clang -fprofile-generate $PROGRAMS/simple.c -o probe && "
           "test -x $(dirname $(realpath $(command -v clang)))/llvm-profdata")
            .status != 0)
        lack("Clang's profile runtime or llvm-profdata");
}

static void need_bolt(void)
{
    if (sh("ls /usr/bin | grep -E '^llvm-bolt(-[0-9]+)?$'").status != 0)
        lack("llvm-bolt");
}

static void assert_layouts_shift_as_a_whole(const char *variant)
{
    const char *files = format_text("huddle-trial/variants/*/%s/*app.layout", variant);
    const char *address = "nm %s-%d | grep ' interpret$'";
    assert_string_not_equal(must(address, files, 0), must(address, files, 1));
    const char *order = "nm -n %s-%d | grep -oE ' (interpret|common|rare|other)$'";
    assert_string_equal(must(order, files, 0), must(order, files, 1));
}

TEST_EACH(pgo_and_order_are_built_and_verified, "gcc", "clang")
{
    sanitize_first_variant_only();
    if (each_is("clang"))
        need_clang_pgo();
    make_project("-s");
    must(TRIAL QUICKLY
         "--layouts 2 --compiler $EACH --variant pgo --variant '*speculation' --variant pgo+order "
         "--same-output --explain -- ./app > out.json");
    assert_ordinary_build();
    assert_string_equal(result("pgo+order", "verdict"), "undecided");
    assert_contains(result("pgo+order", "verification"), "profile applied in 1 of 1 compilation; ");
    assert_contains(result("pgo+order", "verification"), " functions in order");
    assert_layouts_shift_as_a_whole("pgo+order");
    const char *kept = "huddle-trial/variants/*/pgo/*app.layout-0";
    assert_int_equal(sh("grep -q 'clang version' %s", kept).status == 0, each_is("clang"));

    must("jq -e '.explanations[0].sites[0] | .function == \"interpret\" and .calls == 10000 and "
         "(.targets[0] | .function == \"common\" and .share == 0.8 and .guarded) and "
         "(.failure_rate + ([.targets[] | select(.guarded) | .share] | add) - 1 | fabs < 1e-6)' "
         "out.json");
}

TEST_EACH(layouts_move_the_code_under_each_linker, "bfd", "gold", "lld", "mold")
{
    sanitize_first_variant_only();
    need(format_text("ld.%s", getenv("EACH")));
    make_project("-fuse-ld=$$EACH -Wl,--gc-sections");
    must(TRIAL QUICKLY "--layouts 2 --compiler gcc --variant order -- ./app > out.json");
    assert_contains(result("order", "verification"), "in order");
    assert_layouts_shift_as_a_whole("baseline");
    assert_layouts_shift_as_a_whole("order");
}

TEST(a_static_libc_does_not_count_against_the_order)
{
    make_project("-static");
    must(TRIAL QUICKLY "--compiler gcc --variant order -- ./app > out.json");
    assert_string_equal(result("order", "reason"), "null");
}

TEST_EACH(bolt_is_fed_by_huddle, "bolt", "bolt-samples")
{
    sanitize_first_variant_only();
    need_bolt();
    make_project("");
    must(TRIAL QUICKLY "--layouts 2 --compiler gcc --variant $EACH --same-output "
                       "-- ./app 20000000 > out.json");
    assert_contains(result(getenv("EACH"), "verification"), "BOLT had a profile for");
    assert_contains(must("readelf -SW huddle-trial/variants/*/$EACH/*layout-1"), ".bolt.org.text");
    assert_layouts_shift_as_a_whole(getenv("EACH"));
    assert_ordinary_build();
}

TEST(a_function_that_bolt_refuses_is_left_out)
{
    need_bolt();
    make_project("-fPIE -pie");
    must("sed -i 's/^int main(/int start(/' interpreter.c");
    put("goto.c", "static __attribute__((noinline)) long spin(long n) {\n"
                  "  static void *const next[] = {&&even, &&odd}; long sum = 0;\n"
                  "  even: sum += n; if (!n--) return sum; goto *next[n & 1];\n"
                  "  odd: sum ^= n--; goto *next[n & 1]; }\n"
                  "int main(int c, char **v) { return start(c, v) + !spin(c * 10000000L); }\n");
    must("cat goto.c >> interpreter.c");
    must(TRIAL QUICKLY "--compiler gcc --variant bolt --same-output -- ./app 20000000 > out.json");
    assert_string_equal(result("bolt", "verdict"), "undecided");
    assert_contains(result("bolt", "steps[0]"), "-skip-funcs=spin");
}

TEST_EACH(autofdo_is_fed_by_huddle, "gcc", "clang")
{
    sanitize_first_variant_only();
    need_clang_pgo();
    make_project("");
    must(TRIAL QUICKLY "--compiler $EACH --variant autofdo -- ./app 20000000 > out.json");
    assert_string_equal(result("autofdo", "verification"), "profile applied in 1 of 1 compilation");
}

TEST(gcc_reads_samples_in_its_own_format)
{
    if (number_from("gcc -dumpversion") < OLDEST_GCC_FOR_SAMPLES)
        skip();
    put("hot.c", "void work(void);\n"
                 "static inline void twice(void) {\n  work(); }\n"
                 "void hot(int n) {\n  while (n--)\n    twice(); }\n");
    put("hot.prof",
        "hot:9000:7\n 1: 7\n 1.2: 9321\n 1.4: 9\n 2: twice:8765\n  1: 8765 work:8765\n");
    assert_ok(gcc_samples_convert("hot.prof", (int)number_from("gcc -dumpversion"), "hot.afdo"));
    const char *dump =
        must("gcc -O2 -c hot.c -fauto-profile=hot.afdo -fdump-ipa-afdo-blocks-details=stdout");
    assert_contains(dump, "count 9321 (auto FDO)");
    assert_lacks(must("gcc -O2 -c hot.c -Dhot=cold -fauto-profile=hot.afdo "
                      "-fdump-ipa-afdo-blocks-details=stdout"),
                 "(auto FDO)");
    assert_contains(dump, "count 8765 (auto FDO)");
}

TEST(gcc_16_gets_version_3_with_a_summary)
{
    put("hot.c", "void work(void);\nvoid hot(int n) {\n  while (n--)\n    work(); }\n");
    put("hot.prof", "hot:1000:7\n 1: 900\n 2: 100 work:100\n");
    assert_ok(gcc_samples_convert("hot.prof", 16, "hot.afdo"));
    const char *words = "od -An -v -tu4 -j%d -N%d hot.afdo | xargs";
    assert_string_equal(must(words, 4, 4), "3\n");
    // The total, the highest count and entries, and the numbers of counts, functions and shares.
    assert_string_equal(must(words, 16, 48), "1000 0 900 0 7 0 2 0 1 0 16 0\n");
    assert_string_equal(must(words, 64 + 9 * 20, 40), "900000 900 0 1 0 950000 100 0 2 0\n");
    if (sh("command -v gcc-16").status == 0)
        assert_contains(
            must("gcc-16 -O2 -c hot.c -fauto-profile=hot.afdo -fdump-ipa-afdo-details=stdout"),
            "count 100 in stmt: work");
}

TEST(a_loss_is_explained_and_the_recommended_flags_work)
{
    make_project("");
    put("cost", "./app; case $(strings -a app) in *no-vpt*) n=80;; *profile-use*) n=110;; "
                "*) n=100;; esac; echo cost $n");
    const char *trial = TRIAL "--compiler gcc --variant 'pgo' --variant '*speculation' --layouts 2 "
                              "--train ./app --test 'sh cost' --metric pattern:cost --same-output";
    const char *text = must("%s", trial);
    assert_contains(text, "1.100  1.100 to 1.100  1.100 to 1.100  slower\n");
    assert_contains(text, "pgo lost. It has a guard at 1 indirect call site");
    assert_contains(text, "fails on 20.0% of calls");
    assert_contains(text, "Turning speculation off won it back: 0.727 of PGO, 0.800 of the base");
    assert_contains(text, "pgo-no-speculation, at 0.800");
    assert_contains(text, "for 3 comparisons");

    must("%s --format json > out.json", trial);
    must(
        "gcc -O2 -Werror=missing-profile $(jq -r .recommendation.flags out.json) -c interpreter.c");
    must("%s --higher-is-better --format json | jq -e '.recommendation.variant == \"pgo\"'", trial);
    assert_contains(must("%s --budget 1ms --format csv", trial), ",pgo,undecided,1.1");
    assert_contains(must("%s --budget 1ms --format markdown", trial), "| pgo-no-speculation |");
}

TEST(an_unrolled_call_is_one_site_and_new_input_is_trained_anew)
{
    put("app.c",
        "#include <stdio.h>\n"
        "static int a(int x) { return x + 1; } static int b(int x) { return x * 3; }\n"
        "int (*table[])(int) = {a, a, a, b};\n"
        "int main(void) { long n = 0, sum = 0; if (scanf(\"%ld\", &n) != 1) return 1;\n"
        "for (long i = 0; i < n; i++) sum += table[i & 3](i); printf(\"%ld\\n\", sum); }\n");
    const char *trial =
        "huddle trial --build 'gcc -O2 app.c -o app' --compiler gcc --variant 'pgo' "
        "--variant pgo-no-speculation --train './app < input' --budget 0.3 --layouts 1 --explain";
    put("input", "400000");
    assert_contains(must("%s", trial), "fails on 25.0% of calls");
    put("input", "800000");
    assert_contains(sh("%s", trial).err, "starting afresh");
}

TEST(a_gain_that_one_layout_undoes_is_called_luck)
{
    make_project("");
    put("cost", "./app; n=100; strings -a app | grep -q profile-use && n=90; "
                "cmp -s app huddle-trial/variants/*/pgo/*layout-3 && n=105; echo cost $n");
    must(TRIAL "--compiler gcc --variant pgo --train ./app --test 'sh cost' --metric pattern:cost "
               "--format json > out.json");
    assert_string_equal(result("pgo", "verdict"), "faster");
    assert_string_equal(result("pgo", "luck_high"), "1.05");
    assert_string_equal(result("pgo", "within_luck"), "true");
    must("jq -e '.recommendation == null' out.json");
}

TEST_EACH(a_variant_that_behaves_otherwise_is_rejected, "exit 3", "echo surprise")
{
    sanitize_first_variant_only();
    make_project("");
    put("check", "./app; if strings -a app | grep -q profile-use; then $EACH; fi");
    must(TRIAL QUICKLY "--compiler gcc --variant pgo --train ./app --test 'sh check' "
                       "--same-output --allow-failure > out.json");
    assert_string_equal(result("pgo", "verdict"), "failed");
    assert_contains(result("pgo", "reason"), each_is("exit 3") ? "status 3" : "prints something");
    assert_ordinary_build();
}

TEST_EACH(a_profile_that_is_not_applied_is_noticed, "gcc", "clang")
{
    sanitize_first_variant_only();
    if (each_is("clang"))
        need_clang_pgo();
    // Each build gives the file and its functions other names.
    put("build", "cp $PROGRAMS/interpreter.c v$$.c; echo \"int f$$(int, char **); \"\\\n"
                 "\"int main(int c, char **v) { return f$$(c, v); }\" > m$$.c\n"
                 "gcc -O2 -w -c -Dmain=f$$ -Dinterpret=g$$ v$$.c && gcc v$$.o m$$.c -o app");
    must("huddle trial --build 'rm -f *.o; sh build' " QUICKLY
         "--compiler $EACH --variant pgo -- ./app > out.json");
    assert_string_equal(result("pgo", "reason"), "the compiler applied the profile to no file");
}

TEST(what_cannot_be_built_is_listed_with_its_package)
{
    make_project("");
    must("mkdir bin && for tool in huddle make rm gcc as ld; do "
         "ln -s $(command -v $tool) bin; done");
    must("PATH=$PWD/bin " TRIAL QUICKLY "--variant bolt --variant autofdo -- ./app > out.json");
    assert_string_equal(must("jq -r '.results[1:][] | \"\\(.variant) \\(.verdict) \\(.package)\"' "
                             "out.json"),
                        "autofdo unavailable llvm\nbolt unavailable bolt-19\n"
                        "baseline unavailable clang\n");
}

TEST(an_interrupted_trial_restores_the_tree_and_resumes)
{
    make_project("");
    put("build", "make clean && make; echo >> builds; "
                 "if [ -e hang ] && strings -a app | grep -q profile-use; then touch hung; "
                 "sleep 100; fi");
    const char *trial = "huddle trial --build 'sh build' " QUICKLY
                        "--compiler gcc --variant pgo -- ./app > out.json";
    must("touch hang");
    pid_t started = start("%s", trial);
    await("test -e hung");
    kill(started, SIGINT);
    assert_int_equal(finish(started).status, 128 + SIGINT);
    assert_ordinary_build();

    must("rm hang builds && %s", trial);
    assert_int_equal(number_from("wc -l < builds"), 3); // as usual, with PGO, and as usual
    assert_contains(result("pgo", "verification"), "profile applied");
    assert_ordinary_build();

    must("sed -i s/0x55/0x56/ interpreter.c");
    struct outcome edited = sh("%s", trial);
    assert_contains(edited.err, "starting afresh");
    assert_lacks(edited.err, "keeping");
}

TEST(a_killed_trial_leaves_the_ordinary_build)
{
    make_project("");
    put("build", "make clean && make; if strings -a app | grep -q profile-use; then touch hung; "
                 "sleep 100; fi");
    pid_t started = start("huddle trial --build 'sh build' --compiler gcc --variant pgo -- ./app");
    await("test -e hung");
    kill(started, SIGKILL);
    finish(started);
    await("cmp app usual/app && cmp interpreter.o usual/interpreter.o");
}

TEST(an_edit_during_a_trial_stops_it)
{
    make_project("");
    put("edit", "if strings -a app | grep -q profile-generate; then "
                "grep -q edited interpreter.c || echo 'int edited;' >> interpreter.c; fi");
    struct outcome outcome =
        sh(TRIAL QUICKLY "--compiler gcc --variant pgo --prepare 'sh edit' -- ./app");
    assert_contains(outcome.err, "interpreter.c changed while huddle was at work");
    assert_int_equal(outcome.status, 1);
}

TEST_EACH(a_server_is_tried_cold_and_for_its_memory, "--until serve", "--ready listening")
{
    sanitize_first_variant_only();
    put("Makefile", "CFLAGS = -O1\napp: app.o\nclean:\n\trm -f app app.o\n");
    must("$PROGRAMS/generate 512 > app.c && " TRIAL "--compiler gcc --variant order --layouts 1 "
         "--warm --cold --metric rss --budget 20 --margin 10 --format json $EACH -- ./app serve "
         "> out.json");
    assert_string_equal(result("order", "verdict"), "faster");
    must("jq -e '.recommendation.variant == \"order\" and "
         "(.results[1].from_cold.metrics.read_bytes.median > 0)' out.json");
}

TEST(a_variant_that_does_not_build_leaves_the_others)
{
    need("clang");
    make_project("");
    must("printf '#ifdef __clang__\\n#error only for GCC\\n#endif\\n' >> interpreter.c");
    const char *text = must(TRIAL "--budget 1ms --variant order -- ./app");
    assert_contains(text, "baseline failed: `make clean && make` exited with status 2");
    assert_contains(text, "only for GCC");
    assert_contains(text, "order failed: it needs baseline");
    assert_ordinary_build();
}

TEST_EACH(generated_builds_with_a_library_need_no_edits, "cmake", "meson")
{
    sanitize_first_variant_only();
    need(getenv("EACH"));
    need_clang_pgo();
    must("sed s/main/entry/ $PROGRAMS/interpreter.c > core.c");
    put("main.c", "int entry(int, char **); int main(int c, char **v) { return entry(c, v); }\n");
    put("CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(p C)\n"
                          "add_library(core SHARED core.c)\nadd_executable(app main.c)\n"
                          "set_target_properties(core PROPERTIES VERSION 1.2)\n"
                          "target_link_libraries(app core)\n");
    put("meson.build", "project('p', 'c')\ncore = shared_library('core', 'core.c')\n"
                       "executable('app', 'main.c', link_with: core)\n");
    must(each_is("cmake") ? "cmake -G Ninja -B out -DCMAKE_BUILD_TYPE=Release"
                          : "meson setup --buildtype release out");
    must("huddle trial --build 'ninja -C out clean && ninja -C out' " QUICKLY
         "--compiler clang --variant pgo -- out/app > out.json");
    assert_contains(result("pgo", "verification"), " of 2 compilations");
    must("grep -q 'clang version' huddle-trial/variants/*/pgo/*libcore.so*");
    must("! grep -q 'clang version' out/libcore.so");
}

// As assert_refused(), for a message that comes after some progress.
static void assert_given_up(struct outcome outcome, const char *subject, const char *cause)
{
    for (const char *next; (next = strstr(outcome.err, "\nhuddle: "));)
        outcome.err = next + 1;
    assert_refused(outcome, subject, cause);
}

TEST(bad_requests_are_refused)
{
    make_project("");
    assert_given_up(sh("huddle trial --build make -- ./app"), "make", "compiled no C");
    assert_given_up(sh("make clean; huddle trial --build 'rm -f app; make' -- ./app"),
                    "interpreter.o", "did not compile");
    assert_given_up(sh(TRIAL "-- true"), "true", "runs nothing that the build links");
    assert_given_up(sh(TRIAL "--compiler true -- ./app"), "true", "neither GCC nor Clang");
    assert_given_up(sh("mkdir -p mine/variants; " TRIAL "-o mine -- ./app"), "mine", "overwrite");
    assert_ordinary_build();
    assert_int_equal(sh(TRIAL "--variant lto -- ./app").status, 2);
    assert_int_equal(sh(TRIAL "--train-set ./app").status, 2);
    assert_int_equal(sh(TRIAL).status, 2);
}
