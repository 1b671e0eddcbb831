#include "format/pack/job_report.h"

#include "format/pack/notices.h"

#include <inttypes.h>

/* An error is a notice above this in a trace, and above this share of the run's time. */
#define NOTABLE_ERROR_NS 100000
#define NOTABLE_ERROR_SHARE 0.01
#define MAX_RANGES_NAMED 32

struct naming {
    GString *text;
    unsigned ranges;
    uint64_t count;
};

static void name_range(struct naming *naming, int64_t first, int64_t last)
{
    if (first > last)
        return;
    naming->count += (uint64_t)(last - first + 1);
    if (naming->ranges++ == MAX_RANGES_NAMED)
        g_string_append(naming->text, " and more");
    if (naming->ranges > MAX_RANGES_NAMED)
        return;
    g_string_append_printf(naming->text, "%s%" PRId64, naming->text->len ? ", " : "", first);
    if (last > first)
        g_string_append_printf(naming->text, "-%" PRId64, last);
}

static char *finish_naming(struct naming *naming)
{
    g_string_prepend(naming->text, naming->count == 1 ? "rank " : "ranks ");
    return g_string_free(naming->text, !naming->count);
}

char *ppw_job_name_ranks(const GPtrArray *members, bool (*test)(const struct ppw_member *))
{
    struct naming naming = { .text = g_string_new(NULL) };
    int64_t first = 0, last = -1;

    for (unsigned i = 0; i < members->len; i++) {
        const struct ppw_member *member = members->pdata[i];

        if (member->process.rank < 0 || !test(member))
            continue;
        if (member->process.rank > last + 1) {
            name_range(&naming, first, last);
            first = member->process.rank;
        }
        last = member->process.rank;
    }
    name_range(&naming, first, last);
    return finish_naming(&naming);
}

static char *name_missing_ranks(const GPtrArray *members, uint32_t ranks)
{
    struct naming naming = { .text = g_string_new(NULL) };
    int64_t next = 0;

    for (unsigned i = 0; i < members->len; i++) {
        int64_t rank = ((const struct ppw_member *)members->pdata[i])->process.rank;

        name_range(&naming, next, MIN(rank, ranks) - 1);
        next = MAX(next, rank + 1);
    }
    name_range(&naming, next, (int64_t)ranks - 1);
    return finish_naming(&naming);
}

static bool is_gathered(const struct ppw_member *member)
{
    return member->spool->is_gathered;
}

bool ppw_job_report_ranks(GArray *notices, const GPtrArray *members)
{
    uint32_t ranks = ppw_roster_job_size(members), absent = ppw_roster_missing_ranks(members);
    g_autofree char *missing = name_missing_ranks(members, ranks);
    g_autofree char *gathered = ppw_job_name_ranks(members, is_gathered);

    if (missing)
        ppw_notices_add(notices, "missing_ranks",
                        "Only %u of the job's %u ranks were recorded into this file; it lacks %s.",
                        ranks - absent, ranks, missing);
    if (gathered)
        ppw_notices_add(notices, "gathered",
                        "The record of %s ends at the start of MPI_Finalize, where it was sent "
                        "from hosts that do not share the output's folder.",
                        gathered);
    return missing != NULL;
}

static const char *const alignment_names[] = {
    [PPW_ALIGNED_BY_CALENDAR] = "by the calendar",
    [PPW_ALIGNED_BY_MESSAGES] = "by the order of messages",
    [PPW_ALIGNED_AT_START] = "at the start only",
    [PPW_ALIGNED_AT_BOTH_ENDS] = "at the start and the end",
    [PPW_ALIGNED_REFERENCE] = "the reference",
};

G_GNUC_PRINTF(3, 4)
static void add_fact(ppw_writer *writer, const char *key, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ppw_writer_add_fact(writer, &(struct ppw_fact){ key, value });
}

static void describe_host(ppw_writer *writer, const struct ppw_host *host)
{
    g_autofree char *key = g_strconcat("clock.", host->name, NULL);

    add_fact(writer, key,
             "%s; its calendar %+" PRId64 " ns, its rate %+" PRId64 " ppb, shifted by %" PRId64
             " ns",
             alignment_names[host->alignment], host->origin_ns - host->first.ns - host->calendar_ns,
             (int64_t)((host->scale - 1) * 1e9), ppw_host_shift_ns(host));
}

/* Over the hosts of the run's processes. */
struct verdict {
    enum ppw_alignment worst;
    int64_t errors_ns[2]; /* the two largest */
    int64_t shift_ns;
};

static void weigh(struct verdict *verdict, const struct ppw_host *host)
{
    verdict->worst = MIN(verdict->worst, host->alignment);
    verdict->errors_ns[1] = MAX(verdict->errors_ns[1], MIN(verdict->errors_ns[0], host->error_ns));
    verdict->errors_ns[0] = MAX(verdict->errors_ns[0], host->error_ns);
    verdict->shift_ns = MAX(verdict->shift_ns, ppw_host_shift_ns(host));
}

static void report_error(ppw_writer *writer, GArray *notices, const struct verdict *verdict,
                         const struct ppw_summary *summary)
{
    int64_t error_ns = verdict->errors_ns[0] + verdict->errors_ns[1] + verdict->shift_ns;
    bool has_both_ends = verdict->worst >= PPW_ALIGNED_AT_BOTH_ENDS;

    add_fact(writer, "clock_alignment", "%s", alignment_names[verdict->worst]);
    if (verdict->worst == PPW_ALIGNED_BY_CALENDAR) {
        ppw_notices_add(notices, "clock_error",
                        "Some hosts' clocks were aligned only by their calendars, so the wall time "
                        "and times between hosts are off by as much as those are.");
        return;
    }
    add_fact(writer, "clock_error_ns", "%" PRId64, error_ns);
    if (!has_both_ends || (summary->has_trace && error_ns > NOTABLE_ERROR_NS) ||
        (double)error_ns > NOTABLE_ERROR_SHARE * (double)summary->wall_ns)
        ppw_notices_add(notices, "clock_error",
                        "The hosts' clocks were aligned %s. Times on different hosts agree to "
                        "within %" PRId64 " microseconds%s.",
                        alignment_names[verdict->worst], (error_ns + 999) / 1000,
                        has_both_ends ? "" : ", if they drift by at most 100 parts in a million");
}

void ppw_job_report_clocks(ppw_writer *writer, GArray *notices, const struct ppw_clocks *clocks,
                           const GPtrArray *members, const struct ppw_summary *summary)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    struct verdict verdict = { .worst = PPW_ALIGNED_AT_BOTH_ENDS };

    for (unsigned i = 0; i < members->len; i++) {
        struct ppw_host *host = ((const struct ppw_member *)members->pdata[i])->host;

        if (g_hash_table_add(seen, host)) {
            g_ptr_array_add(hosts, host);
            weigh(&verdict, host);
        }
    }
    if (hosts->len < 2)
        return;
    add_fact(writer, "hosts", "%u", hosts->len);
    report_error(writer, notices, &verdict, summary);
    for (unsigned i = 0; i < hosts->len; i++)
        describe_host(writer, hosts->pdata[i]);
    if (verdict.shift_ns)
        ppw_notices_add(notices, "clock_repaired",
                        "Hosts' clocks were put forward by up to %" PRId64 " ns, so that no "
                        "message arrives before it leaves (messages that did: %" PRIu64 ").",
                        verdict.shift_ns, clocks->repaired);
    if (clocks->unrepaired)
        ppw_notices_add(notices, "message_order",
                        "Some messages still seem to arrive before they leave, by more than clocks "
                        "can explain. Their other ends may not have been recorded (messages: "
                        "%" PRIu64 ").",
                        clocks->unrepaired);
}
