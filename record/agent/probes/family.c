#include "record/agent/probes/family.h"

#include "format/wire/selection.h"
#include "record/agent/probes/files.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Some containers make up /proc/loadavg. */
#define LOOK_ANYWAY_EVERY 16
/* A visit takes some microseconds a thread, and so about a thousandth of the time. */
#define REST_US_A_THREAD 5000

struct ppw_family {
    GArray *processes; /* of struct ppw_relative */
    GHashTable *pids;
    bool lists_children; /* not every kernel does */
    int load_file;
    uint64_t last_pid;
    unsigned quiet_turns;
    int64_t rested_us;
};

/* It leaves the caller's text of another file as it is. */
static bool is_recorders(int32_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", pid), *name = NULL;

    return g_file_get_contents(path, &name, NULL, NULL) &&
           g_str_equal(name, PPW_SELECTOR_PARENT "\n");
}

static void adopt(struct ppw_family *family, int32_t pid, int32_t parent)
{
    struct ppw_relative process = { pid, pid, parent };

    if (g_hash_table_contains(family->pids, GINT_TO_POINTER(pid)) || (parent && is_recorders(pid)))
        return;
    g_hash_table_add(family->pids, GINT_TO_POINTER(pid));
    g_array_append_val(family->processes, process);
}

struct ppw_family *ppw_family_new(int32_t pid)
{
    struct ppw_family *family = g_new0(struct ppw_family, 1);

    family->processes = g_array_new(false, false, sizeof(struct ppw_relative));
    family->pids = g_hash_table_new(NULL, NULL);
    family->lists_children = access("/proc/thread-self/children", R_OK) == 0;
    family->load_file = ppw_file_open("/proc/loadavg");
    adopt(family, pid, 0);
    return family;
}

void ppw_family_free(struct ppw_family *family)
{
    if (!family)
        return;
    g_array_unref(family->processes);
    g_hash_table_unref(family->pids);
    ppw_file_close(family->load_file);
    g_free(family);
}

/* 0 at the end. */
static int32_t next_id(DIR *folder)
{
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (g_ascii_isdigit(*entry->d_name))
            return (int32_t)strtol(entry->d_name, NULL, 10);
    return 0;
}

static void adopt_by_parents(struct ppw_family *family)
{
    DIR *all = opendir("/proc");
    uint64_t parent;

    for (int32_t pid; (pid = next_id(all));)
        if (!g_hash_table_contains(family->pids, GINT_TO_POINTER(pid)) &&
            ppw_text_numbers(ppw_stat_fields(ppw_file_text("/proc/%d/stat", pid)), &parent, 1) &&
            g_hash_table_contains(family->pids, GINT_TO_POINTER(parent)))
            adopt(family, pid, (int32_t)parent);
    if (all)
        closedir(all);
}

static void adopt_children(struct ppw_family *family, const struct ppw_relative *thread)
{
    char *at = ppw_file_text("/proc/%d/task/%d/children", thread->pid, thread->tid);

    for (int32_t child; at && (child = (int32_t)strtol(at, &at, 10));)
        adopt(family, child, thread->pid);
}

/* False if it has gone. */
static bool visit_process(struct ppw_family *family, struct ppw_relative thread,
                          ppw_relative_visitor *visit, void *data)
{
    char path[32];

    g_snprintf(path, sizeof path, "/proc/%d/task", thread.pid);

    DIR *tasks = opendir(path);

    if (!tasks)
        return false;
    while ((thread.tid = next_id(tasks))) {
        family->rested_us += REST_US_A_THREAD;
        visit(&thread, data);
        if (family->lists_children)
            adopt_children(family, &thread);
    }
    closedir(tasks);
    return true;
}

void ppw_family_visit(struct ppw_family *family, ppw_relative_visitor *visit, void *data)
{
    family->rested_us = g_get_monotonic_time();
    if (!family->lists_children)
        adopt_by_parents(family);
    for (unsigned i = 0; i < family->processes->len; i++) {
        struct ppw_relative process = g_array_index(family->processes, struct ppw_relative, i);

        if (visit_process(family, process, visit, data))
            continue;
        g_hash_table_remove(family->pids, GINT_TO_POINTER(process.pid));
        g_array_remove_index(family->processes, i--);
    }
}

static void append(const struct ppw_relative *relative, void *relatives)
{
    g_array_append_vals(relatives, relative, 1);
}

GArray *ppw_family_list(struct ppw_family *family)
{
    GArray *relatives = g_array_new(false, false, sizeof(struct ppw_relative));

    ppw_family_visit(family, append, relatives);
    return relatives;
}

/* A task gets its number a moment before it shows in /proc, so each change earns two visits. */
bool ppw_family_is_worth_a_visit(struct ppw_family *family)
{
    if (g_get_monotonic_time() < family->rested_us)
        return false;

    const char *text = ppw_file_reread(family->load_file);
    uint64_t last_pid = 0;

    if (!ppw_text_numbers(text ? strrchr(text, ' ') : NULL, &last_pid, 1))
        return true;
    family->quiet_turns = last_pid == family->last_pid ? family->quiet_turns + 1 : 0;
    family->last_pid = last_pid;
    return family->quiet_turns < 2 || family->quiet_turns % LOOK_ANYWAY_EVERY == 0;
}
