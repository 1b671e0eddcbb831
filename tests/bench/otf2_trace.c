/* otf2-trace FOLDER functions|halo|counters RANKS BYTES: writes an archive of about that size, as
 * Score-P would. Calls follow a random walk, and their times have a clock's noise. */
#include <glib.h>
#include <otf2/otf2.h>
#include <stdio.h>

#define TICKS_A_SECOND 2400000000u
#define OFFSET UINT64_C(7000000000000000)
#define FUNCTIONS 200
#define COUNTERS 2
#define NEIGHBOURS 4

enum region {
    ISEND = FUNCTIONS,
    IRECV,
    WAITALL,
    ALLREDUCE,
    REGIONS
};

struct rank {
    OTF2_EvtWriter *out;
    GRand *random;
    uint32_t id, count;
    bool has_counters;
    uint64_t now, requests;
    OTF2_MetricValue totals[COUNTERS];
};

static uint64_t tick(struct rank *rank)
{
    return rank->now += 100 + g_rand_int_range(rank->random, 0, 400);
}

static void cross(struct rank *rank, typeof(OTF2_EvtWriter_Enter) *write, uint32_t region)
{
    static const OTF2_Type types[COUNTERS] = { OTF2_TYPE_UINT64, OTF2_TYPE_UINT64 };

    tick(rank);
    for (int i = 0; rank->has_counters && i < COUNTERS; i++)
        rank->totals[i].unsigned_int += g_rand_int_range(rank->random, 0, i ? 20 : 1000);
    if (rank->has_counters)
        OTF2_EvtWriter_Metric(rank->out, NULL, rank->now, 0, COUNTERS, types, rank->totals);
    write(rank->out, NULL, rank->now, region);
}

/* Each function calls one of three others. */
static void compute(struct rank *rank, int calls)
{
    uint32_t stack[5] = { 0 };

    for (int call = 0; call < calls; call += 4) {
        for (int depth = 1; depth <= 4; depth++) {
            stack[depth] =
                (stack[depth - 1] * 3 + g_rand_int_range(rank->random, 1, 4)) % FUNCTIONS;
            cross(rank, OTF2_EvtWriter_Enter, stack[depth]);
        }
        for (int depth = 4; depth >= 1; depth--)
            cross(rank, OTF2_EvtWriter_Leave, stack[depth]);
    }
}

static uint32_t neighbour(const struct rank *rank, int which, int sign)
{
    return (rank->id + NEIGHBOURS * rank->count + sign * (which + 1)) % rank->count;
}

static void exchange(struct rank *rank)
{
    uint64_t first = rank->requests;

    for (int i = 0; i < NEIGHBOURS; i++) {
        cross(rank, OTF2_EvtWriter_Enter, IRECV);
        OTF2_EvtWriter_MpiIrecvRequest(rank->out, NULL, tick(rank), rank->requests++);
        cross(rank, OTF2_EvtWriter_Leave, IRECV);
        cross(rank, OTF2_EvtWriter_Enter, ISEND);
        OTF2_EvtWriter_MpiIsend(rank->out, NULL, tick(rank), neighbour(rank, i, 1), 0, i, 8192,
                                rank->requests++);
        cross(rank, OTF2_EvtWriter_Leave, ISEND);
    }
    cross(rank, OTF2_EvtWriter_Enter, WAITALL);
    for (int i = 0; i < NEIGHBOURS; i++) {
        OTF2_EvtWriter_MpiIrecv(rank->out, NULL, tick(rank), neighbour(rank, i, -1), 0, i, 8192,
                                first++);
        OTF2_EvtWriter_MpiIsendComplete(rank->out, NULL, tick(rank), first++);
    }
    cross(rank, OTF2_EvtWriter_Leave, WAITALL);
    cross(rank, OTF2_EvtWriter_Enter, ALLREDUCE);
    OTF2_EvtWriter_MpiCollectiveBegin(rank->out, NULL, rank->now);
    OTF2_EvtWriter_MpiCollectiveEnd(rank->out, NULL, tick(rank), OTF2_COLLECTIVE_OP_ALLREDUCE, 0,
                                    OTF2_COLLECTIVE_ROOT_NONE, 8, 8);
    cross(rank, OTF2_EvtWriter_Leave, ALLREDUCE);
}

static void define(OTF2_GlobalDefWriter *out, const uint64_t *events, uint32_t ranks, uint64_t end)
{
    static const char *const calls[] = { "MPI_Isend", "MPI_Irecv", "MPI_Waitall", "MPI_Allreduce" };
    g_autofree uint64_t *all = g_new(uint64_t, ranks);

    OTF2_GlobalDefWriter_WriteClockProperties(out, TICKS_A_SECOND, OFFSET, end - OFFSET,
                                              OTF2_UNDEFINED_TIMESTAMP);
    for (uint32_t i = 0; i < REGIONS; i++) {
        g_autofree char *name = g_strdup_printf("f%u", i);

        OTF2_GlobalDefWriter_WriteString(out, i, i < FUNCTIONS ? name : calls[i - FUNCTIONS]);
        OTF2_GlobalDefWriter_WriteRegion(out, i, i, i, i, OTF2_REGION_ROLE_FUNCTION,
                                         i < FUNCTIONS ? OTF2_PARADIGM_COMPILER : OTF2_PARADIGM_MPI,
                                         0, OTF2_UNDEFINED_STRING, 0, 0);
    }
    OTF2_GlobalDefWriter_WriteAttribute(out, 0, 0, 0, OTF2_TYPE_SOURCE_CODE_LOCATION);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 0, 0, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < ranks; i++) {
        all[i] = i;
        OTF2_GlobalDefWriter_WriteLocationGroup(out, i, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(out, i, 0, OTF2_LOCATION_TYPE_CPU_THREAD, events[i], i);
    }
    for (uint32_t i = 0; i < 2; i++)
        OTF2_GlobalDefWriter_WriteGroup(out, i, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS + i,
                                        OTF2_PARADIGM_MPI, 0, ranks, all);
    OTF2_GlobalDefWriter_WriteComm(out, 0, 0, 1, OTF2_UNDEFINED_COMM, 0);
    for (uint32_t i = 0; i < COUNTERS; i++)
        OTF2_GlobalDefWriter_WriteMetricMember(out, i, i, i, OTF2_METRIC_TYPE_PAPI,
                                               OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64,
                                               OTF2_BASE_DECIMAL, 0, 0);
    OTF2_GlobalDefWriter_WriteMetricClass(out, 0, COUNTERS, (const uint32_t[]){ 0, 1 },
                                          OTF2_METRIC_SYNCHRONOUS_STRICT, OTF2_RECORDER_KIND_CPU);
}

static OTF2_FlushType flush(G_GNUC_UNUSED void *data, G_GNUC_UNUSED OTF2_FileType type,
                            G_GNUC_UNUSED OTF2_LocationRef location, G_GNUC_UNUSED void *caller,
                            G_GNUC_UNUSED bool is_final)
{
    return OTF2_FLUSH;
}

int main(int count, char **words)
{
    static const OTF2_FlushCallbacks flushing = { flush, NULL };

    if (count != 5) {
        fputs("usage: otf2-trace FOLDER functions|halo|counters RANKS BYTES\n", stderr);
        return 2;
    }

    bool is_halo = g_str_equal(words[2], "halo"), has_counters = g_str_equal(words[2], "counters");
    uint32_t ranks = g_ascii_strtoull(words[3], NULL, 10);
    uint64_t round_bytes = is_halo ? 660 : has_counters ? 28000 : 12500;
    uint64_t rounds = g_ascii_strtoull(words[4], NULL, 10) / ranks / round_bytes + 1, end = OFFSET;
    uint64_t *events = g_new(uint64_t, ranks);
    OTF2_Archive *archive = OTF2_Archive_Open(words[1], "traces", OTF2_FILEMODE_WRITE, 1 << 20,
                                              1 << 18, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);

    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t i = 0; i < ranks; i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(i);
        struct rank rank = {
            OTF2_Archive_GetEvtWriter(archive, i), random, i, ranks, has_counters, .now = OFFSET
        };

        for (uint64_t round = 0; round < rounds; round++) {
            compute(&rank, is_halo ? 4 : 500);
            exchange(&rank);
        }
        end = MAX(end, rank.now);
        OTF2_EvtWriter_GetNumberOfEvents(rank.out, &events[i]);
        OTF2_Archive_CloseEvtWriter(archive, rank.out);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, i));
    }
    define(OTF2_Archive_GetGlobalDefWriter(archive), events, ranks, end);
    g_free(events);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
