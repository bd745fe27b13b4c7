// survival.h: for the suites that make life hard for huddle, and then look at what is left.
//
// The project is in the current folder, and outputs go to ../out. ROUNDS=N multiplies the number
// of rounds, and SEED=N chooses others.
#pragma once

#include "gpu.h"

#include "base/files/path.h"
#include "base/random.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>

static inline int number_setting(const char *name)
{
    return getenv(name) ? (int)strtol(getenv(name), NULL, 10) : 1;
}

static inline void skip_unless_long(void)
{
    if (number_setting("ROUNDS") == 1)
        skip();
}

static inline void set_folder(const char *variable, const char *name)
{
    AUTO_FREE char *path = path_resolve(name);
    setenv(variable, path, 1);
}

static inline void make_folders(void)
{
    must("mkdir -p ../tmp ../out ../state");
    set_folder("TMPDIR", "../tmp");
}

// The compiler's own temporary files are not huddle's to clear.
static inline void make_project(int functions)
{
    put("Makefile", "export TMPDIR = ../cc\nCFLAGS = -O1 -ffunction-sections\napp: app.o\n"
                    "clean:\n\trm -f app app.o\n");
    must("mkdir -p ../cc && $PROGRAMS/generate %d > app.c && make && cp -p app ../original && "
         "huddle record -o ../app.hud ./app && huddle order ../app.hud -o ../orders && "
         "huddle relink --orders ../orders -- make && mv app ../relinked && cp -p ../original app",
         functions);
}

static inline const char *job_named(const char *name)
{
    if (text_equal(name, "relink"))
        return "huddle relink --orders ../orders -- make";
    if (text_equal(name, "optimize"))
        return "huddle optimize --build make --goal startup --budget 1ms --link-once -o ../out "
               "-- ./app";
    return "huddle trial --build 'make clean && make' --budget 1ms --layouts 1 --compiler gcc "
           "--variant pgo -o ../out/trial -- ./app";
}

// What a job leaves has to fit its exit status: the original after a failure, and after success
// whichever build it says that it kept. A killed job may have got either far.
static inline void assert_binary_is_intact(const char *job, int status)
{
    bool keeps = text_equal(job, "relink") || path_exists("../out/app.linkorder.txt");
    bool may_be_relinked = keeps && status != 1, may_be_original = !keeps || status != 0;
    must("test -x app && { { %s && cmp app ../original; } || { %s && cmp app ../relinked; } }",
         may_be_original ? "true" : "false", may_be_relinked ? "true" : "false");
}

// Besides this one.
static inline void await_processes_here(int count)
{
    await("here=$PWD; cd /; "
          "test $(find /proc/[0-9]*/cwd -maxdepth 0 -lname \"$here\" | wc -l) = %d",
          count + 1);
}

// All that is to come back of the files that a pattern names, but for their extended attributes.
static inline const char *state_of(const char *files)
{
    return must("stat -c '%%n %%A %%u:%%g %%h %%y' %1$s && cksum %1$s", files);
}

// Until the test's process ends, or umount2().
static inline void mount_in_memory(const char *folder, const char *type, const char *options)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("memory", folder, type, 0, options) != 0)
        skip();
}

static inline void assert_no_leftovers(void)
{
    assert_string_equal(must("find .. -name '.huddle*' -o -name '*.parts-*' -o -name '*.draft' -o "
                             "-name 'stash-*' -o -name 'huddle-scratch-*'"),
                        "");
}

static inline void assert_capture_is_whole(const char *path)
{
    const char *said = sh("huddle report %s", path).err;
    assert_lacks(said, "damaged");
    assert_lacks(said, "cut short");
    assert_lacks(said, "not a capture");
}

// For the modes of `record` that start a program.
static inline const char *make_recorded_program(const char *options)
{
    if (strstr(options, "gpu")) {
        skip_unless_long();
        need_lavapipe();
        return "$BUILD/gpu/scene";
    }
    if (strstr(options, "zones")) {
        must("gcc -O1 -I$SOURCE/include $PROGRAMS/zones.c $BUILD/libhuddle.a -pthread -o app");
        return "./app many 3000";
    }
    must("gcc -O1 $PROGRAMS/simple.c -o app");
    return "sh -c './app; ./app & ./app; wait'";
}
