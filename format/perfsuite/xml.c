/* Builds and searches an XML tree, in memory mapped for it, and turns it into text. */
#include "format/perfsuite/xml.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#define BLOCK_BYTES (256u << 10)
#define REPLACEMENT "\xef\xbf\xbd"

struct block {
    struct block *older;
    size_t size, used;
};

struct ppw_xml_memory {
    struct block *newest;
    bool has_failed;
};

static void *allocate(struct ppw_xml_memory *memory, size_t size)
{
    struct block *block = memory->newest;

    size = (size + 7) & ~(size_t)7;
    if (!block || size > block->size - block->used) {
        size_t mapped = size + BLOCK_BYTES;

        block = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED) {
            memory->has_failed = true;
            return NULL;
        }
        *block = (struct block){ memory->newest, mapped, sizeof *block };
        memory->newest = block;
    }
    block->used += size;
    return (char *)block + block->used - size;
}

static const char *keep(struct ppw_xml_memory *memory, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = allocate(memory, size);

    return copy ? memcpy(copy, text, size) : "";
}

static ppw_xml *make_element(struct ppw_xml_memory *memory, const char *name)
{
    ppw_xml *element = allocate(memory, sizeof *element);

    if (element)
        *element = (ppw_xml){ .name = keep(memory, name), .text = "", .memory = memory };
    return element;
}

ppw_xml *ppw_xml_new(const char *name)
{
    struct ppw_xml_memory first = { 0 }, *memory = allocate(&first, sizeof first);

    if (!memory)
        return NULL;
    *memory = first;
    return make_element(memory, name);
}

void ppw_xml_free(ppw_xml *element)
{
    for (struct block *block = element ? element->memory->newest : NULL, *older; block;
         block = older) {
        older = block->older;
        munmap(block, block->size);
    }
}

ppw_xml *ppw_xml_add(ppw_xml *parent, const char *name)
{
    ppw_xml *child = parent ? make_element(parent->memory, name) : NULL;

    if (!child)
        return NULL;
    child->parent = parent;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    return parent->last = child;
}

ppw_xml *ppw_xml_add_text(ppw_xml *parent, const char *name, const char *format, ...)
{
    ppw_xml *child = ppw_xml_add(parent, name);
    va_list arguments;

    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = child ? allocate(child->memory, size) : NULL;

    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
        child->text = text;
    }
    return child;
}

void ppw_xml_set_text(ppw_xml *element, const char *text)
{
    if (element && *text)
        element->text = keep(element->memory, text);
}

/* The list holds the newest first. */
ppw_xml *ppw_xml_set(ppw_xml *element, const char *name, const char *value)
{
    struct ppw_xml_attribute *added =
        element && value ? allocate(element->memory, sizeof *added) : NULL;

    if (added) {
        *added = (struct ppw_xml_attribute){ keep(element->memory, name),
                                             keep(element->memory, value), element->attributes };
        element->attributes = added;
    }
    return element;
}

static void copy_attributes(ppw_xml *into, const struct ppw_xml_attribute *attribute)
{
    if (!attribute)
        return;
    copy_attributes(into, attribute->next);
    ppw_xml_set(into, attribute->name, attribute->value);
}

ppw_xml *ppw_xml_add_copy(ppw_xml *parent, const ppw_xml *original)
{
    ppw_xml *copy = original ? ppw_xml_add(parent, original->name) : NULL;

    if (!copy)
        return NULL;
    ppw_xml_set_text(copy, original->text);
    copy_attributes(copy, original->attributes);
    for (const ppw_xml *child = original->first; child; child = child->next)
        ppw_xml_add_copy(copy, child);
    return copy;
}

const char *ppw_xml_get(const ppw_xml *element, const char *attribute)
{
    for (const struct ppw_xml_attribute *at = element ? element->attributes : NULL; at;
         at = at->next)
        if (!strcmp(at->name, attribute))
            return at->value;
    return NULL;
}

static ppw_xml *first_named(ppw_xml *element, const char *name, size_t length)
{
    while (element && (strncmp(element->name, name, length) != 0 || element->name[length]))
        element = element->next;
    return element;
}

ppw_xml *ppw_xml_find(const ppw_xml *element, const char *path)
{
    size_t length = strcspn(path, "/");
    ppw_xml *child = element ? first_named(element->first, path, length) : NULL;

    return path[length] ? ppw_xml_find(child, path + length + 1) : child;
}

const char *ppw_xml_text(const ppw_xml *element, const char *path)
{
    element = ppw_xml_find(element, path);
    return element ? element->text : NULL;
}

ppw_xml *ppw_xml_next_alike(const ppw_xml *element)
{
    return first_named(element->next, element->name, strlen(element->name));
}

bool ppw_xml_fail(struct ppw_xml_problem *problem, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    return false;
}

/* Without `text` it only measures. */
struct output {
    char *text;
    size_t length;
    unsigned indent;
};

static void put_bytes(struct output *output, const char *bytes, size_t size)
{
    if (output->text)
        memcpy(output->text + output->length, bytes, size);
    output->length += size;
}

static void put(struct output *output, const char *text)
{
    put_bytes(output, text, strlen(text));
}

unsigned ppw_xml_character_length(const unsigned char *at)
{
    static const uint32_t least[] = { 0, ' ', 0x80, 0x800, 0x10000 };
    unsigned length = *at < 0x80 ? 1 : *at < 0xc0 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    uint32_t code = length == 1 ? *at : *at & 0xff >> length;

    for (unsigned i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    return code < least[length] || code >> 11 == 0xd800 >> 11 || code >> 1 == 0xfffe >> 1 ||
                   code > 0x10ffff
               ? 0
               : length;
}

bool ppw_xml_is_high_control(const unsigned char *at)
{
    return at[0] == 0x7f || (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0);
}

/* Of the ASCII at its start that needs no escape. */
static size_t plain_length(const char *text)
{
    const char *at = text;

    while (*at >= ' ' && *at <= '~' && *at != '&' && *at != '<' && *at != '>' && *at != '"')
        at++;
    return (size_t)(at - text);
}

static void put_escaped(struct output *output, const char *text)
{
    static const char hex[] = "0123456789abcdef";
    static const char special[] = "&<>\"\t\n\r";
    static const char *const escapes[] = { "&amp;", "&lt;",  "&gt;", "&quot;",
                                           "&#9;",  "&#10;", "&#13;" };

    while (*text) {
        size_t plain = plain_length(text);

        put_bytes(output, text, plain);
        if (!*(text += plain))
            break;

        const unsigned char *at = (const unsigned char *)text;
        const char *found = strchr(special, *text);
        unsigned length = ppw_xml_character_length(at);

        if (found || !length)
            put(output, found ? escapes[found - special] : REPLACEMENT);
        else if (ppw_xml_is_high_control(at))
            put(output, (char[]){ '&', '#', 'x', hex[at[length - 1] >> 4], hex[at[length - 1] & 15],
                                  ';', 0 });
        else
            put_bytes(output, text, length);
        text += length ? length : 1;
    }
}

static void put_attributes(struct output *output, const struct ppw_xml_attribute *attribute)
{
    if (!attribute)
        return;
    put_attributes(output, attribute->next);
    put(output, " ");
    put(output, attribute->name);
    put(output, "=\"");
    put_escaped(output, attribute->value);
    put(output, "\"");
}

static void put_margin(struct output *output, unsigned depth)
{
    for (unsigned i = 0; i < depth * output->indent; i++)
        put(output, " ");
}

static void put_element(struct output *output, const ppw_xml *element, unsigned depth)
{
    put_margin(output, depth);
    put(output, "<");
    put(output, element->name);
    put_attributes(output, element->attributes);
    if (!element->first && !*element->text) {
        put(output, "/>\n");
        return;
    }
    put(output, element->first ? ">\n" : ">");
    put_escaped(output, element->text);
    for (const ppw_xml *child = element->first; child; child = child->next)
        put_element(output, child, depth + 1);
    put_margin(output, element->first ? depth : 0);
    put(output, "</");
    put(output, element->name);
    put(output, ">\n");
}

static void put_document(struct output *output, const ppw_xml *element)
{
    output->length = 0;
    put(output, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    put_element(output, element, 0);
}

const char *ppw_xml_format(const ppw_xml *element, unsigned indent)
{
    struct output output = { .indent = indent };

    if (!element)
        return NULL;
    put_document(&output, element);
    output.text = allocate(element->memory, output.length + 1);
    if (element->memory->has_failed)
        return NULL;
    put_document(&output, element);
    return output.text;
}
