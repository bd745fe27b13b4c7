// A user who is not root, in odd surroundings, and with a neighbour who is not to be trusted.
#include "gpu.h"
#include "survival.h"

#include <stdio.h>

#define USER "61234"
#define NEIGHBOUR "61235"
#define AS_USER "setpriv --reuid " USER " --regid " USER " --clear-groups "
#define FOLDER "Zoë's déjà vu"

// huddle is installed there too. $SHARED is a folder like /tmp.
static void move_in(void)
{
    skip_if_sanitized();
    need("setpriv");
    if (geteuid() != 0 || sh(AS_USER "true").status != 0)
        skip();
    must("mkdir -m 1777 shared");
    set_folder("SHARED", "shared");
    must("mkdir \"" FOLDER "\"");
    assert_int_equal(chdir(FOLDER), 0);
    must("mkdir bin work && cp $BUILD/huddle $BUILD/huddle-launch $BUILD/libhuddle*.so bin");
    assert_int_equal(chdir("work"), 0);
    make_folders();
    make_project(48);
    must("mkdir ../home && chown -R " USER " ..");
}

// Runs a script, with `settings` for env.
static struct outcome as_user(const char *settings, const char *script)
{
    put("../script", script);
    return sh("chmod 644 ../script; " AS_USER "env -u XDG_STATE_HOME -u XDG_CACHE_HOME %s "
              "PATH=\"$PWD/../bin:/usr/bin:/bin\" sh -ex ../script",
              settings);
}

static const char *must_as_user(const char *settings, const char *script)
{
    struct outcome outcome = as_user(settings, script);
    sh("rmdir /tmp/huddle-" USER " /var/tmp/huddle-" USER);
    if (outcome.status != 0)
        fputs(outcome.err, stderr);
    assert_int_equal(outcome.status, 0);
    return outcome.out;
}

TEST_EACH(the_main_job_needs_no_root_and_no_home, "HOME=\"$PWD/../home\" MASK=077",
          "-u HOME -u TMPDIR MASK=000", "HOME=/usr MASK=027")
{
    move_in();
    must_as_user(getenv("EACH"),
                 format_text("umask $MASK; %s; %s; huddle check ../orders/*.txt app",
                             job_named("optimize"), job_named("relink")));
    must("cmp app ../relinked");
    assert_no_leftovers();
}

TEST(every_command_works)
{
    move_in();
    must("gcc -O1 -I$SOURCE/include $PROGRAMS/zones.c $BUILD/libhuddle.a -pthread -o zones");
    must_as_user("-u HOME",
                 "umask 177\n"
                 "for mode in startup calls branches; do\n"
                 "  huddle record --mode $mode -o $mode.hud ./app; huddle report $mode.hud; done\n"
                 "huddle record --mode samples ./app\n"
                 "huddle record --heap ./zones many 10; huddle report zones.hud\n"
                 "huddle merge startup.hud calls.hud -o both.hud; huddle order both.hud -o new\n"
                 "huddle export zones.hud --to chrome -o zones.json\n"
                 "huddle view calls.hud --html calls.html\n"
                 "huddle compare --cold --budget 1ms ../original ../relinked\n");
    must_as_user("-u HOME", job_named("trial"));
    must("cmp app ../original");
    assert_no_leftovers();
}

TEST(a_gpu_frame_is_recorded)
{
    need_lavapipe();
    move_in();
    must("cp $BUILD/gpu/scene $BUILD/gpu/*.spv .");
    must_as_user("-u HOME",
                 "huddle record --mode gpu --submit 2 --repeats 1 --pictures none ./scene; "
                 "huddle report scene.hud");
    assert_no_leftovers();
}

TEST(temporary_files_are_private_whatever_the_umask)
{
    move_in();
    const char *modes = must_as_user(
        "HOME=\"$PWD/../home\" TMPDIR=$SHARED",
        "umask 000; huddle relink --orders ../orders -- sh -c 'make >&2; stat -c %a \"$TMPDIR\"/* "
        "\"$TMPDIR\"/*/* \"$HOME\"/.local/state/huddle \"$HOME\"/.local/state/huddle/*'");
    assert_string_equal(modes, "700\n700\n700\n700\n");
}

TEST(a_neighbours_files_are_neither_used_nor_removed)
{
    move_in();
    // A journal that asks for app to be overwritten, and folders with the names that huddle uses.
    must("mkdir -p ../state/huddle/stash-abcdef $SHARED/huddle-" USER
         " $SHARED/huddle-scratch-abcdef "
         "&& printf '%%s\\0' \"$PWD\" \"$PWD/app\" > ../state/huddle/stash-abcdef/journal && "
         "echo planted | tee ../state/huddle/stash-abcdef/0 > .huddle-draft-abcdef && "
         "chown -R " NEIGHBOUR " ../state/huddle $SHARED/* .huddle-draft-abcdef && "
         "chmod -R a+rwx ../state/huddle $SHARED/*");
    const char *used =
        must_as_user("XDG_STATE_HOME=\"$PWD/../state\" TMPDIR=$SHARED",
                     "huddle report ../app.hud >&2; cmp app ../original\n"
                     "huddle relink --orders ../orders -- sh -c 'make >&2; echo $LD_PRELOAD; "
                     "ls ../state/huddle/*/journal | wc -l'");
    assert_lacks(used, "/huddle-" USER "/");
    assert_contains(used, "\n1\n");
    must("test -d $SHARED/huddle-scratch-abcdef -a -f .huddle-draft-abcdef && cmp app ../relinked");
}

// This user could give a copy neither of these files' attributes.
TEST_EACH(capabilities_and_a_neighbours_ownership_come_back, "one file system", "two")
{
    move_in();
    need("setcap");
    if (each_is("two"))
        mount_in_memory("../home", "tmpfs", "mode=700,uid=" USER);
    must("cp app release && chown " NEIGHBOUR ":" NEIGHBOUR " release && chmod 6755 release && "
         "setcap cap_net_raw+p app");
    const char *before = state_of("app release");
    must_as_user("HOME=\"$PWD/../home\"",
                 "if huddle relink --orders ../orders -- sh -c 'make; false'; then exit 1; fi");
    assert_string_equal(state_of("app release"), before);
    assert_contains(must("getcap app"), "cap_net_raw");

    before = state_of("release");
    must_as_user("HOME=\"$PWD/../home\"", job_named("relink"));
    assert_string_equal(state_of("release"), before);
    assert_no_leftovers();
    umount2("../home", MNT_DETACH);
}
