#include "explain/dependencies.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/text.h"
#include "symbols/elf/dynamic.h"

enum tie {
    NAMES = 1 << 0,
    TAKES = 1 << 1, // any symbol
    TAKES_DATA = 1 << 2,
};

struct node {
    struct module_figures *figures;
    enum module_use code_use;
    struct elf_file file;
    struct dynamic_symbol *symbols;
    char **needed, **sonames;
    uint8_t *ties; // to each other node
};

static void nodes_cleanup(struct node **nodes)
{
    EACH (node, *nodes) {
        elf_file_cleanup(&node->file);
        arrfree(node->symbols);
        strings_cleanup(&node->needed);
        strings_cleanup(&node->sonames);
        free(node->ties);
    }
    arrfree(*nodes);
}

static struct node node_of(struct module_figures *figures, size_t count)
{
    struct node node = {figures, figures->module->use, .ties = must_calloc(count, 1)};
    if (succeeded(elf_file_open(figures->module->path, &node.file))) {
        fd_cleanup(&node.file.fd); // it is mapped, and there may be thousands
        node.symbols = dynamic_symbols(&node.file);
        node.needed = dynamic_names(&node.file, DT_NEEDED);
        node.sonames = dynamic_names(&node.file, DT_SONAME);
    }
    return node;
}

static bool answers_to(const struct node *node, const char *needed)
{
    return strings_contain(node->sonames, needed) ||
           text_equal(node->figures->module->name, path_name(needed));
}

// A symbol is taken from every module that has it, which errs on the side of a library being used.
static void find_ties(struct node *nodes, char *const *sought_names)
{
    struct {
        const char *key;
        struct node **value; // array
    } *takers = NULL;
    EACH (node, nodes) {
        EACH (symbol, node->symbols) {
            if (!symbol->is_import || !*symbol->name)
                continue;
            node->figures->takes_dlopen |= text_equal(symbol->name, "dlopen");
            struct node **list = shget(takers, symbol->name);
            arrput(list, node);
            shput(takers, symbol->name, list);
        }
        EACH (needed, node->needed)
            EACH (other, nodes)
                node->ties[other - nodes] |= answers_to(other, *needed) ? NAMES : 0;
    }
    AUTO_MAP struct name_map *sought = NULL;
    EACH (name, sought_names)
        name_map_add(&sought, *name);
    EACH (node, nodes) {
        enum module_use *use = &node->figures->module->use;
        EACH (symbol, node->symbols) {
            struct node **list = symbol->is_import ? NULL : shget(takers, symbol->name);
            EACH (taker, list)
                (*taker)->ties[node - nodes] |= TAKES | (symbol->is_function ? 0 : TAKES_DATA);
            if (!symbol->is_import && !symbol->is_function && shgeti(sought, symbol->name) >= 0)
                *use = MAX(*use, USE_DATA);
        }
    }
    for (ptrdiff_t i = 0; i < shlen(takers); i++)
        arrfree(takers[i].value);
    shfree(takers);
}

// Data is used as far as the code that refers to it runs.
static void note_use_of_data(struct node *nodes, const struct node *taker)
{
    enum module_use use = taker->code_use == USE_CODE ? USE_DATA : taker->code_use;
    EACH (node, nodes)
        if (taker->ties[node - nodes] & TAKES_DATA)
            node->figures->module->use = MAX(node->figures->module->use, use);
}

// With --as-needed, a module that is linked anew names only the libraries that it takes from.
static void keep(struct node *nodes, const struct node *node)
{
    node->figures->is_droppable = false;
    uint8_t binding = node->figures->is_relinkable ? TAKES : TAKES | NAMES;
    EACH (other, nodes)
        if (node->ties[other - nodes] & binding && other->figures->is_droppable)
            keep(nodes, other);
}

// A library that nothing names was preloaded, or opened by the program.
static bool is_root(const struct node *nodes, const struct node *node)
{
    bool is_named = false;
    EACH (other, nodes)
        is_named |= other->ties[node - nodes] & NAMES;
    const struct start_module *module = node->figures->module;
    return !is_named || module->is_libc || module->rendezvous || module->use == USE_CODE;
}

// What a used module calls is used, even from a constructor or an exit handler.
static void note_use_by_callers(struct explanation *explanation)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        EACH (figures, explanation->modules) {
            struct start_module *module = figures->module;
            EACH (caller, module->callers) {
                if ((*caller)->use == USE_CODE && module->use != USE_CODE) {
                    module->use = USE_CODE;
                    has_spread = true;
                }
            }
        }
    }
}

void dependencies_study(struct explanation *explanation)
{
    bool has_own = false;
    const struct start_module *largest = NULL;
    EACH (figures, explanation->modules) {
        const struct start_module *module = figures->module;
        has_own |= figures->is_relinkable = !path_is_system(module->path);
        if (module->is_program && (!largest || module->residency.bytes > largest->residency.bytes))
            largest = module;
    }
    note_use_by_callers(explanation);
    CLEANUP(nodes) struct node *nodes = NULL;
    EACH (figures, explanation->modules) {
        figures->is_relinkable |= !has_own && figures->module == largest;
        figures->is_droppable = true;
        if (figures->initializers)
            figures->module->use = MAX(figures->module->use, USE_CONSTRUCTORS);
        arrput(nodes, node_of(figures, arrlenu(explanation->modules)));
    }
    find_ties(nodes, explanation->catalog.sought_names);
    EACH (node, nodes)
        note_use_of_data(nodes, node);
    EACH (node, nodes) {
        if (is_root(nodes, node))
            keep(nodes, node);
        EACH (other, node->figures->module->use >= USE_DATA ? nodes : NULL) {
            bool is_named = node->ties[other - nodes] & NAMES;
            other->figures->is_named_by_used |= is_named;
            other->figures->comes_with_system |=
                is_named && has_own && !node->figures->is_relinkable;
        }
    }
}
