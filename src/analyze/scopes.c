#include "analyze/scopes.h"

#include "base/text.h"
#include "capture/profile_unit.h"

#include <fnmatch.h>
#include <string.h>

enum {
    PATHS_OFFERED = 6
};

const char *frame_name(const struct playback *playback, uint32_t name)
{
    return name == NO_NAME ? "frame" : name_text(&playback->names, name);
}

const char *scope_noun(enum scope_kind kind)
{
    return (const char *[]){"function", "zone", "memory zone", "frame", "row"}[kind];
}

const char *scope_label(const struct scope *scope)
{
    return zone_family(scope->time.kind) == ZONE_PLAIN ? scope->path : scope->key;
}

static struct scope *add_scope(struct scopes *scopes, const char *path, uint32_t id)
{
    arrput(scopes->items, ((struct scope){arena_strdup(&scopes->arena, path), id}));
    arrlast(scopes->items).key = arrlast(scopes->items).path;
    return &arrlast(scopes->items);
}

struct scopes scopes_of_playback(const struct playback *playback, enum scope_kind kind)
{
    struct scopes scopes = {kind};
    for (size_t i = 0; kind == SCOPE_FRAMES && i < hmlenu(playback->frame_stats); i++) {
        const struct frame_stats *stats = &playback->frame_stats[i];
        AUTO_FREE char *path = text_format(FRAMES_PATH "/%s", frame_name(playback, stats->key));
        struct scope *scope = add_scope(&scopes, path, stats->key);
        scope->time = stats->time;
        scope->memory.inclusive =
            (struct memory_metrics){stats->most_allocations, stats->most_bytes};
    }
    for (uint32_t i = 1; kind == SCOPE_ZONES && i < arrlenu(playback->zones); i++) {
        AUTO_FREE char *path = name_tree_path(&playback->zone_tree, &playback->names, i);
        AUTO_FREE char *key =
            text_format("%s (%s)", path, zone_kind_names[playback->zone_tree.nodes[i].family]);
        struct scope *scope = add_scope(&scopes, path, i);
        scope->time = playback->zones[i];
        scope->key = arena_strdup(&scopes.arena, key);
    }
    for (uint32_t i = 1; kind == SCOPE_MEMORY && i < arrlenu(playback->memory_zones); i++) {
        AUTO_FREE char *path = name_tree_path(&playback->memory_tree, &playback->names, i);
        add_scope(&scopes, path, i)->memory = playback->memory_zones[i];
    }
    return scopes;
}

struct scopes scopes_of_functions(const struct totals *totals, const char *const *labels)
{
    struct scopes scopes = {SCOPE_FUNCTIONS};
    scopes.unit = profile_is_timed(totals->profile) ? NULL : profile_unit(totals->profile);
    for (uint32_t i = 0; i < arrlenu(totals->functions); i++) {
        const struct function_totals *sums = &totals->functions[i];
        if (sums->first != NOT_RANKED || sums->calls || sums->total.count)
            add_scope(&scopes, labels[i], i)->time = (struct zone){
                .count = sums->calls, .total_ns = sums->total.weight, .self_ns = sums->self.weight};
    }
    return scopes;
}

void scopes_cleanup(struct scopes *scopes)
{
    arrfree(scopes->items);
    arena_cleanup(&scopes->arena);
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

const struct scope **scopes_matching(const struct scopes *scopes, const char *pattern)
{
    if (scopes->kind == SCOPE_FRAMES && text_equal(pattern, FRAMES_PATH))
        pattern = FRAMES_PATH "/frame";
    const struct scope **found = NULL;
    EACH (scope, scopes->items)
        if (matches(pattern, scope->path, text_equal) || matches(pattern, scope->key, text_equal))
            arrput(found, scope);
    if (found)
        return found;
    EACH (scope, scopes->items)
        if (matches(pattern, scope->path, is_glob_of))
            arrput(found, scope);
    return found;
}

char *scopes_offer(const struct scopes *scopes)
{
    AUTO_ARRAY char **paths = NULL;
    EACH (scope, scopes->items)
        arrput(paths, (char *)scope->path);
    AUTO_FREE char *list = text_list(paths, PATHS_OFFERED);
    const char *noun = scope_noun(scopes->kind);
    return paths ? text_format("its %ss are %s", noun, list) : text_format("it has no %ss", noun);
}

struct name_map *scopes_index(const struct scopes *scopes)
{
    struct name_map *index = NULL;
    for (size_t i = arrlenu(scopes->items); i-- > 0;)
        shput(index, scopes->items[i].key, i);
    return index;
}

const struct scope *scopes_take(const struct scopes *scopes, struct name_map **index,
                                const struct scope *like)
{
    ptrdiff_t at = shgeti(*index, like->key);
    if (at < 0)
        return NULL;
    const struct scope *scope = &scopes->items[(*index)[at].value];
    (void)shdel(*index, like->key);
    return scope;
}
