// What report and export make of a GPU frame whose contents are known, whole or damaged.
#include "gpu_frames.h"

#include "analyze/gpu/gpu_match.h"
#include "analyze/gpu/gpu_metrics.h"
#include "analyze/gpu/gpu_pictures.h"
#include "analyze/gpu/gpu_shaders.h"
#include "analyze/gpu/gpu_state.h"
#include "analyze/gpu/gpu_texels.h"
#include "base/random.h"
#include "capture/capture.h"

#include <math.h>

// The fields of each row, as "a,b c,d ".
static const char *rows(const char *arguments, const char *fields)
{
    return must("huddle report %s --format json | jq -j '.[] | ([%s] | join(\",\")) + \" \"'",
                arguments, fields);
}

TEST(times_and_counters_go_up_the_tree)
{
    put_made_up_capture("a.hud", "sky", true);
    assert_contains(must("huddle report a.hud --format csv"),
                    "id,parent,kind,name,duration_ns,children_ns,pipelined_ns,spread,");
    assert_string_equal(
        rows("a.hud", ".id, .parent, .kind, .duration_ns, .children_ns, .pipelined_ns"),
        "0,,frame,12000,12000,6000 1,0,submit,9000,8000,4500 2,1,pass,8000,8500,4000 "
        "3,2,clear,500,,250 5,2,draw,5900,,2950 6,2,draw,2000,,1000 7,2,draw,100,,50 "
        "8,0,submit,3000,2500,1500 9,8,dispatch,2500,,1250 ");
    assert_string_equal(
        rows("a.hud --event 2", ".samples_passed, .pixels_changed, .busy, .draws, .rolls"),
        "89601,89601,,3,2 ,,,0,0 59000,59000,12.5,1,1 30600,30600,12.5,1,1 1,1,12.5,1,0 ");
    assert_string_equal(
        rows("a.hud --event 5", ".spread, .min_ns, .ns_per_pixel, (.overdraw * 430 | round)"),
        "0.1,5310,0.1,100 ");
    assert_contains(rows("a.hud", ".note"), "the sum of 2 submits");
    assert_contains(rows("a.hud --table commands", ".id, .kind"), " 4,state ");
    assert_contains(must("huddle report a.hud --format csv"), ",'=blur,");

    struct outcome text = sh("huddle report a.hud");
    assert_contains(text.out, "draw            sky\n");
    assert_contains(text.out, "not repeated");
    assert_contains(text.err, "frame 1 on Device");
    assert_contains(text.err, "commands, state, shaders, pictures");
    assert_refused(sh("huddle report a.hud --event 10"), "a.hud", "no event 10");
}

static void forget_times(struct message **messages, unsigned event)
{
    add_message(messages, CHUNK_GPU_TIMES, "nnnnnn", event, GPU_ISOLATED, 0, event, GPU_PIPELINED,
                0);
}

TEST(a_time_that_was_not_measured_is_not_zero)
{
    put_made_up_capture("a.hud", "sky", false);
    CLEANUP(messages) struct message *messages = made_up_frame("sky", false);
    for (unsigned event = 5; event <= 8; event++) // a whole pass, and a submit that ran once
        forget_times(&messages, event);
    add_message(&messages, CHUNK_GPU_TIMES, "nnnn", 3, GPU_ISOLATED, 1, 510);
    put_capture("b.hud", messages);
    assert_string_equal(rows("b.hud", ".duration_ns, .pipelined_ns"),
                        ", 9000,4500 8000,4000 510,250 , , , , 2500,1250 ");
    assert_string_equal(rows("b.hud --table shaders", ".events, .duration_ns"), "3, 3, ");
    assert_string_equal(rows("a.hud b.hud", ".id, .change_duration_ns"),
                        "3,10 0, 1,0 2,0 5, 6, 7, 8, 9,0 ");
}

static void add_samples(struct message **messages, unsigned draw, const char *samples)
{
    add_message(messages, CHUNK_GPU_STATE, "nnnss", draw, GPU_CHANGED, GPU_CAUSE_RASTER,
                "raster.rasterizationSamples", samples);
}

// A picture of one byte, on a surface of its own unless that has come already.
static void add_dot(struct message **messages, unsigned event, unsigned surface, const char *role,
                    char texel)
{
    unsigned surfaces = 0;
    EACH (message, *messages)
        surfaces += message->type == CHUNK_GPU_SURFACE;
    bool is_depth = text_equal(role, "depth");
    if (surface == surfaces)
        add_message(messages, CHUNK_GPU_SURFACE, "ssnnnnnnnnnn", "", "",
                    is_depth ? GPU_DEPTH : GPU_COLOR, 1, 1, 1, 1, 1, is_depth ? 'D' : 'R', 0, 8,
                    GPU_UNORM);
    add_message(messages, CHUNK_GPU_PICTURE, "nnsnnn", event, surface, role, 1, 1, 0);
    add_message(messages, CHUNK_GPU_TILES, "");
    for (int i = 0; i < GPU_TILE_SIDE * GPU_TILE_SIDE; i++)
        arrput(arrlast(*messages).payload, (uint8_t)texel);
}

TEST(a_pass_that_is_counted_whole_has_the_samples_of_its_draws)
{
    CLEANUP(messages) struct message *messages = made_up_frame("sky", false);
    add_message(&messages, CHUNK_GPU_COUNTERS, "nssnd", 2, GPU_SAMPLES_PASSED, "",
                GPU_COUNTER_ADDS_UP, 4000.0);
    add_samples(&messages, 5, "4");
    add_dot(&messages, 1, 0, "color 0", 'a');
    add_dot(&messages, 2, 0, "color 0", 'b');
    put_capture("a.hud", messages);
    assert_string_equal(rows("a.hud --event 2", ".pixels_drawn, .pixels_changed"),
                        "1000,1 , 14750, 7650, 0.25, ");
    add_samples(&messages, 6, "1");
    put_capture("a.hud", messages);
    assert_string_equal(rows("a.hud --event 2", ".pixels_drawn"), "  14750 30600 1 ");
}

TEST(state_says_what_changed_and_what_was_set_again)
{
    put_made_up_capture("a.hud", "sky", false);
    const char *fields = ".key, .value, .status, .previous";
    assert_string_equal(
        rows("a.hud --table state --event 6", fields),
        "scissor,all,kept, cull,back,set again, blend,add,changed,off texture,,removed,sky ");
    assert_string_equal(rows("a.hud --table state --event 7", fields),
                        "scissor,all,kept, cull,back,kept, blend,add,kept, tint,1,changed, ");
    assert_string_equal(rows("a.hud --table state", ".event"), "5 5 5 5 6 6 6 7 ");
}

TEST(events_of_two_frames_are_matched_by_path)
{
    put_made_up_capture("a.hud", "sky", false);
    put_made_up_capture("b.hud", "rock", false);
    assert_string_equal(
        rows("a.hud b.hud --event 2",
             ".baseline_id, .id, .change_duration_ns, .every_run, .only_in, .path"),
        "5,,-5900,,baseline,submit/scene/sky 6,5,3900,slower,,submit/scene/rock "
        "7,6,1900,slower,,submit/scene/rock ,7,100,,new,submit/scene/rock 2,2,0,,,submit/scene "
        "3,3,0,,,submit/scene/clear ");
    assert_contains(must("huddle report b.hud --baseline a.hud"), "(+195.0%)");
}

static void assert_texels(const uint8_t *texels, int surface, unsigned event)
{
    for (unsigned i = 0; i < WIDTH * HEIGHT; i++) {
        uint32_t expected = texel_at(surface, event, i % WIDTH, i / WIDTH);
        if (memcmp(texels + i * texel_sizes[surface], &expected, texel_sizes[surface]) != 0)
            fail_msg("surface %d differs at event %u, pixel %u", surface, event, i);
    }
}

TEST(a_canvas_shows_any_picture_and_a_pixel_has_its_history)
{
    put_made_up_capture("a.hud", "sky", true);
    CLEANUP(profile) struct profile profile = {0};
    assert_ok(capture_read("a.hud", &profile));
    const struct gpu_frame *frame = &profile.gpu;
    CLEANUP(gpu_canvas) struct gpu_canvas canvas = {0};
    static const unsigned steps[] = {7, 6, 3, 5, 7, 5, 5};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        uint32_t picture = gpu_picture_find(frame, steps[i], (struct gpu_target){GPU_COLOR});
        assert_ok(gpu_canvas_show(&canvas, frame, picture));
        assert_texels(canvas.texels, BGRA, steps[i]);
    }
    AUTO_ARRAY struct gpu_pixel_change *history = NULL;
    assert_ok(gpu_pixel_history(frame, STENCIL, 511, 95, &history));
    assert_int_equal(arrlen(history), 3); // the last draw changed its tile, but not it
    assert_int_equal(frame->pictures[history[2].picture].event, 6);
    assert_int_equal(history[2].texel[0], 14);
}

static const uint8_t *output_of(const char *command, size_t size, uint8_t **bytes)
{
    must("(%s) > bytes", command);
    arrfree(*bytes);
    assert_ok(file_read("bytes", SIZE_MAX, bytes));
    assert_true(arrlenu(*bytes) >= size);
    return *bytes + arrlenu(*bytes) - size;
}

TEST(raw_exports_are_exact_from_a_file_or_a_pipe)
{
    put_made_up_capture("a.hud", "sky", true);
    assert_true(number_from("wc -c < a.hud") < 300000); // the cleared targets alone are 3.4 MB
    AUTO_ARRAY uint8_t *bytes = NULL;
    size_t pixels = (size_t)WIDTH * HEIGHT;
    assert_texels(
        output_of("huddle export a.hud --to raw --event 6 --target 1", 4 * pixels, &bytes), HALVES,
        6);
    assert_texels(output_of("cat a.hud | huddle export - --to raw --event 2 --target stencil",
                            pixels, &bytes),
                  STENCIL, 7);
    assert_int_equal(arrlen(bytes), pixels);
    assert_refused(sh("huddle export a.hud --to raw --event 9 -o x"), "event 9", "not repeated");
    assert_refused(sh("huddle export a.hud --to png --event 5 --target 2 -o x"), "event 5",
                   "color 0, color 1, depth");
    assert_int_equal(sh("huddle export a.hud --to png --target red -o x").status, 2);
    must("test ! -e x");
}

TEST(netpbm_reads_the_pngs_back)
{
    need("pngtopam");
    put_made_up_capture("a.hud", "sky", true);
    AUTO_ARRAY uint8_t *bytes = NULL;
    size_t pixels = (size_t)WIDTH * HEIGHT, covered = 5 * WIDTH + 9, bare = pixels - WIDTH;
    const char *export = "huddle export a.hud --to png --event 6";
    const uint8_t *got =
        output_of(format_text("%s | pngtopam -alphapam", export), 4 * pixels, &bytes);
    for (unsigned i = 0; i < pixels; i++, got += 4)
        if (((uint32_t)got[3] << 24 | got[0] << 16 | got[1] << 8 | got[2]) !=
            texel_at(BGRA, 6, i % WIDTH, i / WIDTH))
            fail_msg("pixel %u differs", i);
    got = output_of(format_text("%s --target 1 | pngtopam -alphapam", export), 4 * pixels, &bytes);
    assert_memory_equal(got + 4 * covered, "\x80\xff\0\xff", 4);
    assert_memory_equal(got + 4 * bare, "\0\0\0\xff", 4);
    got = output_of(format_text("%s --target depth | pngtopam", export), 2 * pixels, &bytes);
    assert_memory_equal(got + 2 * covered, "\xbf\xff", 2);
    assert_memory_equal(got + 2 * bare, "\xff\xff", 2);
    got = output_of(format_text("%s --target stencil | pngtopam", export), pixels, &bytes);
    assert_true(got[covered] == 7 && got[bare] == 0);
}

TEST(texels_of_every_kind_of_number_are_decoded)
{
    static const struct {
        struct gpu_channel channel;
        uint64_t texel;
        double value;
    } cases[] = {
        {{'R', 20, 10, GPU_UNORM}, 1023ULL << 20, 1},
        {{'D', 0, 24, GPU_UNORM}, 0xab800000, 0x800000 / 16777215.0},
        {{'R', 8, 8, GPU_SNORM}, 0x8000, -1},
        {{'R', 0, 16, GPU_SINT}, 0xfffd, -3},
        {{'R', 0, 64, GPU_UINT}, UINT64_MAX, 0x1p64},
        {{'R', 0, 16, GPU_SFLOAT}, 0xfbff, -65504},
        {{'R', 0, 16, GPU_SFLOAT}, 1, 0x1p-24},
        {{'G', 11, 11, GPU_UFLOAT}, 0x3e0 << 11, 1.5},
        {{'B', 22, 10, GPU_UFLOAT}, 0x3e0ULL << 22, INFINITY},
        {{'G', 32, 32, GPU_SFLOAT}, 0x3dcccccdULL << 32, 0.1F},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_true(gpu_channel_value(&cases[i].channel, (const uint8_t *)&cases[i].texel) ==
                    cases[i].value);
}

// The source is longer than one instruction holds.
static void compile_shader(const char *options)
{
    need("glslangValidator");
    must(
        "(echo '#version 450'; seq -f '// line %%g' 9000; echo 'layout(location = 0) out vec4 c;'; "
        "echo 'void main() { c = vec4(1); }') > red.frag && glslangValidator -V %s red.frag -o "
        "shader.spv",
        options);
}

TEST_EACH(a_shader_gives_its_source_and_its_module, "-g", "-gVS")
{
    compile_shader("$EACH");
    put_made_up_capture("a.hud", "sky", false);
    assert_string_equal(rows("a.hud --table shaders", ".stage, .events, .duration_ns, .files"),
                        "vertex,3,8000, fragment,3,8000,red.frag ");
    must("huddle report a.hud --table shaders --event 5 --format json | jq -j '.[1].source' | "
         "tail -c $(wc -c < red.frag) | cmp - red.frag");
    const char *text = must("huddle report a.hud --table shaders --event 5");
    assert_contains(text, "\nvoid main() { c = vec4(1); }\n");
    assert_contains(text, "driver: ISA\ns_endpgm\n");
    must("huddle export a.hud --to spirv --event 5 --stage fragment | cmp - shader.spv");
    assert_refused(sh("huddle export a.hud --to spirv --event 5 --stage mesh"), "no mesh",
                   "among fragment");
}

TEST(other_commands_say_what_they_cannot_do_with_a_frame)
{
    put_made_up_capture("a.hud", "sky", false);
    must("cp a.hud before.hud; cp $SOURCE/tests/captures/v1-calls.hud calls.hud");
    assert_refused(sh("huddle merge a.hud calls.hud -o a.hud"), "a.hud", "cannot be merged");
    must("cmp a.hud before.hud");
    assert_refused(sh("huddle order a.hud"), "a.hud", "only a GPU frame");
    assert_contains(must("huddle order calls.hud a.hud 2>&1"),
                    "a.hud holds no calls, and is left out");
    assert_refused(sh("huddle export a.hud --to folded"), "a.hud", "only a GPU frame");
    assert_refused(sh("huddle export a.hud --to chrome"), "a.hud", "only a GPU frame");
    assert_refused(sh("huddle export calls.hud --to png -o x"), "calls.hud", "no GPU frame");
    assert_contains(sh("huddle report calls.hud --table events").err, "--mode gpu");
    assert_contains(sh("huddle report calls.hud a.hud").err, "calls.hud has no events");
}

static void use_all_of(const struct gpu_frame *frame)
{
    CLEANUP(gpu_metrics) struct gpu_metrics metrics = gpu_metrics_of(frame);
    CLEANUP(gpu_match) struct gpu_match match = gpu_match_of(frame, frame);
    for (uint32_t id = 0; id < arrlenu(frame->events); id++) {
        assert_int_equal(match.in_baseline[id], id);
        assert_in_range(frame->events[id].end, id + 1, arrlen(frame->events));
        AUTO_ARRAY struct gpu_setting *state = gpu_state_at(frame, id);
        EACH (setting, state)
            assert_true(setting->value || setting->status == GPU_STATUS_REMOVED);
        assert_true(metrics.events[id].draws <= frame->events[id].end - id);
        free(gpu_event_path(frame, id));
    }
    EACH (shader, frame->shaders) {
        CLEANUP(gpu_sources) struct gpu_source *sources = gpu_shader_sources(shader);
        EACH (source, sources)
            assert_true(*source->text);
    }
    CLEANUP(gpu_canvas) struct gpu_canvas canvas = {0};
    for (uint32_t picture = 0; picture < arrlenu(frame->pictures); picture++) {
        assert_ok(gpu_canvas_show(&canvas, frame, picture));
        const struct gpu_surface *surface = canvas.surface;
        uint8_t rgba[4];
        size_t last = (size_t)surface->width * surface->height - 1;
        gpu_texels_to_rgba8(surface, canvas.texels + last * surface->texel_size, 1, rgba);
    }
}

static void add_small_picture(struct message **messages)
{
    add_message(messages, CHUNK_GPU_SURFACE, "ssnnnnnnnnnn", "", "", GPU_COLOR, 40, 9, 1, 2, 1, 'R',
                0, 16, GPU_SFLOAT);
    for (unsigned tiles = 2; tiles > 0; tiles--) {
        add_message(messages, CHUNK_GPU_PICTURE, "nnsnnnn", 7 - tiles, 0, "", 5, tiles, 2 - tiles,
                    1);
        add_message(messages, CHUNK_GPU_TILES, "");
        for (unsigned i = 0; i < tiles * 2 * GPU_TILE_SIDE * GPU_TILE_SIDE; i++)
            arrput(arrlast(*messages).payload, (uint8_t)i);
    }
}

TEST(pictures_in_one_role_are_its_layers)
{
    CLEANUP(messages) struct message *messages = made_up_frame("sky", false);
    const char *roles[] = {"color 1", "color 1", "storage 3.2", "depth", "depth"};
    for (unsigned i = 0; i < COUNT_OF(roles); i++)
        add_dot(&messages, i < 3 ? 5 : 6, i, roles[i], (char)('a' + i));
    put_capture("a.hud", messages);
    assert_string_equal(rows("a.hud --table pictures", ".target, .layer"),
                        "1,0 1,1 0,0 depth,0 depth,1 ");
    assert_string_equal(
        must("for choice in '' '--target 1 --layer 1' '--target 0' '--event 6' "
             "'--event 6 --layer 1'; do huddle export a.hud --to raw $choice; done"),
        "abcde");
}

TEST(a_damaged_frame_with_true_checksums_does_no_harm)
{
    put("a.frag", "#version 450\nvoid main() {}\n");
    sh("glslangValidator -V -gVS a.frag -o shader.spv");
    int messages_fd = divert_messages();
    struct random random = {8};
    size_t whole = 0, damaged = 0;
    for (int round = 0; round < 700; round++) {
        CLEANUP(messages) struct message *messages = made_up_frame("sky", false);
        add_small_picture(&messages);
        for (int faults = 1 + round % 3; faults > 0; faults--) {
            size_t count = arrlenu(messages);
            struct message *victim =
                &messages[round % 5 == 0   ? 1
                          : round % 5 == 1 ? count - 1 - random_below(&random, 5)
                                           : random_below(&random, count)];
            size_t size = arrlenu(victim->payload), at = size ? random_below(&random, size) : 0;
            uint64_t harm = random_below(&random, 8);
            if (harm == 0)
                victim->type = messages[random_below(&random, count)].type;
            else if (harm == 1 && size)
                arrsetlen(victim->payload, at);
            else if (size)
                victim->payload[at] = (uint8_t)random_below(&random, harm < 5 ? 12 : 256);
        }
        put_capture("a.hud", messages);
        CLEANUP(profile) struct profile profile = {0};
        if (succeeded(capture_read("a.hud", &profile)))
            use_all_of(&profile.gpu);
        *(arrlen(profile.gpu.pictures) == 2 ? &whole : &damaged) += 1;
    }
    dup2(messages_fd, STDERR_FILENO);
    assert_true(whole > 50 && damaged > 50);
}

// The hashes are of the scene's own files for that frame, cut off at those draws.
TEST(the_stored_capture_has_its_pictures)
{
    const char *export = "huddle export $SOURCE/tests/captures/v1-gpu.hud --to raw";
    assert_contains(must("%s --event 83 --target depth | md5sum", export),
                    "0d4b4fb5f7188249cf41d6bcbf2a66f7");
    assert_contains(must("%s | md5sum", export), "ab3277fb245d74ea0998fd20552f73cc");
}

TEST(a_cut_capture_keeps_its_whole_pictures)
{
    put_made_up_capture("a.hud", "sky", true);
    must("head -c -150 a.hud > cut.hud");
    struct outcome cut = sh("huddle export cut.hud --to raw --event 6 -o cut.raw");
    assert_contains(cut.err, "cut short");
    must("huddle export a.hud --to raw --event 6 | cmp - cut.raw");
    assert_contains(sh("huddle export cut.hud --to raw --event 7 --target stencil").err,
                    "no such target");
}
