/* ppwrun's command line, with its defaults from the environment. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Read by ppwrun alone, for a program that restarts itself and so cannot be given flags. */
#define PPW_ENV_NODES "PPW_NODES"
#define PPW_ENV_SPOOL_DIR "PPW_SPOOL_DIR"
#define PPW_ENV_PACK_LATER "PPW_PACK_LATER"
/* Among the settings in PPW_ENV_RUN: the name of the spool folder of the ppwrun that sent them. */
#define PPW_ENV_FRONT "PPW_FRONT"

/* Marks a ppwrun that has already left the recording within which it was started. */
#define PPW_NESTED_OPTION "nested"

enum ppw_action {
    PPW_ACTION_RECORD,
    PPW_ACTION_RUN_PLAIN,
    PPW_ACTION_RECOVER,
    PPW_ACTION_PRINT_BASH,
    PPW_ACTION_PRINT_TCSH,
    PPW_ACTION_PRINT_VERSION,
    PPW_ACTION_LIST_COUNTERS,
    PPW_ACTION_PREPARE,
    PPW_ACTION_PACK,
};

struct ppw_options {
    enum ppw_action action;
    char *program;    /* the file to run */
    char **arguments; /* its argv */
    char *output;     /* NULL, or ending in a slash, for the default name */
    char *spool_dir;  /* or NULL */
    char **recover;   /* a file, folders, or nothing for all runs here; a word to list by */
    char **settings;  /* NAME=VALUE for the recorder */
    char *monitored;  /* the folder of --prepare or --pack */
    char *journal;    /* or NULL */
    uint32_t nodes;   /* 0 works it out */
    gboolean quiet, disabled, nested, snapshot;
};

typedef struct ppw_options ppw_options;

ppw_options *ppw_options_parse(char **argv, GError **error);
void ppw_options_free(ppw_options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_options, ppw_options_free)

/* Removes from our environment all that an enclosing ppwrun told its recorder. */
void ppw_options_forget_enclosing_run(void);
