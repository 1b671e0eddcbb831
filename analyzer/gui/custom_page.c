/* The list of custom pages. */
#include "analyzer/gui/custom_page.h"

static const struct ppw_custom_page *const pages[] = {
    &ppw_timeline_page,
    NULL,
};

const struct ppw_custom_page *ppw_custom_page_find(const struct ppw_view *view)
{
    for (const struct ppw_custom_page *const *page = pages; *page; page++)
        if (g_str_equal((*page)->view, view->name))
            return *page;
    return NULL;
}
