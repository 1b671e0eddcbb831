/* A connection to a machine's agent. It lives on the main context of the thread that opens it. */
#pragma once

#include "analyzer/live/machine.h"

typedef struct ppw_connection ppw_connection;

/* It keeps copies of both, to connect again. `credentials` may be NULL. */
void ppw_connection_open(const struct ppw_address *machine,
                         const struct ppw_credentials *credentials, GCancellable *cancellable,
                         GAsyncReadyCallback callback, void *data);
ppw_connection *ppw_connection_open_finish(GAsyncResult *result, GError **error);

ppw_connection *ppw_connection_ref(ppw_connection *connection);
void ppw_connection_unref(ppw_connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ppw_connection, ppw_connection_unref)

const struct ppw_address *ppw_connection_machine(const ppw_connection *connection);

/* Asks what the machine is and has. `domain` is "user", "kernel", "all" or NULL for the first.
 * The result belongs to the connection, and lasts as long. */
void ppw_connection_describe(ppw_connection *connection, const char *domain,
                             GCancellable *cancellable, GAsyncReadyCallback callback, void *data);
const struct ppw_description *ppw_connection_describe_finish(GAsyncResult *result, GError **error);

enum ppw_run_state {
    PPW_RUN_WAITING, /* for its turn in a batch, or for the agent to start it */
    PPW_RUN_RUNNING,
    PPW_RUN_PAUSED,
    PPW_RUN_SAVING, /* it has ended, and its file is being made or fetched */
    PPW_RUN_DONE,
    PPW_RUN_FAILED,
    PPW_RUN_LEFT,    /* it goes on without this client */
    PPW_RUN_SKIPPED, /* its batch was stopped first */
};

/* "waiting", "running" and so on. */
extern const char *const ppw_run_state_names[];

/* A recording that the agent holds. PPW_RUN_DONE means that nobody has fetched it yet. */
struct ppw_listed_recording {
    uint64_t id;
    enum ppw_run_state state;
    int64_t pid;
    char *command;
};

/* Gives a new array of those. */
void ppw_connection_list(ppw_connection *connection, GCancellable *cancellable,
                         GAsyncReadyCallback callback, void *data);
GArray *ppw_connection_list_finish(GAsyncResult *result, GError **error);

struct ppw_listed_process {
    int64_t pid;
    char *command;
};

/* Those that could be attached to, as a new array. */
void ppw_connection_list_processes(ppw_connection *connection, GCancellable *cancellable,
                                   GAsyncReadyCallback callback, void *data);
GArray *ppw_connection_list_processes_finish(GAsyncResult *result, GError **error);

enum ppw_order_kind {
    PPW_ORDER_PAUSE, /* it outlasts this connection */
    PPW_ORDER_RESUME,
    PPW_ORDER_RETUNE,
    PPW_ORDER_STOP,
    PPW_ORDER_FORGET, /* deletes one that has ended */
};

struct ppw_monitor_settings;

/* Acts on a recording without following it. A retuning takes the period, probes and budgets that
 * `settings` has; the others take NULL. */
void ppw_connection_order(ppw_connection *connection, uint64_t recording, enum ppw_order_kind kind,
                          const struct ppw_monitor_settings *settings, GAsyncReadyCallback callback,
                          void *data);
bool ppw_connection_order_finish(GAsyncResult *result, GError **error);
