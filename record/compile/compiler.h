/* The real compiler behind a wrapper. */
#pragma once

#include "record/compile/command.h"

enum family {
    FAMILY_OTHER,
    FAMILY_GCC,
    FAMILY_CLANG,
};

struct compiler {
    GPtrArray *words; /* such as "ccache" "gcc" */
    /* The rest is set by compiler_identify(). */
    enum family family;
    char *version;
    bool is_foreign; /* it builds for another machine than the one our stubs are built for */
    char *scratch;   /* a file, alone in its folder, that both go once the compiler has run */
};

/* The compiler's words, then those of the command's options that choose a target. */
GPtrArray *compiler_for_target(const struct compiler *compiler, const struct command *command);

/* Asks the compiler itself, since a name such as cc or mpicc says nothing. */
void compiler_identify(struct compiler *compiler, const struct command *command);

void compiler_clear(struct compiler *compiler);
typedef struct compiler compiler_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(compiler_t, compiler_clear)
