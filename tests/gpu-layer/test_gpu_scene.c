// A whole frame: its pictures, its tree, its state and its shaders.
#include "gpu.h"

#define SCENE "scene --size 100x54 "

TEST_EACH(each_picture_equals_the_frame_cut_off_there, "--secondaries --imageless --submit2",
          "--dynamic", "--subpasses", "--msaa", "--msaa --subpasses --secondaries",
          "--msaa --suspended --secondaries")
{
    skip_if_sanitized();
    analyze("--submit 2", SCENE "$EACH");
    assert_pictures_equal_cuts(SCENE "$EACH");
    assert_string_equal(
        words_of(must("printf '%%s\\n' %s | uniq -c | xargs -n1", of_draws(".runs"))), " 23 2 ");
}

TEST(pictures_need_no_repeats)
{
    skip_if_sanitized();
    analyze("--submit 2 --repeats 0", SCENE "--suspended");
    assert_pictures_equal_cuts(SCENE "--suspended");
}

TEST(labels_stay_whole_when_pictures_split_a_submit)
{
    skip_if_sanitized();
    const char *tree = ".[] | select(.kind == \"label\") | .id, .parent, .name, .draws";
    analyze("--submit 2 --repeats 0 --pictures none", "scene");
    const char *unsplit = ask("events", tree);
    assert_contains(unsplit, " G-buffer ");
    analyze("--submit 2 --repeats 0", "scene");
    assert_true(number_from("huddle report run.hud --table pictures --format csv | wc -l") > 23);
    assert_string_equal(ask("events", tree), unsplit);
}

TEST_EACH(common_formats_are_read_exactly, "", "--msaa --dynamic")
{
    skip_if_sanitized();
    analyze("--submit 2 --repeats 0", "formats $EACH");
    assert_pictures_equal_cuts("formats $EACH");
    // Each image is named after its format.
    assert_string_equal(
        ask("pictures",
            "map(. as $row | select(.image | contains($row.format)) | .format) | unique | length"),
        " 31 ");
}

static const char *id_of_draw_in(const char *label)
{
    return ask("events", format_text("(.[] | select(.name == \"%s\").id) as $in | "
                                     "first(.[] | select(.id > $in and .kind == \"draw\").id)",
                                     label));
}

static void check_tree(void)
{
    must("huddle report run.hud --format json > events.json");
    const char *paths =
        must("jq -r 'INDEX(.id) as $all | def path: if .parent then ($all[\"\\(.parent)\"] | path) "
             "+ \"/\" + (if .kind == \"label\" then .name else .kind end) else \"\" end; "
             ".[] | path' events.json");
    assert_contains(paths, "\n/submit/Scene/Upload/copy\n");
    assert_contains(paths, "\n/submit/Scene/Simulate/dispatch\n");
    assert_contains(paths, "\n/submit/Scene/G-buffer/pass/clear\n");
    assert_contains(paths, "\n/submit/Scene/G-buffer/pass/Metal/Globe/draw\n");
    assert_contains(paths,
                    "\n/submit/Scene/Screen/pass/Text/draw\n/submit/Scene/Screen/pass/Text/draw\n");
    assert_contains(paths, "\n/submit/Scene/Screen/marker\n");
    assert_string_equal(all_notes(), "  ");

    // Times are there, whatever they are.
    must("jq -e 'map(select(.kind | IN(\"submit\", \"pass\", \"draw\", \"dispatch\", \"copy\"))) | "
         "all(.duration_ns != null and .pipelined_ns != null and .runs == 2)' events.json");
    must("jq -e '. as $all | map(select(.kind == \"pass\") | .id as $id | .children_ns == "
         "([$all[] | select(.parent == $id).duration_ns] | add)) | all' events.json");
    must("jq -e '.[0] | .draws == 23 and .compute_invocations == 512' events.json");
}

static void check_state(void)
{
    // It follows the inner ring, with the same pipeline, buffers and stencil reference.
    const char *ring = format_text("state --event %s", id_of_draw_in("Outer ring"));
    assert_string_equal(ask(ring, "map(select(.status == \"changed\").cause) | unique[]"),
                        " constants ");
    assert_string_equal(
        ask(ring,
            "map(select(.status == \"set again\" and .cause != \"constants\").cause) | unique[]"),
        " buffers depth_stencil ");
    const char *values = ask(ring, ".[].value");
    const char *names[] = {"Solid",  "Mesh vertices", "Mesh indices", "World",
                           "Albedo", "LESS",          "REPLACE"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_contains(values, names[i]);

    const char *globe = format_text("state --event %s", id_of_draw_in("Globe"));
    assert_contains(ask(globe,
                        ".[] | select(.status == \"changed\" and .cause == \"depth_stencil\") "
                        "| \"\\(.previous)>\\(.value)\""),
                    " 1>2 ");
    assert_contains(ask(globe, ".[] | select(.status == \"set again\").cause"), " pipeline ");

    const char *sparks = format_text("state --event %s", id_of_draw_in("Sparks"));
    const char *causes = ask(sparks, "map(select(.status == \"changed\").cause) | unique[]");
    assert_in_order(causes, "depth_stencil pipeline shaders");
    assert_absent(causes, "blend");
    assert_contains(ask(format_text("state --event %s", id_of_draw_in("Lights")), ".[].value"),
                    "Shadow map");
}

static void check_shaders(void)
{
    const char *haze = id_of_draw_in("Haze x100");
    must("huddle export run.hud --to spirv --event %s -o haze.spv && "
         "cmp haze.spv $BUILD/gpu/haze.frag.spv",
         haze);
    must("huddle report run.hud --table shaders --event %s --format json > shaders.json", haze);
    assert_contains(must("jq -r '.[] | select(.stage == \"fragment\").source' shaders.json"),
                    must("cat $PROGRAMS/gpu/shaders/haze.frag"));
    need("spirv-dis");
    assert_contains(must("jq -r '.[].disassembly' shaders.json"), "OpLoopMerge");
    assert_contains(ask(format_text("shaders --event %s", id_of_draw_in("Lights")), ".[].source"),
                    "float sunlit(vec3 point)"); // from an included file
}

TEST(the_scene_is_described_as_it_was_recorded)
{
    analyze("--submit 2", SCENE);
    check_tree();
    check_state();
    check_shaders();
}

TEST(counts_are_the_known_ones)
{
    analyze("--submit 2", "passes early-state");
    // Three quarters of 64x64 pixels, and then one triangle of that.
    assert_string_equal(of_draws(".vertices, .primitives, .samples_passed"),
                        " 6 2 3072 3 1 1536 6 2 3072 3 1 1536 ");
    assert_string_equal(of_draws(".fragment_invocations >= .samples_passed"),
                        " true true true true ");
    assert_string_equal(of_draws(".overdraw"), " 0.75 0.375 0.75 0.375 ");
    assert_string_equal(
        ask("events", ".[] | select(.kind == \"pass\") | .vertices, .samples_passed, .overdraw"),
        " 9 4608 1.125 9 4608 1.125 ");
}
