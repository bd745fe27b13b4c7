#include "link/relink.h"

#include "base/array.h"
#include "base/child.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "build-hook/protocol.h"
#include "link/targets.h"

static const char hook_name[] = "libhuddle-build-hook.so";

static struct error *find_hook(char **out)
{
    AUTO_FREE char *self = path_resolve("/proc/self/exe");
    AUTO_FREE char *folder = path_folder(self);
    static const char *const places[] = {"", "../lib/huddle/"}; // as built, and as installed
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *path = text_format("%s/%s%s", folder, places[i], hook_name);
        if (path_is_file(path)) {
            *out = TAKE(path);
            return NULL;
        }
    }
    return error_hint(error_new("%s is missing from %s", hook_name, folder),
                      "keep it beside huddle, or build or install huddle again");
}

struct error *relink_check_installation(void)
{
    AUTO_FREE char *hook = NULL;
    return find_hook(&hook);
}

static char *with_first(const char *variable, const char *first)
{
    const char *rest = getenv(variable);
    return text_format("%s=%s%s%s", variable, first, rest && *rest ? ":" : "", rest ? rest : "");
}

// Both are reached through links, since LD_PRELOAD cannot hold a path with a space or a colon.
static struct error *install_hook(struct relink *relink)
{
    AUTO_FREE char *hook = NULL;
    TRY(find_hook(&hook));
    AUTO_FREE char *self = path_resolve("/proc/self/exe");
    AUTO_FREE char *hook_link = path_join(relink->folder, HOOK_LIBRARY_NAME);
    AUTO_FREE char *shim_link = path_join(relink->folder, HOOK_SHIM_NAME);
    if (symlink(hook, hook_link) != 0 || symlink(self, shim_link) != 0)
        return error_errno("cannot write to %s", relink->folder);
    arrput(relink->environment, with_first("LD_PRELOAD", hook_link));
    // A program built with AddressSanitizer otherwise refuses to start behind another library.
    arrput(relink->environment, with_first("ASAN_OPTIONS", "verify_asan_link_order=0"));
    return NULL;
}

struct error *relink_prepare(struct relink *relink, const char *orders_folder)
{
    TRY(targets_find(orders_folder, &relink->targets));
    TRY(folder_create_scratch(&relink->folder));
    TRY(job_write(relink->folder, relink->targets));
    return install_hook(relink);
}

struct error *build_run(char *const *argv, char *const *environment, int output)
{
    // Through a shell, so that the hook sees the command start even if it is a compiler or linker.
    AUTO_ARRAY char **wrapped = NULL;
    char *shell[] = {"/bin/sh", "-c", "exec \"$@\"", "sh"};
    for (size_t i = 0; i < COUNT_OF(shell); i++)
        arrput(wrapped, shell[i]);
    for (char *const *argument = argv; *argument; argument++)
        arrput(wrapped, *argument);
    arrput(wrapped, NULL);

    int status;
    TRY(child_run(
        &(struct child_plan){.argv = wrapped, .environment = environment, .output = output},
        &status));
    if (status == 0)
        return NULL;
    bool is_script =
        text_equal(argv[0], "/bin/sh") && argv[1] && text_equal(argv[1], "-c") && argv[2];
    AUTO_FREE char *command = is_script ? must_strdup(argv[2]) : shell_join(argv);
    AUTO_FREE char *ending = status_describe(status);
    return error_hint(error_new("the build failed: `%s` %s", command, ending),
                      "see its output above; your binaries are as they were");
}

struct error *relink_build(struct relink *relink, struct stash *stash, char *const *argv,
                           int output)
{
    EACH (target, relink->targets)
        EACH (file, target->files)
            TRY(stash_take(stash, *file));
    struct error *err = build_run(argv, relink->environment, output);
    stash_claim_changes(stash);
    link_reports_cleanup(&relink->reports);
    relink->reports = job_take_reports(relink->folder);
    return err ? err : stash_fill_gaps(stash);
}

void relink_cleanup(struct relink *relink)
{
    link_targets_cleanup(&relink->targets);
    link_reports_cleanup(&relink->reports);
    scratch_cleanup(&relink->folder);
    strings_cleanup(&relink->environment);
}

const struct link_report *relink_report_for(const struct relink *relink,
                                            const struct link_target *target)
{
    const struct link_report *best = NULL;
    EACH (report, relink->reports) {
        bool is_stranger = !report->is_certain && report->has_symbols && !report->totals.functions;
        if (report->target == (uint64_t)(target - relink->targets) && !is_stranger &&
            (!best || report->is_certain >= best->is_certain))
            best = report;
    }
    return best;
}

struct error *relink_failure(const struct relink *relink, const struct link_target *target)
{
    const struct link_report *report = relink_report_for(relink, target);
    if (!report)
        return error_hint(error_new("the build did not link %s",
                                    *target->path ? path_short(target->path) : target->name),
                          "give the command that makes it on this machine, or remove %s",
                          path_short(target->order_path));
    if (*report->failure)
        return error_hint(error_new("%s", report->failure), "%s", report->hint);
    return NULL;
}
