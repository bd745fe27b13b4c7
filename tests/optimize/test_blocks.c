// The technique `blocks`: BOLT inside the user's link.
#include "fixture.h"

#include <stdlib.h>

static const char optimize[] =
    "huddle optimize --goal startup --margin 25 --warm --metric rss --link-once "
    "--accept blocks --format json --build make";

// With an argument, it takes the path that no training run does.
static const char rare_path[] = "#include <stdio.h>\n"
                                "#include <stdlib.h>\n"
                                "extern \"C\" __attribute__((noinline)) int step(int i, int last)\n"
                                "{\n"
                                "    if (i == last) {\n"
                                "        fputs(\"rare \", stdout);\n" // line 6
                                "        throw i;\n"
                                "    }\n"
                                "    return rand() & 1;\n"
                                "}\n"
                                "__attribute__((constructor)) static void loop(int argc)\n"
                                "{\n"
                                "    try {\n"
                                "        for (int i = 0; i < 99; i++)\n"
                                "            step(i, argc > 1 ? 7 : -1);\n"
                                "    } catch (int i) {\n"
                                "        printf(\"caught %d\\n\", i);\n"
                                "        exit(0);\n"
                                "    }\n"
                                "}\n";

// `settings` are variables of make.
static void make_project(const char *settings)
{
    if (sh("ls /usr/bin | grep -E '^llvm-bolt(-[0-9]+)?$'").status != 0)
        lack("llvm-bolt");
    put("rare.cpp", rare_path);
    put("Makefile", format_text("CFLAGS = -fPIC -ffunction-sections -fdata-sections\n"
                                "CXXFLAGS = $(CFLAGS) -O2 -g\nMODULE = app\n%s\n"
                                "$(MODULE): work.o rare.o\n\t$(CXX) $^ -o $@ $(LDFLAGS)\n",
                                settings));
    must("$PROGRAMS/generate 512 > work.c && make && cp app ../plain");
}

static void assert_blocks(const char *state)
{
    assert_contains(must("jq -r '.techniques[] | select(.name == \"blocks\") | .state, .reason' "
                         "../out.json"),
                    state);
}

static void assert_works(const char *program)
{
    assert_string_equal(must("%s", program), must("../plain"));
    assert_string_equal(must("%s throw", program), "rare caught 7\n");
}

static bool is_rewritten(const char *module)
{
    return sh("readelf -SW %s | grep -q .bolt.org.text", module).status == 0;
}

static const char *protections_of(const char *module)
{
    return must("readelf -lW %s | grep -E '^ +(LOAD|GNU_STACK|GNU_RELRO)' | "
                "sed -E 's/ +0x[0-9a-f]+//g' | sort -u",
                module);
}

TEST_EACH(the_result_throws_and_can_be_debugged_and_stripped, "LDFLAGS = -fuse-ld=bfd",
          "LDFLAGS = -fuse-ld=lld -Wl,-z,now -gz", "CXX = clang++\nLDFLAGS = -fuse-ld=lld -no-pie")
{
    if (!each_is("LDFLAGS = -fuse-ld=bfd"))
        skip_if_sanitized();
    make_project(getenv("EACH"));
    must("%s -- ./app > ../out.json", optimize);
    assert_blocks("applied");
    assert_works("./app");
    assert_contains(layout_of("app"), " step.cold.0 ");
    assert_adjacent(layout_of("app"), "main f511 f495 f479");
    assert_lacks(must("huddle check app.linkorder.txt app"), "cannot move");
    assert_string_equal(protections_of("app"), protections_of("../plain"));
    assert_contains(must("gdb -q -batch -ex 'break fwrite' -ex 'run throw' -ex 'backtrace' app"),
                    " at rare.cpp:6\n");
    assert_string_equal(must("install -s app ../stripped 2>&1"), "");
    assert_works("../stripped");

    must("mv app ../first && huddle relink -- make && cmp app ../first");
}

TEST(a_link_that_strips_ends_stripped)
{
    make_project("LDFLAGS = -fuse-ld=lld -s");
    must("%s -- ./app > ../out.json", optimize);
    assert_blocks("applied");
    assert_true(is_rewritten("app"));
    assert_lacks(must("readelf -SW app"), ".symtab");
    assert_works("./app");
}

TEST(a_library_keeps_its_interface)
{
    skip_if_sanitized();
    put("exports", "{ global: main; local: *; };\n");
    make_project("MODULE = libwork.so\nLDFLAGS = -shared -Wl,--version-script=exports\n"
                 "app: $(MODULE)\n\t$(CXX) -L. -lwork -Wl,-rpath,$(CURDIR) -o $@");
    const char *interface = must("nm -Dj libwork.so | sort");
    must("%s -- ./app > ../out.json", optimize);
    assert_true(is_rewritten("libwork.so"));
    assert_works("./app");
    assert_string_equal(must("nm -Dj libwork.so | sort"), interface);
}

TEST(a_bad_profile_or_a_failing_bolt_leaves_the_ordered_link)
{
    skip_if_sanitized();
    make_project("LDFLAGS = -fuse-ld=lld");
    must("%s -- ./app > ../out.json && gunzip < app.linkorder.fdata.gz > ../good", optimize);
    must("sed -i.all /blocks/d app.linkorder.techniques && rm app && huddle relink -- make && "
         "mv app ../ordered && mv app.linkorder.techniques.all app.linkorder.techniques");
    must("mkdir ../bin && ln -s /bin/false ../bin/llvm-bolt");
    static const char *const faults[] = {
        "sed 's/ 1 \\([a-gi-z_]\\)/ 1 old_\\1/; s/^1 /1 old_/; /huddle_[^r]\\|_read/d'", // renamed
        "sed '1s/room [0-9a-f]*/room 1/'", // it has grown
        "tail -n +2",
        "PATH=$PWD/../bin:$PATH; cat",
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct outcome outcome =
            sh("%s ../good | gzip > app.linkorder.fdata.gz; rm -f app; huddle relink -- make",
               faults[i]);
        assert_int_equal(outcome.status, 0);
        assert_contains(outcome.err, "blocks");
        must("cmp app ../ordered && ! ls app.bolt*");
    }
}

TEST_EACH(packed_relocations_are_never_broken, "LDFLAGS = -fuse-ld=bfd",
          "LDFLAGS = -B/usr/lib/llvm-19/bin -fuse-ld=lld")
{
    skip_if_sanitized();
    need("ld.lld-19");
    make_project(format_text("%s -Wl,-z,pack-relative-relocs", getenv("EACH")));
    must("%s -- ./app > ../out.json", optimize);
    assert_works("./app");
    bool are_offsets_addresses = sh("readelf -lW app | awk '$1 == \"LOAD\" { print $2, $3 }' | sed "
                                    "'s/0x0*//g' | grep -Ev '^(.*) \\1$'")
                                     .status != 0;
    assert_blocks(are_offsets_addresses || !each_is("LDFLAGS = -fuse-ld=bfd")
                      ? "applied"
                      : "would break its packed relocations");
    assert_true(are_offsets_addresses || !is_rewritten("app"));
}

TEST(without_bolt_the_package_is_named)
{
    skip_if_sanitized();
    make_project("");
    must("mkdir ../bin && ln -s /usr/bin/* $BUILD/huddle ../bin && rm ../bin/llvm-bolt*");
    must("PATH=$PWD/../bin %s -- ./app > ../out.json", optimize);
    assert_blocks("skipped\nit needs llvm-bolt, from the package bolt-19");
}
