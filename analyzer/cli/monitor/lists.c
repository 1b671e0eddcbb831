/* What an agent has, as tables: its machine, counters, probes, processes and recordings. */
#include "analyzer/cli/monitor/monitor.h"

#define COLUMNS(...)            \
    (const struct ppw_column[]) \
    {                           \
        __VA_ARGS__,            \
        {                       \
            0                   \
        }                       \
    }

static struct ppw_table *new_table(const char *name, const struct ppw_column *columns)
{
    struct ppw_table *table = ppw_table_new(name);

    for (; columns->id; columns++)
        ppw_table_add_columns(table, columns, 1);
    return table;
}

static void add_row(struct ppw_table *table, const struct ppw_cell *cells)
{
    uint32_t row = ppw_table_add_row(table, PPW_NO_ROW);

    for (uint32_t column = 0; column < ppw_table_column_count(table); column++)
        ppw_table_set(table, row, column, cells[column]);
}

static struct ppw_table *machine_table(const struct ppw_description *machine)
{
    struct ppw_table *table =
        new_table("machine", COLUMNS({ "key", "Key", PPW_TYPE_TEXT, false },
                                     { "value", "Value", PPW_TYPE_NULL, false }));
    const struct ppw_cell rows[][2] = {
        { ppw_text("host"), ppw_text(machine->host) },
        { ppw_text("system"), ppw_text(machine->system) },
        { ppw_text("architecture"), ppw_text(machine->architecture) },
        { ppw_text("cpu"), ppw_text(machine->cpu) },
        { ppw_text("cpus"), ppw_count(machine->cpu_count) },
        { ppw_text("hardware_counters"), ppw_count(machine->hardware_counters) },
        { ppw_text("agent_version"), ppw_text(machine->agent_version) },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        add_row(table, rows[i]);
    return table;
}

/* Unless they are searched for, the many counters that cannot be had are left out. */
static struct ppw_table *offers_table(const GArray *offers, bool are_counters, bool shows_all)
{
    struct ppw_table *table =
        new_table(are_counters ? "counters" : "probes",
                  COLUMNS({ "name", "Name", PPW_TYPE_TEXT, false },
                          { "virtual", "Virtual", PPW_TYPE_FLAG, !are_counters },
                          { "description", "Description", PPW_TYPE_TEXT, false },
                          { "problem", "Problem", PPW_TYPE_TEXT, !shows_all }));

    for (unsigned i = 0; i < offers->len; i++) {
        const struct ppw_offer *offer = &g_array_index(offers, struct ppw_offer, i);

        if (shows_all || !offer->problem)
            add_row(table,
                    (struct ppw_cell[]){ ppw_text(offer->name), ppw_flag(offer->is_virtual),
                                         ppw_text(offer->description), ppw_text(offer->problem) });
    }
    return table;
}

static struct ppw_table *describe(const job *job, ppw_connection *connection, GError **error)
{
    g_autoptr(GAsyncResult) result = NULL;

    ppw_connection_describe(connection, job->settings->domain, NULL, keep_result, &result);

    const struct ppw_description *machine =
        ppw_connection_describe_finish(await_result(&result), error);

    return !machine                        ? NULL
           : job->task == TASK_DESCRIBE    ? machine_table(machine)
           : job->task == TASK_LIST_PROBES ? offers_table(machine->probes, false, true)
                                           : offers_table(machine->counters, true, job->search);
}

/* As text, since a count has separators that options do not take. */
static struct ppw_cell id_cell(const job *job, int64_t id)
{
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, id);

    return !id                              ? ppw_text(NULL)
           : job->format == PPW_FORMAT_TEXT ? ppw_text(g_intern_string(digits))
                                            : ppw_count(id);
}

static struct ppw_table *list_recordings(const job *job, ppw_connection *connection, GError **error)
{
    g_autoptr(GAsyncResult) result = NULL;

    ppw_connection_list(connection, NULL, keep_result, &result);

    g_autoptr(GArray) list = ppw_connection_list_finish(await_result(&result), error);
    struct ppw_table *table =
        list ? new_table("recordings", COLUMNS({ "recording", "Recording", PPW_TYPE_COUNT, false },
                                               { "state", "State", PPW_TYPE_TEXT, false },
                                               { "pid", "PID", PPW_TYPE_NULL, false },
                                               { "command", "Command", PPW_TYPE_TEXT, false }))
             : NULL;

    for (unsigned i = 0; list && i < list->len; i++) {
        const struct ppw_listed_recording *one =
            &g_array_index(list, struct ppw_listed_recording, i);

        add_row(table, (struct ppw_cell[]){ id_cell(job, (int64_t)one->id),
                                            ppw_text(ppw_run_state_names[one->state]),
                                            id_cell(job, one->pid), ppw_text(one->command) });
    }
    return table;
}

static struct ppw_table *list_processes(const job *job, ppw_connection *connection, GError **error)
{
    g_autoptr(GAsyncResult) result = NULL;

    ppw_connection_list_processes(connection, NULL, keep_result, &result);

    g_autoptr(GArray) list = ppw_connection_list_processes_finish(await_result(&result), error);
    struct ppw_table *table =
        list ? new_table("processes", COLUMNS({ "pid", "PID", PPW_TYPE_NULL, false },
                                              { "command", "Command", PPW_TYPE_TEXT, false }))
             : NULL;

    for (unsigned i = 0; list && i < list->len; i++) {
        const struct ppw_listed_process *one = &g_array_index(list, struct ppw_listed_process, i);

        add_row(table, (struct ppw_cell[]){ id_cell(job, one->pid), ppw_text(one->command) });
    }
    return table;
}

bool show_list(const job *job, ppw_connection *connection, GError **error)
{
    struct ppw_table *table =
        (job->task == TASK_LIST             ? list_recordings
         : job->task == TASK_LIST_PROCESSES ? list_processes
                                            : describe)(job, connection, error);
    bool done = table && show_table(job, table, NULL, error);

    ppw_table_free(table);
    return done;
}
