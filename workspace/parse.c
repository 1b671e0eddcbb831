/* Runs libxml2 within limits, and tells a cut file from a damaged or a foreign one. */
#include "workspace/parse.h"

#include "workspace/model.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>

/* libxml2 checks a tag's attributes against each other, so its time grows with their square. */
#define MAX_TAG_BYTES (64 << 10)
#define FEED_BYTES 4096
/* Of the tree, at up to 300 bytes each. A run takes two. */
#define MAX_ITEMS 400000

struct parse {
    bool rooted, ours; /* the root's name has been seen, and is a workspace's */
    bool at_end;       /* the parser knows that no more will come */
    int items;
    GError *error; /* the first */
};

G_GNUC_PRINTF(3, 4)
static void fail(struct parse *parse, enum ppw_workspace_error code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!parse->error)
        parse->error = g_error_new_valist(PPW_WORKSPACE_ERROR, code, format, arguments);
    va_end(arguments);
}

static void fail_foreign(struct parse *parse)
{
    fail(parse, PPW_WORKSPACE_ERROR_FOREIGN, "foreign file: not a PPW workspace");
}

static void see_root(struct parse *parse, const xmlChar *name)
{
    parse->rooted = true;
    /* The end of the file may have cut the name short. */
    parse->ours = parse->at_end ? g_str_has_prefix(PPW_ROOT_ELEMENT, (const char *)name)
                                : g_str_equal(PPW_ROOT_ELEMENT, name);
    if (!parse->ours)
        fail_foreign(parse);
}

/* Stops the parser at any error so far. */
static bool admit(xmlParserCtxt *parser, int items)
{
    struct parse *parse = parser->_private;

    if ((parse->items += items) > MAX_ITEMS)
        fail(parse, PPW_WORKSPACE_ERROR_TOO_LARGE,
             "more than the limit of %d elements, attributes and comments", MAX_ITEMS);
    if (parse->error)
        xmlStopParser(parser);
    return !parse->error;
}

static void on_comment(void *parser, const xmlChar *text)
{
    if (admit(parser, 1))
        xmlSAX2Comment(parser, text);
}

static void on_instruction(void *parser, const xmlChar *target, const xmlChar *text)
{
    if (admit(parser, 1))
        xmlSAX2ProcessingInstruction(parser, target, text);
}

static void on_cdata(void *parser, const xmlChar *text, int size)
{
    if (admit(parser, 1))
        xmlSAX2CDataBlock(parser, text, size);
}

static void on_doctype(void *data, const xmlChar *name, G_GNUC_UNUSED const xmlChar *public_id,
                       G_GNUC_UNUSED const xmlChar *system_id)
{
    xmlParserCtxt *parser = data;

    see_root(parser->_private, name);
    fail(parser->_private, PPW_WORKSPACE_ERROR_DAMAGED,
         "damaged workspace: line %d: a DOCTYPE is not allowed", xmlSAX2GetLineNumber(parser));
    xmlStopParser(parser);
}

static void on_element(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                       int namespace_count, const xmlChar **namespaces, int attribute_count,
                       int defaulted_count, const xmlChar **attributes)
{
    xmlParserCtxt *parser = data;
    struct parse *parse = parser->_private;

    if (!parse->rooted)
        see_root(parse, name);
    if (parser->nodeNr >= PPW_WORKSPACE_MAX_DEPTH)
        fail(parse, PPW_WORKSPACE_ERROR_TOO_LARGE, "elements nest deeper than the limit of %d",
             PPW_WORKSPACE_MAX_DEPTH);
    if (admit(parser, 1 + namespace_count + attribute_count))
        xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces,
                              attribute_count, defaulted_count, attributes);
}

/* Declared as libxml2 2.12 has it; earlier versions differ only in the const. */
static void on_error(void *data, const xmlError *error)
{
    xmlParserCtxt *parser = data;
    struct parse *parse = parser->_private;

    if (error->level < XML_ERR_ERROR)
        return;
    g_autofree char *message = g_strstrip(g_strdup(error->message));
    /* A lost quote also makes the parser wait for more, but then it stumbles before the end. */
    bool lines_follow =
        error->code != XML_ERR_DOCUMENT_END && parser->input && xmlStrchr(parser->input->cur, '\n');

    if (parse->at_end && (!parse->rooted || !lines_follow))
        fail(parse, PPW_WORKSPACE_ERROR_TRUNCATED, "truncated workspace: it breaks off at line %d",
             error->line);
    else if (!parse->rooted && error->code == XML_ERR_DOCUMENT_EMPTY)
        fail_foreign(parse);
    else
        fail(parse, PPW_WORKSPACE_ERROR_DAMAGED, "damaged workspace: line %d: %s", error->line,
             g_strdelimit(message, "\n", ' '));
}

/* Of a wrong encoding, libxml2 speaks on standard error besides failing. */
static void say_nothing(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *format, ...)
{
}

xmlDoc *ppw_workspace_parse(const char *text, size_t size, bool *ours, GError **error)
{
    struct parse parse = { 0 };
    xmlSAXHandler handler;

    xmlInitParser();
    xmlSAXVersion(&handler, 2);
    handler.internalSubset = on_doctype;
    handler.startElementNs = on_element;
    handler.comment = on_comment;
    handler.processingInstruction = on_instruction;
    handler.cdataBlock = on_cdata;
    handler.serror = (xmlStructuredErrorFunc)on_error;
    xmlSetGenericErrorFunc(NULL, say_nothing);

    xmlParserCtxt *parser = xmlCreatePushParserCtxt(&handler, NULL, NULL, 0, NULL);

    parser->_private = &parse;
    xmlCtxtUseOptions(parser, XML_PARSE_NONET | XML_PARSE_NOBLANKS | XML_PARSE_BIG_LINES);
    for (size_t fed = 0; fed < size && !parse.error; fed += FEED_BYTES) {
        xmlParseChunk(parser, text + fed, MIN(size - fed, FEED_BYTES), 0);
        if (parser->input && parser->input->end - parser->input->cur > MAX_TAG_BYTES)
            fail(&parse, PPW_WORKSPACE_ERROR_TOO_LARGE,
                 "line %d: a tag is longer than the limit of %d KiB", xmlSAX2GetLineNumber(parser),
                 MAX_TAG_BYTES >> 10);
    }
    parse.at_end = true;
    if (!parse.error && (xmlParseChunk(parser, NULL, 0, 1) != 0 || !parse.rooted))
        fail(&parse, PPW_WORKSPACE_ERROR_TRUNCATED, "truncated workspace");
    xmlDoc *document = parser->myDoc;

    xmlFreeParserCtxt(parser);
    *ours = parse.ours;
    if (!parse.error)
        return document;
    xmlFreeDoc(document);
    g_propagate_error(error, parse.error);
    return NULL;
}
