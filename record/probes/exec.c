/* The old image's record is already in its spool when exec is called. But the new image may load
 * no recorder, and then only this tells an exec from a kill. */
#include "record/probes/interpose.h"
#include "record/runtime/process.h"

#include <stdarg.h>

#define EXEC(name, parameters, arguments)            \
    PPW_INTERPOSE(int, name, parameters)             \
    {                                                \
        ppw_process_replace();                       \
                                                     \
        int result = PPW_CALL_REAL(name, arguments); \
                                                     \
        ppw_process_carry_on();                      \
        return result;                               \
    }

EXEC(execv, (const char *path, char *const *words), (path, words))
EXEC(execvp, (const char *file, char *const *words), (file, words))
EXEC(execve, (const char *path, char *const *words, char *const *variables),
     (path, words, variables))
EXEC(execvpe, (const char *file, char *const *words, char *const *variables),
     (file, words, variables))
EXEC(fexecve, (int file, char *const *words, char *const *variables), (file, words, variables))

/* Takes the words up to the null pointer, and returns their number with it. `words` may be NULL. */
static size_t take_words(char *first, va_list *list, char **words)
{
    size_t count = 0;

    for (char *word = first;; word = va_arg(*list, char *)) {
        if (words)
            words[count] = word;
        count++;
        if (!word)
            return count;
    }
}

/* The C library's own lead to its execve directly, past ours. */
#define EXEC_LIST(name, call)                                              \
    PPW_EXPORT int ppw_wrap_##name(const char *path, char *first,          \
                                   ...) __asm__(PPW_WRAPPER_SYMBOL(name)); \
    int ppw_wrap_##name(const char *path, char *first, ...)                \
    {                                                                      \
        va_list list;                                                      \
                                                                           \
        va_start(list, first);                                             \
                                                                           \
        char *words[take_words(first, &list, NULL)];                       \
                                                                           \
        va_end(list);                                                      \
        va_start(list, first);                                             \
        take_words(first, &list, words);                                   \
                                                                           \
        int result = call;                                                 \
                                                                           \
        va_end(list);                                                      \
        return result;                                                     \
    }

EXEC_LIST(execl, ppw_wrap_execv(path, words))
EXEC_LIST(execlp, ppw_wrap_execvp(path, words))
EXEC_LIST(execle, ppw_wrap_execve(path, words, va_arg(list, char *const *)))
