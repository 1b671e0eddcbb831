/* Reads XML with expat, which fetches nothing unless it is given a handler to do so. */
#include "format/perfsuite/xml.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

#define PIECE_BYTES (1 << 20)
#define MAX_ATTRIBUTES 64
#define MAX_ITEMS 2000000 /* elements and attributes, at some 100 bytes each */

struct parsing {
    XML_Parser parser;
    ppw_xml *root, *open;
    unsigned depth, items;
    char *text; /* since the last tag */
    size_t length, room;
    const char *refusal;
};

static void refuse(struct parsing *parsing, const char *refusal)
{
    parsing->refusal = refusal;
    XML_StopParser(parsing->parser, false);
}

static void begin_element(void *data, const char *name, const char **attributes)
{
    struct parsing *parsing = data;
    ppw_xml *element = parsing->root ? ppw_xml_add(parsing->open, name) : ppw_xml_new(name);

    if (!parsing->root)
        parsing->root = element;
    if (!element) {
        refuse(parsing, "out of memory");
    } else if (++parsing->depth > PPW_XML_MAX_DEPTH) {
        refuse(parsing, "elements are nested too deeply");
    } else if (XML_GetSpecifiedAttributeCount(parsing->parser) > 2 * MAX_ATTRIBUTES) {
        refuse(parsing, "an element has too many attributes");
    } else if ((parsing->items += 1 + XML_GetSpecifiedAttributeCount(parsing->parser) / 2) >
               MAX_ITEMS) {
        refuse(parsing, "it has more than 2,000,000 elements and attributes");
    } else {
        for (int i = 0; i < XML_GetSpecifiedAttributeCount(parsing->parser); i += 2)
            ppw_xml_set(element, attributes[i], attributes[i + 1]);
        element->line = (unsigned)XML_GetCurrentLineNumber(parsing->parser);
        parsing->open = element;
        parsing->length = 0;
    }
}

static void end_element(void *data, const char *name)
{
    struct parsing *parsing = data;

    (void)name;
    if (parsing->refusal)
        return;
    if (parsing->length && !parsing->open->first)
        ppw_xml_set_text(parsing->open, parsing->text);
    parsing->open = parsing->open->parent;
    parsing->depth--;
}

static void take_text(void *data, const char *text, int size)
{
    struct parsing *parsing = data;
    size_t length = parsing->length + (size_t)size;

    if (length >= parsing->room) {
        char *grown = realloc(parsing->text, 2 * length + 1);

        if (!grown) {
            refuse(parsing, "out of memory");
            return;
        }
        parsing->text = grown;
        parsing->room = 2 * length + 1;
    }
    *(char *)mempcpy(parsing->text + parsing->length, text, (size_t)size) = '\0';
    parsing->length = length;
}

/* The default handler gets the DOCTYPE's declarations, word by word. */
static void watch_declarations(void *data, const char *text, int size)
{
    static const char entity[] = "<!ENTITY";

    if (size == sizeof entity - 1 && !memcmp(text, entity, sizeof entity - 1))
        refuse(data, "entity declarations are not accepted");
}

static void skip_entity(void *data, const char *name, int is_parameter)
{
    (void)name;
    if (!is_parameter)
        refuse(data, "an entity is undefined, and no DTD is loaded");
}

static bool feed(struct parsing *parsing, ppw_xml_source *source, void *data,
                 struct ppw_xml_problem *problem)
{
    for (long total = 0, got = 1; got;) {
        void *buffer = XML_GetBuffer(parsing->parser, PIECE_BYTES);

        if (!buffer)
            return ppw_xml_fail(problem, "out of memory");
        if ((got = source(data, buffer, PIECE_BYTES, problem)) < 0)
            return false;
        if ((total += got) > (long)PPW_XML_MAX_MEGABYTES << 20)
            return ppw_xml_fail(problem, "it is larger than %d MB", PPW_XML_MAX_MEGABYTES);
        if (XML_ParseBuffer(parsing->parser, (int)got, !got) != XML_STATUS_OK)
            return ppw_xml_fail(problem, "line %lu: %s", XML_GetCurrentLineNumber(parsing->parser),
                                parsing->refusal ? parsing->refusal
                                : !got           ? "the XML ends before it is complete"
                                       : XML_ErrorString(XML_GetErrorCode(parsing->parser)));
    }
    return true;
}

ppw_xml *ppw_xml_parse(ppw_xml_source *source, void *data, struct ppw_xml_problem *problem)
{
    struct parsing parsing = { .parser = XML_ParserCreate(NULL) };

    if (!parsing.parser) {
        ppw_xml_fail(problem, "out of memory");
        return NULL;
    }
    XML_SetUserData(parsing.parser, &parsing);
    XML_SetElementHandler(parsing.parser, begin_element, end_element);
    XML_SetCharacterDataHandler(parsing.parser, take_text);
    XML_SetDefaultHandler(parsing.parser, watch_declarations);
    XML_SetSkippedEntityHandler(parsing.parser, skip_entity);
    if (!feed(&parsing, source, data, problem)) {
        ppw_xml_free(parsing.root);
        parsing.root = NULL;
    }
    XML_ParserFree(parsing.parser);
    free(parsing.text);
    return parsing.root;
}

struct search {
    XML_Parser parser;
    const char *const *names;
    bool is_found;
};

static void see_root(void *data, const char *name, const char **attributes)
{
    struct search *search = data;

    (void)attributes;
    for (const char *const *known = search->names; *known; known++)
        search->is_found |= !strcmp(name, *known);
    XML_StopParser(search->parser, false);
}

bool ppw_xml_has_root(const void *head, size_t size, const char *const *names)
{
    /* The head may have been decoded, so what it declares is overruled. Any byte is Latin-1. */
    struct search search = { XML_ParserCreate("ISO-8859-1"), names, false };

    if (!search.parser)
        return false;
    XML_SetUserData(search.parser, &search);
    XML_SetStartElementHandler(search.parser, see_root);
    XML_Parse(search.parser, head, (int)size, false);
    XML_ParserFree(search.parser);
    return search.is_found;
}
