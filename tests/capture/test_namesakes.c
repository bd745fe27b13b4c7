// Modules of one file name: two programs stay apart, and two builds of one merge.
#include "fixture.h"

// Its main() starts a common library, which is most of the program, and calls the `own` functions.
static void record_server(const char *folder, const char *own, const char *flags)
{
    must("mkdir -p %1$s && { for i in $(seq 30); do echo \"void lib$i(void) { n++; }\"; done; "
         "echo 'void lib_start(void) {'; seq -f 'lib%%g();' 30; echo '}'; "
         "printf 'void %%s(void) { n++; }\\n' %2$s; echo 'int main(void) { lib_start();'; "
         "printf '%%s();\\n' %2$s; echo '}'; } | sed '1i volatile int n;' > %1$s/main.c && "
         "cc -ffunction-sections %3$s %1$s/main.c -o %1$s/server && "
         "huddle record -o %1$s.hud -- %1$s/server",
         folder, own, flags);
}

static const char *order_files(void)
{
    return words_of(must("cd o && ls *.txt"));
}

TEST_EACH(
    two_programs_each_get_their_order, "huddle order mail.hud web.hud -o o",
    "huddle merge mail.hud web.hud -o all.hud && huddle order all.hud mail.hud -o o",
    "huddle order mail.hud -o o && huddle order web.hud -o o",
    "for runs in web.hud 'mail.hud web.hud' web.hud mail.hud; do huddle order $runs -o o; done")
{
    need("ld.lld");
    record_server("mail", "send_mail", "");
    record_server("web", "serve_page", "");
    must("eval \"$EACH\" && test $(ls o/*.txt | wc -l) = 2 && rm */server");
    must("huddle relink --orders o -- sh -c 'for p in mail web; do "
         "cc -fuse-ld=lld -ffunction-sections $p/main.c -o $p/server; done'");
    assert_in_order(layout_of("mail/server"), "main lib_start lib1 send_mail");
    assert_in_order(layout_of("web/server"), "main lib_start lib1 serve_page");
}

// GNU ld gives both the same build id.
TEST_EACH(so_do_two_that_differ_only_in_names, "huddle order one.hud two.hud one.hud two.hud -o o",
          "huddle merge one.hud two.hud -o all.hud && huddle order all.hud -o o",
          "huddle record -o all.hud sh -c 'one/server; two/server' && huddle order all.hud -o o",
          "huddle order one.hud -o o && huddle order two.hud -o o")
{
    record_server("one", "push", "");
    record_server("two", "pull", "");
    must("eval \"$EACH\"");
    assert_string_equal(must("cat o/*.txt | grep -x 'pu..' | sort"), "pull\npush\n");
    assert_string_equal(must("grep -x pull o/*.txt"), "o/two-server.linkorder.txt:pull\n");
}

TEST(a_new_build_joins_its_own_program)
{
    record_server("mail", "send_mail", "");
    record_server("web", "serve_page", "");
    record_server("newer", "serve_page log_page", "");
    must("huddle order mail.hud web.hud newer.hud -o o");
    assert_string_equal(order_files(), " mail-server.linkorder.txt web-server.linkorder.txt ");
}

TEST_EACH(two_builds_at_two_paths_merge, "-O0", "-O2", "-static")
{
    record_server("old", "load draw save", "");
    record_server("new", "load draw store", getenv("EACH"));
    must("huddle order old.hud new.hud -o o && huddle order new.hud -o o && rm old/server && "
         "huddle order old.hud new.hud -o o && rm new/server && huddle order old.hud new.hud -o o");
    assert_string_equal(order_files(), " server.linkorder.txt ");
}

TEST(without_their_files_programs_differ_if_they_share_no_function)
{
    must("for p in mail web; do mkdir $p && echo \"void $p(void) {} int main(void) { $p(); }\" | "
         "cc -xc - -o $p/server && huddle record -o $p.hud $p/server && rm -r $p; done; "
         "huddle order mail.hud web.hud -o o");
    assert_string_equal(order_files(), " mail-server.linkorder.txt web-server.linkorder.txt ");
}

TEST(rust_programs_are_told_apart_despite_their_standard_library)
{
    need("rustc");
    must("for p in mail:send web:serve new:serve; do d=${p%%:*}; mkdir $d && "
         "echo \"fn ${p#*:}() { println!(); } fn main() { ${p#*:}(); }\" > $d/server.rs && "
         "rustc -C metadata=$d $d/server.rs -o $d/server && huddle record -o $d.hud $d/server; "
         "done; huddle order mail.hud web.hud new.hud -o o");
    assert_string_equal(order_files(), " mail-server.linkorder.txt web-server.linkorder.txt ");
}
