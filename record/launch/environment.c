/* Builds the program's environment, and the scripts of --bash and --tcsh. */
#include "record/launch/environment.h"

#include "format/wire/settings.h"

#include <string.h>

#define RESTART_LIBRARY PPW_PKGLIBDIR "/libppw-restart.so"
/* Files of -x options. Unlike mca_base_env_list, they can stand beside the user's own -x. */
#define OPENMPI_FILES "OMPI_MCA_mca_base_envar_file_prefix"
#define OPENMPI_PRELOAD PPW_PKGLIBDIR "/openmpi-preload.conf"
#define OPENMPI_OUTPUT PPW_PKGLIBDIR "/openmpi-output.conf"

static char **add_to_list(char **environment, const char *name, const char *separator,
                          const char *item)
{
    const char *old = g_environ_getenv(environment, name);

    if (old && strstr(old, item))
        return environment;

    g_autofree char *list = old && *old ? g_strconcat(old, separator, item, NULL) : g_strdup(item);
    return g_environ_setenv(environment, name, list, TRUE);
}

/* Open MPI complains of a variable that it is told to send and cannot find. */
static char **stop_sending_output(char **environment)
{
    g_autoptr(GString) files = g_string_new(g_environ_getenv(environment, OPENMPI_FILES));

    if (g_str_equal(files->str, OPENMPI_OUTPUT))
        return g_environ_unsetenv(environment, OPENMPI_FILES);
    return g_string_replace(files, "," OPENMPI_OUTPUT, "", 0)
               ? g_environ_setenv(environment, OPENMPI_FILES, files->str, TRUE)
               : environment;
}

char **ppw_environment_plain(void)
{
    static const char *const ours[] = { PPW_ENV_OUTPUT, PPW_ENV_NODES, PPW_ENV_FRONT };
    char **environment = stop_sending_output(g_get_environ());

    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
        environment = g_environ_unsetenv(environment, ours[i]);
    return g_environ_unsetenv(environment, PPW_ENV_RUN);
}

static char **add_settings(char **environment, const ppw_options *options)
{
    for (char **setting = options->settings; *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);

        environment = g_environ_setenv(environment, pair[0], pair[1], TRUE);
    }
    return environment;
}

char **ppw_environment_with_settings(const ppw_options *options)
{
    return add_settings(ppw_environment_plain(), options);
}

static char **add_path(char **environment, const char *name, const char *path)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);

    return g_environ_setenv(environment, name, absolute, TRUE);
}

/* The variables that have another ppwrun do as these options say. */
static char **add_options(char **environment, const ppw_options *options, const char *output)
{
    environment = add_path(add_settings(environment, options), PPW_ENV_OUTPUT, output);
    if (options->spool_dir)
        environment = add_path(environment, PPW_ENV_SPOOL_DIR, options->spool_dir);
    if (options->nodes) {
        g_autofree char *nodes = g_strdup_printf("%u", options->nodes);

        environment = g_environ_setenv(environment, PPW_ENV_NODES, nodes, TRUE);
    }
    return environment;
}

/* The value of PPW_ENV_RUN, from the PPW_ variables among `variables`. */
static char *describe_run(const char *host, char **variables)
{
    GString *run = g_string_new(host);

    for (; *variables; variables++)
        if (g_str_has_prefix(*variables, "PPW_") &&
            !g_str_has_prefix(*variables, PPW_ENV_SPOOL "="))
            g_string_append_uri_escaped(g_string_append_c(run, ','), *variables, "/=", FALSE);
    return g_string_free(run, FALSE);
}

static char **reach_other_hosts(char **environment, const ppw_options *options,
                                const ppw_spool_folder *folder)
{
    g_auto(GStrv) sent =
        g_environ_setenv(add_options(g_strdupv(environment), options, folder->manifest->output),
                         PPW_ENV_FRONT, ppw_spool_folder_name(folder), TRUE);
    g_autofree char *run = describe_run(folder->manifest->host, sent);

    environment = g_environ_setenv(environment, PPW_ENV_RUN, run, TRUE);
    environment = add_to_list(environment, OPENMPI_FILES, ",", OPENMPI_PRELOAD);
    return add_to_list(environment, "LD_PRELOAD", ":", RESTART_LIBRARY);
}

/* It goes first, so that it sees the calls to an allocator that the user preloads. */
static char **preload_on_request(char **environment, const char *variable, const char *library)
{
    const char *old = g_environ_getenv(environment, "LD_PRELOAD");

    if (g_strcmp0(g_environ_getenv(environment, variable), "1") != 0 || strstr(old, library))
        return environment;

    g_autofree char *list = g_strconcat(library, ":", old, NULL);
    return g_environ_setenv(environment, "LD_PRELOAD", list, TRUE);
}

char **ppw_environment_recording(const ppw_options *options, const ppw_spool_folder *folder)
{
    char **environment = ppw_environment_with_settings(options);

    if (options->action != PPW_ACTION_PREPARE && folder->manifest->ranks == 1 &&
        !folder->manifest->is_part)
        environment = reach_other_hosts(environment, options, folder);
    environment = g_environ_setenv(environment, PPW_ENV_SPOOL, folder->path, TRUE);
    environment = add_to_list(environment, "LD_PRELOAD", ":", PPW_RECORDER_LIBRARY);
    environment = preload_on_request(environment, PPW_ENV_IO, PPW_PKGLIBDIR "/libppw-io.so");
    environment = preload_on_request(environment, PPW_ENV_HEAP, PPW_PKGLIBDIR "/libppw-heap.so");
    /* AddressSanitizer otherwise refuses to start behind any preloaded library. */
    return add_to_list(environment, "ASAN_OPTIONS", ":", "verify_asan_link_order=0");
}

/* Each command ends in a semicolon, since eval `...` joins the lines. */
static void append_assignment(GString *script, bool tcsh, const char *name, const char *value)
{
    g_autofree char *quoted = g_shell_quote(value);

    g_string_append_printf(script, tcsh ? "setenv %s " : "export %s=", name);
    for (const char *at = quoted; *at; at++) {
        if (tcsh && (*at == '!' || *at == '\n')) /* special even within quotes */
            g_string_append_c(script, '\\');
        g_string_append_c(script, *at);
    }
    g_string_append(script, ";\n");
}

/* Gives the variable the value that it has in `environment`, or none. */
static void append_variable(GString *script, bool tcsh, char **environment, const char *name)
{
    const char *value = g_environ_getenv(environment, name);

    if (value)
        append_assignment(script, tcsh, name, value);
    else
        g_string_append_printf(script, "%s %s;\n", tcsh ? "unsetenv" : "unset", name);
}

char *ppw_environment_script(const ppw_options *options)
{
    bool tcsh = options->action == PPW_ACTION_PRINT_TCSH;
    const char *output = options->output ? options->output : "./";
    g_auto(GStrv) wanted = ppw_environment_plain();
    GString *script = g_string_new(NULL);

    if (options->disabled) {
        append_variable(script, tcsh, wanted, PPW_ENV_OUTPUT);
    } else {
        g_auto(GStrv) own = add_options(g_strdupv((char *[]){ NULL }), options, output);

        for (char **setting = own; *setting; setting++) {
            g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);

            append_assignment(script, tcsh, pair[0], pair[1]);
        }
        wanted =
            add_to_list(add_options(wanted, options, output), OPENMPI_FILES, ",", OPENMPI_OUTPUT);

        g_autofree char *run = describe_run("", wanted);
        wanted = g_environ_setenv(wanted, PPW_ENV_RUN, run, TRUE);
    }
    append_variable(script, tcsh, wanted, PPW_ENV_RUN);
    append_variable(script, tcsh, wanted, OPENMPI_FILES);
    return g_string_free(script, FALSE);
}
