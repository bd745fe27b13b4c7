// Faults that other layers and capture tools have had, and what our own layer promises.
#include "gpu.h"

#define MOCKED "VK_ADD_LAYER_PATH=$BUILD/gpu VK_INSTANCE_LAYERS=VK_LAYER_TEST_mock "

TEST(validation_is_beneath_the_layer_and_would_complain)
{
    need_lavapipe();
    const char *invalid = "$BUILD/gpu/faults invalid --frames 2 | grep -c '^VUID.*lineWidth'";
    assert_int_equal(number_from(VALIDATED "%s", invalid), 1);
    // Only from beneath can it see the command again in our repeats.
    assert_true(number_from(VALIDATED "huddle record --submit 2 -o run.hud -- %s", invalid) > 1);
}

TEST(repeats_do_not_blend_or_count_again)
{
    assert_contains(analyze("--submit 2 --repeats 5", "faults blending --frames 2"),
                    "frame 2: corner 0.5, count 1,");
    assert_string_equal(corners(), " 0.25 0.5 ");
    assert_string_equal(of_draws(".runs"), " 5 5 ");
}

TEST_EACH(each_execution_of_a_command_buffer_is_an_event, "two-passes", "two-passes --dynamic",
          "twice-in-a-call", "whole-passes --dynamic", "primary-twice")
{
    analyze_example("faults $EACH", each_is("primary-twice") ? 3 : 1);
    assert_string_equal(corners(), " 0.25 0.5 ");
}

TEST_EACH(ignored_pointers_are_not_followed, "inheritance", "in-update", "in-push", "state",
          "families")
{
    analyze_example("faults ignored-$EACH", each_is("inheritance") ? 3 : 1);
    assert_string_equal(corners(), " 0.25 0.5 ");
}

TEST(images_of_least_usage_are_made_and_transient_ones_read)
{
    assert_contains(analyze_example("usages all", 1), "made ");
    assert_pictures_equal_cuts("usages all");
}

TEST(usage_is_added_only_where_the_driver_allows_it)
{
    need_lavapipe();
    const char *alone = must(MOCKED "$BUILD/gpu/usages all");
    assert_lacks(alone, "mock:");
    assert_string_equal(must(MOCKED "huddle record --submit 2 -o run.hud -- $BUILD/gpu/usages all"),
                        alone);
    assert_string_equal(corners(), " 0.25 0.5 ");
    assert_lacks(ask("pictures", ".[].image"), "Scratch");
    assert_contains(all_notes(), "Scratch");
}

TEST_EACH(a_wait_may_be_submitted_before_its_signal, "", "--late")
{
    analyze_example("faults timeline $EACH", 3);
    assert_string_equal(of_draws(".kind"), " draw draw ");
    assert_contains(all_notes(), "repeats were skipped");
}

// Without validation, which now and then times out if the waiter wakes before it notes the signal.
TEST(a_waiting_thread_does_not_shut_out_the_one_that_signals)
{
    need_lavapipe();
    const char *program = "$BUILD/gpu/faults timeline-threads";
    assert_string_equal(
        must("timeout -s KILL 60 huddle record --submit 2 --submits 3 -o run.hud -- %s", program),
        must("%s", program));
    assert_contains(all_notes(), "repeats were skipped");
}

TEST(what_could_not_be_waited_for_is_collected_when_the_program_polls)
{
    analyze_example("faults timeline --polled", 2);
    assert_string_equal(of_draws(".runs"), " 1 1 ");
}

TEST_EACH(hardware_counters_and_machine_code_arrive, "", "--dynamic --submit2")
{
    need_lavapipe();
    const char *program = "$BUILD/gpu/passes early-state $EACH";
    assert_string_equal(must(MOCKED "huddle record --submit 2 -o run.hud -- %s", program),
                        must("%s", program));
    assert_string_equal(of_draws(".[\"Mock cycles\", \"Mock bytes\", \"Mock busy\"]"),
                        " 6000 96 75 3000 48 37.5 6000 96 75 3000 48 37.5 ");
    // Percentages do not add up.
    assert_string_equal(ask("events", ".[0][\"Mock cycles\", \"Mock bytes\", \"Mock busy\"]"),
                        " 18000 288 null ");
    const char *code =
        ask(format_text("shaders --event %d", (int)strtol(of_draws(".id"), NULL, 10)),
            ".[].machine_code");
    assert_contains(code, "mock_load r0, vertex mock_end");
    assert_contains(code, "mock_load r0, fragment mock_end");
    assert_contains(code, "4711");
}

TEST(the_layer_needs_only_libc_and_exports_one_symbol)
{
    need_lavapipe();
    assert_string_equal(must("readelf -d $BUILD/libhuddle-gpu.so | "
                             "sed -n '/ld-linux/d; s/.*NEEDED.*\\[\\(.*\\)]/\\1/p'"),
                        "libc.so.6\n");
    assert_string_equal(must("nm -Dj --defined-only $BUILD/libhuddle-gpu.so"),
                        "vkNegotiateLoaderLayerInterfaceVersion\n");
}

// Building all of it again would take minutes, so this asks what the build would compile.
TEST(huddle_builds_without_vulkan)
{
    skip_if_sanitized();
    must("cmake -S $SOURCE -B build -G Ninja -DCMAKE_DISABLE_FIND_PACKAGE_Vulkan=ON "
         "-DHUDDLE_VULKAN_INCLUDE_DIR=absent");
    const char *plan = must("ninja -C build -t commands");
    assert_contains(plan, "/cli/main.c");
    assert_lacks(plan, "libvulkan");
    assert_string_equal(
        sh("jq -r '.[].file' build/compile_commands.json | grep -e /gpu-layer/ -e /programs/gpu/; "
           "grep -rl '<vulkan/' $SOURCE/src $SOURCE/runtime $SOURCE/gpu-layer/protocol.h")
            .out,
        "");
}
