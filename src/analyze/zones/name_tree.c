#include "analyze/zones/name_tree.h"

#include <string.h>

uint32_t names_add(struct names *names, const char *text)
{
    if (!names->texts) {
        sh_new_arena(names->texts);
        shput(names->texts, "", 0);
        shput(names->texts, "[other names]", 0);
    }
    ptrdiff_t at = shgeti(names->texts, text);
    if (at >= 0)
        return (uint32_t)at;
    if (shlen(names->texts) == MOST_DIFFERENT_NAMES)
        return OTHER_NAMES;
    shput(names->texts, text, 0);
    return (uint32_t)shlen(names->texts) - 1;
}

void names_cleanup(struct names *names)
{
    shfree(names->texts);
}

static uint32_t find_or_add(struct name_tree *tree, struct tree_node node)
{
    uint32_t at = hash_index_claim(&tree->hash_index, KEYED(tree->nodes, sizeof node), &node);
    if (at == arrlenu(tree->nodes))
        arrput(tree->nodes, node);
    return at;
}

uint32_t name_tree_child(struct name_tree *tree, struct tree_node node)
{
    if (!tree->nodes)
        find_or_add(tree, (struct tree_node){UINT32_MAX});
    uint32_t *recent = &tree->recent[(node.parent * 61 + node.name) % COUNT_OF(tree->recent)];
    if (memcmp(&tree->nodes[*recent], &node, sizeof node) == 0)
        return *recent;
    if (arrlen(tree->nodes) >= MOST_DIFFERENT_NAMES &&
        !hash_index_have(&tree->hash_index, KEYED(tree->nodes, sizeof node), &node))
        node.name = OTHER_NAMES;
    return *recent = find_or_add(tree, node);
}

char *name_tree_path(const struct name_tree *tree, const struct names *names, uint32_t node)
{
    size_t size = node == TREE_ROOT;
    for (uint32_t at = node; at != TREE_ROOT; at = tree->nodes[at].parent)
        size += strlen(name_text(names, tree->nodes[at].name)) + 1;
    char *path = must_calloc(size, 1), *start = path + size - 1;
    for (uint32_t at = node; at != TREE_ROOT; at = tree->nodes[at].parent) {
        const char *text = name_text(names, tree->nodes[at].name);
        size_t length = strlen(text);
        start -= length;
        // NOLINTNEXTLINE(bugprone-not-null-terminated-result): the path has its own
        memcpy(start, text, length);
        if (start > path)
            *--start = '/';
    }
    return path;
}

void name_tree_cleanup(struct name_tree *tree)
{
    arrfree(tree->nodes);
    hash_index_cleanup(&tree->hash_index);
}
