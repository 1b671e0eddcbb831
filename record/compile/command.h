/* What a compiler command line asks for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Where the compiler stops. Of several that are asked for, the earliest wins. */
enum stage {
    STAGE_PREPROCESS,
    STAGE_CHECK,
    STAGE_ASSEMBLY,
    STAGE_OBJECT,
    STAGE_LINK,
};

enum language {
    LANGUAGE_C, /* and its family */
    LANGUAGE_FORTRAN,
    LANGUAGE_ASSEMBLER,
    LANGUAGE_HEADER, /* to be precompiled */
};

struct source {
    const char *path;     /* "-" is standard input */
    const char *x_option; /* the -x in force, or NULL */
    enum language language;
    bool needs_preprocessing;
};

/* The wrapper's own flags. */
enum {
    ASK_INST = 1 << 0,
    ASK_PORTABLE = 1 << 1,
    ASK_NOINST = 1 << 2,
    ASK_NO_FUNCTIONS = 1 << 3,
    ASK_VERBOSE = 1 << 4,
    ASK_SHOW = 1 << 5,
    ASK_VERSION = 1 << 6,
    ASK_HELP = 1 << 7,
    ASK_FUNCTIONS = 1 << 8,
    ASK_LOCAL = 1 << 9,
    ASK_NOTHING = 1 << 10, /* accepted for the sake of old build scripts */
};

struct command {
    unsigned asks;
    GPtrArray *forwarded; /* the arguments as given, less the wrapper's own */
    /* With @files expanded, and without inputs or the options that name or shape an output. */
    GPtrArray *options;
    GArray *sources;
    enum stage stage;
    const char *output;
    bool has_link_input;
    GPtrArray *expanded; /* owns the strings above */
};

struct command *command_parse(char *const *arguments);
void command_free(struct command *command);
typedef struct command command_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(command_t, command_free)

/* The last option that is one of `patterns`, which are separated by spaces and may end in "*". */
const char *command_find(const struct command *command, const char *patterns);
/* The values of an option such as -I, whether joined to it or not. The strings are lent. */
GPtrArray *command_values(const struct command *command, const char *option);

bool command_links(const struct command *command);
bool command_is_stdin(const struct source *source);
/* The file that will hold a source's code. */
char *command_output_of(const struct command *command, const struct source *source);
