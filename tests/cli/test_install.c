// The installed tree and the packages, and the libraries in other people's builds.
#include "docs.h"

static const char marked_up[] =
    "#include <huddle/huddle.h>\n"
    "int main(void) { huddle_start(\"run.hud\"); HUDDLE_ZONE(\"Load\"); }\n";

// Leaves a tree that was installed in one place, and is now in $TREE.
static void install_and_move(void)
{
    must("cmake --install $BUILD --prefix first && mv first 'my tree'");
    setenv("TREE", must("printf %%s \"$PWD/my tree\""), 1);
}

static void assert_records_its_zone(const char *command)
{
    assert_contains(must("%s && huddle report run.hud --table zones", command), "Load");
}

TEST(a_moved_tree_works_through_a_link)
{
    install_and_move();
    assert_string_equal(sh("grep -rIlP --exclude-dir=doc "
                           "\"(?<![\\w}])(\\Q$PWD\\E|\\Q$SOURCE\\E|\\Q$BUILD\\E)\\b\" \"$TREE\"")
                            .out,
                        "");
    must("mkdir bin && ln -s \"$TREE/bin/huddle\" bin && PATH=$PWD/bin:$PATH && "
         "gcc -O2 $PROGRAMS/simple.c -o app && huddle record --heap -o heap.hud ./app && "
         "huddle record ./app && huddle order app.hud && "
         "huddle relink gcc -O2 $PROGRAMS/simple.c -o app");
    assert_adjacent(layout_of("app"), "early middle late");
}

static char **command_names(void)
{
    char *lines =
        (char *)must("huddle --help | sed -n '/^Commands/,/^$/s/^  \\([a-z]*\\) .*/\\1/p'");
    char **names = NULL;
    for (char *name; (name = strsep(&lines, "\n")) && *name;)
        arrput(names, name);
    assert_non_null(names);
    return names;
}

// By the command's own help, sorted.
static const char *options_of(const char *command)
{
    return must("(echo --help; huddle %s --help | sed -n '/^Options/,$s/^  \\(-., \\)\\?"
                "\\(--[a-z-]*\\).*/\\2/p') | sort",
                command);
}

TEST(the_manual_page_has_every_option_of_every_command)
{
    need("man");
    install_and_move();
    struct outcome man = sh("MANWIDTH=200 LC_ALL=C.UTF-8 man --warnings=w -M \"$TREE/share/man\" "
                            "huddle | tee page");
    assert_string_equal(man.err, "");
    assert_contains(man.out, "huddle optimize --build 'ninja -C out' --until first_frame");
    AUTO_ARRAY char **commands = command_names();
    EACH (command, commands)
        assert_string_equal(must("(echo --help; sed -n '/^   huddle %s$/,/^ \\{0,3\\}[A-Za-z]/"
                                 "s/^       \\(-., \\)\\?\\(--[a-z-]*\\).*/\\2/p' page) | sort -u",
                                 *command),
                            options_of(*command));
}

// What the shell offers for a tab at the end of each line, with a line of "." after each.
static const char *offers(const char *lines)
{
    put("lines", lines);
    return must("$SOURCE/tests/complete \"$EACH\" \"$TREE/share\" <lines");
}

TEST_EACH(a_shell_completes_commands_options_and_values, "bash", "zsh", "fish")
{
    skip_if_sanitized();
    need("$EACH");
    need("zsh"); // which types into the terminal
    install_and_move();
    must("mkdir orders && touch 'one.hud' other.txt");
    const char *lines = "", *expected = "";
    AUTO_ARRAY char **commands = command_names();
    EACH (command, commands) {
        lines = format_text("%shuddle %s --\n", lines, *command);
        expected = format_text("%s%s.\n", expected, options_of(*command));
    }
    assert_string_equal(offers(lines), expected);
    assert_string_equal(offers("huddle re\n"
                               "huddle record --mode s\n"
                               "huddle record -o one.hud --mode=b\n"
                               "huddle export one.hud --to p\n"
                               "huddle report --format csv on\n"
                               "huddle relink --orders o\n"
                               "huddle record --rate o\n"
                               "huddle record --for 3 -- readel\n"
                               "huddle record -- ./app --mod\n"),
                        "record\nrefresh\nrelink\nreport\n.\n"
                        "samples\nstartup\n.\n"
                        "branches\n.\n"
                        "perfetto\npng\npprof\n.\n"
                        "one.hud\n.\n"
                        "orders\n.\n"
                        ".\n"
                        "readelf\n.\n"
                        ".\n");
}

TEST(pkg_config_finds_a_moved_tree)
{
    skip_if_sanitized();
    must("cmake --install $BUILD --prefix first && mv first second");
    put("app.c", marked_up);
    put("build.sh", block_in_docs("install.md", "pkg-config"));
    assert_records_its_zone("export PKG_CONFIG_PATH=second/lib/pkgconfig && sh -e build.sh && "
                            "LD_LIBRARY_PATH=second/lib ./app");
    assert_string_equal(
        must("echo huddle $(pkg-config --modversion second/lib/pkgconfig/huddle.pc)"),
        must("huddle --version"));
    must("echo '#include <rad_tm.h>' | cc app.c -xc - "
         "$(PKG_CONFIG_PATH=second/lib/pkgconfig pkg-config --cflags --libs huddle-compat)");
    must("gcc -finstrument-functions $PROGRAMS/simple.c "
         "$(pkg-config --cflags --libs second/lib/pkgconfig/huddle-recorder.pc) -o hooked && "
         "nm hooked | grep ' [TW] __cyg_profile_func_enter'");
}

TEST(find_package_has_each_library_and_a_version)
{
    skip_if_sanitized();
    install_and_move();
    put("app.c", marked_up);
    put("markup.c", "#include <rad_tm.h>\n");
    put("CMakeLists.txt",
        format_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(game C)\n"
            "find_package(huddle 99 QUIET)\n"
            "if(huddle_FOUND)\n  message(FATAL_ERROR \"too old\")\nendif()\n"
            "add_executable(app app.c)\n%s"
            "add_executable(dynamic app.c markup.c)\n"
            "target_link_libraries(dynamic huddle::shared huddle::compat huddle::recorder)\n"
            "add_custom_target(version ALL huddle::tool --version)\n",
            block_in_docs("install.md", "find_package")));
    assert_contains(must("cmake -B out -DCMAKE_PREFIX_PATH=\"$TREE\" && cmake --build out"),
                    must("huddle --version"));
    assert_records_its_zone("out/app");
    assert_records_its_zone("rm run.hud && out/dynamic");
}

TEST_EACH(a_parent_project_gets_the_runtime_and_nothing_else, "add_subdirectory", "FetchContent")
{
    skip_if_sanitized();
    need("git");
    must("mkdir huddle && cd huddle && cp -r $SOURCE/CMakeLists.txt $SOURCE/cmake $SOURCE/runtime "
         "$SOURCE/include . && git init -q && git add . && "
         "git -c user.name=A -c user.email=a@example.org -c commit.gpgSign=false commit -qm All");
    put("app.cpp", marked_up);
    put("CMakeLists.txt",
        format_text("cmake_minimum_required(VERSION 3.16)\nproject(game CXX)\nenable_testing()\n"
                    "set(CMAKE_C_STANDARD 90)\nset(CMAKE_C_EXTENSIONS OFF)\n"
                    "add_executable(app app.cpp)\ninstall(TARGETS app)\n%s"
                    "if(NOT COMMAND huddle_link_order OR CMAKE_PROJECT_VERSION)\n"
                    "  message(FATAL_ERROR \"not as it should be\")\nendif()\n",
                    block_in_docs("install.md", getenv("EACH"))));
    must("cmake -B out -G Ninja -DHUDDLE_URL=file://$PWD/huddle "
         "-DHUDDLE_COMMIT=$(git -C huddle rev-parse HEAD) && ninja -C out");
    assert_records_its_zone("out/app");
    assert_string_equal(must("find out -name 'libhuddle*' -printf '%%f\\n'"), "libhuddle.a\n");
    assert_string_equal(must("cmake --install out --prefix tree >&2 && find tree -type f"),
                        "tree/bin/app\n");
    assert_contains(must("ctest --test-dir out -N"), "Total Tests: 0");
    assert_string_equal(must("grep -E '^(CMAKE_BUILD_TYPE|BUILD_TESTING|PKG_|CPACK)' "
                             "out/CMakeCache.txt && test ! -e out/compile_commands.json"),
                        "CMAKE_BUILD_TYPE:STRING=\n");
    assert_string_equal(
        sh("ninja -C out -t commands CMakeFiles/app.dir/app.cpp.o | grep -E ' -(W|D|O|g)'").out,
        "");
}

TEST(missing_libraries_are_named_with_their_packages)
{
    skip_if_sanitized();
    struct outcome outcome = sh("PKG_CONFIG_LIBDIR=/nowhere cmake -S $SOURCE -B out "
                                "-DCMAKE_FIND_ROOT_PATH=/nowhere "
                                "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.err, "apt-get install libdw-dev libelf-dev");
    assert_contains(outcome.err, "libzydis-dev");
    assert_lacks(outcome.err, "libstb-dev");
    assert_lacks(outcome.err, "cmocka");
}

TEST(the_packages_hold_the_tree_and_the_deb_names_what_it_needs)
{
    skip_if_sanitized();
    need("dpkg-shlibdeps");
    need("file");
    must("cpack --config $BUILD/CPackConfig.cmake -B . && dpkg-deb -x huddle_*.deb root && "
         "tar -xf huddle-*.tar.gz && huddle-*/bin/huddle --version");
    const char *depends = words_of(must("dpkg-deb -f huddle_*.deb Depends | tr , '\\n' | "
                                        "awk '{ print $1 }'"));
    char *owners = (char *)must("readelf -d root/usr/bin/huddle | sed -n 's|.*NEEDED.*\\[\\(.*\\)]|"
                                "*/x86_64-linux-gnu/\\1|p' | xargs dpkg -S | cut -d: -f1");
    assert_contains(owners, "libdw1");
    for (char *owner; (owner = strsep(&owners, "\n")) && *owner;)
        assert_contains(depends, format_text(" %s ", owner));
    must("cd root/usr/share && test -f zsh/vendor-completions/_huddle && gzip -t man/man1/*.1.gz");
    must("gcc $PROGRAMS/simple.c -o app && root/usr/bin/huddle record --heap ./app");
}
