/* ppwcc and its siblings: one program, whose name chooses the compiler that it wraps. */
#include "config.h"

#include "record/compile/build.h"
#include "record/compile/flags.h"
#include "record/compile/process.h"
#include "record/compile/upc.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* How many wrappers lie above this one, as when ppwmpicc runs an mpicc that runs ppwcc. */
#define DEPTH_VARIABLE "PPW_WRAPPER_DEPTH"
#define UPC_WRAPPER "ppwupcc"

enum {
    MAX_DEPTH = 4,
    EXIT_USAGE = 2,
    EXIT_CANNOT_RUN = 127,
};

static const struct wrapper {
    const char *name, *variable, *compiler;
    /* Ours come after the user's, so as to hide none; but our pshmem.h extends OpenSHMEM's. */
    bool headers_first;
    const char *source, *make_variable, *launcher; /* for the help's examples */
} WRAPPERS[] = {
    { "ppwcc", "PPW_CC", "cc", false, "solver.c", "CC", "" },
    { "ppwc++", "PPW_CXX", "c++", false, "solver.cc", "CXX", "" },
    { "ppwfort", "PPW_FC", "gfortran", false, "solver.f90", "FC", "" },
    { "ppwmpicc", "PPW_MPICC", "mpicc", false, "solver.c", "CC", "mpirun -n 4 " },
    { "ppwmpic++", "PPW_MPICXX", "mpic++", false, "solver.cc", "CXX", "mpirun -n 4 " },
    { "ppwmpifort", "PPW_MPIFC", "mpifort", false, "solver.f90", "FC", "mpirun -n 4 " },
    { "ppwshmemcc", "PPW_SHMEMCC", "oshcc", true, "solver.c", "CC", "oshrun -n 4 " },
    { UPC_WRAPPER, "PPW_UPCC", "upcc", false, "solver.upc", "UPCC", "upcrun -n 4 " },
};

static const char HELP[] =
    "Usage: %1$s [OPTIONS] COMPILER-ARGUMENTS...\n"
    "Compiles and links like %3$s, for ppwrun to record. %2$s chooses another compiler.\n"
    "\n"
    "Options:\n"
    "  --inst, --inst-functions  hook every function that is not inlined (the default)\n"
    "  --inst-portable           hook through -finstrument-functions\n"
    "  --inst-local              UPC: also record a thread's accesses to its own shared data\n"
    "  --noinst-functions        no hooks; keep the source snapshot and the API\n"
    "  --noinst                  no hooks, no snapshot, and an API that does nothing\n"
    "  --ppw-verbose             print each command before it runs\n"
    "  --ppw-showcommand         print the compiler's command and do not run it\n"
    "  -V                        print the versions of PPW and of the compiler\n"
    "  --ppw-help                print this text; so does --help, if it stands alone\n"
    "\n"
    "Every other argument goes to the compiler.\n"
    "\n"
    "Examples:\n"
    "  %1$s -O2 %4$s -o solver\n"
    "  make %5$s=%1$s\n"
    "  ppwrun %6$s./solver\n";

static const struct wrapper *wrapper_named(const char *name)
{
    const struct wrapper *found = &WRAPPERS[0];

    /* A packager may add a prefix or a version to the names. */
    for (size_t i = 0; i < G_N_ELEMENTS(WRAPPERS); i++)
        if (strstr(name, WRAPPERS[i].name))
            found = &WRAPPERS[i];
    return found;
}

static int fail(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);
static int fail(int status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), message);
    return status;
}

static GPtrArray *chosen_compiler(const struct wrapper *wrapper)
{
    const char *choice = g_getenv(wrapper->variable);
    g_auto(GStrv) parts = NULL;

    if (!choice || !choice[strspn(choice, " \t\r\n")])
        choice = wrapper->compiler;
    if (g_path_is_absolute(choice) && g_file_test(choice, G_FILE_TEST_IS_REGULAR))
        parts = g_strdupv((char *[]){ (char *)choice, NULL }); /* its spaces need no quotes */
    else if (!g_shell_parse_argv(choice, NULL, &parts, NULL))
        return NULL;

    GPtrArray *words = words_new(NULL);
    for (char **part = parts; *part; part++)
        words_add(words, *part, NULL);
    return words;
}

static unsigned enter_wrapper(void)
{
    const char *above = g_getenv(DEPTH_VARIABLE);
    unsigned depth = above ? strtoul(above, NULL, 10) : 0;
    g_autofree char *below = g_strdup_printf("%u", depth + 1);

    g_setenv(DEPTH_VARIABLE, below, TRUE);
    return depth;
}

/* Build systems read the compiler's answer to --version and -v, so only a person gets ours too. */
static void announce_version(struct command *command)
{
    bool for_person = isatty(STDOUT_FILENO);

    if ((command->asks & ASK_VERBOSE) || (for_person && command_find(command, "-v")))
        process_echo_commands();
    if ((command->asks & ASK_VERSION) || (for_person && command_find(command, "--version -v"))) {
        printf("%s (%s) %s\n", g_get_prgname(), PACKAGE_NAME, PACKAGE_VERSION);
        fflush(stdout);
    }
    if ((command->asks & ASK_VERSION) && command->forwarded->len == 0)
        words_add(command->forwarded, "--version", NULL);
}

/* A build system may search the answer to --help for the compiler's options. */
static bool adds_compilers_help(const GPtrArray *compiler)
{
    g_autofree char *path = compiler ? g_find_program_in_path(compiler->pdata[0]) : NULL;

    return path && !isatty(STDOUT_FILENO);
}

/* Ends the way that the compiler did. */
static int pass_on(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

/* Returns whether the command is instrumented, or else only passed on. */
static bool add_flags(GPtrArray *words, const struct command *command, struct compiler *compiler,
                      GError **error)
{
    bool instrumenting = !(command->asks & ASK_NOINST);
    bool is_upc = g_str_equal(g_get_prgname(), UPC_WRAPPER);
    bool makes_code =
        command_links(command) || (command->sources->len > 0 && command->stage > STAGE_PREPROCESS);

    if (makes_code)
        compiler_identify(compiler, command);
    if (compiler->is_foreign && instrumenting && command_links(command))
        fprintf(stderr, "%s: warning: not instrumented, as the target is not this machine's\n",
                g_get_prgname());
    instrumenting &= !compiler->is_foreign;
    flags_add_preprocessing(words, command, instrumenting);
    if (is_upc && instrumenting && makes_code) {
        g_autoptr(GPtrArray) c_compiler = chosen_compiler(&WRAPPERS[0]);

        if (c_compiler)
            upc_add_flags(words, command, compiler, c_compiler, error);
        else
            g_set_error_literal(error, UPC_ERROR, 0, "PPW_CC is not a command; check its quotes");
        return true;
    }
    if (instrumenting && makes_code)
        flags_add_code(words, command, compiler);
    if (!compiler->is_foreign && !(is_upc && compiler->family == FAMILY_OTHER))
        flags_add_link(words, command, compiler, error);
    return instrumenting;
}

int main(int argc, char **argv)
{
    g_autofree char *name = g_path_get_basename(argv[0]);
    const struct wrapper *wrapper = wrapper_named(name);
    g_autoptr(command_t) command = command_parse(argv + 1);
    g_autoptr(GError) error = NULL;
    g_auto(compiler_t) compiler = { .words = chosen_compiler(wrapper) };
    unsigned depth = enter_wrapper();

    g_set_prgname(wrapper->name);
    bool only_asks_help = argc == 2 && g_str_equal(argv[1], "--help");
    if ((command->asks & ASK_HELP) || (only_asks_help && depth == 0)) {
        printf(HELP, wrapper->name, wrapper->variable, wrapper->compiler, wrapper->source,
               wrapper->make_variable, wrapper->launcher);
        if (!only_asks_help || !adds_compilers_help(compiler.words))
            return EXIT_SUCCESS;
        putchar('\n');
        fflush(stdout);
    }
    if (!compiler.words)
        return fail(EXIT_USAGE, "%s is not a command; check its quotes", wrapper->variable);
    if (((command->asks & ASK_INST) && (command->asks & (ASK_NOINST | ASK_NO_FUNCTIONS))) ||
        ((command->asks & ASK_LOCAL) && (command->asks & ASK_NOINST)))
        return fail(EXIT_USAGE, "an --inst option conflicts with a --noinst option");
    if (depth >= MAX_DEPTH)
        return fail(EXIT_USAGE, "%s leads back to this wrapper; set %s to the real compiler",
                    (char *)compiler.words->pdata[0], wrapper->variable);
    announce_version(command);

    g_autoptr(GPtrArray) words = words_new(compiler.words);
    if (wrapper->headers_first)
        flags_add_headers(words, command);
    words_add_all(words, command->forwarded);

    bool instrumenting = depth == 0 && add_flags(words, command, &compiler, &error);
    if (error && error->domain != G_FILE_ERROR)
        return fail(EXIT_FAILURE, "%s (%s chooses the compiler)", error->message,
                    wrapper->variable);
    if (error)
        return fail(EXIT_FAILURE, "the installation is incomplete: %s", error->message);
    if (command->asks & ASK_SHOW) {
        process_echo(words);
        return EXIT_SUCCESS;
    }
    if (instrumenting) {
        int status = build_run(words, command, &compiler, &error);

        compiler_clear(&compiler); /* a signal that is passed on would leave its scratch file */
        if (!error)
            return pass_on(status);
    } else {
        process_replace(words, &error);
    }
    return fail(EXIT_CANNOT_RUN, "%s (%s chooses the compiler)", error->message, wrapper->variable);
}
