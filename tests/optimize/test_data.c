// The order of data, by what nm and readelf find in the linked file.
#include "fixture.h"

static const char sections[] = "-O1 -ffunction-sections -fdata-sections";
static const char rules[] = "app: $(patsubst %.c,%.o,$(wildcard *.c))\n"
                            "\t$(CC) $(LDFLAGS) $^ -o $@\n";

static void make_project(const char *compile_flags, const char *link_flags, const char *more)
{
    put("Makefile", format_text("CFLAGS = %s\nLDFLAGS = %s\n%s", compile_flags, link_flags, rules));
    if (more)
        put("more.c", more);
    must("$PROGRAMS/generate-data 1 192 && make -s");
}

// The verdict rests on memory, which a busy machine does not change.
static const char *optimize(const char *options)
{
    const char *said = must("huddle optimize --goal startup --metric rss --warm "
                            "--margin 5 --budget 4 --link-once --build 'make -s' %s -- ./app",
                            options);
    assert_contains(said, "Kept the relinked");
    return said;
}

static const char *data_of(const char *module)
{
    return words_of(must("nm -n %s | awk '$2 ~ /[bBdDrR]/ { print $3 }'", module));
}

static void assert_packed(const char *module, const char *kinds)
{
    const char *layout = data_of(module);
    AUTO_FREE char *copy = must_strdup(kinds);
    for (char *rest = copy, *kind; (kind = strsep(&rest, " "));)
        assert_adjacent(layout, format_text("%1$s176 %1$s160 %1$s144 %1$s128", kind));
}

static double span_of_used_strings(const char *module)
{
    return number_from("grep -abo -E 'string(0|16|32|48|96|176)\\.' %s | cut -d: -f1 | sort -n | "
                       "sed -n '1p;$p' | xargs | awk '{ print $2 - $1 }'",
                       module);
}

// Only its function's instructions tell where a jump table is.
static double from_last_jump_table_to_first(void)
{
    return number_from("for f in f0 f176; do objdump --disassemble=$f app | "
                       "awk '/lea.*rip/ { print $(NF - 1); exit }'; done | xargs | "
                       "(read -r a b; echo $((0x$a - 0x$b)))");
}

static const char *segment_of(const char *symbol, const char *type)
{
    return must("at=$((0x$(nm app | awk '$3 == \"%s\" { print $1 }'))); readelf -lW app | "
                "awk '$1 == \"%s\"' | while read -r _ _ start _ _ size flags; do "
                "[ $at -lt $((start)) ] || [ $at -ge $((start + size)) ] || echo $flags; done",
                symbol, type);
}

TEST_EACH(every_kind_of_data_is_ordered_and_stays_as_safe_as_it_was, "bfd", "gold", "lld")
{
    sanitize_first_variant_only();
    make_project(sections, "-fuse-ld=$(EACH) -u __bss_start -u _end", NULL);
    const char *output = must("cp app ../plain && ./app");
    const char *rights = segment_of("constant176", "LOAD");
    assert_true(span_of_used_strings("app") > 100000 && from_last_jump_table_to_first() < -4000);
    assert_contains(optimize("-o orders"), "data                applied");
    assert_string_equal(must("./app"), output);
    assert_packed("app", "constant pointers variable zeroed");
    assert_true(each_is("gold") || span_of_used_strings("app") < 12 * 4200);
    assert_in_range(from_last_jump_table_to_first() + 400, 1, 12 * 4200);
    assert_string_equal(segment_of("constant176", "LOAD"), rights);
    assert_contains(segment_of("pointers176", "GNU_RELRO"), "R");
    assert_in_order(data_of("app"), "__data_start variable176 __bss_start zeroed176 _end");

    assert_contains(must("huddle check orders/app.linkorder.txt app"), "Also has  data");
    struct outcome plain = sh("huddle check --min-placed 0 orders/app.linkorder.txt ../plain");
    assert_int_equal(plain.status, 1);
    assert_contains(plain.err, "lacks what `huddle optimize` kept: data");
    must("cp app ../kept && rm app && huddle relink --orders orders -- make -s && cmp app ../kept");
}

TEST_EACH(a_library_has_its_data_ordered, "bfd", "lld")
{
    skip_if_sanitized();
    put("Makefile", format_text("CFLAGS = %s -fPIC\napp: main.o libparts.so\n"
                                "\tcc $^ -Wl,-rpath,$(CURDIR) -o $@\nlibparts.so: part0.o\n"
                                "\tcc -shared -fuse-ld=$(EACH) $^ -o $@\n",
                                sections));
    const char *output = must("$PROGRAMS/generate-data 1 192 && make -s && ./app");
    optimize("");
    assert_packed("libparts.so", "constant pointers variable zeroed");
    assert_string_equal(must("./app"), output);
}

TEST_EACH(the_data_that_lto_generates_is_ordered, "gcc -flto", "clang -flto=thin -fuse-ld=lld")
{
    sanitize_first_variant_only();
    make_project("-O1 -fno-inline\nCC = $(EACH) -Wno-unused-command-line-argument", "-O1 -rdynamic",
                 NULL);
    optimize("");
    assert_packed("app", "variable zeroed");
}

TEST_EACH(objects_that_lack_data_sections_are_compiled_again, "-O1", "-O1 -ffunction-sections")
{
    sanitize_first_variant_only();
    if (!each_is("-O1 -ffunction-sections"))
        skip_if_sanitized();
    make_project("$(EACH)", "", NULL);
    put("../said", optimize("--yes"));
    assert_packed("app", "constant pointers variable zeroed");
    must("cp app ../kept && sed -n 's/^    \\(.*FLAGS +=.*\\)/\\1/p' ../said >> Makefile && "
         "rm app *.o && make -s && cmp app ../kept");
}

static const char sets[] = "#include <stdio.h>\n"
                           "#define IN(name) __attribute__((section(name), used))\n"
                           "IN(\"set\") int s1 = 1;\nIN(\"set\") int s2 = 2;\n"
                           "IN(\".data.table\") int t1 = 1;\nIN(\".data.table\") int t2 = 2;\n"
                           "__thread int l1 = 1, l2 = 2;\n"
                           "extern int s3, t3, __start_set[];\n"
                           "__attribute__((constructor)) static void first(void)\n"
                           "{ printf(\"%d %d %d %d %d\\n\", s3 + t3 + l2, __start_set[0], "
                           "__start_set[2], (int)(&t3 - &t1), "
                           "(int)(&l2 - &l1)); }\n";

TEST_EACH(what_depends_on_its_order_is_left_alone, "bfd", "gold", "lld")
{
    sanitize_first_variant_only();
    if (!each_is("lld"))
        skip_if_sanitized();
    put("next.c", "#include <stdio.h>\n__attribute__((section(\"set\"))) int s3 = 3;\n"
                  "__attribute__((section(\".data.table\"))) int t3 = 3;\n"
                  "__attribute__((constructor)) static void second(void) { puts(\"second\"); }\n");
    make_project(sections, "-fuse-ld=$(EACH)", sets);
    const char *output = must("./app");
    assert_contains(optimize(""), "data                applied");
    assert_string_equal(must("./app"), output);
    assert_int_equal(sh("grep -E 'table|set|tdata|init' app.linkorder.data").status, 1);
}

// None of this runs while huddle watches, so only the way that data is moved can keep it right.
TEST_EACH(an_input_that_was_not_recorded_finds_its_data_as_it_was, "gcc -fuse-ld=bfd",
          "gcc -fuse-ld=lld", "clang -fuse-ld=lld -flto=thin")
{
    sanitize_first_variant_only();
    if (!each_is("gcc -fuse-ld=lld"))
        skip_if_sanitized();
    put("set.c",
        "#include <stdio.h>\n#define IN __attribute__((section(\"set\"), used))\n"
        "IN static int first = 1;\nIN static int variable176 = 2;\nextern int __start_set[];\n"
        "const char *used(void);\nconst char *volatile unused = \"a literal\";\n"
        "__attribute__((constructor)) static void show(int count)\n"
        "{ if (*used() && count > 1) printf(\"%d %d\\n\", *__start_set, used() == unused); }\n");
    make_project(format_text("%s\nCC = $(EACH) -Wno-unused-command-line-argument", sections),
                 "-rdynamic",
                 "__attribute__((noinline)) const char *used(void) { return \"a literal\"; }\n");
    const char *output = must("./app more");
    assert_contains(output, " 1\n");
    optimize("");
    assert_string_equal(must("./app more"), output);
    assert_adjacent(data_of("app"), "zeroed160 zeroed144 zeroed128");
}

// GNU ld stores each of these at the end of a longer string, which another function has.
TEST(a_string_that_is_stored_in_an_unused_one_brings_that_along)
{
    make_project(sections, "", NULL);
    must("for i in $(seq 0 191); do "
         "printf 'const char *g%%d(void) { return \"a word%%d\"; }\\n' $i $i; printf "
         "'const char *h%%d(void) { return \"%%2000s\"; }\\n' $i $i; done > more.c && "
         "sed -i 's/total += !argv;/total += length(\"word5\") + length(\"word180\");/' main.c && "
         "make -s");
    optimize("");
    assert_true(number_from("grep -abo -E 'word(5|180)\\b' app | cut -d: -f1 | head -2 | xargs | "
                            "awk '{ print $2 - $1 }'") < 100);
}

TEST_EACH(statics_of_one_name_are_told_apart, "bfd", "lld")
{
    sanitize_first_variant_only();
    if (!each_is("lld"))
        skip_if_sanitized();
    must("for i in $(seq 32); do echo \"static const char table[40000] = {$i}; "
         "int g$i(int i) { return table[i]; }\" > g$i.c; done; { echo 'int main(int n) {'; "
         "seq -f 'int g%%.0f(int);' 32; seq -f 'n += !g%%.0f(n);' 1 4 32; echo '}'; } > main.c");
    put("Makefile", format_text("CFLAGS = %s -w\nLDFLAGS = -fuse-ld=$(EACH)\n%s", sections, rules));
    optimize("");
    assert_int_equal(number_from("size -A app | awk '/rodata.ordered/ { print int($2 / 40000) }'"),
                     8);
}

// Even a run with one thread must not bring together what two may write.
TEST(variables_stay_apart_in_a_program_that_can_start_threads)
{
    make_project(sections, "", "#include <pthread.h>\nvoid *start = pthread_create;\n");
    const char *distances = "nm -n app | awk '$3 ~ /^(variable|zeroed)/ { print $3 }' | cksum";
    const char *before = must("%s", distances);
    optimize("");
    assert_packed("app", "constant");
    assert_string_equal(must("%s", distances), before);
}

TEST(the_data_of_functions_that_other_inputs_may_run_comes_next)
{
    make_project(sections, "", NULL);
    must("sed -i 's/total += !argv;/int f7(int); if (argv[1]) total += f7(x);/' main.c && "
         "sed -i 's/^    switch/__asm__(\".fill 800, 1, 0x90\"); &/' part0.c && make -s");
    optimize("");
    assert_contains(must("sed -n '/^likely/,$p' app.linkorder.data"), " constant7 ");
    assert_adjacent(data_of("app"), "variable32 variable16 variable7");
}

// Clang has one section of strings for each object, and lld is told of those that stay.
TEST(the_strings_of_many_objects_move_with_one_line_for_lld)
{
    must("for i in $(seq 210); do printf '.section .rodata.str1.1,\"aMS\",@progbits,1\\n"
         ".L1: .string \"text%%d.%%8000s\"\\n.section .text.g%%d,\"ax\"\\n.globl g%%d\\n"
         ".type g%%d,@function\\ng%%d: lea .L1(%%%%rip), %%%%rax\\nret\\n.size g%%d,.-g%%d\\n"
         ".section .note.GNU-stack\\n' $i '' $i $i $i $i $i $i | as -o g$i.o; done; "
         "{ echo '#include <string.h>'; echo 'int main(void) { int n = 0;'; for i in $(seq 3 3 "
         "210); "
         "do echo \"char *g$i(void); n += strlen(g$i());\"; done; echo 'return !n; }'; } > main.c");
    put("Makefile", "app: main.o\n\tcc -fuse-ld=lld *.o -o app\n");
    must("make -s");
    optimize("--accept data");
    assert_int_equal(number_from("readelf -p .rodata.ordered app | grep -c text"), 70);
    assert_int_equal(number_from("readelf -p .rodata app | grep -c text"), 140);
    assert_true(number_from("grep -c '(' app.linkorder.data.ld") < 8);
}

TEST_EACH(an_order_that_is_out_of_date_fails_no_link, "bfd", "gold", "lld")
{
    sanitize_first_variant_only();
    if (!each_is("lld"))
        skip_if_sanitized();
    make_project(sections, "-fuse-ld=$(EACH)", NULL);
    optimize("");
    const char *output = must("cp app ../kept && ./app");
    must("sed -i -e '1s/^/\\xef\\xbb\\xbf/' -e 's/ /\\t/; s/$/\\r\\n/' app.linkorder.data && "
         "sed -i 's/^data/Data\\r/' app.linkorder.techniques && "
         "huddle relink -- make -s && cmp app ../kept");
    must(
        "echo '.data.x)}INCLUDE(/none a\"b c)(' >> app.linkorder.data && huddle relink -- make -s");
    assert_string_equal(must("./app"), output);
    must("rm part0.* && echo 'int main(void) { return 0; }' > main.c && "
         "huddle relink -- make -s && ./app");
    assert_contains(must("rm app.linkorder.data && huddle relink -- make -s 2>&1 && ./app"),
                    "without data");
}
