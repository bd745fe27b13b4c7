#include "measure/behaviour/behaviour.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/text.h"
#include "measure/behaviour/difference.h"

#include <fcntl.h>
#include <math.h>

enum {
    KEPT_BYTES_OF_ALL_FILES = 128 << 20,
    LEAST_KEPT_BYTES = 4096,
};

// These describe the build and not its work, so each build writes others.
static bool is_compilers_profile(const char *path)
{
    return text_ends_with(path, ".gcda") || text_ends_with(path, ".profraw") ||
           text_equal(path_name(path), "gmon.out");
}

void behaviour_add_files(struct behaviour *behaviour, const struct observation *observation)
{
    size_t share = KEPT_BYTES_OF_ALL_FILES / MAX(arrlenu(observation->written), 1);
    size_t limit = BEHAVIOUR_KEPT_BYTES;
    while (limit > share && limit > LEAST_KEPT_BYTES) // in steps, so that like runs keep as much
        limit /= 4;
    EACH (write, observation->written) {
        if (!path_is_file(write->path) || is_compilers_profile(write->path))
            continue;
        struct written_file file = {must_strdup(path_short(write->path)), {limit}};
        AUTO_CLOSE int fd = open(write->path, O_RDONLY | O_CLOEXEC);
        lseek(fd, (off_t)write->from, SEEK_SET);
        char block[64 * 1024];
        for (ssize_t got; (got = fd_read(fd, block, sizeof block)) > 0;)
            content_add(&file.content, block, (size_t)got);
        arrput(behaviour->files, file);
    }
}

void behaviour_cleanup(struct behaviour *behaviour)
{
    content_cleanup(&behaviour->output);
    content_cleanup(&behaviour->errors);
    EACH (file, behaviour->files) {
        free(file->path);
        content_cleanup(&file->content);
    }
    arrfree(behaviour->files);
}

void behaviours_cleanup(struct behaviour **array)
{
    EACH (behaviour, *array)
        behaviour_cleanup(behaviour);
    arrfree(*array);
}

// The originals' runs, and last the candidate's.
struct runs {
    const struct behaviour **all;
    size_t originals;
    const regex_t *ignored;
    struct difference_rules rules;
};

// `contents` is an array with one for each run. `what` is a phrase that a difference can follow.
static char *difference_in(const struct runs *runs, const struct content **contents,
                           const char *what)
{
    const struct content *candidate = arrpop(contents);
    AUTO_FREE char *found = difference_find(contents, candidate, runs->rules);
    arrfree(contents);
    return found ? text_format("%s: %s", what, found) : NULL;
}

static char *status_difference(const struct runs *runs)
{
    int status = arrlast(runs->all)->status;
    for (size_t run = 0; run < runs->originals; run++)
        if (runs->all[run]->status == status)
            return NULL;
    AUTO_FREE char *now = status_describe(status);
    AUTO_FREE char *then = status_describe(runs->all[0]->status);
    return text_format("%s, where the original %s", now, then);
}

static char *stream_difference(const struct runs *runs, bool of_errors)
{
    const struct content **contents = NULL;
    EACH (run, runs->all)
        arrput(contents, of_errors ? &(*run)->errors : &(*run)->output);
    return difference_in(runs, contents,
                         of_errors ? "prints something else to stderr" : "prints something else");
}

// Names vary as lines of text do.
static char *names_difference(const struct runs *runs)
{
    size_t count = arrlenu(runs->all);
    AUTO_FREE struct content *lists = must_calloc(count, sizeof *lists);
    const struct content **contents = NULL;
    for (size_t run = 0; run < count; run++) {
        lists[run].limit = BEHAVIOUR_KEPT_BYTES;
        EACH (file, runs->all[run]->files) {
            content_add(&lists[run], file->path, strlen(file->path));
            content_add(&lists[run], "\n", 1);
        }
        arrput(contents, &lists[run]);
    }
    char *found = difference_in(runs, contents, "writes other files; in the list of them");
    for (size_t run = 0; run < count; run++)
        content_cleanup(&lists[run]);
    return found;
}

// A file goes by its path. One whose name varies goes by its place among the files.
static const struct content *counterpart(const struct behaviour *run, struct name_map *by_path,
                                         const struct behaviour *candidate, size_t index)
{
    ptrdiff_t at = by_path ? shgeti(by_path, candidate->files[index].path) : -1;
    if (at >= 0)
        return &run->files[by_path[at].value].content;
    return arrlen(run->files) == arrlen(candidate->files) ? &run->files[index].content : NULL;
}

static char *file_difference(const struct runs *runs, struct name_map *const *by_path, size_t index)
{
    const struct behaviour *candidate = arrlast(runs->all);
    const char *path = candidate->files[index].path;
    if (runs->ignored && regexec(runs->ignored, path, 0, NULL, 0) == 0)
        return NULL;
    AUTO_ARRAY const struct content **contents = NULL;
    for (size_t run = 0; run < arrlenu(runs->all); run++) {
        arrput(contents, counterpart(runs->all[run], by_path[run], candidate, index));
        if (!arrlast(contents))
            return NULL;
    }
    AUTO_FREE char *what = text_format("writes something else to %s", path);
    return difference_in(runs, TAKE(contents), what);
}

static char *files_difference(const struct runs *runs)
{
    AUTO_FREE struct name_map **by_path = must_calloc(arrlenu(runs->all), sizeof(void *));
    for (size_t run = 0; run < arrlenu(runs->all); run++)
        EACH (file, runs->all[run]->files)
            shput(by_path[run], file->path, (size_t)(file - runs->all[run]->files));
    char *found = names_difference(runs);
    for (size_t i = 0; !found && i < arrlenu(arrlast(runs->all)->files); i++)
        found = file_difference(runs, by_path, i);
    for (size_t run = 0; run < arrlenu(runs->all); run++)
        shfree(by_path[run]);
    return found;
}

char *behaviour_difference(const struct behaviour *originals, const struct behaviour *candidate,
                           const struct behaviour_rules *rules)
{
    AUTO_ARRAY const struct behaviour **all = NULL;
    EACH (original, originals)
        arrput(all, original);
    arrput(all, candidate);
    AUTO_ARRAY const regex_t **ignored = NULL;
    if (rules->ignored)
        arrput(ignored, rules->ignored);
    if (rules->printed->kind == PRINTED_PATTERN)
        arrput(ignored, &rules->printed->regex);
    struct runs runs = {all, arrlenu(originals), rules->ignored, {ignored}};
    EACH (run, all) {
        runs.rules.run_seconds = fmax(runs.rules.run_seconds, (*run)->seconds);
        runs.rules.is_cut_short |= (*run)->is_cut_short;
    }

    return status_difference(&runs) ?: stream_difference(&runs, false) ?: stream_difference(&runs, true) ?: files_difference(&runs);
}
