// BOLT splits each function into the blocks that ran and those that did not, and orders them. It is
// given no order of functions, so it keeps that of the link.
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/process/tool.h"
#include "base/text.h"
#include "link/bolt.h"
#include "link/bolt_lines.h"
#include "link/bolt_room.h"
#include "link/techniques/technique.h"
#include "link/unstripped_link.h"

#include <fcntl.h>
#include <stdio.h>

enum {
    LEAST_CODE_BYTES = 256 * 1024
};
// Of the bytes of the functions that ran.
static const double usual_cold_share = 0.45;

static const char no_bolt[] = "it needs " BOLT_PROGRAM ", from the package " BOLT_PACKAGE;

static struct forecast forecast(const struct technique_subject *subject)
{
    AUTO_FREE char *bolt = newest_tool(BOLT_PROGRAM);
    if (!bolt)
        return (struct forecast){no_bolt};
    if (subject->code_bytes < LEAST_CODE_BYTES)
        return (struct forecast){0};
    return (struct forecast){
        .bytes_saved = (uint64_t)(usual_cold_share * (double)subject->code_bytes),
        .saves_time = subject->is_for_speed,
    };
}

static const char *obstacle(const struct technique_link *link)
{
    AUTO_FREE char *bolt = newest_tool(BOLT_PROGRAM);
    if (link->linker != &linker_gnu_ld && !text_starts_with(link->linker->name, linker_lld.name))
        return "only lld and GNU ld can leave room for BOLT's code";
    return bolt ? NULL : no_bolt;
}

// BOLT needs the symbols, and cannot read compressed sections. So what a linker's option would do
// to those is left for objcopy. Returns its option, or NULL.
static const char *put_off(const char *argument)
{
    const char *name = text_after(argument, "--") ?: text_after(argument, "-") ?: "";
    if (TEXT_IS_ANY(name, "s", "strip-all"))
        return "--strip-all";
    if (TEXT_IS_ANY(name, "S", "strip-debug"))
        return "--strip-debug";
    if (TEXT_IS_ANY(name, "x", "discard-all"))
        return "--discard-all";
    return text_starts_with(argument, "--compress-debug-sections=") ? argument : NULL;
}

static void add_option(struct link_command *command, const char *option)
{
    link_command_insert(command, arrlenu(command->arguments), option);
}

static char *unpacked_profile(const struct technique_link *link)
{
    return text_format("%s/blocks-%d.fdata", link->scratch_folder, getpid());
}

// The profile is kept compressed, to a twentieth, as it goes into the user's repository.
static struct error *unpack(const char *from, const char *to)
{
    AUTO_CLOSE int out = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (out < 0)
        return error_errno("cannot write %s", to);
    int status;
    char *argv[] = {"gzip", "-dcf", "--", (char *)from, NULL};
    TRY(child_run(&(struct child_plan){argv, .output = out}, &status));
    return status == 0 ? NULL : error_new("gzip cannot unpack %s", path_name(from));
}

static struct error *prepare(const struct technique_link *link, const char *own_file)
{
    AUTO_FREE char *profile = unpacked_profile(link);
    TRY(unpack(own_file, profile));
    TRY(bolt_room_reserve(link->command, link->linker, profile, link->scratch_folder));
    EACH (argument, link->own_command->arguments)
        if (put_off(*argument))
            link_command_replace(link->command, *argument, NULL);
    add_option(link->command, "--emit-relocs");
    add_option(link->command, "--compress-debug-sections=none");
    // For would_be_broken(), and so that BOLT sees the addends.
    if (link->linker != &linker_gnu_ld) {
        add_option(link->command, "--apply-dynamic-relocs");
        add_option(link->command, "-zseparate-loadable-segments");
    }
    return NULL;
}

static bool has_taken(const struct elf_file *file, const char *own_file)
{
    (void)own_file;
    GElf_Shdr header;
    return elf_section_named(file->elf, ".bolt.org.text", &header) ||
           elf_section_named(file->elf, ".note.bolt_info", &header);
}

// BOLT takes the address of a packed relocation for its offset in the file, and writes there.
static bool would_be_broken(const struct elf_file *file)
{
    GElf_Shdr header;
    GElf_Phdr segment;
    bool has_packed = elf_section_named(file->elf, ".relr.dyn", &header) && header.sh_size;
    for (int i = 0; has_packed && gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_filesz && segment.p_offset != segment.p_vaddr)
            return true;
    return false;
}

// BOLT's note would hold this run's paths, and no two builds would be the same.
static struct error *run_bolt(const char *input, const char *output, const char *profile,
                              bool keeps_lines)
{
    AUTO_FREE char *program = newest_tool(BOLT_PROGRAM);
    CLEANUP(bolt) struct bolt bolt = {program, profile};
    const char *options[] = {"-lite",
                             "-align-text=64",
                             "-bolt-info=false",
                             "-stale-threshold=50",
                             keeps_lines ? "-update-debug-sections" : NULL,
                             NULL};
    TRY(bolt_room_reveal(input));
    TRY(bolt_lines_disguise(input));
    TRY(bolt_run(&bolt, input, output, options));
    if (!bolt.profiled)
        return error_new("its profile fits no function");
    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(elf_file_open(output, &file));
    if (!bolt_room_is_used(&file))
        return error_new("it needs BOLT 19 or later, as in the package " BOLT_PACKAGE);
    return bolt_lines_restore(output);
}

static struct error *rewrite(const char *path, const char *profile, bool keeps_lines)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(elf_file_open(path, &file));
    if (has_taken(&file, NULL))
        return NULL;
    if (would_be_broken(&file))
        return error_new(
            "BOLT would break its packed relocations; link with lld, or without those");
    AUTO_FREE char *output = text_format("%s.bolt-%d", path, getpid());
    struct error *err = run_bolt(path, output, profile, keeps_lines);
    if (!err && rename(output, path) != 0)
        err = error_errno("cannot write %s", path);
    unlink(output);
    return err;
}

static struct error *finish(const struct technique_link *link, const char *own_file)
{
    (void)own_file;
    AUTO_FREE char *profile = unpacked_profile(link);
    const char *path = link->command->output;
    AUTO_ARRAY char **objcopy = NULL;
    arrput(objcopy, "objcopy");
    EACH (argument, link->own_command->arguments)
        if (put_off(*argument))
            arrput(objcopy, (char *)put_off(*argument));
    bool keeps_lines =
        !strings_contain(objcopy, "--strip-all") && !strings_contain(objcopy, "--strip-debug");
    TRY(rewrite(path, profile, keeps_lines));
    AUTO_FREE char *unstripped_links = unstripped_links_wanted_in(link->scratch_folder);
    if (unstripped_links)
        TRY(unstripped_link_keep(path, unstripped_links));
    if (arrlen(objcopy) == 1)
        return NULL;
    arrput(objcopy, "--");
    arrput(objcopy, (char *)path);
    arrput(objcopy, NULL);
    return tool_run(NULL, (const char *const *)objcopy);
}

const struct technique technique_blocks = {
    .name = "blocks",
    .summary = "splits functions and orders their blocks, through llvm-bolt",
    .forecast = forecast,
    .obstacle = obstacle,
    .needs_order = true,
    .price = "every link is followed by a run of llvm-bolt, which the build then needs",
    .suffix = ORDER_FILE_STEM ".fdata.gz",
    .prepare = prepare,
    .finish = finish,
    .needs_launcher = true,
    .has_taken = has_taken,
};
