#include "link/shim.h"

#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "build-hook/protocol.h"
#include "link/blame.h"
#include "link/job.h"
#include "link/linker.h"
#include "link/order_file.h"
#include "link/stash.h"
#include "link/twin.h"
#include "symbols/elf_file.h"

#include <string.h>
#include <sys/wait.h>

struct shim {
    const char *folder;
    char *const *argv;
    struct link_command command;
    struct link_target *targets;
    const struct linker *linker; // NULL for a target that has no order
    char *twins;                 // their folder, if any are wanted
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

static enum input_kind *search_inputs(struct shim *shim, struct homes *homes)
{
    enum input_kind *kinds = NULL;
    AUTO_MAP struct name_map *searched = NULL; // archives are often named more than once
    EACH (input, shim->command.inputs) {
        if (shgeti(searched, input->path) < 0)
            shput(searched, input->path, homes_search(homes, input->path));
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
    if (!shim->linker)
        return link_command_run_as_it_is(&borrowed, shim->folder, &shim->status);
    struct linker_job job = {&borrowed, shim->report.form_path, shim->folder, kinds};
    TRY(linker_link(shim->linker, &job, &shim->status));
    return forget_scratch_files(shim);
}

// A link that strips is done twice. Both go to the same path, since a library can hold its own.
static struct error *link_and_keep_twin(struct shim *shim, const enum input_kind *kinds)
{
    AUTO_ARRAY char **unstripped = link_command_unstripped(&shim->command);
    TRY(run_linker(shim, unstripped ?: shim->command.arguments, kinds));
    if (shim->status != 0)
        return NULL;
    TRY(twin_keep(shim->report.output, shim->twins));
    return unstripped ? run_linker(shim, shim->command.arguments, kinds) : NULL;
}

static struct error *link_in_order(struct shim *shim, const char *const *names, struct homes *homes)
{
    AUTO_ARRAY enum input_kind *kinds = search_inputs(shim, homes);
    AUTO_ARRAY uint8_t *form = NULL;
    shim->linker->write(&form, names, homes);
    TRY(file_write(shim->report.form_path, form, arrlenu(form)));
    return shim->twins ? link_and_keep_twin(shim, kinds)
                       : run_linker(shim, shim->command.arguments, kinds);
}

static void note_check(struct link_report *report, const struct order_check *check,
                       struct homes *homes)
{
    report->has_symbols = true;
    report->totals = check->totals;
    AUTO_ARRAY const struct home **blamed = blame_homes(check->stuck, homes);
    EACH (home, blamed) {
        AUTO_FREE char *file = path_resolve((*home)->path);
        AUTO_FREE char *object = home_object_name(*home);
        if (path_is_system(file)) {
            report->prebuilt++;
            strings_add_once(&report->prebuilt_files, path_name(file));
            continue;
        }
        report->unsectioned++;
        strings_add_once(&report->unsectioned_files, file);
        strings_add_once(&report->unsectioned_objects, object);
    }
}

static struct binary *load_output(const struct shim *shim)
{
    AUTO_ARRAY char **places = NULL;
    if (shim->twins)
        arrput(places, shim->twins);
    CLEANUP(binary) struct binary *output = NULL;
    bool is_usable =
        shim->status == 0 && succeeded(binary_load(shim->report.output, places, &output));
    return is_usable && output->has_symbols ? TAKE(output) : NULL;
}

// Only a finished link shows the names that this build gives its functions, above all under LTO.
// If they have changed, it takes a second link.
static struct error *link_and_check(struct shim *shim, const char *const *names,
                                    const struct binary *earlier)
{
    CLEANUP(homes) struct homes homes = homes_wanted(names, earlier);
    strings_cleanup(&shim->report.inputs);
    TRY(link_in_order(shim, names, &homes));

    CLEANUP(binary) struct binary *output = load_output(shim);
    if (!output)
        return NULL;
    CLEANUP(order_check) struct order_check check = order_check(names, output);
    if (earlier || !check.totals.renamed) {
        note_check(&shim->report, &check, &homes);
        return NULL;
    }
    TRY(link_and_check(shim, check.current_names, output));
    shim->report.totals.names = check.totals.names;
    shim->report.totals.stale = shim->report.totals.missing = check.totals.missing;
    return NULL;
}

static struct error *link_target(struct shim *shim)
{
    const struct link_target *target = &shim->targets[shim->report.target];
    shim->twins = twins_wanted_in(shim->folder);
    if (!*target->order_path)
        return link_and_keep_twin(shim, NULL);
    shim->linker = linker_of_command(&shim->command);
    if (!shim->linker)
        return error_hint(error_new("cannot order %s: %s is not a linker that huddle knows",
                                    shim->command.output, shim->argv[0]),
                          "link it with lld, gold, GNU ld or mold");
    shim->report.linker = must_strdup(shim->linker->name);
    shim->report.has_own_script = shim->command.has_own_script;
    shim->report.form_path = text_format("%s/order-%d", shim->folder, getpid());
    CLEANUP(order_file) struct order_file order = {0};
    TRY(order_file_read(target->order_path, &order));
    link_command_add(&shim->command, target->extra_arguments);
    return link_and_check(shim, order.names, NULL);
}

static struct error *serve(struct shim *shim)
{
    // With no job, huddle has gone, and this is a build server that outlived it.
    if (!shim->command.is_final || !succeeded(job_read(shim->folder, &shim->targets)))
        return link_plainly(shim);
    shim->report.output = path_resolve(shim->command.output);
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
    free(shim.twins);
    link_report_cleanup(&shim.report);
    if (WIFSIGNALED(shim.status))
        signal_die_by(WTERMSIG(shim.status));
    exit(exit_status);
}
