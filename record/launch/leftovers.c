/* Searches folders, and follows what the hosts of a run have announced. */
#include "record/launch/leftovers.h"

#include "format/wire/compare.h"
#include "record/launch/account.h"
#include "record/launch/meeting.h"
#include "record/launch/report.h"

#include <stdlib.h>

struct search {
    GPtrArray *folders;
    GPtrArray *firsts;  /* of those, one for each run */
    GHashTable *keys;   /* of those runs */
    GHashTable *seen;   /* real paths */
    bool is_completing; /* it wants only more folders of the runs that it has */
    bool is_quiet;
};

static bool has_prefix(const char *path, const char *prefix)
{
    g_autofree char *name = g_path_get_basename(path);

    return g_str_has_prefix(name, prefix);
}

static bool has_manifest(const char *place)
{
    g_autofree char *manifest = g_build_filename(place, PPW_FILE_MANIFEST, NULL);

    return g_file_test(manifest, G_FILE_TEST_IS_REGULAR);
}

/* A copy may have any name, and a folder of the user's may hold a file called manifest. */
static bool is_spool_folder(const char *place)
{
    g_autoptr(ppw_spool_folder) folder =
        has_manifest(place) ? ppw_spool_folder_open(place, NULL) : NULL;

    return folder || has_prefix(place, PPW_SPOOL_FOLDER_PREFIX);
}

bool ppw_leftovers_is_ours(const char *place)
{
    return is_spool_folder(place) || has_prefix(place, PPW_MEETING_PREFIX);
}

static void take_folder(struct search *search, const char *path)
{
    char *real = realpath(path, NULL);

    if (real && !g_hash_table_add(search->seen, real))
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_spool_folder) folder = ppw_spool_folder_open(path, &error);
    if (!folder) {
        if (!search->is_quiet)
            ppw_say("%s", error->message);
        return;
    }

    g_autofree char *key = ppw_account_run_key(folder);
    if (!g_hash_table_contains(search->keys, key)) {
        if (search->is_completing)
            return;
        g_hash_table_add(search->keys, g_steal_pointer(&key));
        g_ptr_array_add(search->firsts, folder);
    }
    g_ptr_array_add(search->folders, g_steal_pointer(&folder));
}

static void search_meeting(struct search *search, const char *meeting)
{
    g_autoptr(ppw_attendance) attendance = ppw_meeting_attendance(meeting);
    bool is_found = false;

    if (!attendance)
        return;
    for (guint i = 0; i < attendance->outstanding->len; i++) /* perhaps on a shared disk */
        g_ptr_array_add(attendance->delivered, g_strdup(attendance->outstanding->pdata[i]));
    for (guint i = 0; i < attendance->delivered->len; i++)
        if (has_manifest(attendance->delivered->pdata[i])) {
            take_folder(search, attendance->delivered->pdata[i]);
            is_found = true;
        }
    if (!is_found && !search->is_quiet && attendance->outstanding->len)
        ppw_say("a run's spools are on its hosts:%s. Bring those folders here and give them to "
                "--recover, or run ppwmpi pack there",
                attendance->whereabouts->str);
}

static void search_place(struct search *search, const char *place)
{
    if (is_spool_folder(place)) {
        take_folder(search, place);
        return;
    }

    g_autoptr(GDir) entries = g_dir_open(place, 0, NULL);
    if (has_prefix(place, PPW_MEETING_PREFIX))
        search_meeting(search, place);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(place, name, NULL);

        if (g_str_has_prefix(name, PPW_SPOOL_FOLDER_PREFIX))
            take_folder(search, path);
        else if (g_str_has_prefix(name, PPW_MEETING_PREFIX))
            search_meeting(search, path);
    }
}

static const ppw_manifest *manifest_of(const GPtrArray *run)
{
    return ((const ppw_spool_folder *)run->pdata[0])->manifest;
}

static int latest_first(const void *left, const void *right)
{
    int64_t a = manifest_of(*(GPtrArray *const *)left)->started_us;
    int64_t b = manifest_of(*(GPtrArray *const *)right)->started_us;

    return PPW_COMPARE(b, a);
}

static GPtrArray *find_folders(char **places, bool is_quiet)
{
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    struct search search = { ppw_spool_folders_new(), firsts, keys, seen, false, is_quiet };

    for (; *places; places++)
        search_place(&search, *places);
    search.is_completing = search.is_quiet = true;
    for (guint i = 0; i < firsts->len; i++) {
        g_autofree char *beside =
            g_path_get_dirname(((ppw_spool_folder *)firsts->pdata[i])->manifest->output);

        search_place(&search, beside);
    }
    return search.folders;
}

GPtrArray *ppw_leftovers_list(char **places)
{
    return find_folders(places, true);
}

GPtrArray *ppw_leftovers_group(GPtrArray *folders)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *key = ppw_account_run_key(folders->pdata[i]);
        GPtrArray *run = g_hash_table_lookup(by_key, key);

        if (!run) {
            g_ptr_array_add(runs, run = ppw_spool_folders_new());
            g_hash_table_insert(by_key, g_steal_pointer(&key), run);
        }
        g_ptr_array_add(run, g_steal_pointer(&folders->pdata[i]));
    }
    g_ptr_array_unref(folders);
    for (guint i = 0; i < runs->len; i++)
        ppw_account_sort(runs->pdata[i]);
    g_ptr_array_sort(runs, latest_first);
    return runs;
}

GPtrArray *ppw_leftovers_find(char **places)
{
    return ppw_leftovers_group(find_folders(places, false));
}
