// What comes back when a run is undone, what must not, and how runs take turns.
#include "survival.h"

#include "base/files/file.h"
#include "stash/stash.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#define RELINK "huddle relink --orders ../orders -- "
#define UNTIL_TOLD "touch ../began; until [ -e ../go ]; do sleep 0.01; done"

// ramfs has no extended attributes.
static void make_project_with_state_on(const char *file_system)
{
    make_folders();
    if (!text_equal(file_system, "the same disk"))
        mount_in_memory("../state", file_system, "mode=700");
    make_project(48);
}

static void assert_all_is_cleared(void)
{
    assert_no_leftovers();
    umount2("../state", MNT_DETACH);
}

static void fail_a_relink_after(const char *build)
{
    put("../build", format_text("set -e; %s; exit 42", build));
    assert_contains(sh(RELINK "sh ../build").err, "exited with status 42");
}

static void give_privileges(const char *path)
{
    need("setcap");
    if (sh("chown 61234:61235 %1$s && chmod 6750 %1$s && setcap cap_net_raw+p %1$s", path).status)
        skip();
    // The owner, user 61236, the group, the mask and others.
    static const uint32_t acl[] = {2,   0x70001, ~0U, 0x50002, 61236, 0x50004,
                                   ~0U, 0x50010, ~0U, 0x20,    ~0U};
    if (setxattr(path, "system.posix_acl_access", acl, sizeof acl, 0) != 0 ||
        setxattr(path, "user.origin", "signed", sizeof "signed", 0) != 0)
        skip();
}

static void assert_has_privileges(const char *path)
{
    char origin[16] = "";
    assert_string_equal(must("stat -c '%%a %%u:%%g' %s", path), "6750 61234:61235\n");
    assert_contains(must("getcap %s", path), "cap_net_raw=p");
    assert_int_equal(getxattr(path, "system.posix_acl_access", NULL, 0), 44);
    getxattr(path, "user.origin", origin, sizeof origin);
    assert_string_equal(origin, "signed");
}

TEST_EACH(attributes_and_hard_links_come_back, "the same disk", "tmpfs", "ramfs")
{
    make_project_with_state_on(getenv("EACH"));
    must("mkdir rel && cp app rel/app-1 && ln rel/app-1 rel/latest && ln app ../outside && "
         "gzip -kf app && cp app.gz rel/one.gz && ln rel/one.gz rel/two.gz");
    give_privileges("app");
    give_privileges("rel/app-1");
    give_privileges("app.gz");
    const char *before = state_of("app* rel/* ../outside");
    fail_a_relink_after("make; gzip -kf app; rm rel/*.gz");
    assert_string_equal(state_of("app* rel/* ../outside"), before);
    assert_has_privileges("app");
    assert_has_privileges("app.gz");

    before = state_of("rel/*");
    must(RELINK "make && cmp app ../relinked");
    assert_string_equal(state_of("rel/*"), before);
    assert_has_privileges("rel/app-1");
    assert_has_privileges("app");
    assert_all_is_cleared();
}

TEST(a_file_that_is_written_in_place_comes_back_under_all_its_names)
{
    make_project_with_state_on("the same disk");
    must("gzip -k app && ln app.gz ../mirror.gz");
    const char *before = state_of("app.gz ../mirror.gz");
    fail_a_relink_after("make; gzip < app > app.gz");
    assert_string_equal(state_of("app.gz ../mirror.gz"), before);
}

TEST_EACH(any_number_of_stand_ins_have_the_attributes_and_are_removed, "the same disk", "ramfs")
{
    make_project_with_state_on(getenv("EACH"));
    give_privileges("app");
    put(".huddle-7-other", "");
    AUTO_FREE char *app = path_resolve("app");
    struct stash *stash = NULL;
    assert_ok(stash_open(&stash));
    assert_ok(stash_age(stash, app));
    for (unsigned number = 0; number < 1000; number += 333) {
        AUTO_FREE char *stand_in = stash_slot_path(app, number);
        assert_ok(file_copy(stash_original(stash, app), stand_in));
        assert_ok(file_link(stand_in, app));
        assert_has_privileges("app");
    }
    stash_undo(stash);
    must("rm .huddle-7-other");
    assert_all_is_cleared();
}

TEST(the_watchdog_is_no_child_even_of_a_subreaper)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct stash *stash = NULL;
    assert_ok(stash_open(&stash));
    bool has_no_child = waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD;
    int adopts = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &adopts);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    await_processes_here(1);
    stash_undo(stash);
    await_processes_here(0);
    assert_true(has_no_child && adopts);
}

TEST_EACH(the_builds_other_products_come_back, "the same disk", "tmpfs")
{
    make_project_with_state_on(getenv("EACH"));
    put("package", "make clean; rm -rf stage; make LDFLAGS=-Wl,-Map=app.map\n"
                   "objcopy --only-keep-debug app symbols; strip app -o small\n"
                   "install -D app stage/bin/app; install -Ds app ../.local/bin/tool\n"
                   "tar cf app.tar stage; gzip -c app > new; mv new app.gz; ar r app.a app\n"
                   "cksum app | tee sums; touch stamp\n");
    must("sh -e package");
    const char *files = "$(find . ../.local -type f | sort)", *before = state_of(files);
    fail_a_relink_after("sh -e package; cmp app ../relinked; cp app app-$$; mv sums sums.old");
    assert_string_equal(state_of(files), before);
    assert_all_is_cleared();
}

TEST(ninja_builds_what_was_undone_again)
{
    need("ninja");
    make_project_with_state_on("the same disk");
    put("build.ninja", "rule link\n  command = cc $in -o $out\n"
                       "rule copy\n  command = cp $in $out\n  restat = 1\n"
                       "build app: link app.o\nbuild text: copy words\n");
    must("echo old > words && touch -d 2020-01-01 words && ninja && echo new > words");
    fail_a_relink_after("ninja");
    assert_string_equal(must("cat text; ninja > /dev/null; cat text"), "old\nnew\n");
}

TEST(what_the_user_changes_during_a_build_stays)
{
    make_project_with_state_on("the same disk");
    must("echo old | tee notes data version.h build.log history && mkdir .git && cp notes "
         ".git/index");
    pid_t huddle =
        start(RELINK "sh -c 'make > build.log; echo new > version.h; echo new >> history; "
                     "echo new > .git/index; exec 3<> data; " UNTIL_TOLD "; false'");
    await("test -e ../began");
    must("echo new | tee notes data created && echo '// new' >> app.c && touch ../go");
    assert_int_equal(finish(huddle).status, 1);
    assert_string_equal(sh("grep -L new app.c notes data created version.h history .git/index").out,
                        "");
    must("test -e created && grep -q app.o build.log && cmp app ../original");
}

TEST(what_the_workload_writes_over_a_product_stays)
{
    make_project_with_state_on("the same disk");
    put("build", "make && cp app copy && gzip -kf app && echo built > saved");
    must("cp $PROGRAMS/simple.c app.c && cp $PROGRAMS/step.h . && sh build && cp -p app "
         "../original");
    pid_t huddle =
        start("huddle optimize --build 'sh build' --goal startup -o ../out --prepare "
              "'cmp -s app ../original || { echo run > saved; " UNTIL_TOLD "; }' -- ./app");
    await("test -e ../began");
    must("! gunzip < app.gz | cmp -s - ../original");
    kill(huddle, SIGKILL);
    finish(huddle);
    await_processes_here(0);
    assert_string_equal(must("cat saved"), "run\n");
    must("cmp app ../original && cmp copy app && gunzip < app.gz | cmp - app");
}

TEST_EACH(a_second_run_waits_for_the_first, "work", "work/sub", ".", "sibling")
{
    make_project_with_state_on("the same disk");
    must("mkdir sub ../sibling");
    set_folder("TOP", "..");
    pid_t first = start(RELINK "sh -c '" UNTIL_TOLD "; make'");
    await("test -e ../began");
    const char *second = "env -C $TOP/$EACH huddle relink --orders $TOP/orders -- "
                         "sh -c 'touch $TOP/second; make -C $TOP/work' 2> ../said";
    pid_t impatient = start("%s", second);
    await("grep -q 'waiting for another huddle (process %d)' ../said", first);
    kill(impatient, SIGINT);
    assert_int_equal(finish(impatient).status, 128 + SIGINT);

    must("rm ../said");
    pid_t patient = start("%s", second);
    await("grep -q waiting ../said");
    must("test ! -e ../second");
    kill(first, SIGKILL);
    finish(first);
    assert_int_equal(finish(patient).status, 0);
    must("cmp app ../relinked");
}

TEST_EACH(a_build_may_run_relinks_side_by_side, "sh ../build",
          "huddle optimize --build 'sh ../build' --budget 1ms --link-once -o ../out -- ./app")
{
    make_project_with_state_on("the same disk");
    put("../build",
        "for name in one two three; do\n"
        "  mkdir -p ../$name && cp ../orders/app.linkorder.txt ../$name/$name.linkorder.txt\n"
        "  case $LD_PRELOAD in *huddle-build-hook*) continue;; esac\n"
        "  huddle relink --orders ../$name -- cc app.o -o $name &\n"
        "done; wait; make");
    must("flock . %s", getenv("EACH"));
    must("cmp one ../relinked && cmp two one && cmp three one");
    assert_no_leftovers();
}

// One letter for each sync and rename of huddle's own, in order.
static const char *syncs_of(const char *command, const char *letters)
{
    need("strace");
    skip_if_sanitized();
    must("strace -y -o ../calls -e trace=fsync,fdatasync,rename %s", command);
    return must("sed -n '%s' ../calls | tr -d '\\n'", letters);
}

TEST(originals_and_results_are_on_the_disk_before_they_are_relied_on)
{
    make_project_with_state_on("the same disk");
    const char *steps =
        syncs_of(RELINK "make", "s/^fsync.*stash-[^/]*.0>.*/o/p; "
                                "s/^fsync.*stash-[^/]*>.*/s/p; s/^fdatasync.*/j/p; "
                                "s/^rename.*work.app\".*/R/p; s/^fsync.*work.app>.*/a/p; "
                                "s/^fsync.*work>.*/w/p; s/^rename.*committed.*/C/p; "
                                "s/^fsync.*scratch.*/!/p");
    assert_string_equal(steps, "sosjRjawCs");
}

TEST(an_output_is_on_the_disk_before_it_replaces_another)
{
    make_project_with_state_on("the same disk");
    assert_string_equal(syncs_of("huddle merge ../app.hud -o ../out/all.hud",
                                 "s/^fsync.*draft.*/d/p; s/^rename.*/R/p; s/^fsync.*out>.*/f/p"),
                        "dRf");
}
