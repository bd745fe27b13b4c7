#include "optimize/rebuild.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/check/summary.h"

struct culprits {
    char **objects;              // as people know them
    char **files;                // objects and archives
    char **inputs;               // everything of the user's that those links read
    bool lack_function_sections; // and not only -fdata-sections
};

static void culprits_cleanup(struct culprits *culprits)
{
    strings_cleanup(&culprits->objects);
    strings_cleanup(&culprits->files);
    strings_cleanup(&culprits->inputs);
}

static void add_all(char ***to, char *const *from)
{
    EACH (text, from)
        if (arrlen(*to) == 0 || !text_equal(arrlast(*to), *text))
            arrput(*to, must_strdup(*text));
}

static struct culprits find_culprits(const struct relink *relink)
{
    struct culprits culprits = {0};
    EACH (target, relink->targets) {
        const struct link_report *report = relink_report_for(relink, target);
        bool lacks_function_sections = report && link_needs_function_sections(report);
        if (!lacks_function_sections && !(report && report->lacks_data_sections))
            continue;
        culprits.lack_function_sections |= lacks_function_sections;
        add_all(&culprits.objects, report->unsectioned_objects);
        add_all(&culprits.files, report->unsectioned_files);
        add_all(&culprits.inputs, report->inputs);
    }
    return culprits;
}

// An archive is made again from objects that lie elsewhere in the tree, so those count too.
static void note_if_member(const char *path, const struct stat *info, void *context)
{
    (void)info;
    struct culprits *culprits = context;
    if (!text_ends_with(path, ".o"))
        return;
    AUTO_FREE char *as_member = text_format("(%s)", path_name(path));
    EACH (object, culprits->objects) {
        if (text_ends_with(*object, as_member)) {
            arrput(culprits->files, must_strdup(path));
            return;
        }
    }
}

static struct error *age_objects(struct culprits *culprits, struct stash *stash)
{
    AUTO_FREE char *here = path_resolve(".");
    folder_walk(here, note_if_member, culprits);
    EACH (file, culprits->files)
        TRY(build_mark_outdated(stash, *file));
    return NULL;
}

static const char *flag_of(const struct culprits *culprits)
{
    return culprits->lack_function_sections || !culprits->objects ? "-ffunction-sections"
                                                                  : "-fdata-sections";
}

static bool user_agrees(const struct optimize_request *request, const struct culprits *culprits)
{
    AUTO_FREE char *objects = text_list(culprits->objects, 3);
    say("%s cannot move one by one in what was compiled without %s: %s",
        culprits->lack_function_sections ? "functions" : "constants and variables",
        flag_of(culprits), objects);
    if (request->clean_build || request->may_recompile)
        return true;
    if (terminal_is_interactive())
        return confirm("Compile them again with that flag? Your build files stay as they are.");
    warn_of(error_hint(
        error_new("going on without a rebuild, so the gain will be smaller"),
        "for all of it, add --rebuild 'YOUR CLEAN BUILD', or --yes to recompile just those"));
    return false;
}

bool rebuild_is_wanted(const struct optimize_request *request, const struct relink *relink)
{
    CLEANUP(culprits) struct culprits culprits = find_culprits(relink);
    bool is_last_resort = request->clean_build && !relink->reports; // nothing else made it link
    return is_last_resort || (culprits.objects && user_agrees(request, &culprits));
}

struct error *rebuild(const struct optimize_request *request, struct relink *relink,
                      struct stash *stash)
{
    CLEANUP(culprits) struct culprits culprits = find_culprits(relink);
    if (!request->clean_build)
        TRY(age_objects(&culprits, stash));
    EACH (input, culprits.inputs)
        TRY(stash_copy(stash, *input));

    const char *command = request->clean_build ? request->clean_build : request->build;
    say("rebuilding with %s: %s", flag_of(&culprits), command);
    AUTO_STRINGS char **argv = shell_arguments(command);
    TRY(relink_build(relink, stash, argv, STDERR_FILENO));

    CLEANUP(culprits) struct culprits left = find_culprits(relink);
    AUTO_FREE char *objects = text_list(left.objects, 3);
    if (left.objects)
        warn("these still lack %s sections, being prebuilt or not rebuilt: %s",
             left.lack_function_sections ? "function" : "data", objects);
    return NULL;
}
