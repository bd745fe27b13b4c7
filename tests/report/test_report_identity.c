// Two captures are compared function by function, whatever those are called.
#include "fixture.h"

#include "symbols/pe/msvc_names.h"

// The rows that differ, as "CHANGE NAME", for people and for scripts alike.
static void assert_changes(const char *expected)
{
    assert_string_equal(
        must("huddle report old.hud new.hud --format tsv | awk -F '\\t' 'NR == 1 "
             "{ for (i = 1; i <= NF; i++) at[$i] = i; next } "
             "$at[\"change_calls\"] != 0 { print $at[\"change_calls\"], $1 }' | sort"),
        expected);
    assert_int_equal(number_from("huddle report old.hud new.hud | grep -c ' [-+][0-9]'; true"),
                     number_from("printf '%s' | wc -l", expected));
}

TEST_EACH(statics_of_one_name_are_paired_by_their_source, "app", "other-build")
{
    must("for name in net gfx; do echo 'static int step(int i) { return i; } void run_'$name'(int "
         "n) "
         "{ while (n--) step(n); }' > $name.c; done");
    put("main.c", "void run_net(int), run_gfx(int);\n"
                  "int main(int argc, char **argv) { run_net(1000); run_gfx(7 * (argc - 1)); }\n");
    must("gcc main.c net.c gfx.c -o app && gcc gfx.c main.c net.c -o other-build");
    must("huddle record --mode calls -o old.hud ./app && "
         "huddle record --mode calls -o new.hud ./$EACH more");
    assert_changes("7 step [gfx.c]\n");
}

TEST(a_destructors_variants_are_paired_across_builds)
{
    put("app.cpp",
        "struct A { virtual ~A() {} };\n"
        "int main(int argc, char **) { for (int i = 0; i < 1000; i++) delete new A; }\n");
    put("pad.c", "void pad(void) {}\n");
    must("g++ app.cpp -o app && huddle record --mode calls -o old.hud ./app");
    must("gcc -c pad.c && g++ pad.o app.cpp -o app && huddle record --mode calls -o new.hud ./app");
    assert_changes("");
}

TEST(a_clone_is_paired_though_its_number_changes)
{
    put("app.c", "int work(void) __asm__(NAME);\nint work(void) { return 0; }\n"
                 "int main(void) { return work(); }\n");
    must("for side in old:1 new:2; do gcc -DNAME=\\\"work.constprop.${side#*:}\\\" app.c -o app && "
         "huddle record --mode calls -o ${side%%:*}.hud ./app; done");
    assert_changes("");
}

// As LLVM undecorates them, and as MSVC writes them in a PDB.
TEST(msvcs_spellings_of_a_name_meet)
{
    static const char *const pairs[][2] = {
        {"Pool<struct Map::Node, class Box<int>>::take", "Pool<Map::Node,Box<int> >::take"},
        {"Shape::`scalar deleting dtor'", "Shape::`scalar deleting destructor'"},
        {"`anonymous namespace'::tick", "`anonymous-namespace'::tick"},
        {"Handle::operator struct file*", "Handle::operator file *"},
        {"Box<class A>::operator<<", "Box<A>::operator<<"},
        {"`public: class Box<int> __cdecl Game::run(int)'::`2'::<lambda_1>::operator()",
         "Game::run::__l2::<lambda_1>::operator()"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(pairs); i++) {
        AUTO_FREE char *undecorated = msvc_name_key(pairs[i / 2][0], i % 2);
        AUTO_FREE char *in_pdb = msvc_name_key(pairs[i / 2][1], i % 2);
        AUTO_FREE char *other = msvc_name_key(pairs[(i / 2 + 1) % COUNT_OF(pairs)][1], i % 2);
        assert_string_equal(undecorated, in_pdb);
        assert_string_not_equal(undecorated, other);
    }
    AUTO_FREE char *of_int = msvc_name_key("Box<int>::get", true);
    AUTO_FREE char *of_char = msvc_name_key("Box<char>::get", true);
    assert_string_not_equal(of_int, of_char);
}

TEST(clangs_lambdas_and_operators_are_found_in_its_pdb)
{
    need("lld-link");
    put("app.cpp",
        "namespace { struct V { int operator<(V &) { return 1; } void operator-=(int) {}\n"
        "void operator=(int) {} }; }\n"
        "int work() { return [] { return 1; }() + [](int i) { return i; }(2); }\n"
        "int main() { V v; v -= 1; v = 2; return (v < v) + [] { return work(); }(); }\n");
    must("clang --target=x86_64-pc-windows-msvc -g -gcodeview -ffunction-sections -c app.cpp && "
         "llvm-nm app.o | awk '$2 ~ /[tT]/ && $3 !~ /^[.]/ { print $3 }' | tac > order.txt && "
         "lld-link /entry:main /nodefaultlib /debug app.o /order:@order.txt /out:app.exe");
    assert_contains(must("huddle check order.txt app.exe"), "8 of 8 still exist");
}

TEST(callgrinds_statics_stay_apart)
{
    need("valgrind");
    must("for name in net gfx; do echo 'static int step(int i) { return i; } void run_'$name'(int "
         "n) "
         "{ while (n--) step(n); }' > $name.c; done");
    put("main.c",
        "void run_net(int), run_gfx(int);\nint main(void) { run_net(50), run_gfx(7); }\n");
    must("sed -i 's/^/\\n/' gfx.c"); // or Valgrind takes them for one line of one file
    must("gcc -gdwarf-4 main.c net.c gfx.c -o app && "
         "valgrind -q --tool=callgrind --callgrind-out-file=run.out ./app");
    assert_string_equal(must("huddle report run.out --table calls --format tsv | "
                             "awk '$2 == \"step\" { print $1, $3 }'"),
                        "run_net 50\nrun_gfx 7\n");
    const char *rows = must("huddle report run.out --function step --table functions");
    assert_contains(rows, "step [net.c]");
    assert_contains(rows, "step [gfx.c]");
}
