#include "format/pack/runtimes.h"

#include "format/pack/notices.h"
#include "format/pack/roster.h"

enum library {
    OPENMP,
    MPI,
    SHMEM,
    LIBRARIES
};

/* Functions that only the library itself has. A program's own MPI_Init is a stub or a layer. */
static const char *const marks[LIBRARIES][2] = {
    [OPENMP] = { "gomp_team_start", "__kmp_fork_call" },
    [MPI] = { "PMPI_Init", "PMPI_Init_thread" },
    [SHMEM] = { "shmem_init", "shmem_init_thread" },
};

static void search_executable(struct ppw_catalog *catalog, const char *path, bool *is_linked_in)
{
    unsigned id = 0;

    while (id < catalog->modules->len && !g_str_equal(PPW_CATALOG_MODULE(catalog, id)->path, path))
        id++;

    /* No event or sample need have been in it. */
    bool is_known = id < catalog->modules->len;
    g_autoptr(ppw_symbols) own = is_known ? NULL : ppw_symbols_open(path, NULL, NULL);
    ppw_symbols *symbols = is_known ? ppw_catalog_symbols(catalog, id) : own;

    for (int library = 0; symbols && library < LIBRARIES; library++)
        is_linked_in[library] |= ppw_symbols_define(symbols, marks[library][0]) ||
                                 ppw_symbols_define(symbols, marks[library][1]);
}

static bool has_operation(const struct ppw_catalog *catalog, const char *prefix)
{
    for (unsigned id = 0; id < catalog->regions->len; id++) {
        const struct ppw_region *region = PPW_CATALOG_REGION(catalog, id);

        if (region->kind == PPW_REGION_OPERATION && g_str_has_prefix(region->name, prefix))
            return true;
    }
    return false;
}

static void describe_openmp(struct ppw_catalog *catalog, const GPtrArray *members,
                            bool is_linked_in)
{
    static const char *const ways[] = {
        [PPW_OPENMP_BY_OMPT] = "OMPT",
        [PPW_OPENMP_BY_LIBGOMP] = "libgomp's calls",
        [PPW_OPENMP_BY_OMPT | PPW_OPENMP_BY_LIBGOMP] = "OMPT and libgomp's calls",
    };
    const char *cause = NULL;
    uint32_t used = 0;

    for (unsigned i = 0; i < members->len; i++)
        used |= ((const struct ppw_member *)members->pdata[i])->spool->head.openmp;
    used %= G_N_ELEMENTS(ways);
    for (unsigned i = 0; !used && i < catalog->modules->len; i++)
        if (ppw_is_openmp_runtime(PPW_CATALOG_MODULE(catalog, i)->path))
            cause = "The runtime had another OMPT tool, or OMP_TOOL was disabled";
    if (!used && is_linked_in)
        cause = "The runtime is linked into the executable; link it dynamically, or link with "
                "ppwcc -static -fopenmp";
    if (used || cause)
        ppw_writer_add_fact(catalog->writer,
                            &(struct ppw_fact){ "openmp", used ? ways[used] : "not recorded" });
    if (cause)
        ppw_notices_add(catalog->notices, "openmp_unrecorded",
                        "OpenMP's constructs were not recorded, so a thread's waiting may count as "
                        "computing. %s.",
                        cause);
}

static void add_static_notice(struct ppw_catalog *catalog, const char *id, const char *library)
{
    ppw_notices_add(catalog->notices, id,
                    "%s is linked into the executable, so its calls and transfers were not "
                    "recorded, and waiting in it counts as computing. Link it dynamically.",
                    library);
}

void ppw_runtimes_describe(struct ppw_catalog *catalog, const GPtrArray *members)
{
    g_autoptr(GHashTable) searched = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_linked_in[LIBRARIES] = { false };

    for (unsigned i = 0; i < members->len; i++) {
        const struct ppw_spool *spool = ((const struct ppw_member *)members->pdata[i])->spool;
        const char *path = ppw_spool_string(spool, spool->head.executable);

        if (g_hash_table_add(searched, (char *)path))
            search_executable(catalog, path, is_linked_in);
    }
    describe_openmp(catalog, members, is_linked_in[OPENMP]);
    if (is_linked_in[MPI] && !has_operation(catalog, "MPI_"))
        add_static_notice(catalog, "static_mpi", "MPI");
    if (is_linked_in[SHMEM] && !has_operation(catalog, "shmem_"))
        add_static_notice(catalog, "static_shmem", "OpenSHMEM");
}
