// One folder at a time is on a small file system, which has a seeded amount of room left.
#include "survival.h"

static void mount_small_disk(const char *folder)
{
    skip_if_sanitized();
    make_folders();
    mount_in_memory(folder, "tmpfs", "size=8m,mode=755");
    assert_int_equal(chdir("../work"), 0);
}

// As often a few pages as hundreds. The first round has none.
static struct outcome run_with_little_room(const char *folder, const char *command,
                                           struct random *random, int round)
{
    uint64_t pages = round ? random_below(random, 4ULL << random_below(random, 8)) : 0;
    must("cat /dev/zero > %1$s/filler; truncate -s -%2$juK %1$s/filler", folder,
         (uintmax_t)pages * 4);
    struct outcome outcome = sh("%s", command);
    if (outcome.status != 0) {
        assert_int_equal(outcome.status, 1);
        assert_contains(outcome.err, "No space left on device");
        assert_contains(outcome.err, "\n  hint: ");
    }
    return outcome;
}

TEST_EACH(a_job_on_a_full_disk_loses_nothing, "relink work", "relink tmp", "relink state",
          "optimize work", "optimize tmp", "optimize out", "trial work", "trial tmp", "trial out")
{
    char *name = (char *)format_text("%s", getenv("EACH"));
    const char *job = strsep(&name, " "), *folder = format_text("../%s", name);
    if (each_is("trial work") || each_is("trial tmp"))
        skip_unless_long();
    mount_small_disk(folder);
    make_project(48);
    struct random random = {number_setting("SEED")};
    for (int round = 0; round < 2 * number_setting("ROUNDS"); round++) {
        struct outcome outcome = run_with_little_room(folder, job_named(job), &random, round);
        must("rm %s/filler", folder);
        if (strstr(outcome.err, "the next run tries again")) // a variant's objects took the room
            sh("huddle report missing.hud");
        assert_binary_is_intact(job, outcome.status);
        assert_no_leftovers();
        must("rm -rf ../out/*; make clean app");
    }
    assert_int_equal(umount2(folder, MNT_DETACH), 0);
}

TEST(a_product_that_cannot_be_saved_is_not_overwritten)
{
    mount_small_disk("../state");
    make_project(48);
    must("head -c 9M /dev/zero > image");
    const char *before = state_of("app image");
    assert_refused(
        sh("huddle relink --orders ../orders -- sh -c 'make && cp app image 2> ../said'"),
        "cannot keep image safe", "No space left");
    assert_string_equal(state_of("app image"), before);
    assert_int_equal(umount2("../state", MNT_DETACH), 0);
}

TEST_EACH(a_recording_on_a_full_disk_spares_the_program_and_the_last_capture, "startup", "calls",
          "samples", "branches", "zones", "zones --last 1", "zones --heap",
          "gpu --submit 2 --repeats 1 --pictures none")
{
    const char *program = make_recorded_program(getenv("EACH"));
    mount_small_disk("../out");
    const char *command = format_text(
        "huddle record --mode $EACH -o ../out/run.hud -- sh -c \"%s && touch ended\"", program);
    struct random random = {number_setting("SEED")};
    for (int round = 0; round < 3 * number_setting("ROUNDS"); round++) {
        must("rm -rf ended ../out/*; cp $SOURCE/tests/captures/v1-calls.hud ../out/run.hud");
        if (run_with_little_room("../out", command, &random, round).status != 0)
            must("cmp $SOURCE/tests/captures/v1-calls.hud ../out/run.hud");
        else
            assert_capture_is_whole("../out/run.hud");
        must("test -e ended");
    }
    assert_int_equal(umount2("../out", MNT_DETACH), 0);
}
