#include "base/files/path.h"
#include "base/text.h"
#include "link/build_systems/build_system.h"
#include "link/build_systems/makefile.h"
#include "link/libtool.h"

#include <ctype.h>

// Automake refuses to add to a variable that configure does not set, and under its -Werror to one
// that is the user's.
static void compile_for_automake(char **lines, const struct recipe_module *modules,
                                 const char *flags)
{
    AUTO_FREE char *folder = makefile_folder(modules);
    bool is_strict = file_mentions(".", "configure.ac", "-Werror");
    for (size_t i = 0; i < COUNT_OF(make_languages); i++) {
        AUTO_FREE char *setting = text_format("\n%s =", make_languages[i].flags);
        if (file_mentions(folder, "Makefile", setting))
            text_append(lines, "    %s += %s\n",
                        is_strict ? make_languages[i].compiler : make_languages[i].flags, flags);
    }
    append_other_makefiles(lines, modules, "Makefile.am");
}

// libtool takes a C file out of a library's link, and any flag that it does not know.
static char *words_for(const struct recipe_module *module, char **flags)
{
    AUTO_FREE char *face = libtool_face_of(module->report->output);
    bool is_library = face && text_ends_with(face, ".la");
    AUTO_ARRAY char **words = NULL;
    EACH (flag, flags) {
        if (is_library && (**flag != '-' ? text_ends_with(*flag, ".c")
                                         : TEXT_IS_ANY(*flag, "-fPIC", "-Wno-deprecated")))
            arrput(words, "-Xcompiler");
        arrput(words, *flag);
    }
    return make_words(words);
}

// A rule for the target would replace Automake's own, so it takes a variable.
static void append_for_automake(char **lines, const struct recipe_module *module, char **flags)
{
    AUTO_FREE char *words = words_for(module, flags);
    AUTO_FREE char *folder = makefile_folder(module);
    AUTO_FREE char *name = make_target(folder, module->report->output);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '@')
            *at = '_';
    AUTO_FREE char *makefile = path_join(folder, "Makefile.am");
    AUTO_FREE char *setting = text_format("\n%s_LDFLAGS", name);
    bool is_set = file_mentions(folder, "Makefile", setting);
    text_append(lines, "    # at the end of %s\n    %s_LDFLAGS %s %s\n",
                path_exists(makefile) ? path_short(makefile) : "the Makefile.am that makes it",
                name, is_set ? "+=" : "= $(AM_LDFLAGS)", words);
}

const struct build_system build_system_automake = {
    .program = "automake",
    .marker = "Makefile.am",
    .project_file = "configure.ac",
    .root = "\"$(abs_top_srcdir)\"",
    .place = "your Automake files",
    .append_compile = compile_for_automake,
    .append_link = append_for_automake,
};
