#include "link/order_file.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/path.h"
#include "base/text.h"
#include "symbols/macho/apple_names.h"
#include "symbols/name_key.h"
#include "symbols/search/host_path.h"

#include <ctype.h>

enum {
    ORDER_FILE_LIMIT = 512 << 20,
    CARGO_HASH_DIGITS = 16,
};

struct error *order_file_read(const char *path, struct order_file *out)
{
    memory_note_input(path);
    struct error *err = lines_read(path, ORDER_FILE_LIMIT, &out->lines);
    if (err && path_is_file(path) && access(path, R_OK) == 0)
        return error_hint(err, "name a " ORDER_FILE_SUFFIX " file, as `huddle order` writes them");
    TRY(err);
    AUTO_MAP struct name_map *seen = NULL;
    EACH (line, out->lines.items)
        if (line->text[0] != '#' && name_map_add(&seen, line->text))
            arrput(out->names, line->text);
    if (!out->names)
        return error_hint(error_new("%s is empty: it lists no functions", path),
                          "write it again with `huddle order`");
    AUTO_FREE char *namesakes_path = order_file_sibling(path, NAMESAKES_SUFFIX);
    out->namesakes = namesakes_read(namesakes_path);
    return NULL;
}

// Each name's place, under the name itself and under what a renamed one has in common with it.
static struct name_map *places_of(const char *const *names)
{
    struct name_map *places = NULL;
    sh_new_arena(places);
    for (size_t i = arrlenu(names); i-- > 0;) {
        AUTO_FREE char *key = name_key(names[i], NAME_RECLONED);
        shput(places, key, i);
    }
    EACH (name, names)
        shput(places, *name, (size_t)(name - names));
    return places;
}

// For each name, and for the end, an array of the text of the comments that go before it.
static uint8_t **comments_for(const char *const *names, const struct lines *earlier)
{
    uint8_t **comments = must_calloc(arrlenu(names) + 1, sizeof *comments);
    AUTO_MAP struct name_map *places = NULL;
    AUTO_ARRAY uint8_t *waiting = NULL;
    EACH (line, earlier->items) {
        if (line->text[0] == '#') {
            write_line(&waiting, "%s", line->text);
        } else if (waiting) {
            places = places ?: places_of(names);
            AUTO_FREE char *key = name_key(line->text, NAME_RECLONED);
            const char *name = shgeti(places, line->text) < 0 ? key : line->text;
            ptrdiff_t at = shgeti(places, name);
            if (at < 0)
                continue;
            write_bytes(&comments[places[at].value], waiting, arrlenu(waiting));
            arrfree(waiting);
        }
    }
    comments[arrlenu(names)] = TAKE(waiting);
    return comments;
}

void order_file_write(uint8_t **out, const char *const *names, const struct order_file *earlier)
{
    AUTO_FREE uint8_t **comments = comments_for(names, &earlier->lines);
    for (size_t i = 0; i <= arrlenu(names); i++) {
        if (comments[i])
            write_bytes(out, comments[i], arrlenu(comments[i]));
        arrfree(comments[i]);
        if (i < arrlenu(names))
            write_line(out, "%s", names[i]);
    }
}

void order_file_cleanup(struct order_file *file)
{
    arrfree(file->names);
    lines_cleanup(&file->lines);
    namesakes_cleanup(&file->namesakes);
}

void order_file_keep_for_apple(struct order_file *file, const char *architecture)
{
    arrfree(file->names);
    AUTO_MAP struct name_map *seen = NULL;
    EACH (line, file->lines.items) {
        size_t length = strcspn(line->text, "#");
        while (length && isspace((unsigned char)line->text[length - 1]))
            length--;
        line->text[length] = '\0';
        struct apple_line parts = apple_line_split(line->text);
        if (*parts.symbol && apple_line_is_for(&parts, architecture) &&
            name_map_add(&seen, parts.object))
            arrput(file->names, parts.object);
    }
}

char *order_file_sibling(const char *order_path, const char *suffix)
{
    const char *end = strrchr(path_name(order_path), '.') ?: strchr(order_path, '\0');
    AUTO_FREE char *stem = must_strndup(order_path, (size_t)(end - order_path));
    size_t cut = text_ends_with(stem, ORDER_FILE_STEM) ? strlen(ORDER_FILE_STEM) : 0;
    return text_format("%.*s%s", (int)(strlen(stem) - cut), stem, suffix);
}

char *module_stem(const char *path)
{
    const char *name = windows_path_name(path);
    const char *end = strstr(name, ".so.");
    if (!end)
        end = strrchr(name, '.');
    bool has_extension = end && end > name && isalpha((unsigned char)end[1]); // python3.11 has none
    return has_extension ? must_strndup(name, (size_t)(end - name)) : must_strdup(name);
}

// Depth 0 is the stem and 1 the file name. Each further one puts a folder's name in front.
static char *name_at_depth(const char *path, size_t depth)
{
    if (depth == 0)
        return module_stem(path);
    const char *start = path + strlen(path);
    while (start > path && (start[-1] != '/' || --depth > 0))
        start--;
    char *name = must_strdup(start + (*start == '/'));
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '-';
    return name;
}

char **module_names(char *const *paths)
{
    size_t count = arrlenu(paths);
    char **names = NULL;
    EACH (path, paths)
        arrput(names, module_stem(*path));
    for (size_t depth = 1, collisions = 1; collisions; depth++) {
        struct name_map *uses = NULL;
        sh_new_arena(uses);
        for (size_t i = 0; i < count; i++) {
            size_t earlier = shget(uses, names[i]);
            shput(uses, names[i], earlier + 1);
        }
        collisions = 0;
        for (size_t i = 0; i < count; i++) {
            if (shget(uses, names[i]) == 1)
                continue;
            collisions++;
            free(names[i]);
            names[i] = name_at_depth(paths[i], depth);
            if (depth > strlen(paths[i])) // a-b/c and a/b-c
                text_append(&names[i], "-%zu", i + 1);
        }
        shfree(uses);
    }
    return names;
}

// Cargo links `my-app` as deps/my_app-0123456789abcdef.
static bool is_cargo_name_for(const char *name, const char *stem)
{
    size_t length = strlen(name);
    if (strlen(stem) != length + 1 + CARGO_HASH_DIGITS || stem[length] != '-' ||
        strspn(stem + length + 1, "0123456789abcdef") != CARGO_HASH_DIGITS)
        return false;
    for (size_t i = 0; i < length; i++)
        if (stem[i] != name[i] && !(stem[i] == '_' && name[i] == '-'))
            return false;
    return true;
}

bool module_name_fits(const char *name, const char *path)
{
    AUTO_FREE char *stem = module_stem(path);
    if (text_equal(name, stem) || is_cargo_name_for(name, stem))
        return true;
    for (size_t depth = 1; text_ends_with(name, path_name(path)) && depth <= strlen(name);
         depth++) {
        AUTO_FREE char *longer = name_at_depth(path, depth);
        if (text_equal(name, longer))
            return true;
    }
    return false;
}
