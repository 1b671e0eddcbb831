/* Reads SQLite's header by hand: SQLite itself reports every one of these cases as "malformed". */
#include "format/store/identify.h"

#include "format/store/pages.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "SQLite format 3"

enum {
    AT_PAGE_COUNT = 28,
    AT_VERSION = 60,
    AT_APPLICATION = 68,
    HEADER_BYTES = 100
};

static uint32_t big_u32_at(const uint8_t *at)
{
    uint32_t value;

    memcpy(&value, at, sizeof value);
    return GUINT32_FROM_BE(value);
}

static bool check_header(int fd, const char *path, int64_t size, GError **error)
{
    /* The page size, journal modes that need no side file, and the checksum's room. */
    static const uint8_t layout[] = { PPW_PAGE_BYTES >> 8, 0, 1, 1, PPW_PAGE_CHECKSUM_BYTES };
    uint8_t header[HEADER_BYTES];
    ssize_t got = TEMP_FAILURE_RETRY(pread(fd, header, sizeof header, 0));
    uint32_t version;
    int64_t whole;

    if (got < 0)
        return ppw_store_fail_errno(error, path, "read", errno);
    if (memcmp(header, MAGIC, MIN((size_t)got, sizeof MAGIC)) != 0)
        return ppw_store_fail(error, PPW_STORE_ERROR_FOREIGN, path, "it is not an SQLite database");
    if (got < HEADER_BYTES)
        return ppw_store_fail(error, PPW_STORE_ERROR_TRUNCATED, path,
                              got ? "it ends inside its header" : "it is empty");
    if (big_u32_at(header + AT_APPLICATION) != PPW_APPLICATION_ID)
        return ppw_store_fail(error, PPW_STORE_ERROR_FOREIGN, path,
                              "it is another application's SQLite database");
    version = big_u32_at(header + AT_VERSION);
    if (version > PPW_FORMAT_VERSION)
        return ppw_store_fail(error, PPW_STORE_ERROR_TOO_NEW, path,
                              "it has format version %u, and this release reads up to %d", version,
                              PPW_FORMAT_VERSION);
    if (size < PPW_PAGE_BYTES)
        return ppw_store_fail(error, PPW_STORE_ERROR_TRUNCATED, path,
                              "it ends inside its first page");
    if (!ppw_pages_verify(fd, path, PPW_PAGE_BYTES, error))
        return false;
    if (version == 0 || memcmp(header + sizeof MAGIC, layout, sizeof layout) != 0)
        return ppw_store_fail(error, PPW_STORE_ERROR_DAMAGED, path, "its header is invalid");
    whole = (int64_t)big_u32_at(header + AT_PAGE_COUNT) * PPW_PAGE_BYTES;
    if (size != whole)
        return ppw_store_fail(error,
                              size < whole ? PPW_STORE_ERROR_TRUNCATED : PPW_STORE_ERROR_DAMAGED,
                              path, "it has %" PRId64 " bytes instead of %" PRId64, size, whole);
    return true;
}

int64_t ppw_identify(int fd, const char *path, GError **error)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        ppw_store_fail_errno(error, path, "read", errno);
    else if (!S_ISREG(status.st_mode))
        ppw_store_fail(error, PPW_STORE_ERROR_FOREIGN, path, "it is %s",
                       S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    else if (check_header(fd, path, status.st_size, error))
        return status.st_size;
    return -1;
}
