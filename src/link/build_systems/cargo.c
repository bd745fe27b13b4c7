#include "base/files/path.h"
#include "base/text.h"
#include "link/build_systems/build_system.h"
#include "link/kept_link.h"

static char *cargo_instruction(const struct recipe_module *module)
{
    AUTO_FREE char *folder = path_folder(module->report->output);
    if (text_equal(path_name(folder), "examples"))
        return must_strdup("rustc-link-arg-examples");
    if (path_is_library(module->path))
        return must_strdup("rustc-cdylib-link-arg");
    return text_format("rustc-link-arg-bin=%s", path_name(module->path));
}

static void append_for_cargo(char **lines, const struct recipe_module *module, char **flags)
{
    const char *package = module->report->folder;
    if (!path_same_file(package, "."))
        text_append(lines, "    // in %s/build.rs\n", path_short(package));
    AUTO_FREE char *instruction = cargo_instruction(module);
    EACH (flag, flags) {
        AUTO_FREE char *placed = with_way_to_root(*flag, package);
        AUTO_FREE char *text = escaped(placed, "\\\"", '\\');
        text_append(lines, "    println!(\"cargo:%s={}\", concat!(\"%s\"));\n", instruction, text);
    }
}

// Any new version renames the functions of a crate, and only a step at the link can follow that.
// Unlike a first build.rs, a `linker` leaves their names as they are.
static char *lines_for_config(const struct recipe_module *modules)
{
    AUTO_FREE char *launcher = kept_link_launcher_path(modules->order_path);
    const char *path = path_short(launcher);
    AUTO_FREE char *text = escaped(path, "\\\"", '\\');
    char *lines = text_format("To keep the gain, add this to .cargo/config.toml:\n\n"
                              "    [target.'cfg(target_os = \"linux\")']\n"
                              "    linker = \"%s%s\"\n",
                              *path == '/' ? "" : "./", text);
    if (strstr(modules->report->output, "/debug/deps/") ||
        strstr(modules->report->output, "/debug/examples/"))
        text_append(&lines, "    [env]\n    HUDDLE_ORDER_DEBUG = \"1\"\n");
    if (file_mentions(".cargo", "config.toml", "linker") &&
        !path_exists(modules->report->launcher_order))
        text_append(&lines, "\nIt takes the place of your own `linker`. Name that in HUDDLE_CC, "
                            "under [env].\n");
    return lines;
}

static char *recipe(const struct recipe_module *modules)
{
    char *lines = lines_for_config(modules);
    EACH (module, modules)
        if (kept_link_needs_launcher(module->report))
            return lines;
    AUTO_FREE char *own = recipe_lines(&build_system_cargo, modules);
    text_append(&lines, "\nOr, for `cargo install` from a registry,%s", own);
    AUTO_FREE char *script = path_join(modules->report->folder, "build.rs");
    if (!path_exists(script))
        text_append(&lines, "\nA crate's first build.rs changes the names of its functions, so run "
                            "`huddle optimize`\nonce more after adding it.\n");
    return lines;
}

const struct build_system build_system_cargo = {
    .program = "cargo",
    .marker = ".cargo-lock",
    .project_file = "Cargo.toml",
    .root = "\", env!(\"CARGO_MANIFEST_DIR\"), \"",
    .place = "main() in build.rs",
    .append_link = append_for_cargo,
    .recipe = recipe,
};
