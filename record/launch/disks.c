/* Tells file systems apart by their magic numbers. */
#include "record/launch/disks.h"

#include <glib.h>
#include <linux/magic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <unistd.h>

static const uint32_t network_types[] = {
    NFS_SUPER_MAGIC, V9FS_MAGIC, AFS_FS_MAGIC, AFS_SUPER_MAGIC, 0x00c36400, /* Ceph */
    0xff534d42,                                                             /* CIFS */
    0xfe534d42,                                                             /* SMB 2 */
    0x0bd00bd0,                                                             /* Lustre */
    0x47504653,                                                             /* GPFS */
    0x19830326,                                                             /* BeeGFS */
    0xaad7aaea,                                                             /* PanFS */
    0x20030528,                                                             /* OrangeFS */
    0x65735546, /* FUSE: sshfs, GlusterFS, DAOS and others */
};

bool ppw_is_on_network(const char *path)
{
    struct statfs disk;

    if (statfs(path, &disk) != 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(network_types); i++)
        if ((uint32_t)disk.f_type == network_types[i])
            return true;
    return false;
}

char *ppw_default_spool_dir(const char *output)
{
    g_autofree char *beside = g_path_get_dirname(output);
    const char *const choices[] = { beside, g_get_tmp_dir(), "/tmp", "/var/tmp", "/dev/shm" };

    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (access(choices[i], W_OK | X_OK) == 0 && !ppw_is_on_network(choices[i]))
            return realpath(choices[i], NULL);
    return g_steal_pointer(&beside);
}
