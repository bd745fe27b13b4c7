#include "link/techniques/technique.h"

#include "base/bytes.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"

#include <ctype.h>

enum {
    LIST_LIMIT = 1 << 20
};

#define TECHNIQUE_ADDRESS(id, name) &technique_##name,
const struct technique *const link_techniques[] = {EACH_TECHNIQUE(TECHNIQUE_ADDRESS)};

enum technique_id technique_named(const char *name)
{
    AUTO_FREE char *usual = must_strdup(name);
    for (char *at = usual; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    enum technique_id id = 0;
    while (id < TECHNIQUE_COUNT && !text_equal(link_techniques[id]->name, usual))
        id++;
    return id;
}

char *technique_names(technique_set set)
{
    AUTO_ARRAY char **names = NULL;
    EACH_TECHNIQUE_IN (id, set)
        arrput(names, (char *)link_techniques[id]->name);
    return text_list(names, TECHNIQUE_COUNT);
}

bool technique_owns_function(const char *name)
{
    EACH_TECHNIQUE_IN (id, ALL_TECHNIQUES)
        if (link_techniques[id]->constructor && text_equal(link_techniques[id]->constructor, name))
            return true;
    return false;
}

char *technique_file(enum technique_id id, const char *order_path)
{
    const char *suffix = link_techniques[id]->suffix;
    return suffix ? order_file_sibling(order_path, suffix) : NULL;
}

bool technique_has_taken(enum technique_id id, const struct elf_file *file, const char *order_path)
{
    AUTO_FREE char *own_file = technique_file(id, order_path);
    return link_techniques[id]->has_taken(file, own_file);
}

struct error *techniques_read(const char *order_path, technique_set *out)
{
    AUTO_FREE char *path = order_file_sibling(order_path, TECHNIQUES_SUFFIX);
    *out = path_exists(path) ? 0 : ONLY_FUNCTIONS;
    CLEANUP(lines) struct lines lines = {0};
    if (!*out)
        TRY(error_hint(lines_read(path_short(path), LIST_LIMIT, &lines),
                       "delete it, or write it again with `huddle optimize`"));
    EACH (line, lines.items) {
        enum technique_id id = technique_named(line->text);
        if (id < TECHNIQUE_COUNT)
            *out |= TECHNIQUE_BIT(id);
        else if (line->text[0] != '#')
            warn("%s, line %zu: going on without `%.60s`, which is no technique that huddle knows",
                 path_short(path), line->number, line->text);
    }
    return NULL;
}

struct error *techniques_write(const char *order_path, technique_set set)
{
    AUTO_FREE char *path = order_file_sibling(order_path, TECHNIQUES_SUFFIX);
    if (set == ONLY_FUNCTIONS && !path_exists(path))
        return NULL;
    AUTO_ARRAY uint8_t *text = NULL;
    write_line(&text, "# What `huddle optimize` kept. Remove a line to link without it.");
    EACH_TECHNIQUE_IN (id, set)
        write_line(&text, "%s", link_techniques[id]->name);
    return file_write(path, text, arrlenu(text));
}
