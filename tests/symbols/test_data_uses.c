// Which data a module's code uses, against nm and readelf.
#include "fixture.h"
#include "symbols/elf/data_uses.h"

static const char source[] =
    "#include <stdio.h>\n"
    "const int constant[8] = {1}, idle_constant[8] = {2}, large[50000] = {3};\n"
    "int initialized[3] = {1}, zeroed[5], idle_zeroed[5];\n"
    "int far[2] = {1}, *near = far, **const relocated[2] = {&near, 0};\n"
    "int late[2] = {1}, *to_late = late, **const to_pointer[2] = {&to_late, 0};\n"
    "long number = NUMBER;\n"
    "__thread int of_thread[4] = {1};\n"
    "int in_set __attribute__((section(\"set\"))) = 1;\n"
    "int first(int i) { return constant[i] + initialized[i] + **relocated[i] + **to_pointer[i] +\n"
    "                          number + of_thread[i] + in_set; }\n"
    "int second(int i) { puts(\"twenty letters of it\");\n"
    "                    return zeroed[i] + constant[i] + large[i] + *to_late; }\n"
    "int choose(int i) { switch (i) { case 0: return getchar(); case 1: return putchar(1) + 1;\n"
    "    case 2: return putchar(5) * 3; case 3: return 7; case 4: return getchar() - 9;\n"
    "    case 5: return putchar(9) ^ 2; default: return 0; } }\n"
    "int idle(int i) { return idle_constant[i] + idle_zeroed[i]; }\n"
    "int main(void) {}\n";

static struct code_range by_nm(const char *name)
{
    char *rest;
    uint64_t start = strtoull(must("nm -S whole | grep ' %s$'", name), &rest, 16);
    return (struct code_range){start, strtoull(rest, NULL, 16)};
}

// A number in `whole` equals the address of a constant, and is no pointer for all that.
static void build(void)
{
    put("app.c", source);
    must("cc -O1 -DNUMBER=1 $EACH app.c -o whole");
    if (!strstr(getenv("EACH"), "no-pie"))
        must("cc -O1 -DNUMBER=%llu $EACH app.c -o whole",
             (unsigned long long)by_nm("idle_constant").start);
}

// A line for each use by those functions, in order.
static const char *uses_in(const char *path, const char *const *functions)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    assert_ok(elf_file_open(path, &file));
    AUTO_ARRAY struct code_range *code = NULL;
    for (const char *const *name = functions; *name; name++)
        arrput(code, by_nm(*name));
    AUTO_ARRAY struct data_range *uses = data_used_by(&file, code);
    const char *lines = "";
    EACH (use, uses) {
        assert_true(use == uses || use[-1].user <= use->user);
        lines = format_text("%s%s %#llx %llu %s %s%s\n", lines, use->name ?: "-",
                            (unsigned long long)use->start, (unsigned long long)use->size,
                            data_kind_sections[use->kind], functions[use->user],
                            use->is_pointed_to ? " pointed" : "");
    }
    return lines;
}

static void assert_used(const char *uses, const char *name, const char *user)
{
    struct code_range truth = by_nm(name);
    const char *section = must("objdump -t whole | awk '$NF == \"%s\" { printf $4 }'", name);
    assert_contains(uses,
                    format_text("%s %#llx %llu %s %s\n", name, (unsigned long long)truth.start,
                                (unsigned long long)truth.size, section, user));
}

TEST_EACH(code_uses_what_it_names_and_what_that_points_to, "-fpie -pie", "-fno-pie -no-pie",
          "-fpic -shared", "-fpie -pie -Wl,-z,pack-relative-relocs",
          "-fpic -shared -fuse-ld=lld -Wl,-Bsymbolic,--no-relax,--pack-dyn-relocs=relr")
{
    build();
    assert_int_equal(sh("readelf -S whole | grep -q relr").status == 0,
                     strstr(getenv("EACH"), "pack") != NULL);
    const char *uses = uses_in("whole", (const char *[]){"first", "second", NULL});
    assert_used(uses, "constant", "first");
    assert_used(uses, "initialized", "first");
    assert_used(uses, "relocated", "first");
    assert_used(uses, "to_pointer", "first");
    assert_used(uses, "number", "first");
    assert_used(uses, "near", "first pointed");
    assert_used(uses, "zeroed", "second");
    assert_used(uses, "large", "second");
    // The second function names what the first only led to.
    assert_used(uses, "to_late", "first");
    assert_used(uses, "late", "second pointed");
    double offset = number_from("grep -abo 'twenty letters' whole | cut -d: -f1");
    const char *shift = must("readelf -SW whole | sed -n 's/.* .rodata *PROGBITS *//p' | "
                             "awk '{ printf \"0x%%s - 0x%%s\", $1, $2 }'");
    assert_contains(uses,
                    must("printf -- '- %%#x 21 .rodata second' $((%.0f + %s))", offset, shift));
    assert_int_equal(number_from("printf %%s '%s' | wc -l", uses), 11);
}

TEST_EACH(a_jump_table_is_as_long_as_its_cases, "-fpie -pie", "-fno-pie -no-pie")
{
    build();
    const char *uses = uses_in("whole", (const char *[]){"choose", NULL});
    double bytes =
        number_from("cc -O1 -DNUMBER=1 $EACH -S app.c -o - | "
                    "awk '/long\\t.L/ { n += 4 } /quad\\t.L/ { n += 8 } END { print n }'");
    assert_true(bytes >= 24);
    assert_contains(uses, format_text(" %.0f .rodata choose\n", bytes));
}

TEST_EACH(a_stripped_module_has_the_names_that_it_exports, "-fpie -pie", "-fpic -shared")
{
    build();
    must("strip whole -o bare");
    const char *uses = uses_in("bare", (const char *[]){"second", NULL});
    if (each_is("-fpic -shared"))
        assert_used(uses, "zeroed", "second");
    else
        assert_contains(uses, format_text("- %#llx 8 .bss second\n",
                                          (unsigned long long)by_nm("zeroed").start));
}

TEST(a_symbol_inside_another_hides_none_of_it)
{
    put("app.c", "int outer[100] = {1};\n"
                 "asm(\".type a_head, @object; .set a_head, outer; .size a_head, 4\\n\"\n"
                 "    \".type inner, @object; .set inner, outer + 8; .size inner, 4\");\n"
                 "int main(void) { return outer[50]; }\n");
    must("cc -O1 app.c -o whole");
    assert_int_equal(by_nm("inner").size, 4);
    assert_used(uses_in("whole", (const char *[]){"main", NULL}), "outer", "main");
}
