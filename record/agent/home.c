/* Checks the agent's folder, and makes the socket and the recordings' folders in it. */
#include "record/agent/home.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define LOCK_FILE "lock" /* it also holds the last id of a recording */
#define REMEDY "; " PPW_ENV_AGENT_DIR " names another"

bool ppw_home_open(struct ppw_home *home, GError **error)
{
    const char *given = g_getenv(PPW_ENV_AGENT_DIR);
    g_autofree char *usual = g_strdup_printf("%s/ppw-agent-%u", g_get_tmp_dir(), geteuid());
    struct stat status;

    *home = (struct ppw_home){ g_canonicalize_filename(given && *given ? given : usual, NULL), -1,
                               -1, -1 };
    if (g_mkdir_with_parents(home->path, 0700) == 0)
        home->folder = open(home->path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (home->folder < 0 || fstat(home->folder, &status) != 0)
        return ppw_agent_fail(error, errno, "cannot make the agent's folder %s", home->path);

    const char *fault = !S_ISDIR(status.st_mode)     ? "is a symbolic link"
                        : status.st_uid != geteuid() ? "belongs to another user"
                        : status.st_mode & 077 ? "is open to other users: its mode must be 700"
                                               : NULL;
    return !fault || ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_DENIED,
                                       "the agent's folder %s %s" REMEDY, home->path, fault);
}

void ppw_home_close(struct ppw_home *home)
{
    ppw_close(&home->listener);
    ppw_close(&home->lock);
    ppw_close(&home->folder);
    g_clear_pointer(&home->path, g_free);
}

/* By way of the descriptor, since an address has no room for a long path. */
static struct sockaddr_un address_of(const struct ppw_home *home)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" PPW_HOME_SOCKET,
               home->folder);
    return address;
}

int ppw_trusted_peer(int connection, GError **error)
{
    struct ucred peer;

    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) != 0)
        ppw_agent_fail(error, errno, "cannot tell who is at the socket's other end");
    else if (peer.uid != geteuid())
        ppw_protocol_fail(error, PPW_PROTOCOL_ERROR_DENIED,
                          "the agent's socket joins user %u to user %u, and is for one user only",
                          peer.uid, geteuid());
    else
        return peer.pid;
    return -1;
}

int ppw_home_connect(const struct ppw_home *home, GError **error)
{
    struct sockaddr_un address = address_of(home);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof address) == 0) {
        if (ppw_trusted_peer(connection, error) >= 0)
            return connection;
    } else if (errno != ENOENT && errno != ECONNREFUSED) {
        ppw_agent_fail(error, errno, "cannot connect to %s/" PPW_HOME_SOCKET, home->path);
    }
    ppw_close(&connection);
    return -1;
}

bool ppw_home_listen(struct ppw_home *home, GError **error)
{
    struct sockaddr_un address = address_of(home);

    home->lock = openat(home->folder, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (home->lock < 0 || flock(home->lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            ppw_agent_fail(error, errno, "cannot lock %s/" LOCK_FILE, home->path);
        ppw_close(&home->lock);
        return false;
    }
    unlinkat(home->folder, PPW_HOME_SOCKET, 0);
    home->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (home->listener < 0 || fchmod(home->listener, 0600) != 0 ||
        bind(home->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(home->listener, SOMAXCONN) != 0)
        return ppw_agent_fail(error, errno, "cannot listen on %s/" PPW_HOME_SOCKET, home->path);
    return true;
}

void ppw_home_stop_listening(struct ppw_home *home)
{
    if (home->listener >= 0)
        unlinkat(home->folder, PPW_HOME_SOCKET, 0);
    ppw_close(&home->listener);
}

char *ppw_home_recording_path(const struct ppw_home *home, uint32_t id)
{
    return g_strdup_printf("%s/%u", home->path, id);
}

uint32_t ppw_home_add_recording(const struct ppw_home *home, GError **error)
{
    uint32_t id;
    int cause = EEXIST;

    if (pread(home->lock, &id, sizeof id, 0) != sizeof id)
        id = 0;
    while (cause == EEXIST) {
        id = id % G_MAXINT + 1;

        g_autofree char *path = ppw_home_recording_path(home, id);
        cause = ppw_write_at(home->lock, &id, sizeof id, 0);
        if (!cause && mkdir(path, 0700) != 0)
            cause = errno;
    }
    if (cause)
        ppw_agent_fail(error, cause, "cannot make a recording in %s", home->path);
    return cause ? 0 : id;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
    (void)remove(path);
    return 0;
}

void ppw_remove_recording_folder(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
