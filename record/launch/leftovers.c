/* Searches folders, and follows what the hosts of a run have announced. */
#include "record/launch/leftovers.h"

#include "record/launch/account.h"
#include "record/launch/meeting.h"
#include "record/launch/report.h"

#include <stdlib.h>

struct search {
    GPtrArray *runs;
    GHashTable *by_key;
    GHashTable *seen;   /* real paths */
    bool is_completing; /* it wants only more folders of the runs that it has */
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
        if (!search->is_completing)
            ppw_say("%s", error->message);
        return;
    }

    g_autofree char *key = ppw_account_run_key(folder);
    GPtrArray *run = g_hash_table_lookup(search->by_key, key);
    if (!run && search->is_completing)
        return;
    if (!run) {
        run = ppw_spool_folders_new();
        g_ptr_array_add(search->runs, run);
        g_hash_table_insert(search->by_key, g_steal_pointer(&key), run);
    }
    g_ptr_array_add(run, g_steal_pointer(&folder));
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
    if (!is_found && !search->is_completing && attendance->outstanding->len)
        ppw_say("a run's spools are on its hosts:%s. Bring those folders here and give them to "
                "--recover",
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

    return (a < b) - (a > b);
}

GPtrArray *ppw_leftovers_find(char **places)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    struct search search = { g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                             by_key, seen, false };

    for (; *places; places++)
        search_place(&search, *places);
    search.is_completing = true;
    for (guint i = 0; i < search.runs->len; i++) {
        g_autofree char *beside = g_path_get_dirname(manifest_of(search.runs->pdata[i])->output);

        search_place(&search, beside);
    }
    for (guint i = 0; i < search.runs->len; i++)
        ppw_account_sort(search.runs->pdata[i]);
    g_ptr_array_sort(search.runs, latest_first);
    return search.runs;
}
