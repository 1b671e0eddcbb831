/* Runs the helper that lists counters, and reads its JSON. */
#include "analyzer/gui/machine_counters.h"

#include <yajl/yajl_tree.h>

#define HELPER PPW_PKGLIBDIR "/count-names"

static void clear_counter(void *data)
{
    struct ppw_machine_counter *counter = data;

    g_free(counter->name);
    g_free(counter->description);
    g_free(counter->problem);
}

/* NULL if it is empty. */
static char *text_of(yajl_val object, const char *key)
{
    yajl_val text = yajl_tree_get(object, (const char *[]){ key, NULL }, yajl_t_string);

    return text && *text->u.string ? g_strdup(text->u.string) : NULL;
}

static GArray *read_counters(yajl_val list)
{
    GArray *counters = g_array_new(FALSE, FALSE, sizeof(struct ppw_machine_counter));

    g_array_set_clear_func(counters, clear_counter);
    for (size_t i = 0; i < list->u.array.len; i++) {
        yajl_val item = list->u.array.values[i];
        struct ppw_machine_counter counter = { text_of(item, "name"), text_of(item, "description"),
                                               text_of(item, "problem") };

        if (counter.name)
            g_array_append_val(counters, counter);
        else
            clear_counter(&counter);
    }
    return counters;
}

GArray *ppw_machine_counters_list(const char *domain, GCancellable *cancellable, GError **error)
{
    g_autoptr(GBytes) output = NULL;
    g_autoptr(GSubprocess) helper =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE, error, HELPER, "json", domain, NULL);

    if (!helper)
        return NULL;
    if (!g_subprocess_communicate(helper, NULL, cancellable, &output, NULL, error)) {
        g_subprocess_force_exit(helper);
        return NULL;
    }
    if (!g_subprocess_wait_check(helper, cancellable, error))
        return NULL;

    gsize size;
    const char *bytes = g_bytes_get_data(output, &size);
    g_autofree char *text = g_utf8_make_valid(size ? bytes : "", (gssize)size);
    yajl_val list = yajl_tree_parse(text, NULL, 0);
    GArray *counters = YAJL_IS_ARRAY(list) ? read_counters(list) : NULL;

    yajl_tree_free(list);
    if (!counters)
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, HELPER " gave no list");
    return counters;
}
