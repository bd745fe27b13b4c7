// docs/limits.md: what is past a limit is refused, and what is not fits in 1 GB or says so.
#include "gpu_frames.h"
#include "profiles.h"

#include "link/linkers/link_command.h"

// The sanitizers need terabytes of address space. The limit on CPU time stands for "never ends".
static struct outcome capped(const char *command)
{
    skip_if_sanitized();
    setenv("COMMAND", command, 1);
    return sh("ln -sf $SOURCE/tests/captures/v1-zones.hud zones.hud && echo main > app.order && "
              "ulimit -v 1000000 && ulimit -t 30 && bash -c \"$COMMAND\" > output");
}

TEST_EACH(endless_zeros_are_refused, "report /dev/zero", "view /dev/zero --html page.html",
          "report @/dev/zero", "check /dev/zero app", "check app.order /dev/zero",
          "check --log /dev/zero", "check app.order --allowlist @/dev/zero",
          "order /dev/zero --mapping /dev/zero", "report zones.hud --budget @/dev/zero")
{
    assert_refused(capped(format_text("huddle %s", getenv("EACH"))), "/dev/zero", "");
}

TEST_EACH(an_endless_line_is_refused, "report -", "check /dev/stdin app")
{
    assert_refused(capped(format_text("tr '\\0' a < /dev/zero | huddle %s", getenv("EACH"))),
                   "line 1 of", "limit of 64 MiB");
}

TEST(endless_lines_are_refused)
{
    assert_refused(capped("yes a | huddle check /dev/stdin app"), "stdin", "8,388,608 lines");
    assert_refused(capped("yes '' | huddle report zones.hud --budget @/dev/stdin"), "stdin",
                   "limit of 16 MiB");
    assert_refused(capped("truncate -s 513M large && huddle check large app"), "large",
                   "limit of 512 MiB");
}

TEST(a_stack_is_read_up_to_its_limit)
{
    const char *format = "{ yes 'f;g;' | head -%d | tr -d '\\n'; echo f 1; } > deep && huddle %s";
    assert_refused(capped(format_text(format, MOST_STACK_DEPTH / 2, "report deep")), "deep",
                   "524,288 frames");
    assert_int_equal(capped(format_text(format, MOST_STACK_DEPTH / 2 - 1,
                                        "view deep --html page.html && huddle order deep && "
                                        "huddle export deep --to speedscope"))
                         .status,
                     0);
}

TEST(samples_at_every_depth_of_the_deepest_stack_count_once)
{
    skip_if_sanitized();
    struct profile profile = profile_of("samples", "/app", 1);
    const uint32_t functions[] = {function_named(&profile, "f"), function_named(&profile, "g")};
    for (uint32_t i = 0; i < MOST_STACK_DEPTH; i++) {
        arrput(profile.frames, ((struct frame){functions[i % 2], i - 1}));
        arrput(profile.samples, ((struct stack_sample){i, .count = 1, .weight = 1}));
    }
    save("deep.hud", &profile);
    assert_int_equal(capped("huddle report deep.hud --format tsv").status, 0);
    assert_int_equal(number_from("grep -w f output | grep -cw %d", MOST_STACK_DEPTH), 1);
    assert_int_equal(number_from("grep -w g output | grep -cw %d", MOST_STACK_DEPTH - 1), 1);
}

// Adds chunks to a capture that are nothing but zeros.
static void append_zeros(const char *path, uint32_t type, size_t size, size_t count)
{
    AUTO_ARRAY uint8_t *zeros = NULL;
    memset(arraddnptr(zeros, size), 0, size);
    AUTO_ARRAY uint8_t *chunk = NULL;
    container_add(&chunk, type, zeros);
    AUTO_ARRAY uint8_t *file = NULL;
    assert_ok(file_read(path, SIZE_MAX, &file));
    arrsetlen(file, arrlenu(file) - CHUNK_HEADER_SIZE);
    while (count--)
        write_bytes(&file, chunk, arrlenu(chunk));
    container_end(&file);
    assert_ok(file_write(path, file, arrlenu(file)));
}

static void put_bomb(uint32_t type, size_t item_size)
{
    skip_if_sanitized();
    struct profile profile = profile_of("samples", "/app", 1);
    ADD_SAMPLE(&profile, "main");
    save("bomb.hud", &profile);
    append_zeros("bomb.hud", type, item_size << 20, 400);
}

TEST(a_capture_that_unpacks_to_gigabytes_ends_with_a_message)
{
    put_bomb(CHUNK_TYPE('F', 'U', 'N', 'C'), 6);
    assert_refused(capped("huddle report bomb.hud"), "bomb.hud", "8,388,608 functions");
    put_bomb(CHUNK_TYPE('S', 'M', 'P', 'L'), 5);
    assert_refused(capped("huddle report bomb.hud"), "bomb.hud", "out of memory");
}

TEST(declared_counts_and_sizes_reserve_nothing)
{
    skip_if_sanitized();
    CLEANUP(messages) struct message *chunks = NULL;
    add_message(&chunks, CHUNK_TYPE('R', 'U', 'N', 'S'), "nnn", 1, 0, UINT32_MAX);
    put_capture("runs.hud", chunks);
    assert_refused(capped("huddle report runs.hud"), "runs.hud", "damaged");
    must("{ head -c 12 runs.hud; printf 'FUNC\\1\\0\\0\\0'; yes | head -c 99; } > chunk.hud");
    assert_refused(capped("huddle report chunk.hud"), "chunk.hud", "damaged");
    put("traces", ":ir\n:temporal_prof_traces\n4000000000\n4000000000\n1\nmain\n");
    assert_contains(capped("huddle report traces").err, "cut short");
    must("{ printf 'Microsoft C/C++ MSF 7.00\\r\\n'; yes | head -c 9999; } > app.pdb");
    assert_refused(capped("huddle check app.order app.pdb"), "app.pdb", "damaged");
}

// A frame of one blank picture, with a byte for each texel.
static void put_picture(unsigned side)
{
    skip_if_sanitized();
    CLEANUP(messages) struct message *all = made_up_frame("sky", false);
    add_message(&all, CHUNK_GPU_SURFACE, "ssnnnnnnnnnn", "screen", "R8_UNORM", GPU_COLOR, side,
                side, 1, 1, 1, 'R', 0, 8, GPU_UNORM);
    unsigned tiles = gpu_tiles_along(side) * gpu_tiles_along(side);
    add_message(&all, CHUNK_GPU_PICTURE, "nnsnn", 5, 0, "color 0", 0, tiles);
    for (unsigned i = 0; i < tiles; i++)
        write_varint(&arrlast(all).payload, i);
    put_capture("gpu.hud", all);
    append_zeros("gpu.hud", CHUNK_GPU_TILES,
                 (size_t)GPU_TILES_IN_CHUNK * GPU_TILE_SIDE * GPU_TILE_SIDE,
                 tiles / GPU_TILES_IN_CHUNK);
}

TEST(a_huge_surface_is_listed_without_its_texels)
{
    put_picture(GPU_MOST_SIDE);
    assert_int_equal(capped("huddle report gpu.hud --table pictures").status, 0);
    assert_contains(must("cat output"), "R8_UNORM");
    assert_refused(capped("huddle export gpu.hud --to png"), "gpu.hud", "out of memory");
    put_picture(GPU_MOST_SIDE + 1);
    assert_contains(capped("huddle report gpu.hud --table pictures").err, "gpu.hud is damaged");
    assert_lacks(must("cat output"), "R8_UNORM");
}

TEST_EACH(a_name_that_stands_for_gigabytes_stays_mangled, "_Z", "?")
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *name = each_is("_Z") ? "_Z1f1pIiiE" : "?$A@H@";
    for (const char *digit = digits; *digit; digit++) // each step doubles it
        name = each_is("_Z") ? format_text("%sS_IS%c_S%c_E", name, *digit, *digit)
                             : format_text("?$A@V%s@V1@@", name);
    name = each_is("_Z") ? name : format_text("?f@%s@YAXXZ", name);
    put("stacks", format_text("main;%s 3\n", name));
    assert_int_equal(capped("huddle report stacks").status, 0);
    assert_contains(must("cat output"), format_text("%.40s", name));
}

TEST(a_row_of_brackets_that_never_close_is_skipped)
{
    must("{ echo caller,callee,count; echo a,b,1; yes 'a(,' | head -300000 | tr -d '\\n'; echo; } "
         "> calls.csv");
    assert_contains(capped("huddle report calls.csv").err, "1 line could not be read");
}

TEST(an_event_has_a_limit_on_its_pictures)
{
    skip_if_sanitized();
    CLEANUP(messages) struct message *all = made_up_frame("sky", true);
    for (int i = 0; i <= 8192; i++)
        add_message(&all, CHUNK_GPU_PICTURE, "nnsnn", 9, BGRA, "color 0", 0, 0);
    put_capture("gpu.hud", all);
    assert_contains(capped("huddle report gpu.hud").err, "gpu.hud is damaged");
    arrfree(arrlast(all).payload);
    (void)arrpop(all);
    put_capture("gpu.hud", all);
    assert_lacks(capped("huddle report gpu.hud").err, "damaged");
}

TEST(deep_json_is_refused)
{
    must("{ printf '{\"results\":'; yes [ | head -100000; } > deep.json");
    assert_refused(capped("huddle view deep.json --html page.html"), "deep.json", "depth");
}

TEST(response_files_that_name_themselves_come_to_an_end)
{
    put("again", "@again @again @again @again");
    CLEANUP(link_command)
    struct link_command command = link_command_parse((char *[]){"ld", "@again", NULL});
    assert_int_equal(arrlen(command.arguments), 2 + 3 * 2000);
}
