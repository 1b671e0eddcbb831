/* Keeps the user's metrics in the workspace's document. */
#include "workspace/element.h"
#include "workspace/model.h"

#define METRIC_ELEMENT "metric"

static xmlNode *next_metric(const ppw_workspace *workspace, xmlNode *after)
{
    return ppw_element_find(
        after ? after->next : xmlDocGetRootElement(workspace->document)->children, METRIC_ELEMENT);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
char **ppw_workspace_read_metrics(const ppw_workspace *workspace, GError **error)
{
    g_auto(GStrv) metrics = g_new0(char *, PPW_WORKSPACE_MAX_METRICS + 1);
    unsigned count = 0;

    for (xmlNode *element = NULL; (element = next_metric(workspace, element));) {
        g_autofree char *name = ppw_element_get(element, "name", error);
        g_autofree char *formula = name ? ppw_element_get(element, "formula", error) : NULL;

        if (!formula)
            return NULL;
        if (count == PPW_WORKSPACE_MAX_METRICS) {
            g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_TOO_LARGE,
                        "line %ld: more than the limit of %d metrics", xmlGetLineNo(element),
                        PPW_WORKSPACE_MAX_METRICS);
            return NULL;
        }
        metrics[count++] = g_strconcat(name, "=", formula, NULL);
    }
    return g_steal_pointer(&metrics);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

char **ppw_workspace_metrics(const ppw_workspace *workspace)
{
    return ppw_workspace_read_metrics(workspace, NULL);
}

/* Takes the metric's element out of the list, so that what else it holds stays with it. */
static xmlNode *take_metric(GPtrArray *elements, const char *name)
{
    for (unsigned i = 0; i < elements->len; i++) {
        g_autofree char *known = ppw_element_get(elements->pdata[i], "name", NULL);

        if (g_strcmp0(known, name) == 0)
            return g_ptr_array_steal_index(elements, i);
    }
    return NULL;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see that g_auto variables are freed. */
void ppw_workspace_set_metrics(ppw_workspace *workspace, const char *const *metrics)
{
    xmlNode *root = xmlDocGetRootElement(workspace->document), *element;
    g_auto(GStrv) before = ppw_workspace_metrics(workspace);
    g_autoptr(GPtrArray) old = g_ptr_array_new_with_free_func((GDestroyNotify)xmlFreeNode);

    if (g_strv_equal((const char *const *)before, metrics))
        return;
    while ((element = next_metric(workspace, NULL))) {
        xmlUnlinkNode(element);
        g_ptr_array_add(old, element);
    }
    for (; *metrics; metrics++) {
        g_auto(GStrv) parts = g_strsplit(*metrics, "=", 2);

        element = take_metric(old, parts[0]);
        element = element ? xmlAddChild(root, element)
                          : xmlNewChild(root, NULL, BAD_CAST METRIC_ELEMENT, NULL);
        ppw_element_set(element, "name", parts[0]);
        ppw_element_set(element, "formula", parts[1]);
    }
    workspace->dirty = true;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
