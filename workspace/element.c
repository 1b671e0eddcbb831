/* Bytes that XML cannot hold are escaped as in a URI, under a key of their own. */
#include "workspace/element.h"

#include <libxml/chvalid.h>

#define ESCAPED_SUFFIX "-escaped"

static bool fits_xml(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text; text = g_utf8_next_char(text))
        if (!xmlIsChar(g_utf8_get_char(text)))
            return false;
    return true;
}

void ppw_element_set(xmlNode *element, const char *key, const char *bytes)
{
    g_autofree char *escaped_key = g_strconcat(key, ESCAPED_SUFFIX, NULL);
    g_autofree char *escaped = fits_xml(bytes) ? NULL : g_uri_escape_string(bytes, "/ ", FALSE);

    xmlUnsetProp(element, BAD_CAST(escaped ? key : escaped_key));
    xmlSetProp(element, BAD_CAST(escaped ? escaped_key : key), BAD_CAST(escaped ? escaped : bytes));
}

char *ppw_element_get(xmlNode *element, const char *key, GError **error)
{
    g_autofree char *escaped_key = g_strconcat(key, ESCAPED_SUFFIX, NULL);
    xmlChar *plain = xmlGetNoNsProp(element, BAD_CAST key);
    xmlChar *escaped = xmlGetNoNsProp(element, BAD_CAST escaped_key);
    char *bytes = plain ? g_strdup((char *)plain) : g_uri_unescape_string((char *)escaped, NULL);

    xmlFree(plain);
    xmlFree(escaped);
    if (bytes && *bytes)
        return bytes;
    g_free(bytes);
    g_set_error(error, PPW_WORKSPACE_ERROR, PPW_WORKSPACE_ERROR_DAMAGED,
                "damaged workspace: line %ld: <%s> has no %s", xmlGetLineNo(element),
                (const char *)element->name, key);
    return NULL;
}

void ppw_element_unset(xmlNode *element, const char *key)
{
    g_autofree char *escaped_key = g_strconcat(key, ESCAPED_SUFFIX, NULL);

    xmlUnsetProp(element, BAD_CAST key);
    xmlUnsetProp(element, BAD_CAST escaped_key);
}

xmlNode *ppw_element_find(xmlNode *node, const char *name)
{
    while (node && !(node->type == XML_ELEMENT_NODE && !(node->ns && node->ns->prefix) &&
                     xmlStrcasecmp(node->name, BAD_CAST name) == 0))
        node = node->next;
    return node;
}
