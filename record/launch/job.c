/* Reads the variables that Open MPI, MPICH's Hydra and Slurm give each rank. */
#include "record/launch/job.h"

#include "record/launch/options.h"
#include "record/launch/report.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct starter {
    const char *rank, *size;
    const char *local_size; /* without it, Slurm's variables describe the hosts */
    const char *const *identity;
    const char *server_socket; /* where no variable names the job */
};

/* An mpirun inside a Slurm job passes on Slurm's variables too, so Slurm comes last. */
static const struct starter starters[] = {
    { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", .local_size = "OMPI_COMM_WORLD_LOCAL_SIZE",
      .identity = (const char *const[]){ "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                                         "OMPI_MCA_orte_precondition_transports", NULL } },
    { "PMI_RANK", "PMI_SIZE", .local_size = "MPI_LOCALNRANKS",
      .identity = (const char *const[]){ "PMI_JOBID", "PMI_PORT", NULL },
      .server_socket = "PMI_FD" },
    { "SLURM_PROCID", "SLURM_STEP_NUM_TASKS",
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

/* Slurm lists the tasks of each host in turn, as in "4(x3),2". 0 if it does not. */
static uint32_t slurm_tasks_here(void)
{
    const char *list = g_getenv("SLURM_STEP_TASKS_PER_NODE");
    g_auto(GStrv) items = g_strsplit(list ? list : "", ",", -1);
    int64_t host = number_in("SLURM_NODEID");

    for (char **item = items; *item && host >= 0; item++) {
        const char *repeat = strstr(*item, "(x");

        host -= repeat ? (uint32_t)g_ascii_strtoull(repeat + 2, NULL, 10) : 1;
        if (host < 0)
            return g_ascii_strtoull(*item, NULL, 10);
    }
    return 0;
}

static char *read_process_file(pid_t process, const char *name, gsize *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", process, name);
    char *text = NULL;

    return g_file_get_contents(path, &text, size, NULL) ? text : NULL;
}

/* The process that serves every rank's socket. Its start time guards against a reused pid. */
static void append_server(GString *identity, pid_t server)
{
    enum {
        START_TIME_AFTER_NAME = 20
    }; /* see proc(5) */
    g_autofree char *stat = read_process_file(server, "stat", NULL);

    g_string_append_printf(identity, "%d\n", server);
    if (!stat || !strchr(stat, ')'))
        return;

    g_auto(GStrv) fields = g_strsplit(strrchr(stat, ')'), " ", -1);
    if (g_strv_length(fields) > START_TIME_AFTER_NAME)
        g_string_append(identity, fields[START_TIME_AFTER_NAME]);
}

/* Each host has a server of its own, and all of Hydra's are told where mpirun listens. */
static void append_servers_master(GString *identity, pid_t server)
{
    gsize size = 0;
    g_autofree char *words = read_process_file(server, "cmdline", &size);

    for (gsize at = 0, next; words && at < size; at = next) {
        next = at + strlen(words + at) + 1;
        if (next < size && g_str_equal(words + at, "--control-port"))
            g_string_append(identity, words + next);
    }
}

static void digest(char *id, size_t size, const GString *identity)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity->str, -1);

    g_strlcpy(id, sum, size);
}

static bool identify(struct ppw_job *job, const struct starter *starter, const char *output,
                     const char *as_given, GError **error)
{
    g_autoptr(GString) identity = g_string_new(NULL);
    int64_t socket = number_in(starter->server_socket);
    struct ucred server;
    socklen_t size = sizeof server;

    for (const char *const *name = starter->identity; *name; name++)
        if (g_getenv(*name))
            g_string_append_printf(identity, "%s\n", g_getenv(*name));
    if (socket >= 0 && getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &server, &size) == 0)
        (job->spans_hosts ? append_servers_master : append_server)(identity, server.pid);
    if (!identity->len && !g_getenv(PPW_ENV_FRONT))
        return ppw_refuse(error,
                          "%s is set, but nothing says which job this is; put ppwrun in front of "
                          "the launcher",
                          starter->rank);
    g_string_append_printf(identity, "\n%s", job->spans_hosts ? as_given : "");
    digest(job->run, sizeof job->run, identity);
    g_string_append_printf(identity, "\n%s\n%s", g_get_host_name(), output);
    if (g_getenv(PPW_ENV_FRONT))
        g_string_append(identity, g_getenv(PPW_ENV_FRONT));
    digest(job->id, sizeof job->id, identity);
    return true;
}

static void find_hosts(struct ppw_job *job, const struct starter *starter)
{
    int64_t local_size = number_in(starter->local_size);

    job->spans_hosts =
        local_size > 0 ? local_size < job->size : number_in("SLURM_STEP_NUM_NODES") > 1;
    if (job->spans_hosts && local_size <= 0)
        local_size = slurm_tasks_here();
    job->local_size = local_size > 0 && local_size < job->size ? local_size : job->size;
}

bool ppw_job_find(struct ppw_job *job, const char *output, const char *as_given, GError **error)
{
    *job = (struct ppw_job){ .size = 1, .local_size = 1 };
    for (size_t i = 0; i < G_N_ELEMENTS(starters); i++) {
        int64_t rank = number_in(starters[i].rank), size = number_in(starters[i].size);

        if (rank >= 0 && rank < size) {
            *job = (struct ppw_job){ .rank = rank, .size = size };
            find_hosts(job, &starters[i]);
            return size == 1 || identify(job, &starters[i], output, as_given, error);
        }
    }
    return true;
}

int ppw_job_open_launchers_stderr(void)
{
    for (pid_t process = getppid(); process > 1;) {
        g_autofree char *stat = read_process_file(process, "stat", NULL);
        const char *name = stat ? strchr(stat, '(') : NULL,
                   *after = stat ? strrchr(stat, ')') : NULL;

        if (!name || !after)
            break;
        if (g_str_has_prefix(name, "(mpirun") || g_str_has_prefix(name, "(mpiexec")) {
            g_autofree char *path = g_strdup_printf("/proc/%d/fd/2", process);

            return open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
        }
        process = (pid_t)g_ascii_strtoll(after + strlen(") S"), NULL, 10);
    }
    return -1;
}
