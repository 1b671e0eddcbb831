#include "format/pack/spool_reader.h"

#include "format/pack/far_spools.h"
#include "format/pack/running_threads.h"
#include "format/wire/compare.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t measure(struct ppw_spool *spool)
{
    struct stat status;

    if (spool->far.all)
        return spool->size;
    return spool->size = fstat(spool->descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
}

bool ppw_spool_attach(struct ppw_spool *spool)
{
    if (spool->far.all)
        return true;
    spool->descriptor = open(spool->path, O_RDONLY | O_CLOEXEC);
    measure(spool);
    return spool->descriptor >= 0;
}

void ppw_spool_detach(struct ppw_spool *spool)
{
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    spool->descriptor = -1;
}

bool ppw_spool_read_into(struct ppw_spool *spool, uint64_t offset, void *bytes, size_t size)
{
    uint64_t place = offset ^ PPW_SPOOL_FROZEN;

    if (spool->frozen && place <= spool->frozen->len && size <= spool->frozen->len - place) {
        memcpy(bytes, spool->frozen->data + place, size);
        return true;
    }

    bool is_whole = spool->far.all
                        ? ppw_far_spool_read(spool, (struct ppw_extent){ offset, size }, bytes)
                        : pread(spool->descriptor, bytes, size, (off_t)offset) == (ssize_t)size;

    spool->is_damaged |= !is_whole;
    return is_whole;
}

/* A live spool grows. */
static bool may_hold(struct ppw_spool *spool, uint64_t count, size_t record_bytes)
{
    bool fits = count <= spool->size / record_bytes || count <= measure(spool) / record_bytes;

    spool->is_damaged |= !fits;
    return fits;
}

uint64_t ppw_spool_freeze(struct ppw_spool *spool, uint64_t offset, uint64_t count,
                          size_t record_bytes)
{
    unsigned place = spool->frozen->len;

    if (!may_hold(spool, count, record_bytes) || count * record_bytes > G_MAXINT - place)
        return offset;
    g_byte_array_set_size(spool->frozen, place + count * record_bytes);
    return ppw_spool_read_into(spool, offset, spool->frozen->data + place, count * record_bytes)
               ? PPW_SPOOL_FROZEN | place
               : offset;
}

void *ppw_spool_read(struct ppw_spool *spool, uint64_t offset, uint64_t count, size_t record_bytes,
                     size_t spare)
{
    if (!may_hold(spool, count, record_bytes))
        return NULL;

    void *copy = g_malloc0(count * record_bytes + spare + 1);

    if (!ppw_spool_read_into(spool, offset, copy, count * record_bytes))
        g_clear_pointer(&copy, g_free);
    return copy;
}

const char *ppw_spool_string(const struct ppw_spool *spool, uint32_t id)
{
    const char *strings = spool->tables[PPW_SPOOL_STRINGS];

    return id < spool->head.tables[PPW_SPOOL_STRINGS].count ? strings + id : "";
}

/* Each link leads to an earlier part of the file or, for lanes, to a page of its own. */
static void read_threads(struct ppw_spool *spool, uint64_t offset)
{
    struct ppw_spool_thread thread;

    for (uint64_t left = spool->size / sizeof thread;
         offset && left && ppw_spool_read_into(spool, offset, &thread, sizeof thread); left--) {
        thread.name[sizeof thread.name - 1] = '\0';
        if (thread.is_occupied)
            g_array_append_val(spool->threads, thread);
        spool->has_thread_nodes |= thread.node != 0;
        offset = thread.next;
    }
}

/* Lanes are read before the list of ended threads, so that one which ends meanwhile is in either.
 * Its record there is the better, and goes first. */
static void read_running_threads(struct ppw_spool *spool)
{
    g_autoptr(GArray) running = g_array_new(false, false, sizeof(struct ppw_spool_thread));
    struct ppw_spool_thread thread = { .next = spool->head.lanes };

    for (uint64_t left = measure(spool) / sizeof thread; thread.next && left; left--)
        if (ppw_running_thread_copy(spool, thread.next, &thread)) {
            thread.name[sizeof thread.name - 1] = '\0';
            spool->has_thread_nodes |= thread.node != 0;
            g_array_append_val(running, thread);
        }
    ppw_spool_read_into(spool, offsetof(struct ppw_spool_head, retired), &spool->head.retired,
                        sizeof spool->head.retired);
    measure(spool);
    read_threads(spool, spool->head.retired);
    g_array_append_vals(spool->threads, running->data, running->len);
}

/* A table that moves has its new place before its new count, so the places are read last. */
static void find_tables(struct ppw_spool *spool)
{
    struct ppw_spool_array *tables = spool->head.tables, later[PPW_SPOOL_TABLES] = { 0 };

    ppw_spool_read_into(spool, offsetof(struct ppw_spool_head, tables), tables, sizeof later);
    ppw_spool_read_into(spool, offsetof(struct ppw_spool_head, tables), later, sizeof later);
    for (int i = 0; i < PPW_SPOOL_TABLES; i++)
        tables[i].offset = later[i].offset;
}

static int by_number(const void *a, const void *b)
{
    const struct ppw_spool_thread *left = a, *right = b;

    return PPW_COMPARE(left->number, right->number);
}

/* A thread that was killed as it retired is in both lists. The sort is stable. */
static void drop_doubles(GArray *threads)
{
    struct ppw_spool_thread *all = (struct ppw_spool_thread *)threads->data;
    unsigned kept = 0;

    g_array_sort(threads, by_number);
    for (unsigned i = 0; i < threads->len; i++)
        if (!kept || all[i].number != all[kept - 1].number)
            all[kept++] = all[i];
    g_array_set_size(threads, kept);
}

void ppw_spool_load_table(struct ppw_spool *spool, int table)
{
    struct ppw_spool_array *place = &spool->head.tables[table];

    spool->tables[table] =
        ppw_spool_read(spool, place->offset, place->count, ppw_spool_record_bytes(table), 0);
    if (!spool->tables[table])
        place->count = 0;
}

/* The program's stray writes can reach the head, and a whole host's clock is made from these. */
static void drop_wild_times(struct ppw_spool *spool)
{
    struct ppw_spool_head *head = &spool->head;
    int64_t *times[] = { &head->start.ns, &head->latest.ns, &head->start_realtime_ns };
    const int64_t limits[] = { PPW_SPOOL_LONGEST_NS, PPW_SPOOL_LONGEST_NS, INT64_MAX / 2 };

    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (*times[i] < 0 || *times[i] > limits[i]) {
            *times[i] = 0;
            spool->is_damaged = true;
        }
}

struct ppw_spool *ppw_spool_open(const char *path, bool is_live)
{
    struct ppw_spool *spool = g_new0(struct ppw_spool, 1);
    struct ppw_spool_head *head = &spool->head;

    spool->path = g_strdup(path);
    spool->threads = g_array_new(false, false, sizeof(struct ppw_spool_thread));
    if (!ppw_spool_attach(spool) || !ppw_spool_read_into(spool, 0, head, sizeof *head) ||
        head->magic != PPW_SPOOL_MAGIC) {
        ppw_spool_free(spool);
        return NULL;
    }
    drop_wild_times(spool);
    if (is_live) {
        spool->frozen = g_byte_array_sized_new(4096);
        read_running_threads(spool);
    } else {
        read_threads(spool, head->retired);
        read_threads(spool, head->lanes);
    }
    drop_doubles(spool->threads);
    /* Definitions precede their use, so those read after the threads cover them. */
    find_tables(spool);
    for (int i = 0; i < PPW_SPOOL_TABLES; i++)
        ppw_spool_load_table(spool, i);
    ppw_spool_detach(spool);
    return spool;
}

void ppw_spool_free(struct ppw_spool *spool)
{
    if (!spool)
        return;
    ppw_spool_detach(spool);
    for (int i = 0; i < PPW_SPOOL_TABLES; i++)
        g_free(spool->tables[i]);
    g_array_unref(spool->threads);
    g_clear_pointer(&spool->frozen, g_byte_array_unref);
    g_free(spool->path);
    g_free(spool);
}
