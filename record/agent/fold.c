/* Folds journal entries into a summary whose size follows the streams and counters, not time. */
#include "record/agent/fold.h"

#include "format/wire/compare.h"

#define KEPT_OF_A_KIND 256

struct sum {
    gint64 key; /* stream and counter */
    struct ppw_entry_reading reading;
    struct ppw_entry_value value;
};

enum {
    KEPT_BEGIN,
    KEPT_RATES,
    KEPT_NOTICES,
    KEPT_STATES,
    KEPT_KINDS
};

struct ppw_fold {
    GPtrArray *streams, *counters; /* messages by id */
    GQueue kept[KEPT_KINDS];
    GHashTable *sums;
    struct ppw_fold_losses losses;
};

struct ppw_fold *ppw_fold_new(void)
{
    struct ppw_fold *fold = g_new0(struct ppw_fold, 1);

    fold->streams = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_message_free);
    fold->counters = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_message_free);
    fold->sums = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return fold;
}

void ppw_fold_free(struct ppw_fold *fold)
{
    if (!fold)
        return;
    g_ptr_array_unref(fold->streams);
    g_ptr_array_unref(fold->counters);
    for (int kind = 0; kind < KEPT_KINDS; kind++)
        g_queue_clear_full(&fold->kept[kind], (GDestroyNotify)ppw_message_free);
    g_hash_table_unref(fold->sums);
    g_free(fold);
}

static void define(GPtrArray *definitions, uint32_t id, const ppw_message *entry)
{
    if (id >= definitions->len)
        g_ptr_array_set_size(definitions, (int)id + 1);
    ppw_message_free(definitions->pdata[id]);
    definitions->pdata[id] = ppw_message_copy(entry);
}

static void keep(GQueue *latest, const ppw_message *entry)
{
    g_queue_push_tail(latest, ppw_message_copy(entry));
    if (latest->length > KEPT_OF_A_KIND)
        ppw_message_free(g_queue_pop_head(latest));
}

/* A total never falls, so the highest value is right for it as for a level. */
static void add_value(struct ppw_fold *fold, const struct ppw_entry_reading *reading,
                      const struct ppw_entry_value *value)
{
    gint64 key = (gint64)reading->stream * PPW_JOURNAL_MAX_COUNTERS + value->counter;
    struct sum *sum = g_hash_table_lookup(fold->sums, &key);

    if (!sum) {
        sum = g_new(struct sum, 1);
        *sum = (struct sum){ key, *reading, *value };
        sum->reading.values = &sum->value;
        sum->reading.value_count = 1;
        sum->reading.is_folded = true;
        g_hash_table_add(fold->sums, sum);
        return;
    }
    sum->reading.end_ns = reading->end_ns;
    sum->reading.set = reading->set;
    sum->value.value = MAX(sum->value.value, value->value);
    sum->value.rise = (int64_t)((uint64_t)sum->value.rise + (uint64_t)value->rise);
    sum->value.enabled_ns = value->enabled_ns;
    sum->value.running_ns = value->running_ns;
}

void ppw_fold_add(struct ppw_fold *fold, const ppw_message *entry)
{
    switch (entry->type) {
    case PPW_ENTRY_STREAM:
        define(fold->streams, entry->stream.id, entry);
        break;
    case PPW_ENTRY_COUNTER:
        define(fold->counters, entry->counter.id, entry);
        break;
    case PPW_ENTRY_READING:
        for (uint32_t i = 0; i < entry->reading.value_count; i++)
            add_value(fold, &entry->reading, &entry->reading.values[i]);
        fold->losses.readings++;
        break;
    case PPW_ENTRY_EVENT:
        fold->losses.events++;
        break;
    case PPW_ENTRY_OUTPUT:
        fold->losses.output_bytes += (int64_t)entry->output.data.size;
        break;
    case PPW_ENTRY_BEGIN:
        keep(&fold->kept[KEPT_BEGIN], entry);
        break;
    case PPW_ENTRY_RATE:
        keep(&fold->kept[KEPT_RATES], entry);
        break;
    case PPW_ENTRY_NOTICE:
        keep(&fold->kept[KEPT_NOTICES], entry);
        break;
    case PPW_ENTRY_STATE:
        keep(&fold->kept[KEPT_STATES], entry);
        break;
    default:
        break;
    }
}

static int by_end(const void *first, const void *second)
{
    const struct sum *a = first, *b = second;

    if (a->reading.end_ns != b->reading.end_ns)
        return a->reading.end_ns < b->reading.end_ns ? -1 : 1;
    return PPW_COMPARE(a->key, b->key);
}

void ppw_fold_each(const struct ppw_fold *fold, void (*visit)(const ppw_message *entry, void *data),
                   void *data)
{
    const GPtrArray *const definitions[] = { fold->counters, fold->streams };
    g_autoptr(GList) sums = g_list_sort(g_hash_table_get_keys(fold->sums), by_end);

    for (int kind = 0; kind < KEPT_KINDS; kind++)
        for (const GList *link = fold->kept[kind].head; link; link = link->next)
            visit(link->data, data);
    for (size_t kind = 0; kind < G_N_ELEMENTS(definitions); kind++)
        for (guint id = 0; id < definitions[kind]->len; id++)
            if (definitions[kind]->pdata[id])
                visit(definitions[kind]->pdata[id], data);
    for (const GList *link = sums; link; link = link->next)
        visit(&(ppw_message){ PPW_ENTRY_READING, .reading = ((struct sum *)link->data)->reading },
              data);
}

struct ppw_fold_losses ppw_fold_losses(const struct ppw_fold *fold)
{
    return fold->losses;
}
