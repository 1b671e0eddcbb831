#include "record/agent/probes/processes.h"

#include "record/agent/probes/files.h"

#include <errno.h>

static void add(const struct ppw_relative *relative, void *data)
{
    struct ppw_processes *processes = data;
    struct ppw_probe_host *host = processes->host;
    char name[PPW_TASK_NAME_BYTES] = "";

    if (g_hash_table_contains(processes->by_pid, GINT_TO_POINTER(relative->pid)))
        return;

    int file = ppw_file_open("/proc/%d/%s", relative->pid, processes->file_name);

    if (file < 0)
        return;

    struct ppw_process *process = g_new0(struct ppw_process, 1);

    process->pid = relative->pid;
    process->parent = relative->parent;
    process->file = file;
    process->name_file = ppw_file_open("/proc/%d/comm", relative->pid);
    ppw_task_name_take(name, ppw_file_reread(process->name_file));
    process->stream =
        host->open_stream(host, &(struct ppw_probe_stream){ .owner = PPW_PROBE_PROCESS,
                                                            .pid = process->pid,
                                                            .name = name,
                                                            .start_ns = processes->updated_ns });
    g_ptr_array_add(processes->all, process);
    g_hash_table_insert(processes->by_pid, GINT_TO_POINTER(process->pid), process);
}

static void free_process(void *data)
{
    struct ppw_process *process = data;

    ppw_file_close(process->file);
    ppw_file_close(process->name_file);
    g_free(process);
}

int ppw_processes_open(struct ppw_processes *processes, struct ppw_probe_host *host,
                       const char *file_name)
{
    *processes = (struct ppw_processes){ .host = host,
                                         .file_name = file_name,
                                         .all = g_ptr_array_new_with_free_func(free_process),
                                         .by_pid = g_hash_table_new(NULL, NULL) };
    if (!host->pid)
        return 0;
    if (!ppw_file_text("/proc/%d/%s", host->pid, file_name))
        return errno;
    processes->family = ppw_family_new(host->pid);
    return 0;
}

void ppw_processes_close(struct ppw_processes *processes)
{
    ppw_family_free(processes->family);
    g_ptr_array_unref(processes->all);
    g_hash_table_unref(processes->by_pid);
}

void ppw_processes_update(struct ppw_processes *processes)
{
    for (unsigned i = processes->all->len; i--;) {
        const struct ppw_process *process = processes->all->pdata[i];

        if (!process->is_gone)
            continue;
        processes->host->close_stream(processes->host, process->stream);
        g_hash_table_remove(processes->by_pid, GINT_TO_POINTER(process->pid));
        g_ptr_array_remove_index(processes->all, i);
    }
    if (processes->family && ppw_family_is_worth_a_visit(processes->family))
        ppw_family_visit(processes->family, add, processes);
    processes->updated_ns = processes->host->now_ns;
}

const char *ppw_process_read(const struct ppw_processes *processes, struct ppw_process *process)
{
    char name[PPW_TASK_NAME_BYTES] = "";

    ppw_task_name_take(name, ppw_file_reread(process->name_file));
    if (*name)
        processes->host->rename_stream(processes->host, process->stream, name);

    const char *text = ppw_file_reread(process->file);

    process->is_gone = !text && errno == ESRCH;
    return text;
}
