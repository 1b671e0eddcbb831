/* Turns on a UPC compiler's GASP events, and links the adapter that hears them. GNU UPC takes GCC's
 * options. Berkeley's upcc has options of its own, and refuses the rest. */
#include "record/compile/upc.h"

#include "record/compile/flags.h"
#include "record/compile/process.h"

#define GASP_FOLDER PPW_PKGDATADIR "/record/module/gasp"

GQuark upc_error_quark(void)
{
    return g_quark_from_static_string("upc_error");
}

static void add_berkeley_switch(GPtrArray *words)
{
    words_add(words, "--inst", "--inst-toolname=ppw", NULL);
}

static char *berkeley_include_option(const struct compiler *compiler)
{
    g_autoptr(GPtrArray) words = words_new(compiler->words);

    add_berkeley_switch(words);
    words_add(words, "-print-include-dir", NULL);

    g_autofree char *folder = process_capture_text(words, PROCESS_STDOUT);
    return folder && *g_strstrip(folder) ? g_strconcat("-I", folder, NULL) : NULL;
}

static bool compile_adapter(GPtrArray *words, const char *object, bool keeps_local, bool is_shown,
                            GError **error)
{
    GPid child;

    words_add(words, "-std=gnu99", "-O2", "-fPIC", "-I" PPW_PKGDATADIR,
              keeps_local ? "-DPPW_KEEP_LOCAL=1" : "-DPPW_KEEP_LOCAL=0", "-c", "-o", object, "-x",
              "c", GASP_FOLDER "/adapter.c", NULL);
    if (is_shown) {
        process_echo(words);
        return true;
    }
    if (!process_start(words, NULL, &child, error))
        return false;
    if (process_wait(child) == 0)
        return true;
    g_set_error_literal(error, UPC_ERROR, 0,
                        "the GASP adapter did not compile; it needs the gasp.h and gasp_upc.h of a "
                        "UPC compiler that was built with GASP support");
    return false;
}

static bool add_adapter(GPtrArray *words, const struct command *command, struct compiler *compiler,
                        const GPtrArray *c_compiler, GError **error)
{
    g_autoptr(GPtrArray) adapter_words = words_new(c_compiler ? c_compiler : compiler->words);
    g_autofree char *include = c_compiler ? berkeley_include_option(compiler) : NULL;
    g_autofree char *folder = NULL;

    if (c_compiler && !include) {
        g_set_error(error, UPC_ERROR, 0,
                    "%s is neither a GNU UPC nor a Berkeley UPC with GASP support",
                    (char *)compiler->words->pdata[0]);
        return false;
    }
    if (!(folder = g_dir_make_tmp("ppwupcc-XXXXXX", error))) {
        (*error)->domain = UPC_ERROR;
        return false;
    }
    compiler->scratch = g_build_filename(folder, "ppw-gasp.o", NULL);
    words_add(adapter_words, include, NULL);
    if (!c_compiler)
        words_add(words, "-x", "none", NULL);
    words_add(words, GASP_FOLDER "/upcalls.upc", compiler->scratch, NULL);
    /* Berkeley UPC itself leaves local accesses out, file by file. */
    return compile_adapter(adapter_words, compiler->scratch,
                           c_compiler || (command->asks & ASK_LOCAL), command->asks & ASK_SHOW,
                           error);
}

void upc_add_flags(GPtrArray *words, const struct command *command, struct compiler *compiler,
                   const GPtrArray *c_compiler, GError **error)
{
    bool links =
        command_links(command) && !command_find(command, "-r -Wl,-r -shared --shared -Wl,-shared");

    if (compiler->family == FAMILY_OTHER) {
        add_berkeley_switch(words);
        words_add(words, command->asks & ASK_LOCAL ? "--inst-local" : NULL, NULL);
        words_add(words, command->asks & ASK_FUNCTIONS ? "--inst-functions" : NULL, NULL);
        words_add(words, "-Wc,-g", NULL); /* its own -g would choose the slow runtime */
        if (links && add_adapter(words, command, compiler, c_compiler, error))
            words_add(words, "-L" PPW_PKGLIBDIR, "-lppw-module", NULL);
        return;
    }
    /* Every UPC compiler is older than the quicker hooks. */
    compiler->family = FAMILY_OTHER;
    words_add(words, "-fupc-instrument", NULL);
    flags_add_code(words, command, compiler);
    if (!links || add_adapter(words, command, compiler, NULL, error))
        flags_add_link(words, command, compiler, error);
}
