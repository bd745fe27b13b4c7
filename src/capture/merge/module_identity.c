#include "capture/merge/module_identity.h"

#include "base/files/path.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/elf/static_graph.h"
#include "symbols/load.h"
#include "symbols/search/host_path.h"

#include <string.h>

enum {
    MOST_WRAPPERS = 4 // of a main() that only calls the real one
};

// The sets hold source names.
struct side {
    char *path;
    struct binary *binary; // or NULL
    struct name_map *ran, *defined;
    bool ran_main;
};

static void side_cleanup(struct side *side)
{
    free(side->path);
    binary_free(side->binary);
    shfree(side->ran);
    shfree(side->defined);
}

// Without what changes from build to build: parameters, a clone's suffix, and Rust's hash.
static char *source_name(const char *name)
{
    char *plain = demangle_without_parameters(name);
    plain[strcspn(plain, ".")] = '\0';
    return plain;
}

static bool is_main(const char *plain)
{
    return text_equal(plain, "main") || text_ends_with(plain, "::main");
}

static bool has(struct name_map *names, const char *plain)
{
    return shgeti(names, plain) >= 0;
}

static void side_load(const struct kin *kin, struct side *side)
{
    sh_new_arena(side->ran);
    sh_new_arena(side->defined);
    EACH (name, kin->ran) {
        AUTO_FREE char *plain = source_name(*name);
        side->ran_main |= is_main(plain);
        if (!is_main(plain) && !function_is_startup_glue(&(struct function){0, 0, name, 1}))
            shput(side->ran, plain, 0);
    }
    side->path = host_path(kin->path);
    if (!path_is_file(side->path) || !succeeded(binary_load(side->path, NULL, &side->binary)) ||
        !side->binary->has_symbols) {
        binary_free(TAKE(side->binary));
        return;
    }
    EACH (function, side->binary->functions) {
        for (uint32_t i = 0; i < function->name_count; i++) {
            AUTO_FREE char *plain = source_name(function->names[i]);
            shput(side->defined, plain, 0);
        }
    }
}

static size_t count_lacking(struct name_map *wanted, const struct side *side)
{
    size_t count = 0;
    for (ptrdiff_t i = 0; i < shlen(wanted); i++)
        count += !has(side->defined, wanted[i].key) && !has(side->ran, wanted[i].key);
    return count;
}

static bool lacks_half(struct name_map *wanted, const struct side *side)
{
    return shlen(wanted) > 0 && 2 * count_lacking(wanted, side) >= shlenu(wanted);
}

// Returns the last of them.
static uint32_t add_callees(const struct binary *binary, const struct lists *graph, uint32_t caller,
                            struct name_map **names)
{
    uint32_t last = caller;
    EACH_IN (node, graph, caller) {
        if (*node >= arrlenu(binary->functions) || !binary->functions[*node].name_count)
            continue;
        AUTO_FREE char *plain = source_name(binary->functions[*node].names[0]);
        if (!is_main(plain) && !text_starts_with(plain, "std::") &&
            !text_starts_with(plain, "core::") && !text_starts_with(plain, "alloc::") &&
            !text_starts_with(plain, "__")) {
            shput(*names, plain, 0);
            last = *node;
        }
    }
    return last;
}

// Whether `other` lacks what the side's main() calls, apart from the language's own functions.
static bool lacks_callees_of_main(const struct side *side, const struct side *other)
{
    const struct binary *binary = side->binary;
    CLEANUP(lists) struct lists graph = static_graph_read(binary, side->path);
    AUTO_MAP struct name_map *names = NULL;
    sh_new_arena(names);
    uint32_t callee = 0;
    for (uint32_t i = 0; lists_count(&graph) && i < arrlenu(binary->functions); i++) {
        const struct function *function = &binary->functions[i];
        if (!function->name_count || !strstr(function->names[0], "main"))
            continue;
        AUTO_FREE char *plain = source_name(function->names[0]);
        size_t before = shlenu(names);
        uint32_t last = is_main(plain) ? add_callees(binary, &graph, i, &names) : 0;
        callee = shlenu(names) > before ? last : callee;
    }
    for (int left = MOST_WRAPPERS; left && shlen(names) == 1 && !lacks_half(names, other); left--) {
        shfree(names);
        sh_new_arena(names);
        callee = add_callees(binary, &graph, callee, &names);
    }
    return lacks_half(names, other);
}

static bool lacks_what_ran(const struct side *side, const struct side *other)
{
    if (other->binary)
        return lacks_half(side->ran, other);
    return side->ran_main && other->ran_main && shlen(side->ran) > 0 &&
           count_lacking(side->ran, other) == shlenu(side->ran);
}

bool kinship_is_ruled_out(const struct kin *a, const struct kin *b)
{
    CLEANUP(side) struct side first = {0};
    CLEANUP(side) struct side second = {0};
    side_load(a, &first);
    side_load(b, &second);
    if (lacks_what_ran(&first, &second) && lacks_what_ran(&second, &first))
        return true;
    return first.binary && second.binary && count_lacking(first.defined, &second) &&
           count_lacking(second.defined, &first) && lacks_callees_of_main(&first, &second) &&
           lacks_callees_of_main(&second, &first);
}

const char **kinship_names_in(const struct profile *profile, uint32_t module)
{
    const char **names = NULL;
    EACH (function, profile->functions)
        if (function->module == module && function->symbol.name_count)
            arrput(names, function->symbol.names[0]);
    return names;
}
