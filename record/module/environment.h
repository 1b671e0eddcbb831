/* getenv() for code that runs before the C library has started, or in a program such as a shell
 * that defines its own. */
#pragma once

#include <stddef.h>

static inline const char *ppw_environment_value(char *const *environment, const char *name)
{
    for (; environment && *environment; environment++) {
        const char *entry = *environment;
        size_t i = 0;

        while (name[i] && entry[i] == name[i])
            i++;
        if (!name[i] && entry[i] == '=')
            return entry[i + 1] ? entry + i + 1 : NULL;
    }
    return NULL;
}

/* The variables in which mpirun or srun gave this process its rank and the job's size. */
struct ppw_starter {
    const char *rank, *size;
    const char *local_size; /* on this host; or NULL */
};

/* NULL if it is no rank. A batch script has a SLURM_PROCID too, but no step. */
static inline const struct ppw_starter *ppw_environment_starter(char *const *environment)
{
    static const struct ppw_starter starters[] = {
        { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE" },
        { "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS" },
        { "PMIX_RANK", "SLURM_STEP_NUM_TASKS", NULL },
        { "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL },
    };
    size_t count = sizeof starters / sizeof *starters;

    count -= !ppw_environment_value(environment, "SLURM_STEP_ID");
    for (size_t i = 0; i < count; i++)
        if (ppw_environment_value(environment, starters[i].rank))
            return &starters[i];
    return NULL;
}
