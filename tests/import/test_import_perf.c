// perf.data and the text of `perf script`: real recordings, and made-up ones for what this needs
// special hardware or a phone to record.
#include "fixture.h"

#include "base/files/file.h"
#include "base/random.h"
#include "import/importer.h"

#include <fcntl.h>
#include <linux/perf_event.h>

#define SPIN "for (volatile long i = 0; i < 15000000; i = i + 1) {}"
#define PERF "HOME=$PWD perf"

static void build(const char *flags)
{
    put("lib.c", "void in_library(void) { " SPIN " }\n");
    put("app.cpp",
        "#include <pthread.h>\n#include <sys/wait.h>\n#include <unistd.h>\n"
        "extern \"C\" void in_library();\n"
        "namespace game { template <class T> void step(T, void (*)(int)) { " SPIN " } }\n"
        "extern \"C\" {\n"
        "inline __attribute__((always_inline)) void folded_in() { " SPIN " }\n"
        "void *in_thread(void *) { folded_in(); return 0; }\n"
        "void in_child() { " SPIN " }\n"
        "[[noreturn]] void leave() { " SPIN " _exit(0); }\n"
        "void after_exec() { leave(); }\n"
        "void never_called() {}\n"
        "}\n"
        "int main(int argc, char **) {\n"
        "  if (argc > 1) after_exec();\n"
        "  if (!fork()) { in_child(); execl(\"./other\", \"other\", \"x\", (char *)0); }\n"
        "  pthread_t thread; pthread_create(&thread, 0, in_thread, 0);\n"
        "  game::step(1L, 0); in_library(); pthread_join(thread, 0); wait(0);\n"
        "}\n");
    must("gcc -shared -fPIC lib.c -o libwork.so && gcc -g -fno-exceptions -pthread %s app.cpp "
         "-L. -lwork -Wl,-rpath,$PWD -o app && cp app other",
         flags);
}

// Each run of perf takes a second longer if it watches for BPF programs.
static void record(const char *options)
{
    need("perf");
    struct outcome outcome = sh(PERF " record -q --no-bpf-event %s ./app %s", options,
                                strstr(options, "-o -") ? "> perf.data" : "");
    if (outcome.status && sh("perf stat -e cpu-clock:u true").status)
        skip();
    assert_int_equal(outcome.status, 0);
}

// A line for each of the program's functions: module, name, samples and weight.
static const char *by_huddle(const char *command)
{
    struct outcome outcome = sh("%s --format tsv > table.tsv", command);
    assert_string_equal(outcome.err, "");
    return must("awk -F'\\t' '$1 ~ /^(app|other|libwork.so)$/ && $6 && $2 !~ /^\\[|@plt|^_init/ "
                "{print $1, $2, $6, $7}' table.tsv | sort");
}

static const char *by_perf(const char *event)
{
    const char *sums = must(
        PERF " script -i perf.data -G --no-demangle -F event,period,ip,sym,dso | "
             "awk '{gsub(/.*\\/|\\)/, \"\", $5)} $2 ~ /^%s/ && $5 ~ /^(app|other|libwork.so)$/ && "
             "$4 !~ /^\\[|@plt|^_init/ {n[$5 \" \" $4]++; w[$5 \" \" $4] += $1} "
             "END {for (f in n) printf \"%%s %%d %%.0f\\n\", f, n[f], w[f]}' | sort",
        event);
    assert_contains(sums, "app in_child ");
    assert_contains(sums, "other leave ");
    assert_contains(sums, "libwork.so in_library ");
    return sums;
}

TEST_EACH(samples_are_those_that_perf_finds, "-g", "-z -m 8", "-c 300000", "-o -", "-z -g -o -",
          "--buildid-mmap --sample-cpu -d")
{
    build(each_is("-c 300000") ? "-no-pie" : "-pie");
    record(format_text("-e cpu-clock %s", getenv("EACH")));
    const char *truth = by_perf("");
    assert_string_equal(by_huddle("huddle report perf.data"), truth);
    assert_string_equal(by_huddle("cat perf.data | huddle report -"), truth);
}

TEST_EACH(events_have_their_own_layouts, "-o perf.data", "-o -")
{
    build("");
    record(format_text("-e cpu-clock/call-graph=fp/ -e task-clock/period=400000,name=slow/ "
                       "-e dummy %s",
                       getenv("EACH")));
    assert_string_equal(by_huddle("huddle report perf.data --perf-event slow"), by_perf("slow"));
    const char *warning = sh("huddle report perf.data").err;
    assert_contains(warning, "several events");
    assert_lacks(warning, "dummy");
    assert_refused(sh("huddle report perf.data --perf-event cycles"), "perf.data", "no samples");
}

TEST(stacks_threads_and_times_are_kept)
{
    build("");
    record("-e cpu-clock:u -g");
    const char *stacks = must("huddle export perf.data --to folded -o stacks && cat stacks");
    assert_contains(stacks, ";main;in_library ");
    assert_contains(stacks, ";main;after_exec;leave "); // whose return address is in the next
    assert_lacks(stacks, "never_called");

    must(PERF " script --ns > text");
    CLEANUP(profile) struct profile from_data = {0}, from_text = {0};
    CLEANUP(import_session) struct import_session session = {.symbols = &(struct symbol_search){0}};
    assert_ok(profile_read("perf.data", &session, &from_data));
    assert_ok(profile_read("text", &session, &from_text));
    assert_int_equal(arrlen(from_data.samples), arrlen(from_text.samples));
    for (size_t i = 0; i < arrlenu(from_data.samples); i++) {
        assert_int_equal(from_data.samples[i].thread, from_text.samples[i].thread);
        assert_int_equal(from_data.samples[i].time_ns, from_text.samples[i].time_ns);
    }
}

TEST(the_text_reads_the_same_with_any_fields)
{
    static const char *const options[] = {
        "",
        "-G",
        "--header --show-mmap-events --show-task-events",
        "--no-demangle -F comm,pid,tid,time,period,event,ip,sym,symoff,dso",
        "-F time,period,ip,sym,dso -G",
        "-F +srcline",
        "-F +srcline -G",
        "-F -time",
        "-F -time -G",
        "-F comm,period,ip,sym,dso",
        "-F period,ip,sym,dso -G",
        "-F tid,period,event,ip,sym,dso,srcline",
        "-F +misc,+insn,+insnlen",
        "-F +misc,+insn,+insnlen -G",
        "-F comm,period,ip,sym,dso,insn",
    };
    build("");
    record("-e cpu-clock -c 1000000 -g");
    const char *truth = by_perf("");
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        must(PERF " script %s > text", options[i]);
        assert_string_equal(by_huddle("huddle report text"), truth);
    }
    const char *counts =
        "huddle report text --format tsv | awk -F'\\t' '$2 ~ /^in_/ && $6 {print $2, $6}' | sort";
    must(PERF " script > text");
    truth = must("%s", counts);
    static const char *const sparse[] = {"ip,sym", "ip,sym -G", "comm,tid,ip,sym",
                                         "comm,ip,sym -G"};
    for (size_t i = 0; i < COUNT_OF(sparse); i++) {
        must(PERF " script -F %s > text", sparse[i]);
        struct outcome outcome = sh("huddle report text --format json | jq -r "
                                    "'map(select(.function[:3] == \"in_\" and .samples > 0) | "
                                    "\"\\(.function) \\(.samples)\") | sort[]'");
        assert_string_equal(outcome.err, "");
        assert_string_equal(outcome.out, truth);
    }
}

static void assert_stacks(const char *input, const char *expected)
{
    struct outcome outcome = sh("huddle export %s --to folded | LC_ALL=C sort", input);
    assert_string_equal(outcome.err, "");
    assert_string_equal(outcome.out, expected);
}

TEST(a_frame_or_a_whole_stack_can_be_empty)
{
    put("text", "app 1 1.1: 1 cycles:\n\t1130 draw (/no/app)\n\t               0\n\n"
                "app 1 1.2: 1 cycles:\n\t1130 draw (/no/app)\n\t               0  ()\n\n"
                "app 1 1.3: 1 cycles:\n\n");
    assert_stacks("text", "[unknown] 1\n[unknown];draw 2\n");
}

TEST_EACH(a_physical_address_is_no_frame_and_no_sample, "1.5:", "")
{
    put("text", format_text("app  7 %s          1 page-faults:\n\t            1130 draw (/no/app)\n"
                            "       1f3a42000 4K\n",
                            getenv("EACH")));
    assert_stacks("text", "draw 1\n");
}

TEST(the_data_of_a_tracepoint_is_no_frame)
{
    put("simpleperf", "app\t7/7 [001] 1.000001: 1 syscalls:sys_enter_read:\n"
                      "\t            1130 load (/no/app)\n"
                      "\ttracing data:\n\t\tfd : 3\n\t\tbuf : 1234\n\t\tcount : 8\n\n");
    assert_stacks("simpleperf", "load 1\n");
    put("perf", "  app 7 [001] 1.000001: syscalls:sys_enter_read: fd: 0x00000003, count: 0x8"
                "             1130 load+0x4 (/no/app)\n");
    assert_stacks("perf", "load 1\n");
}

TEST(deferred_frames_join_their_samples_in_the_text)
{
    put("text", "app 7 1.1: 9 cycles:\n\tffffffff81000010 vfs_read ([kernel.kallsyms])\n"
                "\t       b00000006 (cookie) ([unknown])\n\n"
                "app 7 1.2: DEFERRED CALLCHAIN [cookie: b00000006]\n"
                "\t1130 load (/no/app)\n\t1190 main (/no/app)\n\n");
    assert_stacks("text", "main;load;vfs_read 1\n");
}

TEST(stacks_that_need_unwinding_are_left_to_perf)
{
    build("");
    record("-e cpu-clock:u -c 1000000 --call-graph dwarf,1024");
    const char *truth = by_perf("");
    assert_contains(sh("huddle report perf.data").err, "perf script");
    assert_string_equal(by_huddle("huddle report perf.data 2> warning"), truth);
    must(PERF " script -F +srcline > text");
    assert_string_equal(by_huddle("huddle report text"), truth);
}

TEST(a_frame_that_is_only_inlined_is_not_its_caller)
{
    put("text", "app 1 1.5: 1 cycles:\n\t1130 clone+0x3 (inlined)\n\t1190 main+0x9 (/no/app)\n\n");
    assert_contains(must("huddle export text --to folded -o stacks && cat stacks"), "main;clone 1");
}

TEST(only_the_recorded_build_gives_names)
{
    build("");
    record("-e cpu-clock");
    const char *truth = by_perf("");
    must("mkdir kept empty && mv app kept/renamed && rm other && "
         "objcopy --only-keep-debug kept/renamed app.dbg && "
         "echo 'char pad[1]; int main() {}' | gcc -xc - -o app");
    assert_string_equal(by_huddle("HOME=$PWD huddle report perf.data"), truth);
    assert_string_equal(by_huddle("huddle report perf.data --symbols kept"), truth);
    must("huddle merge perf.data --binary kept/renamed -o run.hud");
    assert_contains(by_huddle("huddle report run.hud"), "app in_child ");
    assert_string_equal(by_huddle("huddle report perf.data --symbols app.dbg"), truth);
    struct outcome outcome = sh("HOME=$PWD/empty huddle report perf.data");
    assert_contains(outcome.err, "app is not the build");
    assert_contains(outcome.err, "other, which is not at hand");
    assert_contains(outcome.out, "[app]");
    assert_lacks(outcome.out, " main\n");
}

TEST(a_stripped_program_is_named_later)
{
    build("");
    must("mkdir kept && cp app kept && strip app other");
    record("-e cpu-clock");
    must("huddle merge perf.data -o run.hud && mv perf.data first.data && rm -r .debug");
    assert_lacks(must("huddle report run.hud"), "in_child");
    assert_contains(must("huddle report run.hud --symbols kept"), "in_child");
    must("huddle order first.data --symbols kept && grep -x in_child app.linkorder.txt");
}

static void import_quietly(const char *path)
{
    AUTO_CLOSE int saved = dup(STDERR_FILENO), sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    CLEANUP(profile) struct profile profile = {0};
    CLEANUP(import_session) struct import_session session = {.symbols = &(struct symbol_search){0}};
    dup2(sink, STDERR_FILENO);
    bool is_read = succeeded(profile_read(path, &session, &profile));
    dup2(saved, STDERR_FILENO);
    EACH (sample, profile.samples)
        assert_true(!is_read || sample->frame < arrlenu(profile.frames));
}

static void damage_at_random(int rounds)
{
    struct random random = {1};
    for (int round = 0; round < rounds; round++) {
        AUTO_ARRAY uint8_t *bytes = NULL;
        assert_ok(file_read("perf.data", 1 << 24, &bytes));
        size_t size = arrlenu(bytes), reach = round % 2 ? size : MIN(size, 512);
        for (int i = 0; i < 4; i++)
            bytes[8 + random_below(&random, reach - 8)] = (uint8_t)random_next(&random);
        unlink("damaged");
        AUTO_CLOSE int fd = open("damaged", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        assert_true(fd_write(fd, bytes, round % 5 ? size : random_below(&random, size)));
        import_quietly("damaged");
    }
}

TEST_EACH(damage_is_survived, "-g", "-z")
{
    build("");
    record(format_text("-e cpu-clock:u -c 1000000 %s", getenv("EACH")));
    damage_at_random(60);
}

TEST_EACH(threads_are_named, "perf.data", "text")
{
    build("");
    record("-e cpu-clock");
    must(PERF " script -F +pid > text && huddle export $EACH --to chrome -o out.json");
    assert_string_equal(must("jq -c '[.. | objects | select(.name == \"thread_name\").args.name] | "
                             "unique' out.json"),
                        "[\"app\",\"other\"]\n");
}

TEST(a_cut_or_unfinished_file_keeps_its_whole_records)
{
    build("");
    record("-e cpu-clock");
    long end = (long)number_from("od -An -tu8 -j40 -N16 perf.data | awk '{print $1 + $2}'");
    must("head -c %ld perf.data > cut && head -c %ld perf.data > killed && head -c 60 cut > stub "
         "&& dd if=/dev/zero of=killed bs=1 seek=48 count=8 conv=notrunc",
         end - 3, end);
    assert_contains(sh("huddle report cut").err, "cut is cut short or damaged at byte ");
    assert_contains(sh("huddle report killed").err, format_text("up to byte %ld", end));
    const char *truth = by_perf("");
    assert_string_equal(by_huddle("huddle report cut 2> warning"), truth);
    assert_string_equal(by_huddle("huddle report killed 2> warning"), truth);
    assert_refused(sh("huddle report stub"), "stub", "header");
    put("swapped", "2ELIFREP........");
    assert_refused(sh("huddle report swapped"), "swapped", "big-endian");
}

TEST_EACH(of_recordings_that_are_joined_the_first_is_read_with_a_warning, "", "-o -")
{
    build("");
    record(format_text("-e cpu-clock %s", getenv("EACH")));
    const char *first = by_huddle("huddle report perf.data");
    must("cat perf.data perf.data > both");
    assert_string_equal(by_huddle("huddle report both 2> warning"), first);
    assert_contains(must("cat warning"), format_text("another recording joined on at byte %.0f;",
                                                     number_from("wc -c < perf.data")));
}

// Made-up recordings, of one process that has one file mapped.

enum {
    PROCESS = 7,
    BASE = 0x10000000,
    ROUND = 68,
    FEATURE = 80,
};

#define IN_KERNEL 0xffffffff81000010
#define WORDS(...) (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__})

static void add_record(uint8_t **file, uint32_t type, const void *body, size_t size)
{
    struct perf_event_header header = {type, PERF_RECORD_MISC_USER, (uint16_t)(8 + size)};
    write_bytes(file, &header, sizeof header);
    write_bytes(file, body, size);
}

static void add_event(uint8_t **file, struct perf_event_attr attr, uint64_t id)
{
    attr.size = sizeof attr;
    attr.sample_period = 10;
    attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr.sample_id_all = 1;
    AUTO_ARRAY uint8_t *body = NULL;
    write_bytes(&body, &attr, sizeof attr);
    write_uint(&body, id, 8);
    add_record(file, 64, body, arrlenu(body));
}

static uint8_t *begin_file_with(struct perf_event_attr attr)
{
    uint8_t *file = NULL;
    write_bytes(&file, "PERFILE2", 8);
    write_uint(&file, 16, 8);
    add_event(&file, attr, 1);
    return file;
}

static uint8_t *begin_file(uint64_t more_fields)
{
    return begin_file_with((struct perf_event_attr){.sample_type = more_fields});
}

static void add_kernel_sample(uint8_t **file, const void *body, size_t size)
{
    size_t misc = arrlenu(*file) + offsetof(struct perf_event_header, misc);
    add_record(file, PERF_RECORD_SAMPLE, body, size);
    (*file)[misc] = PERF_RECORD_MISC_KERNEL;
}

static void add_mapping(uint8_t **file, const char *path, uint64_t time)
{
    AUTO_ARRAY uint8_t *body = NULL;
    write_bytes(&body, WORDS(PROCESS, BASE, 1 << 20, 0));
    write_string(&body, path);
    write_bytes(&body, WORDS(PROCESS, time));
    add_record(file, PERF_RECORD_MMAP, body, arrlenu(body));
}

static uint64_t address_of(const char *function)
{
    return BASE + strtoull(must("nm app | grep ' %s$'", function), NULL, 16);
}

TEST(a_mapping_may_come_a_round_after_its_samples)
{
    build("-pie -fuse-ld=bfd");
    uint64_t address = address_of("in_child");
    AUTO_ARRAY uint8_t *file = begin_file(0);
    add_record(&file, PERF_RECORD_SAMPLE, WORDS(address, PROCESS, 100));
    add_record(&file, PERF_RECORD_SAMPLE, WORDS(address, PROCESS, 300));
    add_record(&file, ROUND, WORDS(0));
    add_mapping(&file, must("printf %%s $PWD/app"), 200);
    add_record(&file, PERF_RECORD_LOST, WORDS(0, 1234));
    add_record(&file, ROUND, WORDS(0));
    assert_ok(file_write("perf.data", file, arrlenu(file)));
    assert_string_equal(by_huddle("huddle report perf.data 2> warning"), "app in_child 1 10\n");
    assert_contains(must("cat warning"), "1,234 records");
}

TEST(branches_to_the_start_of_a_function_are_calls)
{
    build("-pie -fuse-ld=bfd");
    uint64_t caller = address_of("main"), callee = address_of("in_child");
    AUTO_ARRAY uint8_t *file = begin_file(PERF_SAMPLE_BRANCH_STACK);
    add_mapping(&file, must("printf %%s $PWD/app"), 1);
    add_record(&file, PERF_RECORD_SAMPLE,
               WORDS(caller, PROCESS, 2, 3, callee + 9, caller + 9, 0, callee + 5, callee, 0,
                     caller + 4, callee, 0));
    assert_ok(file_write("perf.data", file, arrlenu(file)));
    const char *calls = must("huddle report perf.data --table calls --format csv | tail -n +2");
    assert_contains(calls, "main,");
    assert_contains(calls, "in_child,1");
    assert_string_equal(strchr(calls, '\n'), "\n");
    damage_at_random(200);
}

TEST_EACH(simpleperf_has_its_own_symbols, "struct", "message")
{
    // /a/x.so is an ELF file with code at 0x50 from offset 0x10, and `draw` from 0x60 to 0x68.
    static const char as_struct[] = "/a/x.so\0\2\0\0\0\x50\0\0\0\0\0\0\0\1\0\0\0"
                                    "\x60\0\0\0\0\0\0\0\10\0\0\0draw\0\x10\0\0\0\0\0\0\0";
    static const char as_message[] = "\12\7/a/x.so\20\2\30\x50"
                                     "\42\14\10\x60\20\10\32\6draw@V\62\2\10\x10";
    bool is_struct = each_is("struct");
    size_t size = (is_struct ? sizeof as_struct : sizeof as_message) - 1;
    AUTO_ARRAY uint8_t *feature = NULL;
    write_uint(&feature, is_struct ? 128 : 132, 8);
    write_uint(&feature, size, 4);
    write_bytes(&feature, is_struct ? as_struct : as_message, size);
    AUTO_ARRAY uint8_t *file = begin_file(0);
    add_record(&file, FEATURE, feature, arrlenu(feature));
    add_mapping(&file, "/a/x.so", 1);
    add_record(&file, PERF_RECORD_SAMPLE, WORDS(BASE + 0x27, PROCESS, 2));
    add_record(&file, PERF_RECORD_SAMPLE, WORDS(BASE + 0x28, PROCESS, 3));
    assert_ok(file_write("perf.data", file, arrlenu(file)));
    assert_string_equal(must("huddle export perf.data --to folded -o stacks && sort stacks"),
                        "[x.so] 1\ndraw 1\n");
    damage_at_random(300);
}

TEST(the_cpus_stack_of_calls_replaces_a_walk_of_frame_pointers)
{
    build("-pie -fuse-ld=bfd");
    uint64_t outer = address_of("main") + 4, middle = address_of("after_exec") + 4,
             inner = address_of("leave"), stale = address_of("never_called") + 2;
    AUTO_ARRAY uint8_t *file = begin_file_with((struct perf_event_attr){
        .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK,
        .branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK});
    add_mapping(&file, must("printf %%s $PWD/app"), 1);
    add_record(&file, PERF_RECORD_SAMPLE,
               WORDS(inner, PROCESS, 2, 3, PERF_CONTEXT_USER, inner, stale, 2, middle, inner, 0,
                     outer, middle - 4, 0));
    add_kernel_sample(&file, WORDS(IN_KERNEL, PROCESS, 3, 5, PERF_CONTEXT_KERNEL, IN_KERNEL,
                                   PERF_CONTEXT_USER, inner, stale, 2, middle, inner, 0, outer,
                                   middle - 4, 0));
    add_kernel_sample(&file, WORDS(IN_KERNEL, PROCESS, 4, 2, PERF_CONTEXT_KERNEL, IN_KERNEL, 1,
                                   outer, middle - 4, 0));
    assert_ok(file_write("perf.data", file, arrlenu(file)));
    assert_stacks("perf.data", "main;after_exec;[kernel.kallsyms] 1\nmain;after_exec;leave 1\n"
                               "main;after_exec;leave;[kernel.kallsyms] 1\n");
}

TEST(deferred_user_frames_join_the_samples_of_their_cookie)
{
    enum {
        USER_CHAIN = 22
    };
    const uint64_t deferred = (uint64_t)-640, one = PROCESS | 7ULL << 32,
                   other = PROCESS | 8ULL << 32;
    build("-pie -fuse-ld=bfd");
    uint64_t outer = address_of("main") + 4, inner = address_of("in_child"),
             lost = address_of("leave");
    AUTO_ARRAY uint8_t *file = begin_file(PERF_SAMPLE_CALLCHAIN);
    add_mapping(&file, must("printf %%s $PWD/app"), 1);
    add_record(&file, PERF_RECORD_SAMPLE, WORDS(lost, one, 2, 2, deferred, 0xa0));
    add_kernel_sample(&file,
                      WORDS(IN_KERNEL, one, 3, 4, PERF_CONTEXT_KERNEL, IN_KERNEL, deferred, 0xa1));
    add_record(&file, PERF_RECORD_SAMPLE, WORDS(inner, other, 4, 2, deferred, 0xb1));
    add_record(&file, USER_CHAIN, WORDS(0xa1, 1, outer, one, 5));
    add_kernel_sample(&file,
                      WORDS(IN_KERNEL, one, 6, 4, PERF_CONTEXT_KERNEL, IN_KERNEL, deferred, 0xa1));
    add_record(&file, USER_CHAIN, WORDS(0xb1, 2, inner, outer, other, 7));
    add_kernel_sample(
        &file, WORDS(IN_KERNEL, other, 8, 4, PERF_CONTEXT_KERNEL, IN_KERNEL, deferred, 0xb2));
    assert_ok(file_write("perf.data", file, arrlenu(file)));
    assert_stacks("perf.data",
                  "[kernel.kallsyms] 1\nleave 1\nmain;[kernel.kallsyms] 2\nmain;in_child 1\n");
    damage_at_random(100);
}

TEST(simpleperfs_tracepoints_have_names_and_its_waits_are_no_work)
{
    static const char facts[] = "\x81\0\0\0\0\0\0\0event_type_info\0cpu-clock,1,0\nsched:sched_"
                                "switch,2,45\0trace_offcpu\0true";
    AUTO_ARRAY uint8_t *file = begin_file_with(
        (struct perf_event_attr){PERF_TYPE_SOFTWARE, .sample_type = PERF_SAMPLE_ID});
    add_event(&file,
              (struct perf_event_attr){PERF_TYPE_TRACEPOINT, .config = 45,
                                       .sample_type = PERF_SAMPLE_ID | PERF_SAMPLE_RAW},
              2);
    add_record(&file, FEATURE, facts, sizeof facts);
    add_record(&file, 66, WORDS(12, 0)); // the formats of tracepoints, within the record
    add_kernel_sample(&file, WORDS(IN_KERNEL, PROCESS, 2, 1));
    add_kernel_sample(&file, WORDS(IN_KERNEL, PROCESS, 3, 2, 4));
    add_kernel_sample(&file, WORDS(IN_KERNEL, PROCESS, 4, 2, 4));
    assert_ok(file_write("perf.data", file, arrlenu(file)));
    const char *row = "--format json | jq -cj 'map([.samples, .weight_unit])'";
    assert_string_equal(must("huddle report perf.data %s", row), "[[1,\"ns\"]]");
    assert_string_equal(must("huddle report perf.data --perf-event sched:sched_switch %s", row),
                        "[[2,\"sched:sched_switch\"]]");
}
