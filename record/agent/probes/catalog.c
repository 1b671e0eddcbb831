/* Lists the probes, and finds those that answer a request. */
#include "record/agent/probes/catalog.h"

#include "format/wire/compare.h"
#include "record/agent/probes/library.h"

#include <string.h>
#include <unistd.h>

struct ppw_catalog {
    GPtrArray *probes;    /* all */
    GPtrArray *libraries; /* owned */
    GPtrArray *faults;    /* of the folders' libraries that did not load: a path, then the cause */
};

static int check_recorder(struct ppw_probe_host *host)
{
    return host->is_before_exec ? 0
                                : host->fail(host, "the recorder runs inside the program, so the "
                                                   "agent must start it: give a command");
}

static const struct ppw_probe functions = {
    .name = "functions",
    .description = "Calls of the program's functions, for the profile and the timeline",
    .needs = "a command; one that ppwcc did not build is sampled",
    .answers = "function tracing,function calls",
    .check = check_recorder,
};

static const struct ppw_probe user_events = {
    .name = "user-events",
    .description = "The phases, marks and counters that the program gives through ppw.h",
    .needs = "a command that ppwcc built",
    .answers = "user events",
    .check = check_recorder,
};

static const struct ppw_probe *const built_in[] = {
    &ppw_counters_probe,    &ppw_load_probe,    &ppw_cpu_time_probe,
    &ppw_memory_probe,      &ppw_network_probe, &ppw_disk_probe,
    &ppw_tracepoints_probe, &functions,         &user_events,
};

enum ppw_recorder_job ppw_probe_job(const struct ppw_probe *probe)
{
    return probe == &functions     ? PPW_RECORD_FUNCTIONS
           : probe == &user_events ? PPW_RECORD_USER_EVENTS
                                   : 0;
}

static const struct ppw_probe *named(const struct ppw_catalog *catalog, const char *name)
{
    for (unsigned i = 0; i < catalog->probes->len; i++) {
        const struct ppw_probe *probe = catalog->probes->pdata[i];

        if (!g_ascii_strcasecmp(probe->name, name))
            return probe;
    }
    return NULL;
}

static const struct ppw_probe *load(struct ppw_catalog *catalog, const char *path, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);

    for (unsigned i = 0; i < catalog->libraries->len; i++)
        if (g_str_equal(ppw_library_path(catalog->libraries->pdata[i]), whole))
            return catalog->libraries->pdata[i];

    struct ppw_probe *probe = ppw_library_load(whole, error);

    if (probe) {
        g_ptr_array_add(catalog->libraries, probe);
        g_ptr_array_add(catalog->probes, probe);
    }
    return probe;
}

static void load_folder(struct ppw_catalog *catalog, const char *folder)
{
    g_autoptr(GDir) listing = *folder ? g_dir_open(folder, 0, NULL) : NULL;

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(GError) error = NULL;

        if (g_str_has_suffix(name, ".so"))
            load(catalog, path, &error);
        if (error) {
            g_ptr_array_add(catalog->faults, g_utf8_make_valid(path, -1));
            g_ptr_array_add(catalog->faults, g_strdup(error->message));
        }
    }
}

/* Left until a request needs it, since each library takes a process to describe. */
static void load_folders(struct ppw_catalog *catalog)
{
    const char *path = g_getenv(PPW_ENV_PROBE_PATH);
    g_auto(GStrv) folders = g_strsplit(path ? path : "", ":", -1);

    if (catalog->faults)
        return;
    catalog->faults = g_ptr_array_new_with_free_func(g_free);
    for (char **folder = folders; *folder; folder++)
        load_folder(catalog, *folder);
    load_folder(catalog, PPW_PKGLIBDIR "/probes");
}

struct ppw_catalog *ppw_catalog_new(void)
{
    struct ppw_catalog *catalog = g_new0(struct ppw_catalog, 1);

    catalog->probes = g_ptr_array_new();
    catalog->libraries = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_library_free);
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++)
        g_ptr_array_add(catalog->probes, (void *)built_in[i]);
    return catalog;
}

void ppw_catalog_free(struct ppw_catalog *catalog)
{
    g_ptr_array_unref(catalog->probes);
    g_ptr_array_unref(catalog->libraries);
    if (catalog->faults)
        g_ptr_array_unref(catalog->faults);
    g_free(catalog);
}

/* Blanks, hyphens and underscores between words are all the same. */
static bool is_listed(const char *list, const char *phrase)
{
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    g_autofree char *wanted = g_strdelimit(g_strdup(phrase), "-_", ' ');

    for (char **item = items; *item; item++)
        if (!g_ascii_strcasecmp(g_strdelimit(g_strstrip(*item), "-_", ' '), wanted))
            return true;
    return false;
}

static int by_rank(const void *one, const void *other)
{
    const struct ppw_probe *const *a = one, *const *b = other;

    return PPW_COMPARE((*b)->rank, (*a)->rank);
}

static void refuse_name(const struct ppw_catalog *catalog, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);

    for (unsigned i = 0; i < catalog->probes->len; i++)
        g_string_append_printf(known, "%s%s", i ? ", " : "",
                               ((struct ppw_probe *)catalog->probes->pdata[i])->name);
    if (catalog->faults->len)
        g_string_append_printf(known, "; and %s did not load: %s",
                               (char *)catalog->faults->pdata[0],
                               (char *)catalog->faults->pdata[1]);
    g_set_error(error, PPW_REQUEST_ERROR, 0, "no probe answers '%s'%s. This machine has %s", name,
                g_str_has_suffix(name, ".so") ? " (a library's path needs a slash)" : "",
                known->str);
}

GPtrArray *ppw_catalog_find(struct ppw_catalog *catalog, const char *name, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    bool is_path = strchr(name, '/') != NULL;

    if (!is_path && !named(catalog, name))
        load_folders(catalog);

    const struct ppw_probe *exact = is_path ? load(catalog, name, error) : named(catalog, name);

    if (is_path && !exact) {
        g_prefix_error(error, "cannot load the probe %s: ", name);
        return NULL;
    }
    if (exact)
        g_ptr_array_add(found, (void *)exact);
    for (unsigned i = 0; !exact && i < catalog->probes->len; i++)
        if (is_listed(((struct ppw_probe *)catalog->probes->pdata[i])->answers, name))
            g_ptr_array_add(found, catalog->probes->pdata[i]);
    g_ptr_array_sort(found, by_rank);
    if (!found->len)
        refuse_name(catalog, name, error);
    return found->len ? g_steal_pointer(&found) : NULL;
}

static bool takes_options(const struct ppw_probe *probe, const struct ppw_request *request,
                          GError **error)
{
    for (unsigned i = 0; i < request->options->len; i++) {
        const char *option = request->options->pdata[i];
        g_autofree char *name = g_strndup(option, strcspn(option, "="));
        bool has_more = probe->options && *probe->options;

        if (is_listed(probe->options, name))
            continue;
        g_set_error(error, PPW_REQUEST_ERROR, 0, "it has no option '%s'; it takes period%s%s", name,
                    has_more ? "," : "", has_more ? probe->options : "");
        return false;
    }
    return true;
}

bool ppw_probe_accepts(const struct ppw_probe *probe, const struct ppw_request *request,
                       const struct ppw_probes_target *target, GError **error)
{
    if (!takes_options(probe, request, error))
        return false;

    struct ppw_use *trial = ppw_use_new(probe, ppw_request_copy(request), target);
    bool is_fit = ppw_use_check(trial);

    if (!is_fit)
        g_set_error_literal(error, PPW_REQUEST_ERROR, 0, trial->failure);
    ppw_use_free(trial);
    return is_fit;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

void ppw_probes_list(void (*visit)(const struct ppw_probe_listing *probe, void *data), void *data)
{
    const struct ppw_probes_target command = { .pid = getpid(), .is_before_exec = true };
    g_autoptr(ppw_request) plain = ppw_request_parse("any", NULL);
    struct ppw_catalog *catalog = ppw_catalog_new();

    load_folders(catalog);
    for (unsigned i = 0; i < catalog->probes->len; i++) {
        const struct ppw_probe *probe = catalog->probes->pdata[i];
        g_autofree char *library =
            g_utf8_make_valid(i < G_N_ELEMENTS(built_in) ? "" : ppw_library_path(probe), -1);
        g_autoptr(GError) error = NULL;

        ppw_probe_accepts(probe, plain, &command, &error);
        visit(&(struct ppw_probe_listing){ probe->name, or_empty(probe->description),
                                           or_empty(probe->needs), or_empty(probe->options),
                                           or_empty(probe->answers), error ? error->message : "",
                                           library },
              data);
    }
    for (unsigned i = 0; i < catalog->faults->len; i += 2) {
        const char *path = catalog->faults->pdata[i], *cause = catalog->faults->pdata[i + 1];

        visit(&(struct ppw_probe_listing){ strrchr(path, '/') + 1, "", "", "", "", cause, path },
              data);
    }
    ppw_catalog_free(catalog);
}
