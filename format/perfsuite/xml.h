/* A small XML tree, for PerfSuite's documents inside and outside the user's process.
 *
 * Building and formatting use neither malloc nor streams, so a dying process may do them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define PPW_XML_MAX_MEGABYTES 256
#define PPW_XML_MAX_DEPTH 64
#define PPW_XML_INDENT 4

struct ppw_xml_attribute {
    const char *name, *value;
    struct ppw_xml_attribute *next;
};

typedef struct ppw_xml {
    const char *name;
    const char *text; /* empty if it has children */
    struct ppw_xml_attribute *attributes;
    struct ppw_xml *parent, *first, *last, *next;
    struct ppw_xml_memory *memory; /* of the whole tree */
    unsigned line;                 /* where it was read */
} ppw_xml;

struct ppw_xml_problem {
    char text[512];
};

/* Fills the problem, and is false. */
bool ppw_xml_fail(struct ppw_xml_problem *problem, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Gives a number of bytes, 0 at the end, or -1 with the problem filled. */
typedef long ppw_xml_source(void *data, void *buffer, size_t size, struct ppw_xml_problem *problem);
/* Loads no DTD and refuses entity declarations. NULL on failure. */
ppw_xml *ppw_xml_parse(ppw_xml_source *source, void *data, struct ppw_xml_problem *problem);
/* Whether the start of a document has a root with one of these names, which end with NULL. */
bool ppw_xml_has_root(const void *head, size_t size, const char *const *names);

/* All that follows takes NULL for an element. Lack of memory shows in ppw_xml_format(). */
ppw_xml *ppw_xml_new(const char *name);
/* Frees the tree that the element is in. */
void ppw_xml_free(ppw_xml *element);
ppw_xml *ppw_xml_add(ppw_xml *parent, const char *name);
ppw_xml *ppw_xml_add_text(ppw_xml *parent, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
ppw_xml *ppw_xml_add_copy(ppw_xml *parent, const ppw_xml *original);
void ppw_xml_set_text(ppw_xml *element, const char *text);
/* Adds an attribute, unless its value is NULL, and returns the element. */
ppw_xml *ppw_xml_set(ppw_xml *element, const char *name, const char *value);

/* The document that has this element as its root; it lasts as long as the tree. Bytes that XML
 * cannot hold become U+FFFD. NULL if memory ran out at any time. */
const char *ppw_xml_format(const ppw_xml *element, unsigned indent);
/* The length of a character in UTF-8 that XML allows, or 0. */
unsigned ppw_xml_character_length(const unsigned char *at);
/* DEL or a C1 control, which XML allows but a terminal may obey. */
bool ppw_xml_is_high_control(const unsigned char *at);

const char *ppw_xml_get(const ppw_xml *element, const char *attribute); /* or NULL */
/* The first element at a path such as "cpuinfo/vendor", or its text; or NULL. */
ppw_xml *ppw_xml_find(const ppw_xml *element, const char *path);
const char *ppw_xml_text(const ppw_xml *element, const char *path);
ppw_xml *ppw_xml_next_alike(const ppw_xml *element);

#define PPW_XML_EACH(child, parent, name)                              \
    for (const ppw_xml *(child) = ppw_xml_find(parent, name); (child); \
         (child) = ppw_xml_next_alike(child))
