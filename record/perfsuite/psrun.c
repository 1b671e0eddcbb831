/* psrun: checks the configuration, then becomes the program with the measuring preloaded. */
#include "config.h"

#include "record/perfsuite/resources.h"
#include "record/perfsuite/session.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD PPW_PKGLIBDIR "/libppw-psrun.so"
#define EXIT_USAGE 2
#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127

static const char usage[] =
    "Usage: psrun [OPTION...] PROGRAM [ARGUMENT...]\n"
    "Counts events in an unmodified program, or profiles it, and writes PROGRAM.PID.xml.\n\n"
    "  -c FILE      The events to count or profile by, such as itimer.xml\n"
    "  -C           Take FILE from " PPW_EVENT_LISTS "\n"
    "  -d DOMAIN    Where to count. One of: user, kernel, all\n"
    "  -p           Measure every thread\n"
    "  -f           Measure forked children too\n"
    "  -o PREFIX    Start the reports' names with this\n"
    "  -a TEXT      Put an annotation in the reports\n"
    "  -F FORMAT    Text is written beside the XML. One of: xml, text\n"
    "  -t N         Take a sample every N events\n"
    "  -S LIST      Write the reports if one of these signals, by number, kills the program\n"
    "  -r, --resource[=SECONDS]      Also report memory, time and faults\n"
    "  -R, --resourceonly[=SECONDS]  Report only those\n"
    "  -h, --help                    Show this help\n"
    "  -V, --version                 Show the version\n"
    "\nExamples:\n"
    "  psrun ./solver                    count the default events\n"
    "  psrun -p -c itimer.xml ./solver   profile each thread by time\n"
    "  psprocess solver.*.xml            show the reports\n";

struct choices {
    bool follows_forks, uses_shipped, skips_counters;
    long resource_seconds; /* 0 for no such report */
};

static _Noreturn void refuse(const char *problem, const char *value)
{
    if (problem)
        ppw_ps_say("%s%s", problem, value);
    fputs("Try 'psrun --help'.\n", stderr);
    exit(EXIT_USAGE);
}

static void set_joined(const char *variable, const char *first, const char *between,
                       const char *second)
{
    char *value;

    if (asprintf(&value, "%s%s%s", first, between, second) < 0 || setenv(variable, value, true))
        refuse("out of memory", "");
    free(value);
}

static void take_signals(const char *list)
{
    char *end;

    for (const char *at = list;; at = end + 1) {
        long number = strtol(at, &end, 10);

        if (number < 1 || number >= NSIG || number == SIGKILL || number == SIGSTOP ||
            (*end && *end != ','))
            refuse("-S takes the numbers of signals that can be caught, such as 2,15, not ", list);
        if (!*end)
            break;
    }
    set_joined(PSRUN_ENV_SIGNALS, list, ",", "");
}

static void take_option(struct choices *choices, int letter)
{
    static const char letters[] = "cdoaFt";
    static const char *const variables[] = { PS_ENV_CONFIG,     PS_ENV_DOMAIN, PS_ENV_FILE,
                                             PS_ENV_ANNOTATION, PS_ENV_FORMAT, PS_ENV_THRESHOLD };

    if (strchr(letters, letter)) {
        setenv(variables[strchr(letters, letter) - letters], optarg, true);
    } else if (letter == 'p') {
        setenv(PSRUN_ENV_THREADS, "1", true);
    } else if (letter == 'f' || letter == 'C') {
        *(letter == 'f' ? &choices->follows_forks : &choices->uses_shipped) = true;
    } else if (letter == 'S') {
        take_signals(optarg);
    } else if (letter == 'r' || letter == 'R') {
        choices->skips_counters = letter == 'R';
        if (!(choices->resource_seconds = optarg ? (long)ppw_threshold_parse(optarg) : 1))
            refuse("the interval takes whole seconds above 0, not ", optarg);
    } else if (letter == 'h' || letter == 'V') {
        fputs(letter == 'h' ? usage : "psrun (" PACKAGE_NAME ") " PACKAGE_VERSION "\n", stdout);
        exit(0);
    } else {
        refuse(NULL, NULL);
    }
}

static struct choices parse(int argc, char **argv)
{
    static const struct option options[] = {
        { "resource", optional_argument, NULL, 'r' },
        { "resourceonly", optional_argument, NULL, 'R' },
        { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, 'V' },
        { 0 },
    };
    struct choices choices = { 0 };

    unsetenv(PSRUN_ENV_THREADS);
    unsetenv(PSRUN_ENV_SIGNALS);
    for (int letter;
         (letter = getopt_long(argc, argv, "+a:c:Cd:fF:ho:prRS:t:V", options, NULL)) > 0;)
        take_option(&choices, letter);
    if (optind == argc)
        refuse("name a program to run", "");
    return choices;
}

static bool is_static_file(int file)
{
    Elf64_Ehdr head;
    Elf64_Phdr segment;

    if (pread(file, &head, sizeof head, 0) != sizeof head ||
        memcmp(head.e_ident, ELFMAG, SELFMAG) != 0 || head.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (unsigned i = 0; i < head.e_phnum; i++)
        if (pread(file, &segment, sizeof segment, (off_t)(head.e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    return true;
}

/* Of the file that execvp() will choose. */
static bool is_static(const char *program)
{
    const char *folders = strchr(program, '/') ? NULL : getenv("PATH");
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s", program);
    while (folders && *folders) {
        int length = (int)strcspn(folders, ":");

        snprintf(path, sizeof path, "%.*s%s%s", length, folders, length ? "/" : "", program);
        folders = access(path, X_OK) == 0 ? NULL : folders + length + (folders[length] == ':');
    }

    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool answer = file >= 0 && is_static_file(file);

    if (file >= 0)
        close(file);
    return answer;
}

/* Before the run, so that none is wasted. */
static bool can_write(const char *prefix)
{
    const char *slash = strrchr(prefix, '/');
    char folder[PATH_MAX];

    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash - prefix) + 1 : 0, prefix);
    if (access(folder, W_OK) == 0)
        return true;
    ppw_ps_say("cannot write %s.PID.xml: %s", prefix, strerror(errno));
    return false;
}

/* Paths become absolute, since the program may change its folder. */
static bool prepare(const struct choices *choices, const char *program)
{
    static struct ppw_ps_setup setup;
    const char *config = ppw_ps_variable(PS_ENV_CONFIG);
    char path[PATH_MAX];

    if (config && choices->uses_shipped)
        set_joined(PS_ENV_CONFIG, PPW_EVENT_LISTS, "/", config);
    if (!ppw_ps_setup_load(&setup, true))
        return false;
    if (config && realpath(ppw_ps_variable(PS_ENV_CONFIG), path))
        setenv(PS_ENV_CONFIG, path, true);
    if (is_static(program))
        ppw_ps_say("%s is linked statically, so psrun cannot enter it. If it calls libpshwpc, "
                   "the two conflict: run it without psrun. If not, have it call ps_hwpc_psrun()",
                   program);
    else if (!getcwd(path, sizeof path))
        ppw_ps_say("cannot find the current folder: %s", strerror(errno));
    else
        return setenv(PSRUN_ENV_FOLDER, path, true) == 0;
    return false;
}

static void preload(const struct choices *choices)
{
    const char *others = ppw_ps_variable("LD_PRELOAD");
    char pid[16];

    snprintf(pid, sizeof pid, "%d", choices->follows_forks ? 0 : getpid());
    setenv(PSRUN_ENV_PID, pid, true);
    set_joined("LD_PRELOAD", others ? others : "", others ? ":" : "", PRELOAD);
}

int main(int argc, char **argv)
{
    ppw_ps_speaker = "psrun";

    struct choices choices = parse(argc, argv);
    const char *program = argv[optind], *name = basename(program);
    bool measures = !choices.skips_counters && !ppw_ps_is_off();

    if (((measures || choices.resource_seconds) && !can_write(ppw_ps_prefix(name))) ||
        (measures && !prepare(&choices, program)))
        return 1;
    if (choices.resource_seconds)
        ppw_ps_watch_resources(ppw_ps_prefix(name), name, choices.resource_seconds);
    if (measures)
        preload(&choices);
    execvp(program, argv + optind);

    int error = errno;

    ppw_ps_say("cannot run %s: %s", program, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}
