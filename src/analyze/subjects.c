#include "analyze/subjects.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

enum {
    PATHS_OFFERED = 6
};

const char *frame_name(const struct playback *playback, uint32_t name)
{
    return name == NO_NAME ? "frame" : name_text(&playback->names, name);
}

const char *subject_noun(enum subject_kind kind)
{
    return (const char *[]){"function", "zone", "memory zone", "frame", "row"}[kind];
}

static struct subject *add_subject(struct subjects *subjects, const char *path, uint32_t id)
{
    arrput(subjects->items, ((struct subject){arena_strdup(&subjects->arena, path), id}));
    return &arrlast(subjects->items);
}

struct subjects subjects_of_playback(const struct playback *playback, enum subject_kind kind)
{
    struct subjects subjects = {kind};
    for (size_t i = 0; kind == SUBJECT_FRAMES && i < hmlenu(playback->beats); i++) {
        const struct beat *beat = &playback->beats[i];
        AUTO_FREE char *path = text_format(FRAMES_PATH "/%s", frame_name(playback, beat->key));
        struct subject *subject = add_subject(&subjects, path, beat->key);
        subject->time = beat->time;
        subject->memory.inclusive =
            (struct memory_figures){beat->most_allocations, beat->most_bytes};
    }
    for (uint32_t i = 1; kind == SUBJECT_ZONES && i < arrlenu(playback->zones); i++) {
        AUTO_FREE char *path = name_tree_path(&playback->zone_tree, &playback->names, i);
        add_subject(&subjects, path, i)->time = playback->zones[i];
    }
    for (uint32_t i = 1; kind == SUBJECT_MEMORY && i < arrlenu(playback->memory_zones); i++) {
        AUTO_FREE char *path = name_tree_path(&playback->memory_tree, &playback->names, i);
        add_subject(&subjects, path, i)->memory = playback->memory_zones[i];
    }
    return subjects;
}

struct subjects subjects_of_functions(const struct totals *totals, const char *const *labels)
{
    struct subjects subjects = {SUBJECT_FUNCTIONS};
    for (uint32_t i = 0; i < arrlenu(totals->functions); i++) {
        const struct function_totals *sums = &totals->functions[i];
        if (sums->first != NOT_RANKED || sums->calls || sums->total.count)
            add_subject(&subjects, labels[i], i)->time = (struct zone){
                .count = sums->calls, .total_ns = sums->total.weight, .self_ns = sums->self.weight};
    }
    return subjects;
}

void subjects_cleanup(struct subjects *subjects)
{
    arrfree(subjects->items);
    arena_cleanup(&subjects->arena);
}

static bool is_glob_of(const char *glob, const char *text)
{
    return fnmatch(glob, text, 0) == 0;
}

static bool matches(const char *pattern, const char *path, bool (*fits)(const char *, const char *))
{
    if (*pattern == '/' && fits(pattern + 1, path))
        return true;
    for (const char *rest = path; !fits(pattern, rest); rest++)
        if (!(rest = strchr(rest, '/')))
            return false;
    return true;
}

const struct subject **subjects_matching(const struct subjects *subjects, const char *pattern)
{
    if (subjects->kind == SUBJECT_FRAMES && text_equal(pattern, FRAMES_PATH))
        pattern = FRAMES_PATH "/frame";
    const struct subject **found = NULL;
    EACH (subject, subjects->items)
        if (matches(pattern, subject->path, text_equal))
            arrput(found, subject);
    if (found)
        return found;
    EACH (subject, subjects->items)
        if (matches(pattern, subject->path, is_glob_of))
            arrput(found, subject);
    return found;
}

char *subjects_offer(const struct subjects *subjects)
{
    AUTO_ARRAY char **paths = NULL;
    EACH (subject, subjects->items)
        arrput(paths, (char *)subject->path);
    AUTO_FREE char *list = text_list(paths, PATHS_OFFERED);
    const char *noun = subject_noun(subjects->kind);
    return paths ? text_format("its %ss are %s", noun, list) : text_format("it has no %ss", noun);
}

struct name_map *subjects_index(const struct subjects *subjects)
{
    struct name_map *index = NULL;
    for (size_t i = arrlenu(subjects->items); i-- > 0;)
        shput(index, subjects->items[i].path, i);
    return index;
}

const struct subject *subjects_take(const struct subjects *subjects, struct name_map **index,
                                    const char *path)
{
    ptrdiff_t at = shgeti(*index, path);
    if (at < 0)
        return NULL;
    const struct subject *subject = &subjects->items[(*index)[at].value];
    (void)shdel(*index, path);
    return subject;
}
