/* Diffs texts with libgit2, and finds a file's or function's counterpart in another run. */
#include "analyzer/views/source_diff.h"

#include <dlfcn.h>
#include <git2.h>
#include <string.h>

static int keep_hunk(const git_diff_delta *delta G_GNUC_UNUSED, const git_diff_hunk *found,
                     void *hunks)
{
    /* An empty range is numbered by the line before it. */
    struct ppw_hunk hunk = {
        .before = { found->old_start - (found->old_lines > 0),
                    found->new_start - (found->new_lines > 0) },
        .count = { found->old_lines, found->new_lines },
    };

    g_array_append_val((GArray *)hunks, hunk);
    return 0;
}

static struct {
    typeof(git_libgit2_init) *libgit2_init;
    typeof(git_diff_buffers) *diff_buffers;
    typeof(git_error_last) *error_last;
} git;

/* It brings Kerberos, SSH and two TLS libraries along, which would be a third of every command's
 * start. Returns why it failed, or NULL. */
static void *load_library(void *unused G_GNUC_UNUSED)
{
    void *library = dlopen("libgit2.so." LIBGIT2_SOVERSION, RTLD_LAZY);

#define FIND(name) (git.name = dlsym(library, "git_" #name))
    if (!library || !FIND(libgit2_init) || !FIND(diff_buffers) || !FIND(error_last))
        return g_strdup(dlerror());
#undef FIND
    return git.libgit2_init() > 0 ? NULL : g_strdup("libgit2 does not start");
}

GArray *ppw_diff_texts(GBytes *base, GBytes *changed, GError **error)
{
    static GOnce loaded = G_ONCE_INIT;
    g_autoptr(GArray) hunks = g_array_new(false, false, sizeof(struct ppw_hunk));
    git_diff_options options = { .version = GIT_DIFF_OPTIONS_VERSION };

    if (g_bytes_equal(base, changed))
        return g_steal_pointer(&hunks);

    const char *problem = g_once(&loaded, load_library, NULL);

    options.flags =
        GIT_DIFF_FORCE_TEXT | GIT_DIFF_IGNORE_WHITESPACE_EOL | GIT_DIFF_INDENT_HEURISTIC;
    if (!problem && git.diff_buffers(g_bytes_get_data(base, NULL), g_bytes_get_size(base), NULL,
                                     g_bytes_get_data(changed, NULL), g_bytes_get_size(changed),
                                     NULL, &options, NULL, NULL, keep_hunk, NULL, hunks) == 0)
        return g_steal_pointer(&hunks);
    if (!problem)
        problem = git.error_last() ? git.error_last()->message : "libgit2 failed";
    ppw_view_fail(error, PPW_VIEW_ERROR_DATA, "the sources cannot be compared: %s", problem);
    return NULL;
}

/* The components that two paths share at their ends, and UINT_MAX if they are equal. */
static unsigned likeness(const char *a, const char *b)
{
    unsigned count = 0;

    if (g_str_equal(a, b))
        return UINT_MAX;
    while (g_str_equal(ppw_path_tail(a, count + 1), ppw_path_tail(b, count + 1)))
        count++;
    return count;
}

uint32_t ppw_counterpart_file(const char *path, const struct ppw_records *other)
{
    uint32_t found = PPW_NO_ID;
    unsigned best = 0;

    for (uint32_t id = 0; id < other->file_count; id++) {
        unsigned shared = likeness(path, other->files[id].path);

        if (shared >= best)
            found = shared > best ? id : PPW_NO_ID;
        best = MAX(best, shared);
    }
    return found;
}
