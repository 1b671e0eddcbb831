/* Chooses the flags that the wrapper adds. Each is added only where the compiler will use it,
 * because Clang warns of the others and -Werror makes that fatal. */
#include "record/compile/flags.h"

#include "record/compile/process.h"

#include <string.h>

#ifdef __x86_64__
#define HAS_FAST_HOOKS true
#else
#define HAS_FAST_HOOKS false
#endif

static const char DEBUG_LEVELS[] =
    "-g -g0 -g1 -g2 -g3 -ggdb* -gdwarf -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5 -gline-tables-only "
    "-gline-directives-only -gmlt -gfull -glldb -gmodules";

static bool has_source(const struct command *command, bool (*test)(const struct source *))
{
    for (guint i = 0; i < command->sources->len; i++)
        if (test(&g_array_index(command->sources, struct source, i)))
            return true;
    return false;
}

static bool reads_headers(const struct source *source)
{
    return source->needs_preprocessing;
}

/* A precompiled header counts: it is valid only with the flags of the code that uses it. */
static bool has_functions(const struct source *source)
{
    return source->language != LANGUAGE_ASSEMBLER;
}

void flags_add_headers(GPtrArray *words, const struct command *command)
{
    if (has_source(command, reads_headers))
        words_add(words, "-I" PPW_HEADER_FOLDER, NULL);
}

void flags_add_preprocessing(GPtrArray *words, const struct command *command, bool instrumenting)
{
    flags_add_headers(words, command);
    if (instrumenting && has_source(command, reads_headers))
        words_add(words, "-D__PPW__=1", "-D__GASP_CPROF__=1", "-D__GASP_PMPI__=1",
                  "-D__GASP_PSHMEM__=1", "-D__UPC_PUPC__=1", NULL);
}

bool flags_want_debug(const struct command *command)
{
    const char *level = command_find(command, DEBUG_LEVELS);

    return !level || !g_str_has_suffix(level, "0");
}

/* gprof has its own use for GCC's hooks, and in the large model they are not plain calls. */
static bool takes_portable_route(const struct command *command, const struct compiler *compiler)
{
    return !HAS_FAST_HOOKS || compiler->family == FAMILY_OTHER || (command->asks & ASK_PORTABLE) ||
           command_find(command, "-p -pg -mcmodel=large");
}

/* GCC takes any part of a header's path, so a short relative folder would match too much. */
static char *system_header_exclusions(const struct command *command)
{
    GString *flag = g_string_new("-finstrument-functions-exclude-file-list="
                                 "/usr/include/,/usr/local/include/,/lib/gcc/,/include/c++/");
    g_autoptr(GPtrArray) folders = command_values(command, "-isystem");

    for (guint i = 0; i < folders->len; i++) {
        const char *folder = folders->pdata[i];

        if (g_path_is_absolute(folder) && !strchr(folder, ','))
            g_string_append_printf(flag, ",%s%s", folder, g_str_has_suffix(folder, "/") ? "" : "/");
    }
    return g_string_free(flag, FALSE);
}

static void add_hooks(GPtrArray *words, const struct command *command,
                      const struct compiler *compiler)
{
    bool portable = takes_portable_route(command, compiler);

    if (compiler->family == FAMILY_CLANG && portable) {
        words_add(words, "-finstrument-functions-after-inlining", NULL);
    } else if (compiler->family == FAMILY_CLANG) {
        /* Past the driver, which would link Clang's own XRay runtime. */
        words_add(words, "-Xclang", "-fxray-instrument", "-Xclang",
                  "-fxray-instruction-threshold=1", NULL);
    } else if (portable) {
        words_add(words, "-finstrument-functions", NULL);
        if (compiler->family == FAMILY_GCC)
            g_ptr_array_add(words, system_header_exclusions(command));
    } else {
        /* -fprofile is -pg without gmon.out. Splitting a function would count its calls twice,
         * and folding two equal ones would give one of them the other's calls. */
        words_add(words, "-fprofile", "-mfentry", "-minstrument-return=call",
                  "-fno-partial-inlining", "-fno-ipa-icf", NULL);
    }
}

void flags_add_code(GPtrArray *words, const struct command *command,
                    const struct compiler *compiler)
{
    /* GCC may generate code at any link, since it finds LTO objects by itself. */
    if (!has_source(command, has_functions) &&
        !(compiler->family == FAMILY_GCC && command_links(command)))
        return;
    if (!(command->asks & ASK_NO_FUNCTIONS))
        add_hooks(words, command, compiler);
    if (!command_find(command, DEBUG_LEVELS))
        words_add(words, compiler->family == FAMILY_OTHER ? "-g" : "-g1", NULL);
    if (compiler->family == FAMILY_CLANG && flags_want_debug(command))
        words_add(words, "-gdwarf-aranges", NULL);
    if (compiler->family != FAMILY_OTHER)
        words_add(words, "-fasynchronous-unwind-tables", NULL);
}

/* -Xlinker keeps a path whole despite its commas, and apart from any -x in force. */
static void add_for_linker(GPtrArray *words, const char *argument)
{
    words_add(words, "-Xlinker", argument, NULL);
}

static bool add_for_linker_from(GPtrArray *words, const char *path, GError **error)
{
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, error))
        return false;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            add_for_linker(words, *line);
    return true;
}

static bool add_static_recorder(GPtrArray *words, const struct command *command,
                                const struct compiler *compiler, GError **error)
{
    bool has_libgomp = command_find(command, "-lgomp -fopenmp=libgomp") ||
                       (compiler->family == FAMILY_GCC && command_find(command, "-fopenmp"));

    /* The stub that obeys PPW_OUTPUT refers to syscall() only weakly. */
    words_add(words, "-Wl,-u,ppw_static_attach", "-Wl,-u,syscall", NULL);
    add_for_linker(words, PPW_PKGLIBDIR "/libppw-static.a");
    return add_for_linker_from(words, PPW_PKGLIBDIR "/static-link.txt", error) &&
           (!has_libgomp ||
            add_for_linker_from(words, PPW_PKGLIBDIR "/static-link-openmp.txt", error));
}

static bool chooses_build_id(const struct command *command)
{
    const char *choice = command_find(command, "-Wl,--build-id*");

    return choice && !g_str_equal(choice, "-Wl,--build-id=none");
}

bool flags_add_link(GPtrArray *words, const struct command *command,
                    const struct compiler *compiler, GError **error)
{
    if (!command_links(command) || command_find(command, "-r -Wl,-r -Wl,--relocatable"))
        return true;
    if (command->asks & ASK_NOINST) {
        /* Only objects that were compiled with hooks draw on it. */
        add_for_linker(words, PPW_PKGLIBDIR "/libppw-module.a");
        return true;
    }

    bool is_library = command_find(command, "-shared --shared -Wl,-shared");
    bool has_libc =
        !command_find(command, "-nostdlib -nodefaultlibs -nolibc") || command_find(command, "-lc");
    const char *lto = command_find(command, "-flto -flto=* -fno-lto");

    if (!chooses_build_id(command))
        words_add(words, "-Wl,--build-id", NULL);
    if (compiler->family == FAMILY_CLANG && lto && !g_str_equal(lto, "-fno-lto"))
        words_add(words, "-Wl,-plugin-opt=-generate-arange-section", NULL);
    words_add(words, "-Wl,-u,ppw_module_recorder", NULL);
    if (!is_library && has_libc)
        words_add(words, "-Wl,-u,ppw_module_restart", NULL);
    add_for_linker(words, PPW_PKGLIBDIR "/libppw-module.a");
    if (!is_library && has_libc && command_find(command, "-static --static -static-pie"))
        return add_static_recorder(words, command, compiler, error);
    return true;
}
