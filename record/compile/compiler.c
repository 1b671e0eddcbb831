/* Finds out which compiler a command will run, from what it says to -v. */
#include "record/compile/compiler.h"

#include "record/compile/process.h"

#include <string.h>
#include <unistd.h>

#ifdef __x86_64__
#define OUR_TARGET "Target: x86_64"
#else
#define OUR_TARGET "Target: aarch64"
#endif

GPtrArray *compiler_for_target(const struct compiler *compiler, const struct command *command)
{
    GPtrArray *words = words_new(compiler->words);
    g_autoptr(GPtrArray) targets = command_values(command, "-target");

    for (guint i = 0; i < targets->len; i++)
        words_add(words, "-target", targets->pdata[i], NULL);
    words_add(words, command_find(command, "--target=*"), NULL);
    return words;
}

static enum family family_of(const char *line)
{
    if (g_str_has_prefix(line, "gcc version "))
        return FAMILY_GCC;
    return strstr(line, "clang version ") ? FAMILY_CLANG : FAMILY_OTHER;
}

void compiler_identify(struct compiler *compiler, const struct command *command)
{
    g_autoptr(GPtrArray) words = compiler_for_target(compiler, command);
    const char *word_size = command_find(command, "-m16 -m32 -mx32 -m64 -mabi=ilp32");

    words_add(words, "-v", NULL);

    g_autofree char *answer = process_capture_text(words, PROCESS_STDERR);
    g_auto(GStrv) lines = g_strsplit(answer ? answer : "", "\n", -1);

    compiler->is_foreign = word_size && !g_str_equal(word_size, "-m64");
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "Target: "))
            compiler->is_foreign |= !g_str_has_prefix(*line, OUR_TARGET);
        if (!compiler->version && (compiler->family = family_of(*line)) != FAMILY_OTHER)
            compiler->version = g_strdup(g_strstrip(*line));
    }
    if (!compiler->version)
        compiler->version = words_join(compiler->words);
}

void compiler_clear(struct compiler *compiler)
{
    g_autofree char *folder = compiler->scratch ? g_path_get_dirname(compiler->scratch) : NULL;

    if (folder) {
        unlink(compiler->scratch);
        rmdir(folder);
    }
    g_clear_pointer(&compiler->scratch, g_free);
    g_clear_pointer(&compiler->words, g_ptr_array_unref);
    g_clear_pointer(&compiler->version, g_free);
}
