// What a tracer or a patch could give away: waits, signals, limits, the code and the stack.
#include "fixture.h"

#include <signal.h>

static void build_watchful(void)
{
    skip_if_sanitized();
    must("gcc -O2 $PROGRAMS/record/watchful.c -o app");
}

TEST_EACH(waits_signals_and_limits_are_as_they_are_alone, "transfer", "timeout", "timer", "status",
          "limit", "filter", "strict", "discard", "fault")
{
    build_watchful();
    assert_in_order(record_unchanged("--mode startup", "./app $EACH"), "before after");
    record_unchanged("--mode calls", "./app $EACH");
    assert_int_equal(calls_of("run.hud", "after"), 1);
}

TEST_EACH(a_transfer_goes_on_as_a_period_begins_or_ends, "--for 0.2", "--mode calls --for 0.2",
          "--after 0.2", "--mode branches")
{
    build_watchful();
    assert_contains(must("huddle record $EACH ./app transfer"), "wrote 1000001");
}

TEST(a_read_from_a_socket_goes_on_as_a_period_ends)
{
    build_watchful();
    assert_contains(must("huddle record --for 0.2 ./app parts"), "read 10");
}

TEST(the_heap_of_a_program_at_a_fixed_address_can_grow)
{
    skip_if_sanitized();
    must("gcc -O2 -no-pie $PROGRAMS/record/watchful.c -o app");
    record_unchanged("--mode calls", "./app heap");
}

TEST(a_limit_from_before_exec_leaves_as_much_room)
{
    build_watchful();
    const char *run = "sh -c 'ulimit -v 50000; exec ./app room' | grep '^[0-9]'";
    double alone = number_from("%s", run);
    assert_in_range(number_from("huddle record --mode calls %s", run), alone - 1, alone + 1);
}

TEST(a_library_with_text_relocations_leaves_the_rest_counted)
{
    put("lib.c", "int value = 7;\nint get(void) { return value; }\n");
    put("app.c", "int get(void);\nint step(void) { return get(); }\n"
                 "int main(void) { return step() + step() - 14; }\n");
    must("gcc -shared -fno-pic -mcmodel=large -z notext lib.c -o lib.so && gcc app.c ./lib.so -o "
         "app");
    assert_contains(sh("huddle record --mode calls ./app").err, "build it with -fPIC");
    assert_int_equal(calls_of("app.hud", "step"), 2);
}

TEST(a_transfer_goes_on_while_huddle_attaches)
{
    build_watchful();
    pid_t program = start("./app transfer");
    await("test -e ready");
    sh("huddle record --mode calls --for 0.2 --pid %d", program);
    assert_contains(finish(program).out, "wrote 1000001");
}

TEST_EACH(a_signal_to_the_group_arrives_once, "startup", "branches")
{
    build_watchful();
    pid_t huddle = start("huddle record --mode $EACH ./app signals");
    await("test -e ready");
    kill(-huddle, SIGUSR1);
    assert_contains(finish(huddle).out, "1 signal");
}

TEST_EACH(code_that_is_read_is_left_alone, "-O0", "-O2", "-O2 -no-pie -fno-pie")
{
    static const char *const ways[] = {"COPY", "COPY_SOME", "SUM", "PEEK", "WHOLE"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        must("gcc $EACH -D%s $PROGRAMS/record/self_reading.c -o app", ways[i]);
        assert_in_order(record_unchanged("--mode startup", "./app"), "main triple after");
        record_unchanged("--mode calls", "./app");
        assert_int_equal(calls_of("run.hud", "triple"), 1);
    }
    must("gcc $EACH $PROGRAMS/record/self_reading.c -o app");
    assert_lacks(sh("huddle record ./app").err, "tracer");
}

TEST_EACH(every_instruction_can_be_unwound_from_and_calls_stay_paired, "-O0", "-O2", "-Os",
          "-Os -static")
{
    skip_if_sanitized();
    must("gcc $EACH -D_GNU_SOURCE $PROGRAMS/record/stepping.c -o app");
    const char *perfect = "stepped, 0 lost, 0 unpaired\n";
    assert_string_equal(must("./app"), perfect);
    assert_contains(must("huddle record --mode calls ./app"), "stepped, 0 lost");
    const char *asks = "GLIBC_TUNABLES=glibc.cpu.hwcaps=SHSTK";
    assert_string_equal(must("%s huddle record ./app", asks), perfect);
    assert_string_equal(must("%s huddle record --mode calls ./app", asks), perfect);
    assert_int_equal(calls_of("app.hud", "leaf"), 9);
}

// Each function adds to a sum, in one to eight bytes with no padding.
TEST_EACH(tiny_functions_in_any_sequence_are_counted, "1", "2", "3", "4")
{
    enum {
        FUNCTIONS = 60,
        CALLS = 200
    };
    static const char *const bodies[] = {"",
                                         "clc",
                                         "inc %ebx",
                                         "add $7, %ebx",
                                         "neg %ebx",
                                         "lea 9(%rbx,%rbx,2), %ebx",
                                         "add $999, %ebx"};
    unsigned seed = (unsigned)number_from("echo $EACH");
    const char *code = ".globl run\n";
    for (int i = 0; i < FUNCTIONS; i++)
        code = format_text("%s.type f%d, @function\nf%d: .cfi_startproc\n%s\nret\n.cfi_endproc\n"
                           ".size f%d, . - f%d\n",
                           code, i, i, bodies[(size_t)rand_r(&seed) % COUNT_OF(bodies)], i, i);
    code = format_text("%s.type run, @function\nrun: .cfi_startproc\npush %%rbx\nmov $1, %%ebx\n",
                       code);
    int counts[FUNCTIONS] = {0};
    for (int i = 0; i < CALLS; i++) {
        int callee = rand_r(&seed) % FUNCTIONS;
        counts[callee]++;
        code = rand_r(&seed) % 2
                   ? format_text("%scall f%d\n", code, callee)
                   : format_text("%slea f%d(%%rip), %%rax\ncall *%%rax\n", code, callee);
    }
    put("tiny.s",
        format_text("%smov %%ebx, %%eax\npop %%rbx\nret\n.cfi_endproc\n.size run, . - run\n",
                    code));
    put("main.c", "#include <stdio.h>\nint run(void);\nint main() { printf(\"%d\\n\", run()); }\n");
    must("gcc -O2 tiny.s main.c -z noexecstack -o app");
    const char *first_calls = record_unchanged("--mode startup", "./app");
    assert_string_equal(record_unchanged("--mode calls", "./app"), first_calls);
    for (int i = 0; i < FUNCTIONS; i++)
        assert_int_equal(calls_of("run.hud", format_text("f%d", i)), counts[i]);
}

TEST(goroutines_run_and_end)
{
    skip_if_sanitized();
    need("go");
    put("app.go", "package main\n"
                  "//go:noinline\n"
                  "func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }\n"
                  "func main() { sums := make(chan int)\n"
                  "  for i := 0; i < 50; i++ { go func() { sums <- fib(20) }() }\n"
                  "  for i := 0; i < 50; i++ { if <-sums != 6765 { panic(i) } } }\n");
    must("GOCACHE=$PWD/cache go build -o app app.go");
    assert_in_order(record_unchanged("--mode startup", "./app"), "main.main main.fib");
    record_unchanged("--mode calls", "./app");
    assert_int_equal(calls_of("run.hud", "main.fib"), 50 * 21891);
}

TEST(node_can_move_itself_to_huge_pages)
{
    skip_if_sanitized();
    need("node");
    record_unchanged("--stripped --mode startup", "node --use-largepages=silent -p '6 * 7'");
}

// Where the C library has no symbols, its clone() must be found all the same.
TEST_EACH(threads_are_counted_exactly_with_any_c_library, "gcc -static -s", "musl-gcc",
          "musl-gcc -static")
{
    skip_if_sanitized();
    need("musl-gcc");
    put("app.c", "#include <pthread.h>\nvoid step(void) {}\n"
                 "void *run(void *no) { for (int i = 0; i < 5000000; i++) step(); return no; }\n"
                 "int main(void) { pthread_t other; pthread_create(&other, 0, run, 0); run(0); "
                 "return pthread_join(other, 0); }\n");
    must("$EACH app.c -o app");
    assert_lacks(sh("huddle record --mode calls --stripped ./app").err, "tracer");
    assert_int_equal(
        number_from("huddle report app.hud --table calls --format tsv | cut -f3 | sort -rn"),
        10000000);
}

TEST(a_handler_returns_through_a_c_library_that_has_no_symbols)
{
    must("gcc -O2 -static -s -pthread $PROGRAMS/record/sigtrap.c -o app");
    record_unchanged("--stripped --mode startup", "./app in-handler");
    record_unchanged("--stripped --mode calls", "./app in-handler");
    record_unchanged("--stripped --mode branches --complete", "./app in-handler");
}
