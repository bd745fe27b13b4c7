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

TEST(the_manual_lists_the_layers_in_that_order)
{
    assert_string_equal(
        must("sed -n 's/^| `src.\\([a-z]*\\)` .*/\\1/p' $SOURCE/docs/architecture.md | xargs"),
        must("sed -n 's/^set(layers \\(.*\\))/\\1 cli/p' $SOURCE/src/CMakeLists.txt"));
}

TEST(code_in_other_programs_shares_only_formats_with_the_tool)
{
    must("cd $SOURCE && for f in $(find runtime gpu-layer include -name '*.[ch]'); do "
         "for h in $(sed -n 's/^#include \"\\([^\"]*\\)\".*/\\1/p' $f); do "
         "if test -e src/$h -a ! -e gpu-layer/$h; then echo $f has $h >&2; exit 1; fi; done; done");
    assert_string_equal(
        must("cd $SOURCE && for h in $(grep -rhoP '^#include \"\\K[^\"]+' src | sort -u); do "
             "test -e src/$h || ! test -e runtime/$h -o -e $h || echo $h; done | xargs"),
        "build-hook/protocol.h gpu-layer/protocol.h heap/hook.h zones/format.h\n");
}

TEST(the_vulkan_layers_parts_depend_one_way)
{
    assert_string_equal(
        sh("cd $SOURCE/gpu-layer && grep -rE 'include .(track/|analyse/|frame)' base; "
           "grep -rE 'include .(analyse/|frame)' track; grep -r 'include .frame' analyse")
            .out,
        "");
}

TEST(the_viewers_modules_import_no_cycle)
{
    must("cd $SOURCE/web && grep -oP '^(import|\\}).* from \"./\\K[^\"]+' *.js | tr : ' ' | tsort");
}

// A heading's anchor is its words in lower case, joined by dashes.
TEST(the_manuals_links_lead_somewhere_and_the_readme_to_each_page)
{
    must("cd $SOURCE && for page in README.md docs/*.md; do "
         "for link in $(grep -oP '\\]\\(\\K[^):]+(?=\\))' $page); do "
         "  file=${link%%%%#*}; file=$(dirname $page)/${file:-$(basename $page)}; "
         "  test -e $file && case $link in *'#'*) sed -n 's/^#\\+ //p' $file | tr 'A-Z ' a-z- | "
         "    tr -cd 'a-z0-9_\\n-' | grep -qx -- ${link#*#};; esac || "
         "  { echo $page: $link >&2; exit 1; }; "
         "done; done");
    assert_string_equal(must("cd $SOURCE && for page in docs/*.md; do grep -q \"($page\" README.md "
                             "|| echo $page; done"),
                        "");
}

TEST(the_build_hook_needs_libc_only_and_exports_only_its_stand_ins)
{
    const char *hook = "$(dirname $(command -v huddle))/libhuddle-build-hook.so";
    assert_string_equal(
        must("readelf -d %s | grep NEEDED | grep -v libdl | grep -o 'lib[a-z]*\\.so'", hook),
        "libc.so\n");
    const char *calls =
        "exec|posix_spawn|__asan_|(__|f|fre)?open|creat|truncate|(un)?link|remove|rename";
    assert_string_equal(sh("nm -D --defined-only %s | grep -vE ' (%s)'", hook, calls).out, "");
}

TEST(on_another_cpu_the_libraries_are_built_and_the_rest_is_left_out)
{
    skip_if_sanitized();
    need("aarch64-linux-gnu-gcc");
    need("qemu-aarch64");
    struct outcome outcome = sh("cmake -S $SOURCE -B out -G Ninja -DCMAKE_BUILD_TYPE=Debug "
                                "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DHUDDLE_WERROR=ON");
    assert_contains(outcome.err, "Left out: the huddle tool");
    assert_int_equal(outcome.status, 0);
    must("cmake --build out && cmake --install out --prefix arm");
    assert_string_equal(
        must("ls arm/lib | xargs"),
        "cmake libhuddle-recorder.a libhuddle.a libhuddle.so libhuddle.so.0 pkgconfig\n");
    put("app.c", "#include <huddle/huddle.h>\n"
                 "int main(void) { huddle_start(\"run.hud\"); HUDDLE_ZONE(\"Load\"); }\n");
    must("aarch64-linux-gnu-gcc -static -Iarm/include app.c arm/lib/libhuddle.a -pthread -o app && "
         "qemu-aarch64 ./app");
    assert_contains(must("huddle report run.hud --table zones"), "Load");
}
