#include "link/object_flags.h"

#include "base/files/path.h"
#include "base/text.h"
#include "build-hook/protocol.h"
#include "order/footprint.h"

static bool was_made_under_hook(const char *job_folder, const char *path)
{
    AUTO_FREE char *hook = path_join(job_folder, HOOK_LIBRARY_NAME);
    struct stat start, file;
    return lstat(hook, &start) == 0 && stat(path, &file) == 0 &&
           modified_ns(&file) >= modified_ns(&start);
}

// To add -ffunction-sections where this link did without would give another layout than this one.
// Objects that have it may owe it to huddle, even to an earlier run, so they decide if they are new
// or hold most of the order.
void note_compile_flags(struct link_report *report, const struct section_map *map,
                        const char *job_folder)
{
    size_t with = 0, without = 0;
    bool link_compiles = map->has_lto, has_new_objects = false;
    EACH (object, map->objects) {
        link_compiles |= object->is_temporary;
        AUTO_FREE char *path = object->wanted_count ? path_resolve(object->path) : NULL;
        if (!path || object->is_temporary || path_is_system(path))
            continue;
        if (object->sectioning == SECTIONS_SHARED || object->sectioning == SECTIONS_MERGED) {
            without += object->wanted_count;
        } else if (object->sectioning != SECTIONS_ASSEMBLY) {
            with += object->wanted_count;
            has_new_objects |= was_made_under_hook(job_folder, path);
        }
    }
    AUTO_FREE char *mark = path_join(job_folder, HOOK_DATA_SECTIONS_NAME);
    report->needs_function_flag |= has_new_objects || with > without;
    report->needs_data_flag |= has_new_objects && path_exists(mark);
    if (link_compiles)
        strings_add_once(&report->link_flags, "-ffunction-sections");
    if (link_compiles && path_exists(mark))
        strings_add_once(&report->link_flags, "-fdata-sections");
}

void note_function_sections(struct link_report *report, const struct section_map *map,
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

void note_data_sections(struct link_report *report, const struct data_graph *graph,
                        struct data_sectioning sectioning)
{
    report->needs_data_flag |= report->applied.set & TECHNIQUE_BIT(TECHNIQUE_DATA) &&
                               sectioning.own_bytes > sectioning.shared_bytes;
    report->lacks_data_sections = sectioning.shared_bytes >= WINDOW_BYTES;
    EACH (object, report->lacks_data_sections ? graph->objects : NULL) {
        AUTO_FREE char *file = path_resolve(object->path);
        if (!object->has_data || object->has_data_sections || object->is_temporary ||
            path_is_system(file))
            continue;
        AUTO_FREE char *name =
            known_object_name(&(struct known_object){object->path, object->member});
        strings_add_once(&report->unsectioned_files, file);
        strings_add_once(&report->unsectioned_objects, name);
    }
}
