/* What all importers share: reading through gzip, and counting what they skip. */
#include "format/foreign/importer.h"

#include <errno.h>
#include <inttypes.h>

#define KINDS_NAMED 8
/* Deflate reaches 1,032 to 1 on one repeated byte, and about 150 on a repeated deep stack. */
#define MOST_EXPANSION 250
#define FREELY_EXPANDED_BYTES (4 << 20)

gzFile ppw_foreign_open(const char *path, GError **error)
{
    gzFile file = gzopen(path, "rbe");

    if (!file)
        ppw_store_fail_errno(error, path, "read", errno);
    return file;
}

static bool is_bomb(gzFile file)
{
    z_off_t unpacked = gztell(file);
    z_off_t packed = unpacked > FREELY_EXPANDED_BYTES && !gzdirect(file) ? gzoffset(file) : 0;

    return packed > 0 && unpacked / MOST_EXPANSION > packed;
}

long ppw_foreign_read(gzFile file, const char *path, void *buffer, unsigned size, GError **error)
{
    if (is_bomb(file)) {
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED,
                    "%s unpacks to over %d times its size, which is past the limit; if you trust "
                    "it, unpack it with gunzip first",
                    path, MOST_EXPANSION);
        return -1;
    }

    int got = gzread(file, buffer, size), code;
    const char *message = gzerror(file, &code);

    if (got > 0 || code == Z_OK)
        return got;
    g_set_error_literal(error, PPW_STORE_ERROR,
                        code == Z_BUF_ERROR ? PPW_STORE_ERROR_TRUNCATED : PPW_STORE_ERROR_DAMAGED,
                        message);
    return -1;
}

struct source {
    gzFile file;
    const char *path;
    GError *error;
};

static long read_piece(void *data, void *buffer, size_t size,
                       G_GNUC_UNUSED struct ppw_xml_problem *problem)
{
    struct source *source = data;

    return ppw_foreign_read(source->file, source->path, buffer, (unsigned)size, &source->error);
}

ppw_xml *ppw_foreign_read_xml(const char *path, GError **error)
{
    struct source source = { ppw_foreign_open(path, error), path, NULL };
    struct ppw_xml_problem problem = { "" };

    if (!source.file)
        return NULL;

    ppw_xml *root = ppw_xml_parse(read_piece, &source, &problem);

    gzclose(source.file);
    if (source.error)
        g_propagate_error(error, source.error);
    else if (!root)
        g_set_error(error, PPW_STORE_ERROR, PPW_STORE_ERROR_DAMAGED, "%s cannot be read: %s", path,
                    problem.text);
    return root;
}

uint32_t ppw_import_add_flat_path(ppw_writer *writer, uint32_t parent,
                                  const struct ppw_region *region)
{
    struct ppw_site site = { ppw_writer_add_region(writer, region), PPW_NO_ID, 0 };

    return ppw_writer_add_path(writer,
                               &(struct ppw_path){ parent, ppw_writer_add_site(writer, &site) });
}

void ppw_import_add_fact(ppw_writer *writer, const char *key, const char *value)
{
    if (value && *value)
        ppw_writer_add_fact(writer, &(struct ppw_fact){ key, value });
}

void ppw_import_add_notice(ppw_writer *writer, bool applies, const char *id, const char *text)
{
    if (applies)
        ppw_writer_add_notice(writer, &(struct ppw_run_notice){ id, text });
}

static int compare_kinds(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return strcmp(a, b);
}

GTree *ppw_skipped_new(void)
{
    return g_tree_new_full(compare_kinds, NULL, g_free, NULL);
}

void ppw_skip(GTree *skipped, int64_t count, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    char *kind = g_strdup_vprintf(format, arguments);
    int64_t before = (intptr_t)g_tree_lookup(skipped, kind);

    va_end(arguments);
    g_tree_insert(skipped, kind, (void *)(intptr_t)ppw_counts_join(false, before, count));
}

char *ppw_skipped_describe(GTree *skipped)
{
    int kinds = g_tree_nnodes(skipped), named = 0;
    GString *text = kinds ? g_string_new("Left out: ") : NULL;

    for (GTreeNode *node = g_tree_node_first(skipped); node && named < KINDS_NAMED;
         node = g_tree_node_next(node))
        g_string_append_printf(text, "%s%s (%" PRIdPTR ")", named++ ? ", " : "",
                               (const char *)g_tree_node_key(node),
                               (intptr_t)g_tree_node_value(node));
    if (named < kinds)
        g_string_append_printf(text, ", and %d more kinds", kinds - named);
    return text ? g_string_free(g_string_append_c(text, '.'), false) : NULL;
}

bool ppw_importer_run(const struct ppw_importer *importer, const char *const *paths,
                      const struct ppw_import_options *options, ppw_writer *writer, GError **error)
{
    g_autoptr(GTree) skipped = ppw_skipped_new();

    if (!importer->read(&(struct ppw_import){ paths, writer, skipped, options }, error))
        return false;

    g_autofree char *losses = ppw_skipped_describe(skipped);

    ppw_writer_add_fact(writer, &(struct ppw_fact){ "imported_from", importer->name });
    if (losses)
        ppw_writer_add_notice(writer, &(struct ppw_run_notice){ "import_skipped", losses });
    return ppw_writer_commit(writer, error);
}
