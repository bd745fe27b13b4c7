// The rules that the project sets itself.
#include "fixture.h"

TEST(each_layer_uses_only_those_before_it)
{
    char *layers = (char *)format_text(
        "%s", must("sed -n 's/^set(layers \\(.*\\))/\\1 cli/p' $SOURCE/src/CMakeLists.txt"));
    assert_string_equal(must("cd $SOURCE/src && ls -d */ | tr -d /"),
                        must("printf '%%s' '%s' | tr ' ' '\\n' | sort", layers));
    for (char *later = layers, *layer; (layer = strsep(&later, " ")) && later;)
        assert_string_equal(sh("grep -rE \"include .($(printf '%%s' '%s' | xargs | tr ' ' '|'))/\" "
                               "$SOURCE/src/%s",
                               later, layer)
                                .out,
                            "");
}

TEST(the_build_hook_needs_libc_only_and_exports_only_its_stand_ins)
{
    const char *hook = "$(dirname $(command -v huddle))/libhuddle-build-hook.so";
    assert_string_equal(
        must("readelf -d %s | grep NEEDED | grep -v libdl | grep -o 'lib[a-z]*\\.so'", hook),
        "libc.so\n");
    assert_string_equal(sh("nm -D --defined-only %s | grep -vE ' (exec|posix_spawn)'", hook).out,
                        "");
}

TEST(an_installed_huddle_finds_its_hook)
{
    must("cmake --install $(dirname $(command -v huddle)) --prefix 'my prefix' && "
         "gcc -O2 $PROGRAMS/simple.c -o app && huddle record ./app && huddle order app.hud && "
         "'my prefix/bin/huddle' relink gcc -O2 $PROGRAMS/simple.c -o app");
    assert_adjacent(layout_of("app"), "early middle late");
}
