/* Elements of a .pbw file, whose attributes may hold any bytes. */
#pragma once

#include "workspace/workspace.h"

#include <libxml/tree.h>

/* The first element of this name among `node` and the siblings after it. */
xmlNode *ppw_element_find(xmlNode *node, const char *name);
/* For g_free(). An attribute that is missing or empty is an error. */
char *ppw_element_get(xmlNode *element, const char *key, GError **error);
void ppw_element_set(xmlNode *element, const char *key, const char *bytes);
void ppw_element_unset(xmlNode *element, const char *key);
