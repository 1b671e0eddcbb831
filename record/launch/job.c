/* Reads the variables that Open MPI, MPICH's Hydra and Slurm give each rank. */
#include "record/launch/job.h"

#include "record/launch/report.h"

#include <string.h>
#include <sys/socket.h>

struct starter {
    const char *rank, *size;
    const char *local_size, *hosts; /* either tells whether the job spans hosts */
    const char *const *identity;
    const char *server_socket; /* where no variable names the job */
};

/* An mpirun inside a Slurm job passes on Slurm's variables too, so Slurm comes last. */
static const struct starter starters[] = {
    { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", .local_size = "OMPI_COMM_WORLD_LOCAL_SIZE",
      .identity = (const char *const[]){ "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                                         "OMPI_MCA_orte_precondition_transports", NULL } },
    { "PMI_RANK", "PMI_SIZE", .local_size = "MPI_LOCALNRANKS", .hosts = "SLURM_STEP_NUM_NODES",
      .identity = (const char *const[]){ "PMI_JOBID", "PMI_PORT", NULL },
      .server_socket = "PMI_FD" },
    { "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", .hosts = "SLURM_STEP_NUM_NODES",
      .identity =
          (const char *const[]){ "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT", NULL } },
};

/* -1 unless the variable holds a number. */
static int64_t number_in(const char *variable)
{
    const char *text = variable ? g_getenv(variable) : NULL;
    guint64 number;

    return text && g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, &number, NULL)
               ? (int64_t)number
               : -1;
}

/* The process that serves every rank's socket. Its start time guards against a reused pid. */
static void append_server(GString *identity, int socket)
{
    enum {
        START_TIME_AFTER_NAME = 20
    }; /* see proc(5) */
    struct ucred server;
    socklen_t size = sizeof server;

    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &server, &size) != 0)
        return;
    g_string_append_printf(identity, "%d\n", server.pid);

    g_autofree char *path = g_strdup_printf("/proc/%d/stat", server.pid);
    g_autofree char *stat = NULL;
    if (!g_file_get_contents(path, &stat, NULL, NULL) || !strchr(stat, ')'))
        return;

    g_auto(GStrv) fields = g_strsplit(strrchr(stat, ')'), " ", -1);
    if (g_strv_length(fields) > START_TIME_AFTER_NAME)
        g_string_append(identity, fields[START_TIME_AFTER_NAME]);
}

static bool identify(struct ppw_job *job, const struct starter *starter, const char *output,
                     GError **error)
{
    static const char remedy[] = "put ppwrun in front of the launcher";
    g_autoptr(GString) identity = g_string_new(NULL);
    int64_t local_size = number_in(starter->local_size);

    if (local_size > 0 ? local_size < job->size : number_in(starter->hosts) > 1)
        return ppw_refuse(error, "this job spans several hosts, and a recording covers only one");
    for (const char *const *name = starter->identity; *name; name++)
        if (g_getenv(*name))
            g_string_append_printf(identity, "%s\n", g_getenv(*name));
    if (number_in(starter->server_socket) >= 0)
        append_server(identity, number_in(starter->server_socket));
    if (!identity->len)
        return ppw_refuse(error, "%s is set, but nothing says which job this is; %s", starter->rank,
                          remedy);
    g_string_append_printf(identity, "\n%s\n%s", g_get_host_name(), output);

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity->str, -1);
    g_strlcpy(job->id, digest, sizeof job->id);
    return true;
}

bool ppw_job_find(struct ppw_job *job, const char *output, GError **error)
{
    *job = (struct ppw_job){ .size = 1 };
    for (size_t i = 0; i < G_N_ELEMENTS(starters); i++) {
        int64_t rank = number_in(starters[i].rank), size = number_in(starters[i].size);

        if (rank >= 0 && rank < size) {
            *job = (struct ppw_job){ .rank = rank, .size = size };
            return size == 1 || identify(job, &starters[i], output, error);
        }
    }
    return true;
}
