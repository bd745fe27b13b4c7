// Programs by others, with windows: Vulkan, Direct3D 12 on vkd3d, OpenGL on Zink, and a replay.
#include "gpu.h"

#include <signal.h>

// Saves the first six images that a program shows to a folder, and ends it there.
#define WATCHED(folder) \
    "env LD_PRELOAD=$BUILD/gpu/libscreen.so SCREEN_IMAGES=6 SCREEN_FOLDER=" folder " "
#define CHECKED "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation "

static pid_t open_display(void)
{
    skip_if_sanitized();
    need_lavapipe();
    need("Xvfb");
    pid_t server =
        start("Xvfb -displayfd 3 -screen 0 640x520x24 -nolisten tcp -noreset 3> display");
    await("grep -q . display");
    setenv("DISPLAY", must("printf :%%s $(cat display)"), 1);
    setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
    setenv("MESA_LOADER_DRIVER_OVERRIDE", "zink", 1);
    return server;
}

// Killed, it would leave its socket behind.
static void close_display(pid_t server)
{
    kill(server, SIGTERM);
    finish(server);
}

static void assert_frame_4_is_analysed(const char *program)
{
    must("mkdir alone analysed");
    must(CHECKED WATCHED("alone") "%s > alone.log", program);
    must(CHECKED "timeout -s KILL 100 huddle record --frame 4 --repeats 2 -o run.hud -- " WATCHED(
             "analysed") "%s > analysed.log",
         program);
    must("! cmp -s alone/3 alone/4 && diff -r alone analysed");
    assert_string_equal(
        must("for log in *.log; do grep -Eo '^(VUID|UNASSIGNED)[^(]*' $log | "
             "sort -u > $log.kinds; done; comm -13 alone.log.kinds analysed.log.kinds"),
        "");
    assert_string_equal(ask("events", "map(select(.kind == \"draw\")) | length > 0 and "
                                      "all(.duration_ns != null and .vertices > 0)"),
                        " true ");
}

// The driver pads the rows that it sends, unless the width is a multiple of 32.
static void assert_last_picture_was_shown(void)
{
    must("huddle export run.hud --to raw -o last && cmp last alone/4");
}

TEST_EACH(a_program_shows_the_same_and_stays_valid, "vkcube --width 320 --height 240",
          "vkd3d-gears", "glmark2 -s 400x300 -b shadow", "glmark2 -s 400x300 -b desktop",
          "glmark2 -s 400x300 -b ideas")
{
    need("${EACH%% *}");
    pid_t server = open_display();
    assert_frame_4_is_analysed("$EACH");
    if (text_starts_with(getenv("EACH"), "vkcube"))
        assert_last_picture_was_shown();
    close_display(server);
}

TEST(a_saved_frame_is_analysed_in_its_replay)
{
    need("vkcube");
    need("gfxrecon-replay");
    pid_t server = open_display();
    must("VK_INSTANCE_LAYERS=VK_LAYER_LUNARG_gfxreconstruct GFXRECON_CAPTURE_FILE=cube.gfxr "
         "GFXRECON_CAPTURE_FILE_TIMESTAMP=false vkcube --c 10 --width 512 --height 512");
    assert_frame_4_is_analysed("gfxrecon-replay cube.gfxr");
    assert_last_picture_was_shown();
    close_display(server);
}

TEST(a_signal_chooses_the_next_frame)
{
    need("vkcube");
    pid_t server = open_display();
    must("mkdir shown");
    pid_t huddle =
        start("huddle record --frame signal --stop --repeats 1 -o run.hud -- env "
              "LD_PRELOAD=$BUILD/gpu/libscreen.so SCREEN_FOLDER=shown SCREEN_IMAGES=5000 "
              "vkcube --width 64 --height 64");
    await("test -e shown/3");
    must("test ! -e run.hud");
    kill(huddle, SIGUSR1);
    assert_int_equal(finish(huddle).status, 0);
    assert_string_equal(of_draws(".vertices"), " 36 ");
    close_display(server);
}
