#include "link/shim.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "build-hook/protocol.h"
#include "link/check/blame.h"
#include "link/job.h"
#include "link/linkers/linker.h"
#include "link/order_file.h"
#include "link/unstripped_link.h"
#include "stash/stash.h"
#include "symbols/load.h"
#include "symbols/search/symbol_search.h"

#include <string.h>
#include <sys/wait.h>

struct shim {
    const char *folder;
    char *const *argv;
    struct link_command command;
    struct link_target *targets;
    const struct linker *linker; // NULL for a target that has no order
    char *unstripped_links;      // their folder, if any are wanted
    struct link_report report;
    int status; // the linker's
};

static bool choose_target(struct shim *shim, const struct link_target *target, bool is_certain)
{
    shim->report.target = (uint64_t)(target - shim->targets);
    shim->report.is_certain = is_certain;
    return true;
}

static bool match_by_name(struct shim *shim)
{
    EACH (target, shim->targets)
        if (text_equal(target->path, shim->report.output))
            return choose_target(shim, target, true);
    EACH (target, shim->targets)
        if (strings_contain(target->files, shim->report.output))
            return choose_target(shim, target, true);
    EACH (target, shim->targets)
        if (module_name_fits(target->name, shim->report.output))
            return choose_target(shim, target, false);
    return false;
}

// A module that is linked under a passing name comes out as the very build that was recorded.
static bool match_by_build_id(struct shim *shim)
{
    struct build_id id = build_id_of_file(shim->report.output);
    EACH (target, shim->targets)
        if (build_id_equal(&target->id, &id))
            return choose_target(shim, target, true);
    return false;
}

static struct error *link_plainly(struct shim *shim)
{
    return child_run(&(struct child_plan){.argv = shim->argv}, &shim->status);
}

static enum input_kind *search_inputs(struct shim *shim, struct section_map *map)
{
    enum input_kind *kinds = NULL;
    AUTO_MAP struct name_map *searched = NULL; // archives are often named more than once
    EACH (input, shim->command.inputs) {
        if (shgeti(searched, input->path) < 0)
            shput(searched, input->path, section_map_search(map, input->path));
        arrput(kinds, (enum input_kind)shget(searched, input->path));
        AUTO_FREE char *path = path_resolve(input->path);
        if (arrlast(kinds) != INPUT_OTHER && !path_is_system(path))
            arrput(shim->report.inputs, TAKE(path));
    }
    return kinds;
}

// Left in the linker's list of what it read, the scratch files would make the next build link
// again.
static struct error *forget_scratch_files(const struct shim *shim)
{
    const char *path = shim->command.dependency_file;
    AUTO_FREE char *list = path && path_is_file(path) ? file_read_small(path) : NULL;
    if (!list)
        return NULL;
    for (char *name = list; (name = strstr(name, shim->folder));)
        memset(name, ' ', strcspn(name, " \n"));
    return file_write(path, list, strlen(list));
}

static struct error *run_linker(struct shim *shim, char **arguments, const enum input_kind *kinds)
{
    struct link_command borrowed = shim->command;
    borrowed.arguments = arguments;
    struct linker_job job = {&borrowed, shim->report.linker_order_path, shim->folder, kinds};
    TRY(shim->linker ? linker_link(shim->linker, &job, &shim->status)
                     : link_command_run_as_it_is(&borrowed, shim->folder, &shim->status));
    return forget_scratch_files(shim);
}

// For an unstripped link, a link that strips is done twice. Both go to the same path, since a
// library can hold its own.
static struct error *link_once(struct shim *shim, const enum input_kind *kinds)
{
    if (!shim->unstripped_links)
        return run_linker(shim, shim->command.arguments, kinds);
    AUTO_ARRAY char **unstripped = link_command_unstripped(&shim->command);
    TRY(run_linker(shim, unstripped ?: shim->command.arguments, kinds));
    if (shim->status != 0)
        return NULL;
    TRY(unstripped_link_keep(shim->report.output, shim->unstripped_links));
    return unstripped ? run_linker(shim, shim->command.arguments, kinds) : NULL;
}

static struct error *link_in_order(struct shim *shim, const char *const *names,
                                   struct section_map *map)
{
    AUTO_ARRAY enum input_kind *kinds = search_inputs(shim, map);
    AUTO_ARRAY uint8_t *text = NULL;
    shim->linker->write(&text, names, map);
    TRY(file_write(shim->report.linker_order_path, text, arrlenu(text)));
    return link_once(shim, kinds);
}

static bool was_made_under_hook(const struct shim *shim, const char *path)
{
    AUTO_FREE char *hook = path_join(shim->folder, HOOK_LIBRARY_NAME);
    struct stat start, file;
    return lstat(hook, &start) == 0 && stat(path, &file) == 0 &&
           modified_ns(&file) >= modified_ns(&start);
}

// To add -ffunction-sections where this link did without would give another layout than this one.
// Objects that have it may owe it to huddle, even to an earlier run, so they decide if they are new
// or hold most of the order.
static void note_flags(struct shim *shim, const struct section_map *map)
{
    struct link_report *report = &shim->report;
    size_t with = 0, without = 0;
    bool link_compiles = map->has_lto;
    EACH (object, map->objects) {
        link_compiles |= object->is_temporary;
        AUTO_FREE char *path = object->wanted_count ? path_resolve(object->path) : NULL;
        if (!path || object->is_temporary || path_is_system(path))
            continue;
        if (object->sectioning == SECTIONS_SHARED || object->sectioning == SECTIONS_MERGED) {
            without += object->wanted_count;
        } else if (object->sectioning != SECTIONS_ASSEMBLY) {
            with += object->wanted_count;
            report->needs_compile_flag |= was_made_under_hook(shim, path);
        }
    }
    report->needs_compile_flag |= with > without;
    if (link_compiles)
        strings_add_once(&report->link_flags, "-ffunction-sections");
}

// The objects past `input_count` are not the link's own, but may be the parts of a partial link.
static void note_unsectioned(struct link_report *report, const struct section_map *map,
                             size_t input_count)
{
    char *const *at_fault = report->blame.causes[CAUSE_NO_FUNCTION_SECTIONS].names;
    if (!at_fault)
        return;
    EACH (name, at_fault)
        arrput(report->unsectioned_objects, must_strdup(*name));
    EACH (object, map->objects) {
        if (object->sectioning != SECTIONS_SHARED)
            continue;
        AUTO_FREE char *file = path_resolve(object->path);
        AUTO_FREE char *name = known_object_name(object);
        bool is_input = object < map->objects + input_count;
        if (is_input ? !path_is_system(file) : strings_contain(at_fault, name)) {
            strings_add_once(&report->unsectioned_files, file);
            strings_add_once(&report->unsectioned_objects, name);
        }
    }
}

static struct binary *load_output(const struct shim *shim)
{
    AUTO_ARRAY char **paths = NULL;
    if (shim->unstripped_links)
        arrput(paths, shim->unstripped_links);
    CLEANUP(binary) struct binary *output = NULL;
    bool is_usable =
        shim->status == 0 &&
        succeeded(binary_load(shim->report.output, &(struct symbol_search){paths}, &output));
    return is_usable && output->has_symbols ? TAKE(output) : NULL;
}

// Whether a function is out of place for want of what only the linked file could tell: that it has
// another name too, or under LTO that it may be in .text.unlikely.
static bool may_move_next_time(const struct shim *shim, const struct order_check *check,
                               struct section_map *map)
{
    bool guesses = map->has_lto && shim->linker != &linker_lld;
    EACH (function, check->stuck) {
        for (uint32_t i = 0; i < (*function)->name_count; i++) {
            const char *name = (*function)->names[i];
            ptrdiff_t at = shgeti(map->first, name);
            if (at < 0 ||
                (guesses && map->first[at].value == SIZE_MAX && !is_global_initializer(name)))
                return true;
        }
    }
    return false;
}

// Only a finished link shows the names that this build gives its functions, above all under LTO.
// If they have changed, it takes a second link.
static struct error *link_and_check(struct shim *shim, const char *const *names,
                                    const struct binary *earlier)
{
    CLEANUP(section_map) struct section_map map = section_map_for(names, earlier);
    struct link_report *report = &shim->report;
    strings_cleanup(&report->inputs);
    blame_cleanup(&report->blame);
    TRY(link_in_order(shim, names, &map));
    note_flags(shim, &map);

    CLEANUP(binary) struct binary *output = load_output(shim);
    if (!output)
        return NULL;
    CLEANUP(order_check) struct order_check check = order_check(names, output);
    if (earlier || (!check.totals.renamed && !may_move_next_time(shim, &check, &map))) {
        report->has_symbols = true;
        report->totals = check.totals;
        size_t input_count = arrlenu(map.objects);
        report->blame = blame_link(&check, output, &shim->command, &map);
        note_unsectioned(report, &map, input_count);
        return NULL;
    }
    TRY(link_and_check(shim, check.current_names, output));
    report->totals.names = check.totals.names;
    report->totals.stale = report->totals.missing = check.totals.missing;
    return NULL;
}

static void undo_conflicts(struct shim *shim)
{
    for (const struct conflict *at = shim->linker->conflicts; at && at->option; at++) {
        if (!link_command_has(&shim->command, at->option))
            continue;
        arrput(shim->command.arguments, must_strdup(at->undo));
        arrput(shim->report.link_flags, text_format("-Wl,%s", at->undo));
        arrput(shim->report.conflicts, must_strdup(at->option));
    }
}

static void use_linker(struct shim *shim, const struct linker *linker)
{
    shim->linker = linker;
    free(shim->report.linker);
    shim->report.linker = must_strdup(linker->name);
}

static struct error *link_target(struct shim *shim)
{
    const struct link_target *target = &shim->targets[shim->report.target];
    shim->unstripped_links = unstripped_links_wanted_in(shim->folder);
    link_command_add(&shim->command, target->extra_arguments);
    const struct linker *linker = linker_of_command(&shim->command);
    if (!*target->order_path) {
        shim->report.linker = linker ? must_strdup(linker->name) : NULL;
        return link_once(shim, NULL);
    }
    if (!linker)
        return error_hint(error_new("cannot order %s: %s is not a linker that huddle knows",
                                    shim->command.output, shim->argv[0]),
                          "link it with lld, gold, GNU ld or mold");
    use_linker(shim, linker);
    shim->report.has_own_script = shim->command.has_own_script;
    shim->report.own_order = shim->command.own_order ? path_resolve(shim->command.own_order) : NULL;
    shim->report.linker_order_path = text_format("%s/order-%d", shim->folder, getpid());
    CLEANUP(order_file) struct order_file order = {0};
    TRY(order_file_read(target->order_path, &order));
    undo_conflicts(shim);
    TRY(link_and_check(shim, order.names, NULL));
    if (!shim->linker->gatherer || !shim->report.blame.causes[CAUSE_LARGE_MODEL].functions)
        return NULL;
    use_linker(shim, shim->linker->gatherer);
    return link_and_check(shim, order.names, NULL);
}

static struct error *serve(struct shim *shim)
{
    // With no job, huddle has gone, and this is a build server that outlived it.
    if (!shim->command.is_final || !succeeded(job_read(shim->folder, &shim->targets)))
        return link_plainly(shim);
    shim->report.output = path_resolve(shim->command.output);
    shim->report.spelling = must_strdup(shim->command.output);
    shim->report.folder = path_resolve(getenv("CARGO_MANIFEST_DIR") ?: ".");
    if (!match_by_name(shim)) {
        TRY(link_plainly(shim));
        if (shim->status != 0 || !match_by_build_id(shim))
            return NULL;
    }

    CLEANUP(error) struct error *err = link_target(shim);
    if (err) { // huddle says it once, at the end; the build itself need not fail
        shim->report.failure = TAKE(err->message);
        shim->report.hint = TAKE(err->hint);
        TRY(link_plainly(shim));
    }
    stash_claim_changes_through(shim->folder);
    return shim->status == 0 ? job_add_report(shim->folder, &shim->report) : NULL;
}

void shim_serve(int argc, char **argv)
{
    if (argc < 4 || !text_equal(argv[1], HOOK_SHIM_FLAG))
        return;
    setenv(HOOK_INSIDE_LINK, "1", 1);
    struct shim shim = {
        .folder = argv[2], .argv = argv + 3, .command = link_command_parse(argv + 3)};
    struct error *err = serve(&shim);
    int exit_status = err ? EXIT_FAILURE : WEXITSTATUS(shim.status);
    report_error(err);
    link_command_cleanup(&shim.command);
    link_targets_cleanup(&shim.targets);
    free(shim.unstripped_links);
    link_report_cleanup(&shim.report);
    if (WIFSIGNALED(shim.status))
        signal_die_by(WTERMSIG(shim.status));
    exit(exit_status);
}
