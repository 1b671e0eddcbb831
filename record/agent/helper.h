/* Runs the programs that do the agent's heavy work, and collects what they print. */
#pragma once

#include "record/agent/system.h"

#define PPW_PPWRUN (PPW_BINDIR "/ppwrun")

/* The texts, each ended by a NUL, that the helper printed. NULL if it failed, and then the error
 * has its words. `environment` is NULL for the present one. */
char **ppw_helper_run(const char *const *command, char **environment, GError **error);

struct ppw_helper;
/* Both arguments are lent, and the helper is gone. */
typedef void ppw_helper_done(char **texts, const GError *error, void *data);

/* The same without waiting. `done` comes from the main loop. */
struct ppw_helper *ppw_helper_start(const char *const *command, char **environment,
                                    ppw_helper_done *done, void *data, GError **error);
/* Kills it, without a call of `done`. Accepts NULL. */
void ppw_helper_cancel(struct ppw_helper *helper);
