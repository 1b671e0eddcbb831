/* File operations, as events and as sums by file and site. */
#include "format/foreign/otf2/reading.h"

struct operation {
    enum ppw_file_access access;
    int64_t start_ns;
    bool is_blocking, is_inner;
};

struct ppw_otf2_files {
    GHashTable *operations; /* those under way, by handle and id */
    unsigned blocking;      /* how many of them block */
    GHashTable *ids;        /* by name, plus 1 */
    GHashTable *uses;       /* struct ppw_file_use, by file, access and site */
};

static const char *name_of(const ppw_otf2_archive *archive, OTF2_IoHandleRef id)
{
    const struct ppw_otf2_handle *handle = ppw_otf2_definition(archive, PPW_OTF2_HANDLES, id);

    if (!handle)
        return "(undefined file)";

    const char *path =
        ppw_otf2_string(archive, ppw_otf2_reference(archive, PPW_OTF2_FILES, handle->file));

    return *path ? path : ppw_otf2_string(archive, handle->name);
}

static void count(struct ppw_otf2_lane *lane, OTF2_IoHandleRef handle, enum ppw_file_access access,
                  uint64_t moved, int64_t time_ns)
{
    struct ppw_otf2_files *files = lane->files;
    const char *name = name_of(lane->run->archive, handle);
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(files->ids, name));
    uint32_t file = known ? known : g_hash_table_size(files->ids) + 1;
    uint32_t site = lane->depth ? lane->stack[lane->depth - 1].site : PPW_NO_ID;
    uint64_t key = ppw_otf2_pair(file * PPW_ACCESS_COUNT + access, site);
    struct ppw_file_use *use = ppw_otf2_find(files->uses, key);
    /* A failure has the largest number for its result. */
    int64_t bytes = moved > INT64_MAX || access > PPW_ACCESS_WRITE ? 0 : (int64_t)moved;
    const uint64_t args[] = { file, access == PPW_ACCESS_READ ? bytes : 0,
                              access == PPW_ACCESS_WRITE ? bytes : 0 };

    if (!known)
        g_hash_table_insert(files->ids, (void *)name, GUINT_TO_POINTER(file));
    if (!use) {
        use = ppw_otf2_keep(files->uses, key, g_new(struct ppw_file_use, 1));
        *use = (struct ppw_file_use){ lane->id, site, name, .access = access };
    }
    use->operations++;
    use->bytes = ppw_counts_join(false, use->bytes, bytes);
    use->time_ns = ppw_counts_join(false, use->time_ns, time_ns);
    ppw_otf2_emit(lane, PPW_EVENT_IO, args, G_N_ELEMENTS(args), known ? NULL : name);
}

static void begin(struct ppw_otf2_lane *lane, ppw_otf2_record *record, uint64_t key)
{
    struct ppw_otf2_files *files = lane->files;
    const struct operation *earlier = ppw_otf2_find(files->operations, key);

    files->blocking -= earlier && earlier->is_blocking;

    struct operation operation = {
        record->op == OTF2_IO_OPERATION_MODE_READ    ? PPW_ACCESS_READ
        : record->op == OTF2_IO_OPERATION_MODE_WRITE ? PPW_ACCESS_WRITE
                                                     : PPW_ACCESS_OTHER,
        lane->now_ns,
        !(record->tag & OTF2_IO_OPERATION_FLAG_NON_BLOCKING),
        files->blocking > 0,
    };

    files->blocking += operation.is_blocking;
    ppw_otf2_keep(files->operations, key, g_memdup2(&operation, sizeof operation));
}

/* What a library does for an operation of the program's would count the same bytes again. */
static void end(struct ppw_otf2_lane *lane, ppw_otf2_record *record, uint64_t key)
{
    const struct operation *operation = ppw_otf2_find(lane->files->operations, key);

    if (!operation) {
        ppw_otf2_skip(lane->run, "file operations with only one end");
        return;
    }
    if (operation->is_inner)
        ppw_otf2_skip(lane->run, "file operations inside others");
    else
        count(lane, record->ref, operation->access, record->bytes,
              operation->is_blocking ? lane->now_ns - operation->start_ns : 0);
    lane->files->blocking -= operation->is_blocking;
    g_hash_table_remove(lane->files->operations, GSIZE_TO_POINTER(key));
}

void ppw_otf2_take_io(struct ppw_otf2_lane *lane, ppw_otf2_record *record)
{
    uint64_t key = record->id ^ (uint64_t)record->ref << 40;
    bool is_call = lane->depth && lane->stack[lane->depth - 1].callee->class == PPW_CLASS_IO;

    if (!lane->files) {
        lane->files = g_new(struct ppw_otf2_files, 1);
        *lane->files = (struct ppw_otf2_files){ ppw_otf2_table_new(g_free), 0,
                                                g_hash_table_new(g_str_hash, g_str_equal),
                                                ppw_otf2_table_new(g_free) };
        lane->run->has_file_io = true;
    }
    if (record->kind == PPW_OTF2_IO_BEGIN)
        begin(lane, record, key);
    else if (record->kind == PPW_OTF2_IO_END)
        end(lane, record, key);
    else
        count(lane, record->ref, record->op, 0, is_call ? lane->now_ns - lane->event_ns : 0);
}

static void write_use(G_GNUC_UNUSED void *key, void *use, void *writer)
{
    ppw_writer_add_file_use(writer, use);
}

void ppw_otf2_end_files(struct ppw_otf2_lane *lane)
{
    g_autofree struct ppw_otf2_files *files = lane->files;

    if (!files)
        return;
    for (unsigned left = g_hash_table_size(files->operations); left; left--)
        ppw_otf2_skip(lane->run, "file operations with only one end");
    g_hash_table_foreach(files->uses, write_use, lane->run->import->writer);
    g_hash_table_unref(files->operations);
    g_hash_table_unref(files->ids);
    g_hash_table_unref(files->uses);
}
