/* Undoes what compilers do to names: clones' suffixes, mangling and OpenMP's outlining. */
#include "format/symbols/names.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>

/* The demangler's stack grows with the symbol. By default it gives up at 1,024 characters, which
 * real templates pass. */
#define MANGLED_MAX_LENGTH 8192

static const char *const clone_words[] = {
    "cold", "constprop", "isra", "localalias", "part", "specialized", NULL,
};

/* These, and a bare number, only keep a function apart from its namesakes. */
static const char *const renaming_words[] = { "llvm", "lto_priv", "__uniq", NULL };

/* GCC's and Clang's. The number that may follow tells a function's regions apart. */
static const char *const outlining_marks[] = { "._omp_fn", ".omp_outlined" };

static bool is_number(const char *text)
{
    return *text && text[strspn(text, "0123456789")] == '\0';
}

static const char *find_outlining_mark(const char *symbol)
{
    for (size_t i = 0; i < G_N_ELEMENTS(outlining_marks); i++) {
        const char *mark = strstr(symbol, outlining_marks[i]);

        if (mark)
            return mark;
    }
    return NULL;
}

/* Drops each closing .WORD or .WORD.NUMBER that is a clone's, and if asked each renaming too. */
static char *drop_suffixes(const char *symbol, bool renamings)
{
    g_autofree char *name = g_strndup(symbol, strcspn(symbol, "@"));
    size_t keep = strlen(name);
    bool bare_numbers = renamings && !find_outlining_mark(name);

    for (char *dot; (dot = strrchr(name, '.')) && dot != name; *dot = '\0') {
        const char *word = dot + 1;
        bool number = is_number(word);

        if (!number && !g_strv_contains(clone_words, word) &&
            !(renamings && g_strv_contains(renaming_words, word)))
            break;
        if (!number || bare_numbers)
            keep = dot - name;
    }
    return g_strndup(symbol, keep);
}

char *ppw_name_of_original(const char *symbol)
{
    return drop_suffixes(symbol, false);
}

/* gfortran calls a module's procedure __MODULE_MOD_NAME, with both names in lower case. */
static char *demangle_fortran(const char *symbol)
{
    const char *mark = g_str_has_prefix(symbol, "__") ? strstr(symbol + 2, "_MOD_") : NULL;

    if (!mark || !g_ascii_islower(symbol[2]))
        return NULL;
    return g_strdup_printf("%.*s::%s", (int)(mark - symbol - 2), symbol + 2,
                           mark + strlen("_MOD_"));
}

static char *demangle(const char *suffixed)
{
    g_autofree char *symbol = drop_suffixes(suffixed, true);
    int options = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
    char *name = strlen(symbol) <= MANGLED_MAX_LENGTH ? cplus_demangle(symbol, options) : NULL;

    if (!name)
        name = demangle_fortran(symbol);

    char *valid = g_utf8_make_valid(name ? name : symbol, -1);
    free(name);
    /* It calls the plain destructor, and under one name each object would count twice. */
    if (g_str_has_suffix(symbol, "D0Ev") && strlen(symbol) <= MANGLED_MAX_LENGTH &&
        is_gnu_v3_mangled_dtor(symbol) == gnu_v3_deleting_dtor) {
        g_autofree char *plain = valid;

        return g_strconcat(plain, " [deleting]", NULL);
    }
    return valid;
}

char *ppw_name_readable(const char *symbol)
{
    const char *mark = find_outlining_mark(symbol);

    if (mark == symbol || g_str_has_prefix(symbol, ".omp_task_entry."))
        return g_strdup(PPW_ANONYMOUS_OPENMP_REGION);
    if (!mark)
        return demangle(symbol);

    g_autofree char *outer_symbol = g_strndup(symbol, mark - symbol);
    g_autofree char *tail = drop_suffixes(mark, true);
    g_autofree char *outer = demangle(outer_symbol);
    const char *number = strrchr(tail, '.') + 1;
    return g_strdup_printf("%s [OpenMP region %s]", outer, is_number(number) ? number : "0");
}
