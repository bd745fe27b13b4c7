// Uses of Vulkan that make a pass hard to split, or a submit hard to repeat.
#include "gpu.h"

TEST_EACH(draws_are_split_and_repeated, "passes multiview", "passes multiview --dynamic",
          "passes level-and-layer", "passes area", "passes area --dynamic", "passes clears",
          "passes breaks --suspended", "passes early-state --imageless",
          "passes label-across-passes", "passes label-across-buffers", "commands offsets",
          "commands pushed", "commands template", "commands multi-draw", "commands indirect",
          "writes from-fragments", "writes storage-image", "writes copies", "writes address-read")
{
    analyze_example("$EACH", 1);
    assert_pictures_equal_cuts("$EACH");
    assert_lacks(of_draws(".runs == 2"), "false");
    if (each_is("commands multi-draw"))
        assert_contains(ask("commands", ".[].arguments"),
                        " vertexInfo [{firstVertex 0, vertexCount 6}, "
                        "{firstVertex 3, vertexCount 3}], ");
}

TEST_EACH(a_frame_has_the_work_of_every_device, "", "--in-turn", "--in-turn --abrupt")
{
    skip_if_sanitized();
    analyze("", "devices $EACH");
    const char *submits = ".[] | select(.kind == \"submit\") | ";
    assert_string_equal(
        ask("commands", format_text("%s.arguments | test(\"on device 2\")", submits)),
        each_is("") ? " false true false true " : " false false true true ");
    assert_string_equal(
        words_of(must("for id in %s; do huddle export run.hud --to raw --event $id -o texels && "
                      "echo $(od -An -f -N4 texels)x$(wc -c < texels) || exit; done",
                      ask("events", format_text("%s.id", submits)))),
        each_is("") ? " 1x256 2x16384 1x256 2x16384 " : " 1x256 1x256 2x16384 2x16384 ");
    assert_contains(must("huddle report run.hud --table pictures"), "image 1 of device 2");
    assert_lacks(sh("huddle report run.hud").err, "warning");
}

TEST_EACH(a_frame_may_have_several_submits, "passes label-across-submits", "passes label-on-queue",
          "commands destroyed-layout", "writes batches")
{
    analyze_example("$EACH", each_is("writes batches") ? 3 : 2);
    assert_pictures_equal_cuts("$EACH");
}

// Each draw has a picture and its repeats, or it or something around it says why not.
static void assert_gaps_are_explained(void)
{
    must("huddle report run.hud --table pictures --format json > pictures.json");
    must("huddle report run.hud --format json | jq -e --slurpfile pictures pictures.json '"
         "INDEX(.id) as $all | def explained: .note or (.parent and ($all[\"\\(.parent)\"] | "
         "explained)); "
         "map(select(.kind == \"draw\")) | length > 1 and "
         "all(.runs == 2 and (.id | IN($pictures[0][].event)) or explained)'");
}

TEST_EACH(what_cannot_be_done_is_explained, "passes onto-resolved", "commands queries",
          "commands queries --copied", "commands queries --host-reset",
          "commands queries --dynamic --host-reset --copied", "commands event",
          "commands event-reset", "commands event-from-host", "commands conditions",
          "commands feedback", "writes address", "writes aliases", "writes neighbour",
          "writes grouped")
{
    analyze_example("$EACH", each_is("commands event-from-host") ? 2 : 1);
    assert_gaps_are_explained();
    // The pictures that there are must be right.
    must("$BUILD/gpu/$EACH --frames 2 --cuts cuts; draw=0; for id in %s; do draw=$((draw + 1)); "
         "if jq -e \"any(.event == $id)\" pictures.json; then "
         "  huddle export run.hud --to raw --event $id -o - | cmp - cuts/$draw.0 || "
         "exit; "
         "fi; done",
         of_draws(".id"));
}

TEST_EACH(a_single_run_leaves_the_same_results, "commands queries --copied", "commands event-reset",
          "commands conditions", "commands feedback", "passes onto-resolved")
{
    skip_if_sanitized();
    analyze("--submit 2 --repeats 0", "$EACH");
}

TEST(a_stale_descriptor_is_not_followed)
{
    skip_if_sanitized();
    need_lavapipe();
    assert_string_equal(
        must("huddle record --submit 2 --repeats 2 -o run.hud -- $BUILD/gpu/writes stale"),
        must("$BUILD/gpu/writes stale"));
    assert_string_equal(of_draws(".runs"), " 2 2 ");
}

TEST(draws_name_the_threads_that_recorded_them)
{
    analyze_example("passes threads --frames 2", 1);
    assert_string_equal(of_draws(".thread"), words_of(must("cat threads")));
    assert_string_equal(corners(), " 0.25 0.5 0.75 1 ");
}

TEST_EACH(a_label_chooses_the_submits_that_hold_it, "across-passes", "across-buffers",
          "across-submits", "on-queue")
{
    skip_if_sanitized();
    bool is_queue = each_is("on-queue");
    analyze(is_queue ? "--label 'On the queue' --frame 2" : "--label Across --frame 2",
            "passes label-$EACH");
    assert_string_equal(corners(), is_queue ? " 0.75 1 " : " 1.25 1.5 1.75 2 ");
    assert_contains(ask("events", ".[] | select(.kind == \"label\").name"),
                    is_queue ? " On the queue " : " Across ");
}

TEST(submits_are_counted_and_pictures_can_be_limited)
{
    skip_if_sanitized();
    analyze("--submit 3 --submits 2", "passes plain --frames 5");
    assert_string_equal(corners(), " 0.75 1 1.25 1.5 ");
    long second = strtol(ask("events", "map(select(.kind == \"draw\"))[1].id"), NULL, 10);
    analyze(format_text("--submit 3 --submits 2 --pictures %ld-%ld", second, second),
            "passes plain --frames 5");
    assert_string_equal(ask("pictures", ".[].event"), format_text(" %ld ", second));
    analyze("--submit 3 --pictures none", "passes plain");
    assert_string_equal(ask("pictures", "length"), " 0 ");
}

TEST(a_frame_that_never_comes_is_explained)
{
    need_lavapipe();
    assert_refused(sh("huddle record --frame 2 -o run.hud -- $BUILD/gpu/passes plain"), "--submit",
                   "present");
    assert_refused(sh("huddle record --submit 9 -o run.hud -- $BUILD/gpu/passes plain"), "submit",
                   "3");
    assert_refused(sh("huddle record --label Absent -o run.hud -- $BUILD/gpu/passes plain"),
                   "Absent", "label");
    put("none.json", "{}");
    assert_contains(sh("VK_ICD_FILENAMES=none.json huddle record --submit 1 -o run.hud -- "
                       "$BUILD/gpu/passes plain")
                        .err,
                    "driver");
    must("test ! -e run.hud");
}
