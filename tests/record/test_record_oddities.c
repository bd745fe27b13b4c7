// Programs, processes and kernels that are not the usual ones.
#include "survival.h"

#include <signal.h>

TEST_EACH(a_file_that_is_no_linux_program_never_reaches_the_shell, "record ./other", "record other",
          "record --heap ./other", "compare ./other true", "relink --orders . -- ./other")
{
    must("printf '\\317\\372\\355\\376\\7\\0\\0\\1\\ntouch ran\\n' > other && chmod +x other");
    assert_refused(sh("PATH=$PWD:$PATH huddle $EACH"), "other", "not a Linux program");
    must("test ! -e ran");
}

TEST(a_script_needs_no_first_line_and_may_have_data_after_it)
{
    must("printf 'touch ran; exit\\n\\0\\1' > other && chmod +x other && huddle record ./other");
    must("test -e ran");
}

TEST(an_ifunc_lends_its_name_to_no_resolver)
{
    put("lib.c", "static int quick(int x) { return x + 1; }\n"
                 "static void *choose(void) { return quick; }\n"
                 "int blend(int) __attribute__((ifunc(\"choose\")));\n");
    put("app.c", "int blend(int); int main(void) { int x = 0; while (x < 70) x = blend(x); }\n");
    must("gcc -shared -fPIC lib.c -o lib.so && gcc app.c ./lib.so -o app && "
         "huddle record --mode calls ./app");
    assert_int_equal(calls_of("app.hud", "quick"), 70);
    assert_int_equal(calls_of("app.hud", "choose"), 1);
    assert_absent(first_calls_in("app.hud"), "blend");
}

TEST_EACH(a_process_is_attached_to_after_its_first_thread_has_ended, "startup", "calls", "samples",
          "branches")
{
    put("app.c", "#include <pthread.h>\n#include <sys/prctl.h>\n#include <unistd.h>\n"
                 "void leaf(void) { for (volatile int i = 0; i < 100000; i++); }\n"
                 "void *work(void *unused) { while (access(\"stop\", F_OK)) leaf(); return 0; }\n"
                 "int main(void) { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); pthread_t thread;\n"
                 "pthread_create(&thread, 0, work, 0); pthread_exit(0); }\n");
    must("gcc -pthread app.c -o app");
    pid_t app = start("./app");
    await("grep -q zombie /proc/%d/status", app);
    assert_contains(
        must("huddle record --mode $EACH --pid %d --for 0.3 && huddle report app.hud", app),
        "leaf");
    put("stop", "");
    assert_int_equal(finish(app).status, 0);
}

// As node does it for huge pages: by way of a copy, and fresh memory at the old address.
TEST_EACH(code_that_is_copied_back_in_place_keeps_its_names, "startup", "calls", "samples")
{
    put("app.c",
        "#include <string.h>\n#include <sys/mman.h>\nint main(void);\n"
        "__attribute__((aligned(4096))) void spin(void) { for (volatile int i = 0; i < 999999; "
        "i++); }\n"
        "__attribute__((aligned(4096))) int main(void) { static char copy[4096];\n"
        "memcpy(copy, spin, 4096); mmap(spin, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,\n"
        "MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0); memcpy(spin, copy, 4096);\n"
        "mprotect(spin, 4096, PROT_READ | PROT_EXEC); for (int i = 0; i < 100; i++) spin(); }\n");
    must("gcc -w -fno-toplevel-reorder app.c -o app && huddle record --mode $EACH ./app");
    assert_contains(must("huddle report app.hud"), "spin");
    if (each_is("calls"))
        assert_int_equal(calls_of("app.hud", "spin"), 100);
}

static void use_another_kernel(void)
{
    skip_if_sanitized();
    must("gcc -D_GNU_SOURCE -shared -fPIC $PROGRAMS/record/other_kernel.c -o kernel.so -ldl");
}

TEST_EACH(a_kernel_may_refuse_writes_through_proc, "startup", "calls", "calls --until cool_down")
{
    use_another_kernel();
    must("gcc -O2 -pthread $PROGRAMS/workers.c -o app && "
         "LD_PRELOAD=./kernel.so huddle record --mode $EACH -o run.hud ./app threads");
    assert_in_order(first_calls_in("run.hud"), "main work forward leaf cool_down");
    if (!each_is("startup"))
        assert_int_equal(calls_of("run.hud", "leaf"), each_is("calls") ? 3000001 : 2500000);
}

TEST(a_hybrid_cpu_is_counted_on_every_kind_of_core)
{
    use_another_kernel();
    mount_in_memory("/sys/bus/event_source/devices", "tmpfs", "");
    must("cd /sys/bus/event_source/devices && mkdir cpu_core cpu_atom && "
         "touch cpu_core/cpus cpu_atom/cpus && echo 4 > cpu_core/type && echo 10 > cpu_atom/type");
    double count = number_from("LD_PRELOAD=./kernel.so huddle compare --budget 1ms --format json "
                               "true true | jq .baseline.metrics.instructions.median");
    assert_int_equal(umount2("/sys/bus/event_source/devices", MNT_DETACH), 0);
    assert_int_equal(count, 1000);
}
