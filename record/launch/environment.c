/* Builds the program's environment, and the scripts of --bash and --tcsh. */
#include "record/launch/environment.h"

#include "format/wire/settings.h"

#include <string.h>

char **ppw_environment_plain(void)
{
    char **environment = g_environ_unsetenv(g_get_environ(), PPW_ENV_OUTPUT);

    return g_environ_unsetenv(environment, PPW_ENV_NODES);
}

static char **add_to_list(char **environment, const char *name, const char *item)
{
    const char *old = g_environ_getenv(environment, name);

    if (old && strstr(old, item))
        return environment;

    g_autofree char *list = old && *old ? g_strconcat(old, ":", item, NULL) : g_strdup(item);
    return g_environ_setenv(environment, name, list, TRUE);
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

char **ppw_environment_recording(const ppw_options *options, const char *spool_folder)
{
    char **environment = ppw_environment_plain();

    for (char **setting = options->settings; *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);

        environment = g_environ_setenv(environment, pair[0], pair[1], TRUE);
    }
    environment = g_environ_setenv(environment, PPW_ENV_SPOOL, spool_folder, TRUE);
    environment = add_to_list(environment, "LD_PRELOAD", PPW_RECORDER_LIBRARY);
    environment = preload_on_request(environment, PPW_ENV_IO, PPW_PKGLIBDIR "/libppw-io.so");
    environment = preload_on_request(environment, PPW_ENV_HEAP, PPW_PKGLIBDIR "/libppw-heap.so");
    /* AddressSanitizer otherwise refuses to start behind any preloaded library. */
    return add_to_list(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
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

static void append_path(GString *script, bool tcsh, const char *name, const char *path)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute =
        g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);

    append_assignment(script, tcsh, name, absolute);
}

char *ppw_environment_script(const ppw_options *options)
{
    bool tcsh = options->action == PPW_ACTION_PRINT_TCSH;

    if (options->disabled)
        return g_strdup_printf("%s " PPW_ENV_OUTPUT ";\n", tcsh ? "unsetenv" : "unset");

    GString *script = g_string_new(NULL);
    append_path(script, tcsh, PPW_ENV_OUTPUT, options->output ? options->output : "./");
    if (options->spool_dir)
        append_path(script, tcsh, PPW_ENV_SPOOL_DIR, options->spool_dir);
    if (options->nodes) {
        g_autofree char *nodes = g_strdup_printf("%u", options->nodes);

        append_assignment(script, tcsh, PPW_ENV_NODES, nodes);
    }
    for (char **setting = options->settings; *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);

        append_assignment(script, tcsh, pair[0], pair[1]);
    }
    return g_string_free(script, FALSE);
}
