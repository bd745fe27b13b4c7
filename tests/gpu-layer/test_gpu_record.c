// `huddle record --mode gpu`: how a frame gets saved, and what is said when none comes.
#include "gpu_frames.h"

#include <signal.h>

// The sender takes the layer's place, so that a run can end at a chosen byte.
static void prepare_sender(const char *options)
{
    CLEANUP(messages) struct message *messages = made_up_frame("sky", true);
    put_capture("expected.hud", messages);
    AUTO_ARRAY uint8_t *bytes = NULL;
    EACH (message, messages) {
        struct gpu_message header = {message->type, (uint32_t)arrlen(message->payload)};
        write_bytes(&bytes, &header, sizeof header);
        write_bytes(&bytes, message->payload, header.size);
    }
    assert_ok(file_write("messages", bytes, arrlenu(bytes)));
    must("cp $BUILD/huddle $BUILD/libhuddle-guard.so . && touch " GPU_LAYER_LIBRARY
         " && gcc -I$SOURCE -I$SOURCE/runtime "
         "-I$SOURCE/include $PROGRAMS/gpu_sender.c %s -o sender",
         options);
}

static void assert_has_frame(const char *capture)
{
    must("for command in 'report --format csv' 'export --to raw'; do huddle $command %s > got && "
         "huddle $command expected.hud | cmp - got || exit; done",
         capture);
}

TEST(a_frame_is_saved_with_its_shaders_texts_and_the_zones_of_the_run)
{
    need("glslangValidator");
    need("spirv-dis");
    put("a.frag", "#version 450\nvoid main() {}\n");
    must("glslangValidator -V a.frag -o shader.spv");
    prepare_sender("-DWITH_ZONES $BUILD/libhuddle.a");
    struct outcome run = sh("./huddle record --mode gpu ./sender messages");
    assert_int_equal(run.status, 0);
    assert_contains(run.err, "saved frame 1: 3 draws and 1 dispatch in 12.0");
    assert_contains(run.err, "notes on 1 event;");
    assert_has_frame("sender.hud");
    assert_contains(must("huddle report sender.hud --table zones"), "render");
    must("huddle report sender.hud --table shaders --event 5 --format json | "
         "jq -j '.[1].disassembly' > got && spirv-dis shader.spv | cmp - got");
    assert_contains(sh("huddle export sender.hud --to chrome").err, "not its GPU frame");

    run = sh("PATH=/nowhere ./huddle record --mode gpu -o /dev/stdout ./sender messages | cat > "
             "piped.hud");
    assert_contains(run.err, "install spirv-dis");
    assert_has_frame("piped.hud");
    assert_string_equal(sh("ls -A | grep -e draft -e parts").out, "");
}

TEST(a_program_that_never_ends_has_its_frame_saved_meanwhile)
{
    prepare_sender("");
    pid_t huddle =
        start("./huddle record --frame signal -o a.hud ./sender messages endless 2> said");
    await("grep -q 'kill -USR1 %d' said", huddle);
    must("test ! -e a.hud");
    kill(huddle, SIGUSR1);
    await("grep -q saved said");
    assert_has_frame("a.hud");
    kill(huddle, SIGTERM);
    assert_int_equal(finish(huddle).status, 128 + SIGTERM);
    assert_has_frame("a.hud");

    must("export TMPDIR=$PWD/$(printf %%0120d 0); mkdir $TMPDIR; "
         "./huddle record --stop -o b.hud sh -c './sender messages endless; exit 3'");
    assert_has_frame("b.hud");
    must("./huddle record --mode gpu -o c.hud sh -c './sender messages late &'");
    assert_has_frame("c.hud");
}

TEST(an_analysis_that_breaks_off_keeps_what_came)
{
    prepare_sender("");
    struct outcome run = sh("./huddle record --mode gpu -o a.hud ./sender messages crash");
    assert_int_equal(run.status, 128 + SIGKILL);
    assert_contains(run.err, "saved the start of frame 1");
    assert_contains(run.err, "killed by SIGKILL");
    assert_contains(must("huddle report a.hud"), "cut short");
    must("huddle export a.hud --to raw --event 6 > got && huddle export expected.hud --to raw "
         "--event 6 | cmp - got");

    must("cp a.hud before.hud; yes | head -c 1000000 > noise");
    assert_refused(sh("./huddle record --mode gpu -o a.hud ./sender noise"), GPU_LAYER_LIBRARY,
                   "cannot read");
    assert_refused(sh("ulimit -f 8; ./huddle record --mode gpu -o a.hud ./sender messages"),
                   "a.hud", "too large");
    must("cmp a.hud before.hud; rm " GPU_LAYER_LIBRARY);
    assert_refused(sh("./huddle record --mode gpu true"), GPU_LAYER_LIBRARY, "libvulkan-dev");
}

TEST(options_that_make_no_sense_are_wrong_usage)
{
    must("for options in '--frame 0' '--frame next' '--submit 1 --frame 2' '--frame signal --label "
         "a' "
         "'--pictures 9-3' '--pictures 1-' '--repeats 1001' '--submits 0' '--mode calls --stop' "
         "'--mode gpu --for 1'; do huddle record $options -- touch ran; test $? = 2 || exit; done; "
         "test ! -e ran");
}

#define SCENE "$BUILD/gpu/scene --size 64x64 --frames 2 > /dev/null"

static void need_layer(void)
{
    if (sh("test -e $BUILD/" GPU_LAYER_LIBRARY " && " SCENE).status != 0)
        lack("a Vulkan driver");
}

TEST(a_frame_that_never_comes_is_explained)
{
    need_layer();
    put("a.hud", "\x89HUD");
    const char *record = "huddle record --mode gpu -o a.hud";
    assert_refused(sh("%s true", record), "true never loaded Vulkan", "zink");
    assert_int_equal(sh("%s sh -c 'exit 7'", record).status, 7);
    assert_contains(sh("VK_ICD_FILENAMES=/nowhere %s " SCENE, record).err, "there is no driver");
    assert_refused(sh("%s --frame 2 " SCENE, record), "0 frames and made 2 submits", "--submit N");
    assert_refused(sh("%s --submit 3 " SCENE, record), "submit 3 never came", "2 submits");
    assert_refused(sh("%s --label Fog " SCENE, record), "'Fog' never came", "2 submits");
    assert_refused(sh("%s --label 'Haze x1' --frame 3 " SCENE, record), "Haze x1", "only 2 times");
    assert_string_equal(must("cat a.hud"), "\x89HUD");
    assert_contains(sh("%s --repeats 0 " SCENE, record).err, "frame 1 was never presented");
}

TEST_EACH(the_layer_is_above_the_users_own, "", "VK_LAYER_PATH=/usr/share/vulkan/explicit_layer.d",
          "VK_ADD_LAYER_PATH=/nowhere XDG_CONFIG_DIRS=/nowhere",
          "VK_LOADER_LAYERS_DISABLE=~implicit~")
{
    skip_if_sanitized();
    need_layer();
    if (sh("test -e /usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json").status !=
        0)
        lack("the validation layer");
    const char *stack =
        must("env $EACH VK_LOADER_DEBUG=layer VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation "
             "huddle record "
             "--submit 1 --repeats 0 --pictures none " SCENE
             " 2> log && sed -n '/vkCreateDevice layer callstack/,/<Device>/p' log | "
             "grep -o 'VK_LAYER_[HK].*'");
    assert_string_equal(stack, GPU_LAYER_NAME "\nVK_LAYER_KHRONOS_validation\n");
}
