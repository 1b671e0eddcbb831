/* The workspace through its public header. Each test starts in an empty folder of its own. */
#include "workspace/workspace.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define ROOT(body) "<ppw-workspace version='1'>" body "</ppw-workspace>"

static void put(const char *path, const char *text, gssize size)
{
    g_autofree char *folder = g_path_get_dirname(path);

    g_mkdir_with_parents(folder, 0700);
    g_unlink(path); /* replacing a file would wait for the disk */
    g_assert_true(g_file_set_contents(path, text, size, NULL));
}

static void assert_holds(const char *path, const char *part)
{
    g_autofree char *text = NULL;

    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    if (!strstr(text, part))
        g_error("%s lacks %s:\n%s", path, part, text);
}

static ppw_workspace *load(const char *path)
{
    g_autoptr(GError) error = NULL;
    ppw_workspace *workspace = ppw_workspace_load(path, &error);

    g_assert_no_error(error);
    g_assert_false(ppw_workspace_is_dirty(workspace));
    return workspace;
}

static void save(ppw_workspace *workspace, const char *path)
{
    g_autoptr(GError) error = NULL;

    ppw_workspace_save(workspace, path, &error);
    g_assert_no_error(error);
    g_assert_false(ppw_workspace_is_dirty(workspace));
}

static void save_one_run(const char *path, const char *run)
{
    g_autoptr(ppw_workspace) workspace = ppw_workspace_new();

    ppw_revision_add(ppw_workspace_add(workspace, "A", NULL), run);
    save(workspace, path);
}

static void assert_first_run_holds(const char *path, const char *content)
{
    g_autoptr(ppw_workspace) workspace = load(path);

    assert_holds(ppw_run_entry_path(ppw_revision_run(ppw_workspace_revision(workspace, 0), 0)),
                 content);
}

static void assert_refused(const char *text, gssize size, int code, const char *words)
{
    g_autoptr(GError) error = NULL;

    put("bad.pbw", text, size);
    g_assert_null(ppw_workspace_load("bad.pbw", &error));
    g_assert_error(error, PPW_WORKSPACE_ERROR, code);
    g_assert_true(g_str_has_prefix(error->message, "bad.pbw: "));
    if (!strstr(error->message, words))
        g_error("%s lacks %s", error->message, words);
}

static void test_editing(void)
{
    g_autoptr(ppw_workspace) workspace = ppw_workspace_new();
    ppw_revision *a = ppw_workspace_add(workspace, "A", NULL);
    ppw_revision *b = ppw_workspace_add(workspace, "B", NULL);
    ppw_run_entry *run = ppw_revision_add(a, "one.ppw");

    g_assert_true(ppw_workspace_is_dirty(workspace));
    save(workspace, "w.pbw");
    g_assert_null(ppw_workspace_add(workspace, "A", NULL));
    g_assert_null(ppw_workspace_add(workspace, "", NULL));
    g_assert_false(ppw_revision_rename(b, "A", NULL));
    g_assert_true(ppw_revision_add(a, "./one.ppw") == run);
    g_assert_false(ppw_workspace_is_dirty(workspace));

    ppw_run_entry *twin = ppw_revision_add(b, "one.ppw");
    g_assert_true(ppw_run_entry_move(run, b) == twin);
    g_assert_cmpuint(ppw_revision_run_count(a), ==, 0);
    ppw_run_entry_relocate(twin, "found/one.ppw");
    save(workspace, "w.pbw");
    assert_holds("w.pbw", "<revision name=\"B\">\n    <run path=\"found/one.ppw\"/>");
}

static void test_moved_folder(void)
{
    put("old/runs/a.ppw", "the run", -1);
    g_mkdir("old/elsewhere", 0700);
    save_one_run("old/w.pbw", "old/runs/a.ppw");
    g_autoptr(ppw_workspace) workspace = load("old/w.pbw");
    save(workspace, "old/elsewhere/copy.pbw");
    g_assert_cmpint(g_rename("old", "new"), ==, 0);
    assert_first_run_holds("new/w.pbw", "the run");
    assert_first_run_holds("new/elsewhere/copy.pbw", "the run");
}

static void test_links(void)
{
    put("deep/project/a.ppw", "inside", -1);
    put("scratch/b.ppw", "outside", -1);
    g_autofree char *scratch = g_canonicalize_filename("scratch", NULL);
    g_assert_cmpint(symlink("deep/project", "door"), ==, 0);
    g_assert_cmpint(symlink(scratch, "deep/project/runs"), ==, 0);
    g_assert_cmpint(symlink("deep/project/a.pbw", "link.pbw"), ==, 0);

    save_one_run("deep/project/a.pbw", "door/a.ppw");
    save_one_run("door/b.pbw", "deep/project/runs/b.ppw");
    save_one_run("door/c.pbw", "door/../project/a.ppw");
    g_autoptr(ppw_workspace) linked = load("link.pbw");
    ppw_revision_rename(ppw_workspace_revision(linked, 0), "through the link", NULL);
    save(linked, "link.pbw");
    g_assert_true(g_file_test("link.pbw", G_FILE_TEST_IS_SYMLINK));

    g_assert_cmpint(g_rename("deep/project", "moved"), ==, 0);
    assert_holds("moved/a.pbw", "through the link");
    assert_first_run_holds("moved/a.pbw", "inside");
    assert_first_run_holds("moved/b.pbw", "outside");
    assert_first_run_holds("moved/c.pbw", "inside");
}

static void test_later_additions_are_kept(void)
{
    put("w.pbw",
        ROOT("<!-- mine --><layout split='3'/><revision name='A' xmlns:x='urn:x'>"
             "<run path='a.ppw' x:colour='red'><note>slow</note></run></revision>"
             "<revision name='B' weak='yes'/>"),
        -1);
    g_autoptr(ppw_workspace) workspace = load("w.pbw");
    ppw_revision *a = ppw_workspace_find(workspace, "A"), *b = ppw_workspace_find(workspace, "B");

    ppw_run_entry_move(ppw_revision_run(a, 0), b);
    ppw_revision_remove(a);
    ppw_revision_rename(b, "C", NULL);
    save(workspace, "w.pbw");
    const char *kept[] = { "<!-- mine -->",     "<layout split=\"3\"/>", "name=\"C\" weak=\"yes\"",
                           "xmlns:x=\"urn:x\"", "x:colour=\"red\"",      "<note>slow</note>" };
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        assert_holds("w.pbw", kept[i]);
}

static void test_refusals(void)
{
    assert_refused("name,value\n", -1, PPW_WORKSPACE_ERROR_FOREIGN, "foreign");
    assert_refused("SQLite format 3\0\1\1", 18, PPW_WORKSPACE_ERROR_FOREIGN, "foreign");
    assert_refused("<!DOCTYPE html><html/>", -1, PPW_WORKSPACE_ERROR_FOREIGN, "foreign");
    assert_refused("\0\0<\0\25-", 6, PPW_WORKSPACE_ERROR_DAMAGED, "encoding");
    assert_refused("<ppw-workspace version='2'/>", -1, PPW_WORKSPACE_ERROR_TOO_NEW, "too new");
    const char *damaged[][2] = {
        { "<ppw-workspace/>", "no version" },
        { ROOT("\n<revision name='A'></run>\n"), "line 2" },
        { ROOT("\n<revision name='A>\n</revision>\n"), "damaged" },
        { ROOT("<revision/>"), "no name" },
        { ROOT("<run path='a'/>"), "outside" },
        { ROOT("<revision name='A'><run path-escaped='%zz'/></revision>"), "no path" },
        { ROOT("<revision name='A'/><revision name='A'/>"), "second revision" },
        { "<!DOCTYPE ppw-workspace [<!ENTITY e SYSTEM 'a.txt'>]>" ROOT("&e;"), "DOCTYPE" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damaged); i++) {
        assert_refused(damaged[i][0], -1, PPW_WORKSPACE_ERROR_DAMAGED, damaged[i][1]);
        g_assert_true(ppw_workspace_recognise("bad.pbw"));
    }
}

static void test_limits(void)
{
    g_autoptr(GString) text = g_string_new("<ppw-workspace version='1'>");
    g_autofree char *large = g_strnfill(PPW_WORKSPACE_MAX_BYTES + 1, ' ');
    g_autoptr(ppw_workspace) workspace = ppw_workspace_new();

    assert_refused(large, -1, PPW_WORKSPACE_ERROR_TOO_LARGE, "16 MiB");
    for (int depth = 0; depth < PPW_WORKSPACE_MAX_DEPTH; depth++)
        g_string_append(text, "<a>");
    assert_refused(text->str, -1, PPW_WORKSPACE_ERROR_TOO_LARGE, "nest");
    g_string_assign(text, "<ppw-workspace version='1'");
    for (int i = 0; i < 100000; i++)
        g_string_append_printf(text, " a%d=''", i);
    assert_refused(g_string_append(text, "/>")->str, -1, PPW_WORKSPACE_ERROR_TOO_LARGE, "64 KiB");

    large[100000] = '\0';
    ppw_workspace_add(workspace, large, NULL);
    g_assert_false(ppw_workspace_save(workspace, "never.pbw", NULL));
    g_assert_false(g_file_test("never.pbw", G_FILE_TEST_EXISTS));
}

static void test_every_cut_is_truncated(void)
{
    g_autofree char *text = NULL;
    gsize size;

    save_one_run("w.pbw", "é & <b>.ppw");
    g_assert_true(g_file_get_contents("w.pbw", &text, &size, NULL));
    for (gsize keep = 0; keep < size - strlen("\n"); keep++) {
        assert_refused(text, keep, PPW_WORKSPACE_ERROR_TRUNCATED, "truncated");
        g_assert_true(ppw_workspace_recognise("bad.pbw"));
    }
}

static void test_saving_is_safe(void)
{
    GStatBuf status;

    save_one_run("w.pbw", "a.ppw");
    g_chmod("w.pbw", 0660);
    g_autoptr(ppw_workspace) workspace = load("w.pbw");
    g_assert_false(ppw_workspace_changed_on_disk(workspace));
    save_one_run("w.pbw", "b.ppw");
    g_assert_true(ppw_workspace_changed_on_disk(workspace));
    g_assert_cmpint(g_stat("w.pbw", &status), ==, 0);
    g_assert_cmpint(status.st_mode & 0777, ==, 0660);

    put("a.ppw", "a precious run", -1);
    ppw_workspace_add(workspace, "B", NULL);
    g_assert_false(ppw_workspace_save(workspace, "a.ppw", NULL));
    g_assert_false(ppw_workspace_save(workspace, "no/such/folder.pbw", NULL));
    g_assert_true(ppw_workspace_is_dirty(workspace));
    assert_holds("a.ppw", "a precious run");

    g_assert_cmpint(g_rename("w.pbw", "no-suffix"), ==, 0);
    g_assert_cmpint(g_rename("a.ppw", "a.pbw"), ==, 0);
    g_assert_true(ppw_workspace_recognise("no-suffix"));
    g_assert_false(ppw_workspace_recognise("a.pbw"));
}

static char *random_name(GRand *random)
{
    static const char *const pieces[] = { "a", " ",    "\t",   "\n",           "\r",  "&amp;",
                                          "<", "\"",   "'",    "%41",          "é",   "\\",
                                          "😀", "\x01", "\xff", "\xef\xbf\xbe", "]]>", "x/" };
    GString *name = g_string_new("");

    for (int left = g_rand_int_range(random, 1, 5); left; left--)
        g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_free(name, FALSE);
}

static void edit_at_random(ppw_workspace *workspace, GRand *random)
{
    g_autofree char *name = random_name(random);
    int count = ppw_workspace_revision_count(workspace), choice = g_rand_int_range(random, 0, 12);

    if (!count || choice < 2) {
        ppw_workspace_add(workspace, name, NULL);
        return;
    }
    ppw_revision *revision = ppw_workspace_revision(workspace, g_rand_int_range(random, 0, count));
    ppw_run_entry *run = ppw_revision_run_count(revision) ? ppw_revision_run(revision, 0) : NULL;

    if (choice == 2)
        ppw_revision_rename(revision, name, NULL);
    else if (choice == 3)
        ppw_revision_remove(revision);
    else if (choice == 4 && run)
        ppw_run_entry_move(run, ppw_workspace_revision(workspace, 0));
    else if (choice == 5 && run)
        ppw_run_entry_relocate(run, name);
    else if (choice == 6 && run)
        ppw_run_entry_remove(run);
    else
        ppw_revision_add(revision, name);
}

static char *describe(const ppw_workspace *workspace)
{
    GString *text = g_string_new("");

    for (unsigned i = 0; i < ppw_workspace_revision_count(workspace); i++) {
        ppw_revision *revision = ppw_workspace_revision(workspace, i);

        g_string_append_printf(text, "[%s]", ppw_revision_name(revision));
        for (unsigned j = 0; j < ppw_revision_run_count(revision); j++)
            g_string_append_printf(text, "(%s)", ppw_run_entry_path(ppw_revision_run(revision, j)));
    }
    return g_string_free(text, FALSE);
}

static void test_random_edits_survive(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(ppw_workspace) workspace = ppw_workspace_new();

    g_mkdir("below", 0700);
    for (int round = 0; round < 40; round++) {
        const char *path = round % 2 ? "w.pbw" : "below/w.pbw";

        for (int edit = 0; edit < 25; edit++)
            edit_at_random(workspace, random);
        g_autofree char *before = describe(workspace);
        save(workspace, path);
        ppw_workspace_free(workspace);
        workspace = load(path);
        g_autofree char *after = describe(workspace);
        g_assert_cmpstr(before, ==, after);
    }
    g_assert_cmpuint(ppw_workspace_revision_count(workspace), >, 10);
}

static void in_own_folder(const void *test)
{
    g_assert_cmpint(g_mkdir_with_parents(g_get_home_dir(), 0700), ==, 0);
    g_assert_cmpint(g_chdir(g_get_home_dir()), ==, 0);
    ((GTestFunc)test)();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_data_func("/workspace/editing", test_editing, in_own_folder);
    g_test_add_data_func("/workspace/moved-folder", test_moved_folder, in_own_folder);
    g_test_add_data_func("/workspace/links", test_links, in_own_folder);
    g_test_add_data_func("/workspace/additions", test_later_additions_are_kept, in_own_folder);
    g_test_add_data_func("/workspace/refusals", test_refusals, in_own_folder);
    g_test_add_data_func("/workspace/limits", test_limits, in_own_folder);
    g_test_add_data_func("/workspace/cuts", test_every_cut_is_truncated, in_own_folder);
    g_test_add_data_func("/workspace/saving", test_saving_is_safe, in_own_folder);
    g_test_add_data_func("/workspace/random-edits", test_random_edits_survive, in_own_folder);
    return g_test_run();
}
