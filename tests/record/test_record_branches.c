// `record --mode branches`, and what BOLT and Clang make of it.
#include "fixture.h"

#include "capture/capture.h"
#include "record/branches/branch_records.h"

static const char loop[] =
    "volatile int n; __attribute__((noinline)) static void rare(void) { n--; }\n"
    "__attribute__((noinline)) void work(int i) {\n"
    "    if (i % 100 == 0)\n"
    "        rare();\n"
    "    n++;\n"
    "}\n"
    "__attribute__((noinline)) void once(void) { n = 0; }\n"
    "int main(void) { for (int i = 0; i < ROUNDS; i++) work(i); once(); }\n";

// The newest one that is installed, or the test is skipped.
static const char *llvm_tool(const char *name)
{
    const char *path =
        must("ls /usr/bin/%s /usr/bin/%s-[0-9]* | sort -V | tail -1 | tr -d '\\n'", name, name);
    if (!*path)
        lack("an LLVM tool");
    return path;
}

TEST(faults_come_from_the_programs_own_instructions)
{
    must("gcc -O2 $PROGRAMS/record/faults.c -o app");
    assert_in_order(record_unchanged("--mode branches --complete", "./app"),
                    "loads on_fault divides");
}

TEST(a_sigtrap_handler_survives_threads_that_block_it)
{
    must("gcc -O2 -pthread $PROGRAMS/record/sigtrap.c -o app");
    record_unchanged("--mode branches --complete", "./app in-company");
}

TEST_EACH(a_program_that_rewrites_its_code_is_let_go, "calls", "branches --complete")
{
    must("gcc -O2 $PROGRAMS/record/rewrite.c -o app");
    struct outcome outcome = sh("huddle record --mode $EACH ./app");
    assert_string_equal(outcome.out, "1\n2\n3\n4\n");
    assert_contains(outcome.err, "rewrites its code");
}

TEST(cramped_assembly_runs_as_it_does_natively)
{
    must("gcc -O2 $PROGRAMS/record/cramped.c -o app");
    record_unchanged("--mode branches --complete", "./app");
    assert_true(number_from("huddle report run.hud --format csv | grep ,tiny, | cut -d, -f5") ==
                6500);
}

TEST_EACH(a_complete_trace_is_exact_in_company, "threads", "forks", "alarms")
{
    must("gcc -O2 -pthread $PROGRAMS/workers.c -o app && huddle record --mode branches --complete "
         "./app $EACH");
    assert_true(calls_of("app.hud", "work") >= 2);
    assert_true(calls_of("app.hud", "forward") == calls_of("app.hud", "work") * 500000);
    assert_true(
        number_from("huddle report app.hud --table calls --format csv | grep ^forward,leaf, | "
                    "cut -d, -f3") == calls_of("app.hud", "forward"));
}

TEST(bursts_keep_the_proportions_and_give_an_order)
{
    put("app.c", loop);
    must("gcc -O2 -DROUNDS=100000000 app.c -o app && huddle record --mode branches --burst 50000 "
         "./app");
    assert_in_range(calls_of("app.hud", "work"), 10000, 99000000);
    assert_in_range(calls_of("app.hud", "work") / calls_of("app.hud", "rare"), 90, 110);
    must("huddle order app.hud --goal speed && grep -x once app.linkorder.txt");
    assert_contains(must("huddle export app.hud --to bolt"), " 1 once 0 0 1\n");
}

TEST_EACH(bolt_accepts_the_whole_profile, "gcc", "clang")
{
    const char *bolt = llvm_tool("llvm-bolt");
    put("app.c", loop);
    must("$EACH -O2 -DROUNDS=5000 -Wl,-q app.c -o app && huddle record --mode branches --complete "
         "./app "
         "&& huddle merge app.hud app.hud -o twice.hud && huddle export twice.hud --to bolt -o "
         "app.fdata");
    const char *said = must("%s app -o bolted -data app.fdata -reorder-blocks=ext-tsp -print-cfg "
                            "-print-only='work,rare.*' 2>&1 && ./bolted",
                            bolt);
    assert_contains(said, "Exec Count  : 10000");
    assert_contains(said, "Exec Count  : 100\n");
    assert_contains(said, "count: 9900)");
    assert_lacks(said, "invalid");
}

TEST(bolt_accepts_plain_samples)
{
    const char *bolt = llvm_tool("llvm-bolt");
    put("app.c", loop);
    must("gcc -O2 -DROUNDS=100000000 -Wl,-q app.c -o app && huddle record --mode samples ./app && "
         "for again in 1 2; do huddle export app.hud --to bolt -o app.fdata; done");
    const char *said = must("%s app -o bolted -data app.fdata 2>&1", bolt);
    assert_contains(said, "no LBR");
    assert_lacks(said, "INFO: 0 out of");
}

TEST(clang_takes_its_branch_weights_from_the_autofdo_profile)
{
    llvm_tool("llvm-profgen");
    put("app.c", loop);
    const char *compile =
        "clang -O2 -DROUNDS=5000 -gline-tables-only -fdebug-info-for-profiling app.c";
    must("%s -o app && huddle record --mode branches --complete ./app && "
         "for again in 1 2; do huddle export app.hud --to autofdo -o app.prof; done",
         compile);
    assert_contains(must("cat app.prof"), " rare:50\n");
    assert_contains(must("%s -fprofile-sample-use=app.prof -S -emit-llvm -o -", compile),
                    "branch_weights");
}

static uint64_t address_of(const char *label)
{
    return strtoull(must("nm app | grep ' %s$'", label), NULL, 16);
}

// No test machine need have the hardware, so the records are written out here.
TEST(the_cpus_branch_records_give_the_same_edges_as_following)
{
    put("app.s", ".globl main; .type main, @function; main: .cfi_startproc; mov $2, %ecx\n"
                 "again: dec %ecx; back: jnz again; out: call leaf; after: ret\n"
                 ".cfi_endproc; .size main, . - main; .type leaf, @function\n"
                 "leaf: xor %eax, %eax; done: ret; .size leaf, . - leaf\n");
    must("gcc -no-pie -Wl,-z,noexecstack app.s -o app && huddle record --mode branches --complete "
         "./app");

    CLEANUP(profile) struct profile profile = {.mode = "branches"};
    CLEANUP(module_table)
    struct module_table module_table = {&(struct record_options){MODE_BRANCHES}, &profile};
    struct module *module = module_table_module(&module_table, "app");
    AUTO_ARRAY struct region *map = NULL;
    arrput(map, ((struct region){1, UINT32_MAX, 0, module}));
    static const char *const newest_first[][2] = {
        {"done", "after"}, {"out", "leaf"}, {"back", "again"}};
    AUTO_ARRAY struct taken_branch *taken = NULL;
    for (size_t i = 0; i < COUNT_OF(newest_first); i++)
        arrput(taken, ((struct taken_branch){address_of(newest_first[i][0]),
                                             address_of(newest_first[i][1])}));
    arrput(taken, ((struct taken_branch){0, address_of("main")}));
    CLEANUP(branch_records) struct branch_records records = {{&module_table}};
    branch_records_add(&records, map, taken);
    assert_ok(capture_write("hardware.hud", &profile));

    const char *edges = "--to bolt | grep '^1 main' | sort";
    assert_true(number_from("huddle export hardware.hud %s | wc -l", edges) == 4);
    assert_string_equal(must("huddle export hardware.hud %s", edges),
                        must("huddle export app.hud %s", edges));
}

TEST(an_export_needs_branches_and_the_recorded_build)
{
    put("app.c", loop);
    must("gcc -O2 -DROUNDS=5 app.c -o app && huddle record -o first.hud ./app && "
         "huddle record --mode branches --complete ./app");
    assert_refused(sh("huddle export first.hud --to bolt"), "first.hud", "--mode branches");
    assert_refused(sh("huddle export app.hud --to autofdo"), "app", "-gline-tables-only");
    must("mv app moved && gcc -O1 -DROUNDS=6 app.c -o app");
    assert_refused(sh("huddle export app.hud --to bolt"), "app", "not the build");
    must("huddle export app.hud --to bolt --binary moved");
}
