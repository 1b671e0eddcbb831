/* Announces, delivers and counts the parts of a run that spans hosts. */
#include "record/launch/meeting.h"

#include "record/launch/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DUE ".due"
#define BEEN "been-"
#define TURN "packing"
#define COPIED "copied" /* in a spool folder that was delivered and stayed */
#define BLOCK_BYTES (1 << 20)

static char *meeting_path(const char *output, const char *name)
{
    g_autofree char *beside = g_path_get_dirname(output);

    return g_strconcat(beside, "/" PPW_MEETING_PREFIX, name, NULL);
}

/* The folder's name without its dot, which the MPI probe uses too. */
static char *part_path(const char *meeting, const ppw_spool_folder *folder, const char *suffix)
{
    return g_strconcat(meeting, "/", strrchr(folder->path, '/') + 2, suffix, NULL);
}

static bool make_inside(const char *meeting, const char *name)
{
    g_autofree char *path = g_build_filename(meeting, name, NULL);

    return mkdir(path, 0700) == 0;
}

static bool open_meeting(const char *meeting)
{
    struct stat status;

    return mkdir(meeting, 0700) == 0 || (lstat(meeting, &status) == 0 && S_ISDIR(status.st_mode) &&
                                         (status.st_uid == geteuid() || geteuid() == 0));
}

static char *round_path(const char *output, const struct ppw_job *job, int round)
{
    g_autofree char *name = g_strdup_printf("%s-%d", job->run, round);

    return meeting_path(output, name);
}

/* As a rank finds its folder: the first round that is open and new to this host, or else the one
 * after the last that it has been in. */
static char *enter_round(const char *output, const struct ppw_job *job, bool *is_reached)
{
    g_autofree char *host = g_strconcat(BEEN, job->id, NULL);
    int vacant = 1;

    for (int round = 1; round < vacant + PPW_MAX_ROUNDS; round++) {
        g_autofree char *path = round_path(output, job, round);

        if (make_inside(path, host)) {
            *is_reached = open_meeting(path);
            return g_steal_pointer(&path);
        }
        if (errno == EEXIST)
            vacant = round + 1;
    }

    char *path = round_path(output, job, vacant);
    *is_reached = open_meeting(path) && make_inside(path, host);
    return path;
}

static char *enter_behind_front(const char *output, const char *front, bool *is_reached)
{
    g_autofree char *beside = g_path_get_dirname(output);
    g_autofree char *sign = g_strconcat(beside, "/" PPW_SPOOL_FOLDER_PREFIX, front, NULL);
    char *path = meeting_path(output, front);
    struct stat status;

    *is_reached = lstat(sign, &status) == 0 && open_meeting(path);
    return path;
}

void ppw_meeting_announce(ppw_spool_folder *folder, const struct ppw_job *job, const char *front)
{
    const char *output = folder->manifest->output;
    bool is_reached = false;
    g_autofree char *meeting = front ? enter_behind_front(output, front, &is_reached)
                               : folder->manifest->is_part
                                   ? enter_round(output, job, &is_reached)
                                   : meeting_path(output, ppw_spool_folder_name(folder));

    ppw_spool_folder_note(folder, PPW_FILE_MEETING, meeting);
    if (!folder->manifest->is_part)
        return;

    g_autofree char *due = part_path(meeting, folder, DUE);
    g_autofree char *where = g_strconcat(folder->manifest->host, ":", folder->path, NULL);
    if (!is_reached ||
        !g_file_set_contents_full(due, where, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL))
        ppw_spool_folder_note(folder, PPW_FILE_CUT_OFF, "");
}

/* Leaves holes where a ring has released its chunks. */
static bool copy_bytes(int from, int to)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    off_t offset = 0;
    ssize_t size;

    for (; (size = read(from, block, BLOCK_BYTES)) > 0; offset += size) {
        bool is_zero = !block[0] && memcmp(block, block + 1, size - 1) == 0;

        for (ssize_t done = 0, step; !is_zero && done < size; done += step)
            if ((step = pwrite(to, block + done, size - done, offset + done)) <= 0)
                return false;
    }
    return size == 0 && ftruncate(to, offset) == 0;
}

/* Without a target, only sends the file to its server, where other hosts will read it. */
static bool store_file(const ppw_spool_folder *folder, const char *name, const char *target)
{
    g_autofree char *path = target ? g_build_filename(target, name, NULL) : NULL;
    int from = openat(folder->directory, name, O_RDONLY | O_CLOEXEC);
    int to = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : dup(from);
    bool is_stored = from >= 0 && to >= 0 && (!path || copy_bytes(from, to)) &&
                     (!(path || folder->is_on_network) || fdatasync(to) == 0);
    int cause = errno;

    if (from >= 0)
        close(from);
    if (to >= 0)
        close(to);
    errno = cause;
    return is_stored;
}

static bool store_files(const ppw_spool_folder *folder, const char *target)
{
    g_autoptr(GDir) entries = g_dir_open(folder->path, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (!store_file(folder, name, target))
            return false;
    return entries != NULL;
}

bool ppw_meeting_deliver(ppw_spool_folder *folder, const char *meeting, bool stays, GError **error)
{
    g_autofree char *part = part_path(meeting, folder, "");
    g_autofree char *draft = part_path(meeting, folder, ".draft");

    if (ppw_spool_folder_has(folder, COPIED))
        ppw_remove_flat_folder(part);
    if (!stays && store_files(folder, NULL) && rename(folder->path, part) == 0)
        return true;
    if ((stays || errno == EXDEV) && mkdir(draft, 0700) == 0 && store_files(folder, draft) &&
        rename(draft, part) == 0) {
        if (stays)
            ppw_spool_folder_note(folder, COPIED, "");
        else
            ppw_spool_folder_remove(folder);
        return true;
    }
    ppw_refuse_errno(error, "cannot write in %s", meeting);
    ppw_remove_flat_folder(draft);
    return false;
}

void ppw_meeting_withdraw(const ppw_spool_folder *folder, const char *meeting)
{
    g_autofree char *due = part_path(meeting, folder, DUE);

    if (unlink(due) != 0)
        return;

    ppw_attendance *left = ppw_meeting_attendance(meeting);

    if (!left)
        return;
    if (!left->delivered->len && !left->outstanding->len)
        ppw_meeting_remove(meeting);
    ppw_attendance_free(left);
}

static bool is_delivered(const char *part)
{
    g_autofree char *manifest = g_build_filename(part, PPW_FILE_MANIFEST, NULL);

    return access(manifest, F_OK) == 0;
}

/* Announcements are judged by the same listing, so that a part is never in neither list. */
ppw_attendance *ppw_meeting_attendance(const char *meeting)
{
    g_autoptr(GDir) entries = g_dir_open(meeting, 0, NULL);

    if (!entries)
        return NULL;

    g_autoptr(GHashTable) parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ppw_attendance *attendance = g_new(ppw_attendance, 1);
    *attendance = (ppw_attendance){ g_ptr_array_new_with_free_func(g_free),
                                    g_ptr_array_new_with_free_func(g_free), g_string_new(NULL) };
    for (const char *name; (name = g_dir_read_name(entries));) {
        char *part = g_strdup_printf("%s/%.*s", meeting, (int)strcspn(name, "."), name);

        if (!g_hash_table_add(parts, part))
            continue;

        g_autofree char *due = g_strconcat(part, DUE, NULL);
        g_autofree char *where = NULL;
        if (is_delivered(part)) {
            g_ptr_array_add(attendance->delivered, g_strdup(part));
        } else if (g_file_get_contents(due, &where, NULL, NULL) && strstr(where, ":/")) {
            g_ptr_array_add(attendance->outstanding, g_strdup(strstr(where, ":/") + 1));
            g_string_append_printf(attendance->whereabouts, " %s", where);
        }
    }
    return attendance;
}

void ppw_attendance_free(ppw_attendance *attendance)
{
    if (!attendance)
        return;
    g_ptr_array_unref(attendance->delivered);
    g_ptr_array_unref(attendance->outstanding);
    g_string_free(attendance->whereabouts, TRUE);
    g_free(attendance);
}

bool ppw_meeting_take_turn(const char *meeting)
{
    return make_inside(meeting, TURN);
}

void ppw_meeting_end_turn(const char *meeting)
{
    g_autofree char *path = g_build_filename(meeting, TURN, NULL);

    rmdir(path);
}

bool ppw_meeting_is_first_with(const char *meeting, unsigned ranks)
{
    g_autofree char *name = g_strdup_printf("packed-%u", ranks);

    return make_inside(meeting, name);
}

void ppw_meeting_remove(const char *meeting)
{
    g_autofree char *own_name = g_path_get_basename(meeting);

    if (!g_str_has_prefix(own_name, PPW_MEETING_PREFIX)) /* the path was read from a file */
        return;

    g_autoptr(GDir) entries = g_dir_open(meeting, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(meeting, name, NULL);

        if (unlink(path) != 0 && !is_delivered(path))
            ppw_remove_flat_folder(path);
    }
    rmdir(meeting);
}
