#include "format/pack/pack.h"

#include "format/pack/arrays.h"
#include "format/pack/chunks.h"
#include "format/pack/costs.h"
#include "format/pack/exchanges.h"
#include "format/pack/far_spools.h"
#include "format/pack/job_report.h"
#include "format/pack/journal.h"
#include "format/pack/meters.h"
#include "format/pack/notices.h"
#include "format/pack/provenance.h"
#include "format/pack/resources.h"
#include "format/pack/runtimes.h"
#include "format/wire/settings.h"

#include <string.h>

/* A recorder's cost above this share of the CPU time, and this long, is a notice. */
#define THREAD_START_NS 1000000 /* of CPU time: more than merely starting and ending takes */
#define NOTABLE_COST_SHARE 0.05
#define NOTABLE_COST_NS 10000000

struct ppw_pack {
    struct ppw_pack_options options;
    GPtrArray *members;
    ppw_far_spools *far; /* NULL without a crew */
    struct ppw_clocks *clocks;
    const struct ppw_member *program;
    char *program_name;
    struct ppw_summary summary;
    int64_t cost_ns, cpu_ns;
    unsigned stillborn; /* spools that never got their head */
    GArray *notices;
};

struct packing {
    ppw_pack *pack;
    ppw_writer *writer;
    struct ppw_catalog *catalog;
    struct ppw_ledger *ledger;
    struct ppw_deflater *deflater;
    struct ppw_exchanges *exchanges;
    struct ppw_arrays *arrays;
    struct ppw_meters *meters;
};

GQuark ppw_pack_error_quark(void)
{
    return g_quark_from_static_string("ppw_pack_error");
}

char **ppw_pack_list_spools(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, PPW_SPOOL_SUFFIX))
            g_strv_builder_add(names, name);
    return listing ? g_strv_builder_end(names) : NULL;
}

static bool read_folder(const struct ppw_pack_folder *folder, bool is_live, ppw_far_spools *far,
                        GPtrArray *spools, unsigned *stillborn, GError **error)
{
    g_auto(GStrv) names = folder->readers ? g_strdupv(folder->readers->spools)
                                          : ppw_pack_list_spools(folder->path, error);

    for (size_t i = 0; names && names[i]; i++) {
        g_autofree char *path = g_build_filename(folder->path, names[i], NULL);
        struct ppw_spool *spool =
            folder->readers ? ppw_far_spools_take(far, path) : ppw_spool_open(path, is_live);

        if (is_live && (!spool || !spool->threads->len)) { /* it is just starting */
            ppw_spool_free(spool);
        } else if (spool) {
            spool->is_gathered = folder->is_gathered;
            g_ptr_array_add(spools, spool);
        } else {
            ++*stillborn;
        }
    }
    return names && ppw_far_spools_check(far, error);
}

static const char *executable_of(const struct ppw_member *member)
{
    return ppw_spool_string(member->spool, member->spool->head.executable);
}

static void summarise(ppw_pack *pack)
{
    struct ppw_summary *summary = &pack->summary;
    uint32_t size = ppw_roster_size(pack->members);

    summary->nodes = pack->options.nodes ? pack->options.nodes : size;
    pack->program = pack->members->pdata[0];
    for (unsigned i = 0; i < pack->members->len; i++) {
        const struct ppw_member *member = pack->members->pdata[i];
        const struct ppw_spool *spool = member->spool;

        /* The first that ppwcc built, else the busiest. */
        if (!pack->program->spool->head.is_instrumented &&
            (spool->head.is_instrumented || member->cpu_ns > pack->program->cpu_ns))
            pack->program = member;
        summary->wall_ns = MAX(summary->wall_ns, member->process.end_ns);
        summary->has_trace |= spool->head.has_trace;
        pack->cpu_ns += member->cpu_ns;
        for (unsigned t = 0; t < spool->threads->len; t++) {
            const struct ppw_spool_thread *thread = ppw_spool_thread(spool, t);

            pack->cost_ns += ppw_member_duration_ns(
                member,
                (int64_t)((thread->events * spool->head.event_cost + thread->recorder_cost) /
                          PPW_SPOOL_COST_PER_TICK));
        }
    }
    pack->program_name = g_path_get_basename(
        ppw_spool_string(pack->program->spool, pack->program->spool->head.invoked));
}

static void share_trace_bytes(const ppw_pack *pack)
{
    struct ppw_member *const *members = (struct ppw_member *const *)pack->members->pdata;
    uint64_t sharers = 0;

    for (unsigned i = 0; i < pack->members->len; i++)
        for (unsigned t = 0; t < members[i]->spool->threads->len; t++)
            sharers += ppw_spool_thread(members[i]->spool, t)->last_chunk != 0;
    for (unsigned i = 0; pack->options.trace_bytes && i < pack->members->len; i++)
        members[i]->spool->trace_bytes = pack->options.trace_bytes / MAX(sharers, 1) + 1;
}

ppw_pack *ppw_pack_open(const struct ppw_pack_options *options, GError **error)
{
    g_autoptr(GPtrArray) spools = g_ptr_array_new_with_free_func((GDestroyNotify)ppw_spool_free);
    g_autoptr(ppw_far_spools) far = NULL;
    unsigned stillborn = 0;

    if (ppw_crew_helpers() && !(far = ppw_far_spools_new(options, error)))
        return NULL;
    for (size_t i = 0; i < options->folder_count; i++)
        if (!read_folder(&options->folders[i], options->is_live, far, spools, &stillborn, error))
            return NULL;
    if (!spools->len) {
        g_set_error(error, PPW_PACK_ERROR, PPW_PACK_ERROR_EMPTY, "no process recorded anything");
        return NULL;
    }

    ppw_pack *pack = g_new0(ppw_pack, 1);

    g_ptr_array_set_free_func(spools, NULL);
    pack->options = *options;
    pack->far = g_steal_pointer(&far);
    pack->stillborn = stillborn;
    pack->members = ppw_roster_new(spools, options, &pack->clocks);
    pack->notices = ppw_notices_new();
    if (pack->clocks->failure) {
        g_propagate_error(error, g_steal_pointer(&pack->clocks->failure));
        ppw_pack_free(pack);
        return NULL;
    }
    summarise(pack);
    share_trace_bytes(pack);
    return pack;
}

void ppw_pack_free(ppw_pack *pack)
{
    if (!pack)
        return;
    ppw_far_spools_free(pack->far);
    g_ptr_array_unref(pack->members);
    ppw_clocks_free(pack->clocks);
    g_array_unref(pack->notices);
    g_free(pack->program_name);
    g_free(pack);
}

const char *ppw_pack_program(const ppw_pack *pack)
{
    return pack->program_name;
}

const struct ppw_summary *ppw_pack_summary(const ppw_pack *pack)
{
    return &pack->summary;
}

uint32_t ppw_pack_missing_ranks(const ppw_pack *pack)
{
    return ppw_roster_missing_ranks(pack->members);
}

double ppw_pack_recorder_share(const ppw_pack *pack)
{
    return MIN((double)pack->cost_ns / (double)(MAX(pack->cpu_ns, pack->summary.wall_ns) + 1), 1);
}

const struct ppw_run_notice *ppw_pack_losses(const ppw_pack *pack, size_t *count)
{
    *count = pack->notices->len;
    return (const struct ppw_run_notice *)pack->notices->data;
}

static void write_thread(struct packing *packing, uint32_t process, const struct ppw_member *member,
                         unsigned index)
{
    const struct ppw_spool_thread *thread = ppw_spool_thread(member->spool, index);
    char name[sizeof thread->name];
    struct ppw_location location = {
        .process = process,
        .thread = thread->number,
        .node = ppw_member_thread_node(member, thread),
        .name = name,
        .start_ns = ppw_member_ns(member, thread->start_ticks),
        .end_ns = ppw_member_ns(member, ppw_member_thread_end(member, thread)),
        .cpu_ns = thread->cpu_ns > 0 ? thread->cpu_ns : PPW_UNKNOWN,
        .events = (int64_t)thread->events,
        .working = member->working[index],
    };

    if (member->spool->far.all)
        ppw_far_spool_take_turn(member->spool);

    const GArray *costs =
        ppw_ledger_add_thread(packing->ledger, member, thread, &location.last_path);

    if (!costs)
        return;
    g_strlcpy(name, thread->name, sizeof name);
    g_strchomp(name);

    uint32_t id = ppw_writer_add_location(packing->writer, &location);

    ppw_writer_add_costs(packing->writer, id, (const struct ppw_cost *)costs->data, costs->len);
    ppw_exchanges_add_thread(packing->exchanges, thread, id, location.node,
                             ppw_ledger_counters(packing->ledger));
    if (ppw_ledger_is_waiting(packing->ledger))
        ppw_exchanges_add_waiting(packing->exchanges, id, &thread->waiting);
    ppw_resources_write_files(packing->writer, member, id, ppw_ledger_counters(packing->ledger));
    ppw_meters_add_thread(packing->meters, id, &location, thread->end_ticks != 0,
                          ppw_ledger_counters(packing->ledger));
    ppw_arrays_add_thread(packing->arrays, member->spool, location.node,
                          ppw_ledger_counters(packing->ledger));

    uint32_t closing = ppw_chunks_copy(packing->writer, id, member, thread, packing->deflater);

    location.events += closing;
    if (closing)
        ppw_writer_update_location(packing->writer, id, &location);
    packing->pack->summary.events += location.events;
}

/* A runtime's own thread that mostly sleeps would top the profile with time that cost nothing. */
static bool is_idle_helper(const struct ppw_member *member, const struct ppw_spool_thread *thread)
{
    int64_t life_ns = ppw_member_ns(member, ppw_member_thread_end(member, thread)) -
                      ppw_member_ns(member, thread->start_ticks);

    return thread->is_helper && !thread->is_instrumented &&
           thread->cpu_ns < MAX(life_ns / 10, THREAD_START_NS) &&
           thread->cpu_ns <= ppw_spool_thread(member->spool, 0)->cpu_ns / 2;
}

static void announce_turns(const struct ppw_member *member)
{
    const struct ppw_spool *spool = member->spool;

    ppw_far_spool_announce(member, NULL);
    for (unsigned i = 0; i < spool->threads->len; i++)
        if (!is_idle_helper(member, ppw_spool_thread(spool, i)))
            ppw_far_spool_announce(member, ppw_spool_thread(spool, i));
}

/* A spool that a helper reads has its sites here only for this moment. */
static uint32_t *add_sites(struct ppw_catalog *catalog, struct ppw_spool *spool)
{
    if (!spool->far.all)
        return ppw_catalog_add_sites(catalog, spool);
    ppw_far_spool_take_turn(spool);
    ppw_spool_load_table(spool, PPW_SPOOL_SITES);

    uint32_t *sites = ppw_catalog_add_sites(catalog, spool);

    g_clear_pointer(&spool->tables[PPW_SPOOL_SITES], g_free);
    return sites;
}

static void write_member(struct packing *packing, struct ppw_member *member)
{
    struct ppw_spool *spool = member->spool;
    uint32_t *sites = add_sites(packing->catalog, spool);

    member->process.sites = sites;
    member->process.site_count = (uint32_t)spool->head.tables[PPW_SPOOL_SITES].count;
    ppw_exchanges_begin(packing->exchanges, member);
    ppw_meters_begin(packing->meters, member);

    uint32_t process = ppw_writer_add_process(packing->writer, &member->process);

    ppw_spool_attach(spool);
    for (unsigned i = 0; i < spool->threads->len; i++)
        if (!is_idle_helper(member, ppw_spool_thread(spool, i)))
            write_thread(packing, process, member, i);
    ppw_spool_detach(spool);
    ppw_resources_write_heap(packing->catalog, member, process);
    ppw_exchanges_end(packing->exchanges);
    ppw_meters_end(packing->meters);
    member->process.sites = NULL;
    g_free(sites);
    if (spool->is_damaged) {
        ppw_notices_add(packing->pack->notices, "damaged_spool",
                        "Part of what process %d recorded was unreadable and is missing.",
                        spool->head.pid);
        packing->pack->summary.complete = false;
    }
}

static void write_facts(const ppw_pack *pack, ppw_writer *writer)
{
    const struct ppw_spool_head *head = &pack->program->spool->head;
    char cost[32], sampling[64] = "off";

    g_snprintf(cost, sizeof cost, "%" G_GINT64_FORMAT, pack->cost_ns);
    if (head->sample_period_ns && head->samples_by_timer)
        g_strlcpy(sampling, "CPU timer, at most at the kernel's tick rate", sizeof sampling);
    else if (head->sample_period_ns)
        g_snprintf(sampling, sizeof sampling, "%.0f Hz", 1e9 / head->sample_period_ns);

    const struct ppw_fact facts[] = {
        { "program", pack->program_name },
        { "clock", head->ticks_are_ns ? "CLOCK_MONOTONIC" : "processor counter" },
        { "sampling", sampling },
        { "recorder_cost_ns", cost },
    };

    for (size_t i = 0; i < pack->options.fact_count; i++)
        ppw_writer_add_fact(writer, &pack->options.facts[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        ppw_writer_add_fact(writer, &facts[i]);
}

static void write_notices(const ppw_pack *pack, ppw_writer *writer)
{
    double share = ppw_pack_recorder_share(pack);
    char cost[128];

    g_snprintf(cost, sizeof cost,
               "Recording took about %.0f%% of the time, so functions with many calls look slower "
               "than they are.",
               100 * share);
    if (share > NOTABLE_COST_SHARE && pack->cost_ns > NOTABLE_COST_NS)
        ppw_writer_add_notice(writer, &(struct ppw_run_notice){ "recorder_cost", cost });
    for (size_t i = 0; i < pack->options.notice_count; i++)
        ppw_writer_add_notice(writer, &pack->options.notices[i]);
    for (unsigned i = 0; i < pack->notices->len; i++)
        ppw_writer_add_notice(writer, &g_array_index(pack->notices, struct ppw_run_notice, i));
}

bool ppw_pack_write(ppw_pack *pack, const char *path, bool replace, GError **error)
{
    g_autoptr(ppw_writer) writer =
        ppw_writer_new_staged(path, pack->options.staging_name, replace, error);

    if (!writer)
        return false;

    struct packing packing = { pack,
                               writer,
                               ppw_catalog_new(writer, pack->notices),
                               NULL,
                               g_new0(struct ppw_deflater, 1),
                               ppw_exchanges_new(writer),
                               NULL,
                               NULL };

    g_array_set_size(pack->notices, 0);
    pack->summary.events = 0;
    pack->summary.complete =
        !ppw_notices_add_troubles(pack->notices, pack->members) && !pack->options.notice_count;
    if (!pack->options.is_live && ppw_job_report_ranks(pack->notices, pack->members))
        pack->summary.complete = false;
    if (pack->stillborn) {
        ppw_notices_add(pack->notices, "lost_processes",
                        "Some processes are missing: they found no disk space to record into, or "
                        "were killed as they started (processes: %u).",
                        pack->stillborn);
        pack->summary.complete = false;
    }
    packing.ledger = ppw_ledger_new(packing.catalog);
    packing.arrays = ppw_arrays_new(packing.catalog);
    packing.meters = ppw_meters_new(packing.catalog, pack->members);
    write_facts(pack, writer);
    ppw_resources_write_facts(writer, pack->members);
    ppw_job_report_clocks(writer, pack->notices, pack->clocks, pack->members, &pack->summary);
    for (unsigned i = 0; i < pack->members->len; i++)
        if (((struct ppw_member *)pack->members->pdata[i])->spool->far.all)
            announce_turns(pack->members->pdata[i]);
    for (unsigned i = 0; i < pack->members->len; i++)
        write_member(&packing, pack->members->pdata[i]);
    ppw_arrays_finish(packing.arrays);
    ppw_meters_finish(packing.meters);
    ppw_ledger_write_lines(packing.ledger);
    ppw_provenance_write(packing.catalog, executable_of(pack->program));
    ppw_catalog_finish(packing.catalog);
    ppw_runtimes_describe(packing.catalog, pack->members);
    ppw_notices_add_trace(pack->notices, pack->members);
    write_notices(pack, writer);

    bool is_written =
        !pack->options.journal ||
        ppw_journal_write(pack->options.journal, writer, pack->members, &pack->summary, error);

    ppw_writer_set_summary(writer, &pack->summary);
    g_free(packing.deflater);
    ppw_exchanges_free(packing.exchanges);
    ppw_ledger_free(packing.ledger);
    ppw_catalog_free(packing.catalog);
    return is_written && ppw_far_spools_check(pack->far, error) && ppw_writer_commit(writer, error);
}
