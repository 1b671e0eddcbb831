/* An SQLite VFS over one descriptor. It adds and checks the pages' checksums, and it takes no
 * locks and opens no side files, so it behaves the same on NFS and Lustre and with any path. */
#include "format/store/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <unistd.h>

#define CHECKED_BYTES (PPW_PAGE_BYTES - PPW_PAGE_CHECKSUM_BYTES)
#define RUN_BYTES (256 << 10)

struct page_file {
    sqlite3_file base;
    int fd;
    bool writable;
    int failure; /* an errno, or 0 */
    int64_t bad_page;
    /* Adjacent pages leave in one write. */
    GByteArray *run;
    int64_t run_offset;
};

static uint32_t page_checksum(const uint8_t *page, int64_t offset)
{
    /* Seeded with the page's number, so that a page in the wrong place is noticed. */
    return GUINT32_TO_LE(
        libdeflate_crc32((uint32_t)(offset / PPW_PAGE_BYTES + 1), page, CHECKED_BYTES));
}

static bool page_is_intact(const uint8_t *page, int64_t offset)
{
    uint32_t checksum = page_checksum(page, offset);

    return memcmp(page + CHECKED_BYTES, &checksum, sizeof checksum) == 0;
}

static bool fail_checksum(const char *path, int64_t page, GError **error)
{
    return ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, path,
                          "page %" PRId64 " does not match its checksum", page);
}

static int flush_run(struct page_file *file)
{
    for (size_t done = 0; done < file->run->len;) {
        ssize_t wrote = TEMP_FAILURE_RETRY(pwrite(file->fd, file->run->data + done,
                                                  file->run->len - done, file->run_offset + done));

        if (wrote < 0) {
            file->failure = errno;
            return SQLITE_IOERR_WRITE;
        }
        done += wrote;
    }
    /* The disk works while we copy, which leaves little for the final sync. */
    if (file->run->len == RUN_BYTES)
        sync_file_range(file->fd, file->run_offset, RUN_BYTES, SYNC_FILE_RANGE_WRITE);
    g_byte_array_set_size(file->run, 0);
    return SQLITE_OK;
}

static int file_write(sqlite3_file *base, const void *page, int size, sqlite3_int64 offset)
{
    struct page_file *file = (struct page_file *)base;
    uint32_t checksum;

    g_assert(size == PPW_PAGE_BYTES);
    checksum = page_checksum(page, offset);
    if (offset != file->run_offset + file->run->len || file->run->len == RUN_BYTES) {
        if (flush_run(file) != SQLITE_OK)
            return SQLITE_IOERR_WRITE;
        file->run_offset = offset;
    }
    g_byte_array_append(file->run, page, CHECKED_BYTES);
    g_byte_array_append(file->run, (const uint8_t *)&checksum, sizeof checksum);
    return SQLITE_OK;
}

static int file_read(sqlite3_file *base, void *out, int size, sqlite3_int64 offset)
{
    struct page_file *file = (struct page_file *)base;
    int64_t start = offset - offset % PPW_PAGE_BYTES;
    uint8_t page[PPW_PAGE_BYTES];
    ssize_t got;

    if (flush_run(file) != SQLITE_OK || offset - start + size > PPW_PAGE_BYTES)
        return SQLITE_IOERR_READ;
    got = TEMP_FAILURE_RETRY(pread(file->fd, page, sizeof page, start));
    if (got < 0) {
        file->failure = errno;
        return SQLITE_IOERR_READ;
    }
    if (got == 0 && file->writable) {
        memset(out, 0, size);
        return SQLITE_IOERR_SHORT_READ;
    }
    if (got < PPW_PAGE_BYTES || !page_is_intact(page, start)) {
        file->bad_page = start / PPW_PAGE_BYTES + 1;
        return SQLITE_IOERR_DATA;
    }
    memcpy(out, page + (offset - start), size);
    return SQLITE_OK;
}

static int file_size(sqlite3_file *base, sqlite3_int64 *size)
{
    struct page_file *file = (struct page_file *)base;

    if (flush_run(file) != SQLITE_OK)
        return SQLITE_IOERR_WRITE;
    *size = lseek(file->fd, 0, SEEK_END);
    return *size < 0 ? SQLITE_IOERR_FSTAT : SQLITE_OK;
}

static int file_truncate(sqlite3_file *base, sqlite3_int64 size)
{
    struct page_file *file = (struct page_file *)base;

    return flush_run(file) == SQLITE_OK && ftruncate(file->fd, size) == 0 ? SQLITE_OK
                                                                          : SQLITE_IOERR_TRUNCATE;
}

/* The descriptor's owner syncs it, once, when it keeps the file. */
static int file_sync(sqlite3_file *base, G_GNUC_UNUSED int flags)
{
    return flush_run((struct page_file *)base);
}

static int file_close(sqlite3_file *base)
{
    g_byte_array_unref(((struct page_file *)base)->run);
    return SQLITE_OK;
}

static int file_lock(G_GNUC_UNUSED sqlite3_file *base, G_GNUC_UNUSED int level)
{
    return SQLITE_OK;
}

static int file_is_reserved(G_GNUC_UNUSED sqlite3_file *base, int *reserved)
{
    *reserved = 0;
    return SQLITE_OK;
}

static int file_control(G_GNUC_UNUSED sqlite3_file *base, G_GNUC_UNUSED int operation,
                        G_GNUC_UNUSED void *argument)
{
    return SQLITE_NOTFOUND;
}

static int file_sector_size(G_GNUC_UNUSED sqlite3_file *base)
{
    return PPW_PAGE_BYTES;
}

static int file_characteristics(sqlite3_file *base)
{
    return ((struct page_file *)base)->writable ? 0 : SQLITE_IOCAP_IMMUTABLE;
}

/* A database's name is its descriptor, in decimal. */
static int vfs_open(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags,
                    int *out_flags)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = file_close,
        .xRead = file_read,
        .xWrite = file_write,
        .xTruncate = file_truncate,
        .xSync = file_sync,
        .xFileSize = file_size,
        .xLock = file_lock,
        .xUnlock = file_lock,
        .xCheckReservedLock = file_is_reserved,
        .xFileControl = file_control,
        .xSectorSize = file_sector_size,
        .xDeviceCharacteristics = file_characteristics,
    };

    base->pMethods = NULL;
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;
    *(struct page_file *)base = (struct page_file){
        .base.pMethods = &methods,
        .fd = (int)strtol(name, NULL, 10),
        .writable = flags & SQLITE_OPEN_READWRITE,
        .run = g_byte_array_new(),
    };
    if (out_flags)
        *out_flags = flags;
    return SQLITE_OK;
}

static int vfs_full_name(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *name, int room, char *out)
{
    g_strlcpy(out, name, room);
    return SQLITE_OK;
}

static int vfs_access(G_GNUC_UNUSED sqlite3_vfs *vfs, G_GNUC_UNUSED const char *name,
                      G_GNUC_UNUSED int flags, int *exists)
{
    *exists = 0;
    return SQLITE_OK;
}

static int vfs_delete(G_GNUC_UNUSED sqlite3_vfs *vfs, G_GNUC_UNUSED const char *name,
                      G_GNUC_UNUSED int sync_folder)
{
    return SQLITE_OK;
}

static gpointer register_vfs(G_GNUC_UNUSED gpointer unused)
{
    static sqlite3_vfs vfs;

    vfs = *sqlite3_vfs_find(NULL); /* for time and randomness */
    vfs.zName = "ppw";
    vfs.szOsFile = sizeof(struct page_file);
    vfs.xOpen = vfs_open;
    vfs.xFullPathname = vfs_full_name;
    vfs.xAccess = vfs_access;
    vfs.xDelete = vfs_delete;
    sqlite3_vfs_register(&vfs, false);
    return &vfs;
}

bool ppw_pages_fail(sqlite3 *db, const char *path, GError **error)
{
    g_autofree char *cause = g_strescape(sqlite3_errmsg(db), NULL); /* it may quote the file */
    int code = sqlite3_errcode(db);
    struct page_file *file = NULL;

    if (code == SQLITE_NOMEM)
        return ppw_store_fail_errno(error, path, "used", ENOMEM);
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (file->failure)
        return ppw_store_fail_errno(error, path, file->writable ? "written" : "read",
                                    file->failure);
    if (file->bad_page)
        return fail_checksum(path, file->bad_page, error);
    return ppw_store_fail(error, file->writable ? PPW_STORE_ERROR_INVALID : PPW_STORE_ERROR_DAMAGED,
                          path, "%s", cause);
}

static sqlite3 *connect_to(int fd, int mode, const char *setup, const char *path, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const sqlite3_vfs *vfs = g_once(&once, register_vfs, NULL);
    g_autofree char *name = g_strdup_printf("%d", fd);
    int reserve = PPW_PAGE_CHECKSUM_BYTES;
    sqlite3 *db;
    int code = sqlite3_open_v2(name, &db, mode | SQLITE_OPEN_NOMUTEX, vfs->zName);

    if (code != SQLITE_OK) {
        ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, path, "%s", sqlite3_errstr(code));
        sqlite3_close(db);
        return NULL;
    }
    if (mode == SQLITE_OPEN_READONLY) {
        sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
        sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
        sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
        sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    } else {
        sqlite3_file_control(db, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserve);
    }
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, PPW_MAX_ROW_BYTES);
    if (sqlite3_exec(db, setup, NULL, NULL, NULL) != SQLITE_OK) {
        ppw_pages_fail(db, path, error);
        sqlite3_close(db);
        return NULL;
    }
    return db;
}

sqlite3 *ppw_pages_create(int fd, const char *path, GError **error)
{
    g_autofree char *setup =
        g_strdup_printf("PRAGMA page_size = %d; PRAGMA auto_vacuum = NONE;"
                        "PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL; BEGIN;"
                        "PRAGMA application_id = %d; PRAGMA user_version = %d",
                        PPW_PAGE_BYTES, PPW_APPLICATION_ID, PPW_FORMAT_VERSION);

    return connect_to(fd, SQLITE_OPEN_READWRITE, setup, path, error);
}

sqlite3 *ppw_pages_open(int fd, const char *path, GError **error)
{
    return connect_to(fd, SQLITE_OPEN_READONLY,
                      "PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY", path, error);
}

bool ppw_pages_verify(int fd, const char *path, int64_t size, GError **error)
{
    uint8_t page[PPW_PAGE_BYTES];

    for (int64_t offset = 0; offset < size; offset += PPW_PAGE_BYTES) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, page, sizeof page, offset));

        if (got < 0)
            return ppw_store_fail_errno(error, path, "read", errno);
        if (got < PPW_PAGE_BYTES || !page_is_intact(page, offset))
            return fail_checksum(path, offset / PPW_PAGE_BYTES + 1, error);
    }
    return true;
}
