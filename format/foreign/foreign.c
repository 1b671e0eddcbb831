/* The registry of foreign formats, and the way from such a file to a run. */
#include "format/foreign/foreign.h"

#include "format/foreign/importer.h"
#include "format/foreign/text.h"
#include "format/store/temporaries.h"

#include <errno.h>
#include <sys/resource.h>

/* The first that recognises a file gets it. */
static const struct ppw_importer *const importers[] = {
    &ppw_perfsuite_importer,
    &ppw_chrome_importer,
    &ppw_perf_script_importer,
    &ppw_ctf_importer,
    &ppw_vms_importer,
    &ppw_folded_importer,
    &ppw_otf2_importer,
    /* Last, since it looks past the head. */
    &ppw_pmctrack_importer,
};

/* A pipe is left alone: looking at it would use it up. */
const struct ppw_importer *ppw_importer_of(const char *path)
{
    g_autofree char *head = g_malloc0(PPW_HEAD_BYTES + 1);
    bool is_file = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    size_t size = is_file ? ppw_text_head(path, head, PPW_HEAD_BYTES) : 0;

    head[size] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
        if (importers[i]->recognise(path, head, size))
            return importers[i];
    return NULL;
}

bool ppw_is_run(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ppw_reader) reader = ppw_reader_open(path, &error);

    return reader || g_error_matches(error, PPW_STORE_ERROR, PPW_STORE_ERROR_TOO_NEW);
}

bool ppw_is_foreign(const char *path)
{
    return ppw_importer_of(path) != NULL;
}

bool ppw_may_be_halves(const char *one, const char *other)
{
    return ppw_importer_of(one) == &ppw_vms_importer && ppw_importer_of(other) == &ppw_vms_importer;
}

static bool convert(const struct ppw_importer *importer, const char *const *paths,
                    const struct ppw_import_options *options, const char *output, GError **error)
{
    if (importer == &ppw_otf2_importer)
        return ppw_otf2_convert(paths, output, error);

    g_autoptr(ppw_writer) writer = ppw_writer_new(output, true, error);

    return writer && ppw_importer_run(importer, paths, options, writer, error);
}

/* For what a tool keeps in a form that only it reads: the command that writes one that PPW does. */
static const char *converter_of(const char *path)
{
    static const char *const signs[][3] = {
        { "", "PERFILE2", "perf script --header -F +pid" },
        { "/info", "Ftrace!", "uftrace dump --chrome" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        g_autofree char *file = g_strconcat(path, signs[i][0], NULL);
        char head[16] = "";

        if (g_file_test(file, G_FILE_TEST_IS_REGULAR) &&
            ppw_text_head(file, head, sizeof head - 1) && g_str_has_prefix(head, signs[i][1]))
            return signs[i][2];
    }
    return NULL;
}

static bool has_late_json(const char *path)
{
    char head[PPW_HEAD_BYTES] = "";

    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        head[ppw_text_head(path, head, sizeof head - 1)] = '\0';
    return !strchr("{[", head[strspn(head, " \t\n")]) && strstr(head, "\"traceEvents\"");
}

static void name_formats(const char *path, GError *error)
{
    g_autoptr(GString) text = g_string_new(error->message);
    const char *converter = converter_of(path);
    bool is_late = has_late_json(path);

    if (converter)
        g_string_printf(text, "%s is in its tool's own format. Open what `%s` writes of it", path,
                        converter);
    else if (is_late)
        g_string_printf(text,
                        "%s seems to be Chrome trace JSON after other text. Remove what comes "
                        "before its first {",
                        path);
    for (size_t i = 0; !converter && !is_late && i < G_N_ELEMENTS(importers); i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no row is NULL. */
        g_string_append_printf(text, "%s%s", i ? ", " : ". PPW also reads: ", importers[i]->name);
    g_free(error->message);
    error->message = g_strdup(text->str);
}

ppw_reader *ppw_open_run(const char *path, GError **error)
{
    return ppw_open_run_with(path, &(struct ppw_import_options){ 0 }, error);
}

ppw_reader *ppw_open_run_with(const char *path, const struct ppw_import_options *options,
                              GError **error)
{
    g_autoptr(GError) failure = NULL;
    ppw_reader *reader = ppw_reader_open(path, &failure);
    bool is_foreign = g_error_matches(failure, PPW_STORE_ERROR, PPW_STORE_ERROR_FOREIGN);
    /* A VMS run's number is no file. */
    bool is_missing = g_error_matches(failure, PPW_STORE_ERROR, PPW_STORE_ERROR_MISSING);
    const struct ppw_importer *importer = is_foreign || is_missing ? ppw_importer_of(path) : NULL;

    if (is_foreign && !importer)
        name_formats(path, failure);
    if (failure && !importer)
        g_propagate_error(error, g_steal_pointer(&failure));
    if (!importer)
        return reader;

    g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "ppw-import-XXXXXX", NULL);

    ppw_temporary_add(folder);
    if (!g_mkdtemp(folder)) {
        ppw_store_fail_errno(error, g_get_tmp_dir(), "written", errno);
        ppw_temporary_forget(folder);
        return NULL;
    }

    g_autofree char *copy = g_build_filename(folder, "run.ppw", NULL);

    if (convert(importer, (const char *[]){ path, options->other_half, NULL }, options, copy,
                error))
        reader = ppw_reader_open_as(copy, path, error);
    ppw_temporary_remove(folder);
    return reader;
}

static bool fail_unrecognised(const char *path, GError **error)
{
    g_autoptr(ppw_reader) reader = ppw_open_run(path, error);

    if (reader)
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_INVALID, "%s is a PPW file already",
                    path);
    return false;
}

bool ppw_import(const char *const *paths, const struct ppw_import_options *options,
                const char *output, GError **error)
{
    const struct ppw_importer *first = ppw_importer_of(*paths);

    if (!first)
        return fail_unrecognised(*paths, error);
    for (const char *const *path = paths + 1; *path; path++) {
        const struct ppw_importer *importer = ppw_importer_of(*path);

        if (!importer)
            return fail_unrecognised(*path, error);
        if (importer != first) {
            g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_FOREIGN,
                        "%s is %s, but %s is %s; a run comes from one format", *path,
                        importer->name, *paths, first->name);
            return false;
        }
    }
    return convert(first, paths, options, output, error);
}

void ppw_allow_many_runs(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}
