/* ppwmpi: ppwprof under mpirun, where rank 0 runs the command and the others read the trace. */
#include "analyzer/cli/cli.h"
#include "analyzer/views/shares.h"
#include "config.h"
#include "format/crew/muster.h"

#include <errno.h>
#include <unistd.h>

#define PACKER PPW_PKGLIBDIR "/spread-pack"
#define THEN "--then"

static const char help[] =
    "Usage: mpirun -n N ppwmpi [VIEW] [OPTION...] INPUT... [" THEN " ...]\n"
    "       mpirun -n N ppwmpi pack [F.ppw] [FOLDER...] [--output=F.ppw]\n"
    "\n"
    "Does what ppwprof or ppwrun --recover does, with the same result, and shares the\n"
    "reading of traces and spools among the ranks. 'ppwprof --help' lists the views and\n"
    "options. " THEN " puts several commands into one job, which stops at the first failure.\n"
    "\n"
    "Examples:\n"
    "  mpirun -n 4096 ppwrun --trace --pack-later --output=big.ppw ./solver\n"
    "  mpirun -n 64 ppwmpi pack big.ppw      with a rank on each host that has spools\n"
    "  mpirun -n 64 ppwmpi waits big.ppw\n"
    "  mpirun -n 64 ppwmpi waits big.ppw -o w.csv " THEN " critical-path big.ppw -o c.csv\n"
    "\n"
    "The launcher tells which MPI to load. " PPW_ENV_MPI "=openmpi or mpich overrides that.\n";

/* Each command has its separator for a program's name. */
static enum status run_commands(int argc, char **argv)
{
    enum status status = STATUS_DONE;

    for (int first = 0, end = 0; first < argc && status == STATUS_DONE; first = end) {
        for (end++; end < argc && !g_str_equal(argv[end], THEN);)
            end++;

        g_autofree char **words = g_new0(char *, end - first + 1);

        memcpy(words, argv + first, (end - first) * sizeof *words);
        status = run_command_line(end - first, words);
    }
    return status;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    const char *word = argc > 1 ? argv[1] : "";
    const char *last = argv[argc - 1];
    enum status status = STATUS_DONE;

    if (argc < 2 || g_str_equal(last, "--help") || g_str_equal(last, "-h"))
        return fputs(help, stdout) < 0;
    if (g_str_equal(word, "--version"))
        return puts("ppwmpi " PACKAGE_VERSION) < 0;
    if (g_str_equal(word, "pack")) {
        execv(PACKER, argv + 1);
        fail_data(&error, "cannot run " PACKER ": %s", g_strerror(errno));
    } else if (ppw_crew_muster(ppw_view_trades, &error)) {
        status = run_commands(argc, argv);
    }
    if (error)
        report_error(error);
    fflush(stdout);
    ppw_crew_disband();
    return error ? STATUS_FAILURE : (int)status;
}
