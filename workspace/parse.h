/* Turns the bytes of a .pbw into XML without ever loading a DTD or an entity. */
#pragma once

#include <glib.h>
#include <libxml/tree.h>
#include <stdbool.h>

/* Fails with a PPW_WORKSPACE_ERROR. `ours` tells whether the root is a workspace's, even then. */
xmlDoc *ppw_workspace_parse(const char *text, size_t size, bool *ours, GError **error);
