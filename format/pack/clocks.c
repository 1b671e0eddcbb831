/* Finds each host's rate from its own marks, and its place from round trips to another. */
#include "format/pack/clocks.h"

#include "format/pack/message_order.h"
#include "format/wire/compare.h"
#include "format/wire/hosts.h"

#include <math.h>

/* A round trip, as the reference's time less the host's own at one moment, give or take. */
struct reading {
    double own_ns, ahead_ns, error_ns;
};

static void free_host(void *argument)
{
    struct ppw_host *host = argument;

    g_array_unref(host->exchanges);
    g_array_unref(host->shifts);
    g_free(host->name);
    g_free(host);
}

void ppw_clocks_free(struct ppw_clocks *clocks)
{
    g_hash_table_unref(clocks->by_name);
    g_ptr_array_unref(clocks->hosts);
    g_clear_error(&clocks->failure);
    g_free(clocks);
}

static struct ppw_host *host_named(struct ppw_clocks *clocks, const char *name)
{
    struct ppw_host *host = g_hash_table_lookup(clocks->by_name, name);

    if (host)
        return host;
    host = g_new(struct ppw_host, 1);
    *host = (struct ppw_host){
        .name = g_strdup(name),
        .ticks_are_ns = true,
        .exchanges = g_array_new(false, false, sizeof(struct ppw_clock_exchange)),
        .scale = 1,
        .shifts = g_array_new(false, false, sizeof(struct ppw_clock_shift)),
    };
    g_ptr_array_add(clocks->hosts, host);
    g_hash_table_insert(clocks->by_name, host->name, host);
    return host;
}

static void widen(struct ppw_host *host, struct ppw_clock_mark mark)
{
    if (mark.ns && (!host->first.ns || mark.ns < host->first.ns))
        host->first = mark;
    if (mark.ns > host->last.ns)
        host->last = mark;
}

static double ns_per_tick(const struct ppw_host *host)
{
    return host->last.ticks > host->first.ticks
               ? (double)ppw_host_span_ns(host) / (double)(host->last.ticks - host->first.ticks)
               : 1;
}

/* By the clock that the host's events use, which the monotonic clock follows only on average. */
static double own_ns(const struct ppw_host *host, struct ppw_clock_mark mark)
{
    return host->ticks_are_ns
               ? (double)(mark.ns - host->first.ns)
               : (double)(int64_t)(mark.ticks - host->first.ticks) * ns_per_tick(host);
}

static void add_member(struct ppw_clocks *clocks, struct ppw_member *member)
{
    const struct ppw_spool_head *head = &member->spool->head;
    struct ppw_host *host = member->host = host_named(clocks, member->process.host);

    if (!host->has_process || head->rank >= 0) {
        host->calendar_ns = head->start_realtime_ns - head->start.ns;
        host->ticks_are_ns = head->ticks_are_ns;
    }
    host->has_process = true;
    widen(host, head->start);
    widen(host, head->latest);
}

static void add_exchange(struct ppw_clocks *clocks, struct ppw_host *host,
                         struct ppw_clock_exchange *exchange)
{
    exchange->reference[sizeof exchange->reference - 1] = '\0';
    if (exchange->asked.ns <= 0 || exchange->answered.ns <= 0 ||
        exchange->heard.ns < exchange->asked.ns)
        return;

    struct ppw_host *reference = host_named(clocks, exchange->reference);
    if (!reference->has_process)
        reference->calendar_ns = host->calendar_ns + exchange->asked.ns - exchange->answered.ns;
    widen(reference, exchange->answered);
    widen(host, exchange->heard);
    g_array_append_vals(host->exchanges, exchange, 1);
}

static void add_folder(struct ppw_clocks *clocks, const struct ppw_pack_folder *folder)
{
    struct ppw_host *host = host_named(clocks, folder->host);
    g_autofree char *path = g_build_filename(folder->path, PPW_FILE_CLOCK, NULL);
    g_autofree struct ppw_clock_exchange *exchanges = NULL;
    gsize size = 0;

    widen(host, folder->launched);
    widen(host, folder->last_alive);
    if (folder->last_alive.ns > host->last_alive.ns)
        host->last_alive = folder->last_alive;
    if (folder->readers)
        exchanges = g_bytes_unref_to_data(g_bytes_ref(folder->readers->clock), &size);
    else
        g_file_get_contents(path, (char **)&exchanges, &size, NULL);
    for (size_t i = 0; i < size / sizeof *exchanges; i++)
        add_exchange(clocks, host, &exchanges[i]);
}

static int by_asking(const void *a, const void *b)
{
    const struct ppw_clock_exchange *left = a, *right = b;

    return PPW_COMPARE(left->asked.ns, right->asked.ns);
}

/* Against the reference's origin, since a double cannot hold a date in nanoseconds. */
static struct reading read_exchange(const struct ppw_host *host, const struct ppw_host *reference,
                                    const struct ppw_clock_exchange *exchange)
{
    double asked = own_ns(host, exchange->asked), heard = own_ns(host, exchange->heard);
    double middle = (asked + heard) / 2;

    return (struct reading){ middle,
                             reference->scale * own_ns(reference, exchange->answered) - middle,
                             (heard - asked) / 2 };
}

/* A drift that the readings' errors could explain is taken as none: in a short run it would
 * stretch every duration by far more than any clock drifts. */
static void fit(struct ppw_host *host, const struct ppw_host *reference, struct reading start,
                struct reading end)
{
    double low = MAX(start.ahead_ns - start.error_ns, end.ahead_ns - end.error_ns);
    double high = MIN(start.ahead_ns + start.error_ns, end.ahead_ns + end.error_ns);
    bool is_steady = low <= high || end.own_ns <= start.own_ns;
    double drift = is_steady ? 0 : (end.ahead_ns - start.ahead_ns) / (end.own_ns - start.own_ns);
    double ahead_ns = is_steady ? (low + high) / 2 : start.ahead_ns - drift * start.own_ns;
    double error_ns = MAX(start.error_ns + fabs(ahead_ns + drift * start.own_ns - start.ahead_ns),
                          end.error_ns + fabs(ahead_ns + drift * end.own_ns - end.ahead_ns));

    if (host->alignment == PPW_ALIGNED_AT_START)
        error_ns += PPW_ASSUMED_DRIFT * ((double)ppw_host_span_ns(host) - start.own_ns);
    host->scale = 1 + drift;
    host->origin_ns = reference->origin_ns + llround(ahead_ns);
    host->error_ns = reference->error_ns + (int64_t)ceil(error_ns);
}

static void place(struct ppw_clocks *clocks, struct ppw_host *host)
{
    if (host->is_placed)
        return;
    host->is_placed = true;
    host->origin_ns = host->first.ns + host->calendar_ns;
    if (!host->exchanges->len)
        return;
    g_array_sort(host->exchanges, by_asking);

    const struct ppw_clock_exchange *first = (void *)host->exchanges->data;
    const struct ppw_clock_exchange *last = first + host->exchanges->len - 1;
    struct ppw_host *reference = host_named(clocks, first->reference);

    while (!g_str_equal(last->reference, first->reference))
        last--;
    place(clocks, reference);
    if (reference->alignment == PPW_ALIGNED_BY_CALENDAR)
        reference->alignment = PPW_ALIGNED_REFERENCE;
    host->alignment = last == first ? PPW_ALIGNED_AT_START : PPW_ALIGNED_AT_BOTH_ENDS;
    fit(host, reference, read_exchange(host, reference, first),
        read_exchange(host, reference, last));
}

static void set_clocks(GPtrArray *members)
{
    for (unsigned i = 0; i < members->len; i++) {
        struct ppw_member *member = members->pdata[i];
        const struct ppw_host *host = member->host;
        bool ticks_are_ns = member->spool->head.ticks_are_ns;

        member->process.origin_ticks = ticks_are_ns ? (uint64_t)host->first.ns : host->first.ticks;
        member->process.origin_ns = host->origin_ns;
        member->process.ns_per_tick = host->scale * (ticks_are_ns ? 1 : ns_per_tick(host));
        member->process.shifts = (const struct ppw_clock_shift *)host->shifts->data;
        member->process.shift_count = host->shifts->len;
    }
}

struct ppw_clocks *ppw_clocks_new(GPtrArray *members, const struct ppw_pack_options *options)
{
    struct ppw_clocks *clocks = g_new0(struct ppw_clocks, 1);

    clocks->hosts = g_ptr_array_new_with_free_func(free_host);
    clocks->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < members->len; i++)
        add_member(clocks, members->pdata[i]);
    for (size_t i = 0; i < options->folder_count; i++)
        add_folder(clocks, &options->folders[i]);
    for (unsigned i = 0; i < clocks->hosts->len; i++)
        place(clocks, clocks->hosts->pdata[i]);
    set_clocks(members);
    if (clocks->hosts->len > 1) {
        ppw_messages *messages = ppw_messages_between_hosts(members, &clocks->failure);

        ppw_message_order_repair(clocks, messages);
        ppw_messages_free(messages);
        set_clocks(members);
    }
    return clocks;
}
