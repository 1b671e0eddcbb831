/* Makes paths absolute and relative. */
#include "workspace/paths.h"

#include <glib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Leaves alone a path that does not exist. */
static void follow_links(GString *path)
{
    char real[PATH_MAX];

    if (realpath(path->str, real))
        g_string_assign(path, g_str_equal(real, "/") ? "" : real);
}

/* While it is built, a path has no slash at its end, so the root is "". */
static char *walk(const char *path, gboolean follow_all)
{
    g_autofree char *current = g_path_is_absolute(path) ? NULL : g_get_current_dir();
    g_autofree char *whole = g_strjoin("/", current ? current : "", path, NULL);
    g_auto(GStrv) parts = g_strsplit(whole, "/", -1);
    GString *out = g_string_new("");

    for (char **part = parts; *part; part++) {
        if (g_str_equal(*part, "..")) {
            if (!follow_all)
                follow_links(out);
            const char *slash = strrchr(out->str, '/');
            g_string_truncate(out, slash ? slash - out->str : 0);
        } else if (**part && !g_str_equal(*part, ".")) {
            g_string_append(g_string_append_c(out, '/'), *part);
            if (follow_all && g_file_test(out->str, G_FILE_TEST_IS_SYMLINK))
                follow_links(out);
        }
    }
    return g_string_free(out->len ? out : g_string_assign(out, "/"), FALSE);
}

char *ppw_path_absolute(const char *path)
{
    return walk(path, FALSE);
}

char *ppw_path_resolve(const char *path)
{
    return walk(path, TRUE);
}

/* How far to climb from `folder`, which ends in a slash, and in `descent` where to go from there.
 */
static unsigned climb(const char *folder, const char *path, const char **descent)
{
    size_t shared = 0;
    unsigned steps = 0;

    for (size_t at = 0; folder[at] && folder[at] == path[at]; at++)
        if (folder[at] == '/')
            shared = at + 1;
    for (const char *at = folder + shared; *at; at++)
        steps += *at == '/';
    *descent = path + shared;
    return steps;
}

char *ppw_path_relative(const char *folder, const char *path)
{
    g_autofree char *from = g_build_path("/", folder, "/", NULL);
    g_autoptr(GString) candidate = g_string_new("");
    GString *best = g_string_new("");
    unsigned fewest = UINT_MAX;

    /* Try the path with the links followed in ever more of its folders. */
    for (const char *rest = path; rest && fewest; rest = strchr(rest + 1, '/')) {
        const char *descent;

        g_string_append_len(g_string_truncate(candidate, 0), path, rest - path);
        follow_links(candidate);
        unsigned steps = climb(from, g_string_append(candidate, rest)->str, &descent);
        if (steps >= fewest)
            continue;
        fewest = steps;
        g_string_truncate(best, 0);
        while (steps--)
            g_string_append(best, "../");
        g_string_append(best, *descent ? descent : ".");
    }
    return g_string_free(best, FALSE);
}
