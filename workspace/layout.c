/* Keeps the window's layout in the workspace's document, an element for each part. */
#include "workspace/element.h"
#include "workspace/model.h"

#define LAYOUT_ELEMENT "layout"
#define LAYOUT_PART "of"

static xmlNode *find_layout(const ppw_workspace *workspace, const char *part)
{
    xmlNode *element = xmlDocGetRootElement(workspace->document)->children;

    for (; (element = ppw_element_find(element, LAYOUT_ELEMENT)); element = element->next) {
        g_autofree char *name = ppw_element_get(element, LAYOUT_PART, NULL);

        if (g_strcmp0(name, part) == 0)
            break;
    }
    return element;
}

char *ppw_workspace_layout(const ppw_workspace *workspace, const char *part, const char *key)
{
    xmlNode *element = find_layout(workspace, part);

    return element ? ppw_element_get(element, key, NULL) : NULL;
}

void ppw_workspace_set_layout(ppw_workspace *workspace, const char *part, const char *key,
                              const char *value)
{
    xmlNode *element = find_layout(workspace, part);

    if (value && *value) {
        if (!element) {
            element = xmlNewChild(xmlDocGetRootElement(workspace->document), NULL,
                                  BAD_CAST LAYOUT_ELEMENT, NULL);
            ppw_element_set(element, LAYOUT_PART, part);
        }
        ppw_element_set(element, key, value);
    } else if (element) {
        ppw_element_unset(element, key);
    }
}
