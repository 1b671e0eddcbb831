/* Loads the launcher's MPI, and makes sure that all ranks run the same build. */
#include "format/crew/muster.h"

#include "config.h"
#include "format/crew/crew_private.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>

/* The same in every release, so that one can tell of another. */
struct greeting {
    char host[128], version[64], build[128];
};

static const struct launcher {
    const char *variable; /* that it gives each rank */
    bool holds_size;
    const char *mpi;
} launchers[] = {
    { "OMPI_COMM_WORLD_SIZE", true, "openmpi" },
    { "PMI_SIZE", true, "mpich" },
    { "PMIX_RANK", false, "openmpi" },
};

static const struct ppw_link *mpi;

#define fail(error, ...) (g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, __VA_ARGS__), false)

static void read_build_id(const char *notes, size_t size, size_t alignment, GString *id)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size; at += -at % alignment) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);

        at += sizeof *note + note->n_namesz;
        at += -at % alignment;
        for (size_t i = 0; note->n_type == NT_GNU_BUILD_ID && i < note->n_descsz; i++)
            g_string_append_printf(id, "%02x", (uint8_t)notes[at + i]);
        at += note->n_descsz;
    }
}

/* The program itself comes first. */
static int find_build_id(struct dl_phdr_info *module, G_GNUC_UNUSED size_t size, void *id)
{
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++)
        if (part->p_type == PT_NOTE)
            read_build_id((const char *)(module->dlpi_addr + part->p_vaddr), part->p_memsz,
                          MAX(part->p_align, 4), id);
    return true;
}

static struct greeting own_greeting(void)
{
    g_autoptr(GString) id = g_string_new(NULL);
    struct greeting greeting = { .version = PACKAGE_VERSION };

    dl_iterate_phdr(find_build_id, id);
    g_strlcpy(greeting.host, g_get_host_name(), sizeof greeting.host);
    g_strlcpy(greeting.build, id->str, sizeof greeting.build);
    return greeting;
}

static bool call_roll(int size, GError **error)
{
    const struct greeting own = own_greeting();
    GPtrArray *hosts = g_ptr_array_new_with_free_func(g_free);
    bool is_alike = true;

    g_ptr_array_add(hosts, g_strdup(own.host));
    for (int rank = 1; rank < size; rank++) {
        size_t bytes;
        g_autofree struct greeting *other = mpi->receive(rank, &bytes);

        g_assert(bytes == sizeof own);
        g_ptr_array_add(hosts, g_strdup(other->host));
        if (is_alike && !g_str_equal(other->build, own.build))
            is_alike = fail(error,
                            "rank %d on %s runs PPW %s (build %.8s), but rank 0 on %s runs PPW %s "
                            "(build %.8s); install the same one on every host",
                            rank, other->host, other->version, other->build, own.host, own.version,
                            own.build);
    }
    ppw_crew_lead(mpi, hosts);
    return is_alike;
}

static bool load_link(const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf(PPW_PKGLIBDIR "/crew-%s.so", name);

    if (!g_str_equal(name, "openmpi") && !g_str_equal(name, "mpich"))
        return fail(error, PPW_ENV_MPI " takes openmpi or mpich, not '%s'", name);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fail(error, "on %s, PPW was built without %s", g_get_host_name(), name);

    /* An MPI's own modules expect its symbols to be global. */
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);

    return (module && (mpi = dlsym(module, PPW_LINK_SYMBOL))) ||
           fail(error, "on %s, %s cannot be loaded: %s", g_get_host_name(), name, dlerror());
}

bool ppw_crew_muster(const struct ppw_trade *const *trades, GError **error)
{
    const struct launcher *launcher = NULL;
    const char *name = g_getenv(PPW_ENV_MPI);
    const char *tasks = g_getenv("SLURM_STEP_NUM_TASKS");
    int rank, size;

    for (size_t i = 0; !launcher && i < G_N_ELEMENTS(launchers); i++)
        launcher = g_getenv(launchers[i].variable) ? &launchers[i] : NULL;
    if (!name || !*name)
        name = launcher ? launcher->mpi : NULL;
    if (!name) /* or each of srun's tasks would do all the work, and write the same file */
        return !tasks || g_str_equal(tasks, "1") ||
               fail(error,
                    "srun has started %s tasks with no MPI; give it --mpi=pmix or --mpi=pmi2",
                    tasks);
    if (!load_link(name, error))
        return false;
    mpi->start(&rank, &size);
    if (rank > 0) {
        struct greeting greeting = own_greeting();

        mpi->send(0, g_memdup2(&greeting, sizeof greeting), sizeof greeting);
        ppw_crew_help(mpi, trades);
        return false;
    }

    /* Under another MPI's launcher, every rank would take itself for the only one. */
    if (size == 1 && launcher && launcher->holds_size &&
        !g_str_equal(g_getenv(launcher->variable), "1"))
        return fail(error, "this launcher is not %s's; " PPW_ENV_MPI " names the MPI", name);
    return call_roll(size, error);
}

void ppw_crew_disband(void)
{
    ppw_crew_dismiss();
    if (mpi)
        mpi->finish();
    else if (g_getenv("PMI_SIZE")) /* after a mere exit, MPICH's other ranks would wait for ever */
        (void)raise(SIGTERM);
}
