/* Counts I/O calls by file and call site, and remembers which file each descriptor stands for. */
#include "record/probes/file_names.h"
#include "record/probes/on_request.h"
#include "record/probes/operation.h"
#include "record/probes/origin.h"
#include "record/runtime/counters.h"
#include "record/runtime/events.h"

#include <limits.h>
#include <string.h>

#define REMEMBERED_DESCRIPTORS (1u << 20)
#define MAX_FILES 100000

/* Written under the process's lock, but for forgetting. */
static struct files {
    const struct ppw_spool_head *owner; /* differs after a fork */
    uint32_t *by_descriptor;            /* 1 + a string */
    unsigned highest;
    struct ppw_map by_name;
} files;

struct naming {
    int descriptor;
    uint32_t file;
};

static uint32_t intern(const char *name)
{
    size_t length = strlen(name);
    uint64_t hash = ppw_text_hash(name, length);
    uint32_t file = (uint32_t)ppw_map_get(&files.by_name, hash, length) - 1;

    if (file != PPW_SPOOL_NONE)
        return file;
    if ((file = ppw_define_string(name, length)) == PPW_SPOOL_NONE)
        ppw_trouble(PPW_TROUBLE_DISK_PROFILE);
    else
        ppw_map_set(&files.by_name, hash, length, file + 1);
    return file;
}

static void name_descriptor(struct ppw_lane *lane, void *argument)
{
    struct naming *naming = argument;
    unsigned descriptor = (unsigned)naming->descriptor;
    char name[PATH_MAX];

    (void)lane;
    if (!ppw_file_name(naming->descriptor, name, sizeof name))
        return;
    ppw_mutex_lock(&ppw_process.lock);
    if (files.owner != ppw_process.head) {
        files.by_descriptor = ppw_memory_map(REMEMBERED_DESCRIPTORS * sizeof *files.by_descriptor);
        files.highest = 0;
        files.by_name = (struct ppw_map){ 0 };
        __atomic_store_n(&files.owner, ppw_process.head, __ATOMIC_RELEASE);
    }

    size_t length = strlen(name);
    bool fits = files.by_name.count < MAX_FILES ||
                ppw_map_get(&files.by_name, ppw_text_hash(name, length), length);

    naming->file = intern(fits ? name : "(other files)");
    if (files.by_descriptor && descriptor < REMEMBERED_DESCRIPTORS) {
        if (descriptor > files.highest)
            PPW_STORE(files.highest, descriptor);
        PPW_STORE(files.by_descriptor[descriptor], naming->file + 1);
    }
    ppw_mutex_unlock(&ppw_process.lock);
}

static uint32_t *remembered(void)
{
    return __atomic_load_n(&files.owner, __ATOMIC_ACQUIRE) == ppw_process.head ? files.by_descriptor
                                                                               : NULL;
}

uint32_t ppw_probe_file_of(const struct ppw_file_call *call, int descriptor)
{
    struct naming naming = { descriptor, PPW_SPOOL_NONE };
    const uint32_t *known = remembered();

    if (!call->is_counted || descriptor < 0 || !*ppw_process.is_recording)
        return PPW_SPOOL_NONE;
    if (known && (unsigned)descriptor < REMEMBERED_DESCRIPTORS)
        naming.file = PPW_LOAD(known[descriptor]) - 1;
    if (naming.file == PPW_SPOOL_NONE)
        ppw_aside(ppw_current_lane, name_descriptor, &naming);
    return naming.file;
}

void ppw_probe_files_forget(unsigned first, unsigned last)
{
    uint32_t *known = remembered();

    for (unsigned descriptor = first;
         known && descriptor <= last && descriptor <= PPW_LOAD(files.highest); descriptor++)
        PPW_STORE(known[descriptor], 0);
}

void ppw_probe_files_start(bool sees_stdio)
{
    if (ppw_process_start())
        ppw_process.head->files = sees_stdio ? PPW_FILES_RECORDED : PPW_FILES_WITHOUT_STDIO;
}

/* A runtime's traffic is part of its own operation, but MPI-IO's bytes belong to their file. */
void ppw_probe_file_begin(struct ppw_file_call *call, const struct ppw_label *label,
                          const uintptr_t *slot)
{
    struct ppw_lane *lane = ppw_operation_open(slot);

    *call = (struct ppw_file_call){ .operation.slot = slot };
    if (!lane)
        return;

    const struct ppw_spool_frame *top = ppw_lane_top(lane);
    const struct ppw_label *outer = ppw_origin_operation(lane);

    if (outer) {
        call->is_counted = outer->class == PPW_CLASS_IO;
        call->site = lane->nodes[top->node].site;
        call->since_ticks = ppw_ticks();
        ppw_lane_close(lane);
        return;
    }
    slot = ppw_origin_programs_call(lane, slot);
    ppw_lane_close(lane);
    if (!slot)
        return;
    call->is_counted = ppw_probe_begin(&call->operation, label, slot) == PPW_RECORDED;
    call->site = call->operation.site;
    call->since_ticks = call->operation.begin_ticks;
}

/* The strings move as others are defined. */
static void note_with_name(struct ppw_lane *lane, void *argument)
{
    const uint64_t *args = argument;
    char name[PPW_EVENT_MAX_TEXT] = "";

    ppw_mutex_lock(&ppw_process.lock);
    ppw_text_append(name, sizeof name, ppw_definition(PPW_SPOOL_STRINGS, (uint32_t)args[0]));
    ppw_mutex_unlock(&ppw_process.lock);
    ppw_lane_note(lane, PPW_EVENT_IO, args, 3, name, args[3]);
}

void ppw_probe_file_count(struct ppw_file_call *call, uint32_t file, enum ppw_file_access access,
                          int64_t bytes)
{
    struct ppw_lane *lane =
        file == PPW_SPOOL_NONE ? NULL : ppw_lane_open((uintptr_t)__builtin_frame_address(0));

    if (!lane)
        return;

    uint64_t now = call->operation.has_returned ? call->operation.ticks : ppw_ticks();
    uint64_t moved = bytes > 0 ? (uint64_t)bytes : 0, subkey = (uint64_t)call->site << 8 | access;
    uint64_t counters_before = lane->thread.counters.count;
    int64_t ticks = now > call->since_ticks ? (int64_t)(now - call->since_ticks) : 0;
    uint64_t args[] = { file, access == PPW_ACCESS_READ ? moved : 0,
                        access == PPW_ACCESS_WRITE ? moved : 0, now };

    call->since_ticks = now;
    if (moved && !PPW_LOAD(ppw_process.head->has_moved_bytes))
        PPW_STORE(ppw_process.head->has_moved_bytes, true);
    ppw_counters_add(lane, PPW_COUNTER_FILE, 0, file, subkey,
                     &(struct ppw_amounts){ .sums = { 1, (int64_t)moved, ticks } });
    if (lane->ops && lane->thread.counters.count != counters_before)
        ppw_aside(lane, note_with_name, args);
    else
        ppw_lane_note(lane, PPW_EVENT_IO, args, 3, NULL, now);
    ppw_lane_close(lane);
}
