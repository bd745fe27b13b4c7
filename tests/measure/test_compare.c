// `compare` on real commands. Differences are far larger than any noise.
#include "fixture.h"

TEST(verdicts_follow_the_times)
{
    must("huddle compare --format json 'sleep 0.05' true 'sleep 0.15' > out.json");
    assert_string_equal(must("jq -r '.results[].verdict' out.json"), "faster\nslower\n");
    must("jq -e '.results | all(.low <= .ratio and .ratio <= .high)' out.json");
    assert_string_equal(must("jq -r .machine.kernel out.json"), must("uname -sr"));
}

TEST(a_tiny_budget_is_undecided)
{
    assert_contains(must("huddle compare --budget 1ms true 'sleep 0.01'"), "B is undecided");
}

TEST(commands_stay_text_in_every_format)
{
    const char *compare = "huddle compare --budget 0.1 --allow-failure true '=1+1,\"<b>\"|x'";
    assert_contains(must("%s --format csv", compare), "\n\"'=1+1,\"\"<b>\"\"|x\",");
    assert_contains(must("%s --format markdown", compare), "\\<b\\>\"\\|x");
    assert_string_equal(must("%s --format json | jq -r '.results[0].command'", compare),
                        "=1+1,\"<b>\"|x\n");
}

TEST(a_failing_command_stops_it_and_shows_why)
{
    struct outcome outcome = sh("huddle compare true 'echo no such level >&2; exit 3'");
    assert_refused(outcome, "status 3", "| no such level");
    assert_string_equal(outcome.out, "");
}

TEST(prepare_runs_before_every_run)
{
    must("huddle compare --budget 0.3 --prepare 'rm -rf state' 'mkdir state' 'mkdir state'");
}

TEST_EACH(a_run_can_end_before_the_program_does, "--until serve", "--ready 'port [0-9]+'")
{
    must("gcc -O2 $PROGRAMS/server.c -o app");
    assert_contains(must("eval huddle compare $EACH ./app \"'sleep 0.1; ./app'\""), "B is slower");
    assert_string_equal(sh("ls -l /proc/*/exe | grep $PWD/app").out, "");
}

TEST(a_mark_that_never_comes_is_explained)
{
    must("gcc -O2 $PROGRAMS/server.c -o app");
    assert_refused(sh("huddle compare --timeout 0.3 --until sevre ./app ./app"), "sevre", "nm");
    assert_refused(sh("huddle compare --timeout 0.3 --ready never ./app ./app"), "never", "match");
}

TEST(cold_runs_read_the_program_and_its_library_from_disk)
{
    put("data.c", "const char data[8 << 20] = {1};\n");
    put("app.c", "extern const char data[]; int main(void) { int sum = 0;\n"
                 "for (int i = 0; i < 8 << 20; i += 4096) sum += data[i]; return sum - 1; }\n");
    must("gcc -shared data.c -o libdata.so && gcc -fPIC app.c ./libdata.so -o app");
    if (text_equal(must("stat -fc %%T ."), "tmpfs\n"))
        skip();
    const char *bytes =
        "--budget 1 --format json ./app ./app | jq .baseline.metrics.read_bytes.median";
    assert_true(number_from("huddle compare --cold %s", bytes) >= 8 << 20);
    assert_true(number_from("huddle compare %s", bytes) < 1 << 20);
    // huddle itself keeps the C library in memory.
    assert_contains(must("huddle compare --cold --budget 1ms --format csv ./app ./app"), "libc.so");
}

TEST(a_program_that_cannot_be_evicted_is_not_called_cold)
{
    must("gcc -O2 $PROGRAMS/simple.c -o /dev/shm/huddle-test-%d", getpid());
    struct outcome outcome = sh("A=/dev/shm/huddle-test-%d; huddle compare --cold $A $A; "
                                "status=$?; rm $A; exit $status",
                                getpid());
    assert_refused(outcome, "huddle-test", "cold");
}

TEST(peak_memory_is_each_commands_own)
{
    put("touch.c", "#include <stdlib.h>\n#include <string.h>\nint main(int c, char **v) {\n"
                   "size_t n = atol(v[1]) << 20; return !memset(malloc(n), 1, n); }\n");
    must("gcc -O0 -fno-builtin touch.c -o touch");
    must("huddle compare --budget 1 --format json './touch 200' './touch 2' | jq -e "
         "'(.baseline.metrics.peak_rss_bytes.runs | min > 209e6 and max < 230e6) and "
         "(.results[0].metrics.peak_rss_bytes.runs | min > 2e6 and max < 20e6)' ");
}

TEST(a_printed_number_can_be_the_metric)
{
    const char *compare = "huddle compare --format json --metric 'pattern:([0-9.,]+) fps' "
                          "'echo 7 fps; echo level 3: 1,000.0 fps' 'echo 1500 fps >&2'";
    const char *query = "jq -r '.results[0] | \"\\(.verdict) \\(.ratio)\"'";
    assert_string_equal(must("%s | %s", compare, query), "slower 1.5\n");
    assert_string_equal(must("%s --higher-is-better | %s", compare, query), "faster 1.5\n");
    assert_contains(must("huddle compare --metric pattern:took 'echo 9 took 4' 'echo 9 took 1'"),
                    "B is faster: it prints 0.250 of A's number");
}

TEST(google_benchmark_json_can_be_the_metric)
{
    put("a", "starting {up}\n{\"benchmarks\": ["
             "{\"name\": \"Parse\", \"real_time\": 2, \"time_unit\": \"us\"},"
             "{\"name\": \"Parse_stddev\", \"aggregate_name\": \"stddev\", \"real_time\": 0},"
             "{\"name\": \"Print\", \"real_time\": 10, \"time_unit\": \"ns\"}]}");
    put("b", "{\"benchmarks\": ["
             "{\"name\": \"Parse\", \"real_time\": 500, \"time_unit\": \"ns\"},"
             "{\"name\": \"Print\", \"real_time\": 10, \"time_unit\": \"ns\"}]}");
    const char *compare = "huddle compare --format json 'cat a' 'cat b' --metric";
    assert_string_equal(must("%s benchmark | jq '.results[0].ratio'", compare), "0.5\n");
    assert_string_equal(must("%s 'benchmark:Pa*' | jq '.results[0].ratio'", compare), "0.25\n");
    assert_refused(sh("%s benchmark:Sort", compare), "cat a", "named Sort");
}

TEST(a_number_that_is_not_printed_is_an_error)
{
    assert_refused(sh("huddle compare --metric pattern:took 'echo took 1' 'echo done'"),
                   "echo done", "no line");
    assert_refused(sh("huddle compare --metric pattern:took 'echo took 1' 'echo took 0'"),
                   "echo took 0", "no ratio");
    assert_refused(sh("huddle compare --metric benchmark true true"), "true",
                   "no Google Benchmark");
    assert_int_equal(sh("huddle compare --metric 'pattern:(' true true").status, 2);
}

TEST(a_small_program_does_not_count_the_size_of_huddle)
{
    const char *table = must("huddle compare --budget 1ms true true | grep 'Peak RSS'");
    assert_true(number_from("echo '%s' | awk '{ print $4 == \"MB\" ? $3 : 0; exit }'", table) < 4);
}

TEST(a_command_may_set_up_the_terminal_but_not_wait_for_it)
{
    need("script");
    const char *compare = "timeout --foreground 60 huddle compare --budget 1ms true";
    must("script -qec \"%s 'stty -F /dev/tty sane'\" /dev/null", compare);
    assert_contains(sh("script -qec \"%s 'cat /dev/tty'\" /dev/null", compare).out,
                    "waits for input from the terminal");
}

TEST_EACH(every_run_gets_the_input, "huddle compare $OPTIONS < numbers",
          "cat numbers | huddle compare $OPTIONS")
{
    must("seq 100000 > numbers && echo 'test $(wc -l) = 100000' > count && chmod +x count");
    must("OPTIONS='--budget 0.5 ./count ./count'; eval \"$EACH\"");
}

TEST(input_that_no_run_reads_is_left_for_the_caller)
{
    assert_string_equal(must("printf 'a\\nb\\n' | while read -r line; do "
                             "huddle compare --budget 1ms true true > ../said; echo $line; done"),
                        "a\nb\n");
}

TEST(a_program_cannot_tell_that_its_output_is_dropped)
{
    must("huddle compare --budget 0.2 true '! test /dev/stdout -ef /dev/null && "
         "! test /dev/stderr -ef /dev/null && head -c 5000000 /dev/zero'");
}

TEST_EACH(syntax_means_what_it_does_in_the_users_shell, "bash", "zsh")
{
    need(getenv("EACH"));
    must("SHELL=$(command -v $EACH) huddle compare --budget 1ms --allow-failure "
         "'(sleep 0.1; touch done) &> log; [[ -e done ]] && touch waited' "
         "'echo {1..3} > list; cmp <(echo 1 2 3) list && touch same'");
    must("test -e waited && test -e same");
}

TEST(numbers_in_different_units_have_their_true_ratio)
{
    const char *compare = "huddle compare --format json --metric 'pattern:took ([0-9.]+)'";
    assert_float_equal(
        number_from("%s 'echo took 1m30s' 'echo took 45000 ms' | jq .results[0].ratio", compare),
        0.5, 1e-9);
    assert_refused(sh("%s 'echo took 3 s' 'echo took 3 MB'", compare), "3 MB", "no ratio");
}

TEST(a_benchmark_that_is_skipped_or_fails_is_no_time)
{
    const char *both = "{\"benchmarks\": [{\"name\": \"A\", \"real_time\": 5}, "
                       "{\"name\": \"B\", %s \"real_time\": 1}]}";
    put("whole", format_text(both, ""));
    put("skipped", format_text(both, "\"skipped\": true,"));
    put("failed", format_text(both, "\"error_occurred\": true, \"error_message\": \"no GPU\","));
    const char *compare = "huddle compare --metric benchmark 'cat whole'";
    assert_refused(sh("%s 'cat skipped'", compare), "cat skipped", "skipped other benchmarks");
    assert_refused(sh("%s 'cat failed'", compare), "cat failed", "no GPU");
}

TEST_EACH(cold_runs_lose_plug_ins_and_data_however_they_end, "", "--until finish", "--ready done")
{
    if (text_equal(must("stat -fc %%T ."), "tmpfs\n"))
        skip();
    put("app.c", "#include <dlfcn.h>\n#include <stdio.h>\n"
                 "__attribute__((noipa)) void finish(void) { puts(\"done\"); }\n"
                 "int main(void) { char *data = dlsym(dlopen(\"./plug.so\", RTLD_NOW), \"data\");\n"
                 "int sum = 0; for (int i = 0; i < 4 << 20; i += 4096) sum += data[i];\n"
                 "for (FILE *level = fopen(\"level\", \"r\"); getc(level) != EOF;);\n"
                 "finish(); return sum - 1; }\n");
    must("echo 'const char data[4 << 20] = {1};' | gcc -xc -shared - -o plug.so && "
         "head -c 2097152 /dev/urandom > level && gcc app.c -o app -ldl");
    assert_true(number_from("huddle compare --cold $EACH --budget 0.3 --format json ./app ./app | "
                            "jq '.baseline.metrics.read_bytes.runs | min'") >= 6 << 20);
}

TEST(memory_is_the_programs_and_not_that_of_a_larger_one_beside_it)
{
    must("gcc -O2 $PROGRAMS/simple.c -o app");
    const char *command = "'./app; dd if=/dev/zero of=/dev/null bs=40M count=1'";
    assert_in_range(
        number_from("huddle compare --metric rss --budget 0.5 --format json %1$s %1$s | "
                    "jq '.baseline.median | floor'",
                    command),
        200000, 5000000);
}

TEST(commands_can_be_held_to_the_same_output_and_files)
{
    const char *compare = "huddle compare --budget 1ms --same-output";
    must("%s 'echo $$ > out; date +%%N' 'date +%%N; echo $$ > out'", compare);
    assert_refused(sh("%s 'echo $$ 1 > out' 'echo $$ 2 > new; mv new out'", compare), "out",
                   "B is not like A");
    assert_refused(sh("%s 'echo v1; echo ok' 'echo v2; echo ok'", compare), "\"v2\"", "\"v1\"");
    must("%s --ignore '^v[0-9]' 'echo v1; echo ok' 'echo v2; echo ok'", compare);
}

TEST(a_page_has_names_and_no_arguments_unless_asked)
{
    const char *compare = "huddle compare --budget 1ms --html page.html "
                          "'KEY=hunter2 true' 'true --token swordfish'";
    must("%s --name first --name second && ! grep -q 'hunter2\\|swordfish' page.html", compare);
    must("grep -q '\"second\"' page.html");
    must("%s --keep-arguments && grep -q swordfish page.html", compare);
}
