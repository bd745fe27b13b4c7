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

// Unlike a first build.rs, rustflags leave the names of functions as they are. They go to every
// link, from any folder, so they serve for one module and need its order's full path.
static char *lines_for_rustflags(const struct recipe_module *module)
{
    AUTO_STRINGS char **flags = kept_link_flags(module->report, module->order_path);
    bool is_in_variable = getenv("RUSTFLAGS") || strstr(module->build_command, "RUSTFLAGS=");
    bool is_in_file = file_mentions(".cargo", "config.toml", "rustflags");
    char *lines = text_format("To keep the gain, add this to %s:\n\n    %s",
                              is_in_variable ? "RUSTFLAGS"
                              : is_in_file   ? "the rustflags in .cargo/config.toml"
                                             : ".cargo/config.toml",
                              is_in_variable || is_in_file ? "" : "[build]\n    rustflags = [");
    EACH (flag, flags) {
        AUTO_FREE char *text = escaped(*flag, "\\\"", '\\');
        if (is_in_variable)
            text_append(&lines, "%s-Clink-arg=%s", flag == flags ? "" : " ", *flag);
        else
            text_append(&lines, "%s\"-Clink-arg=%s\"", flag == flags ? "" : ", ", text);
    }
    text_append(&lines, "%s\n\nOr, for lines that you can commit,",
                is_in_variable || is_in_file ? "" : "]");
    return lines;
}

// With -no-pie among the rustflags, the macros that a crate uses would not link.
static char *recipe(const struct recipe_module *modules)
{
    AUTO_FREE char *script = path_join(modules->report->folder, "build.rs");
    bool renames = !path_exists(script);
    bool suits_every_link =
        arrlen(modules) == 1 && !(modules->report->applied.set & TECHNIQUE_BIT(TECHNIQUE_NO_PIE));
    char *lines = renames && suits_every_link ? lines_for_rustflags(modules)
                                              : must_strdup("To keep the gain,");
    AUTO_FREE char *own = recipe_lines(&build_system_cargo, modules);
    text_append(&lines, "%s", own);
    if (renames)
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
