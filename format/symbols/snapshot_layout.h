/* The layout of the snapshot section, which ppwcc writes and snapshot.c reads.
 *
 * It is a section of mergeable strings, so any linker keeps one copy of a header that many units
 * read. The strings come in any order, and a reader skips those with a tag that it does not know.
 *
 *   ppw-text:DIGEST SIZE BASE64    a file's contents as a zlib stream
 *   ppw-unit:KEY VALUE\n...        one line a field, each value through g_strescape()
 *
 * A unit's keys are source, time, compiler, flags, revision, and for each of its files a "file"
 * with the value "DIGEST PATH". */
#pragma once

#define PPW_SNAPSHOT_SECTION ".debug_ppw"
#define PPW_SNAPSHOT_TEXT_TAG "ppw-text:"
#define PPW_SNAPSHOT_UNIT_TAG "ppw-unit:"
#define PPW_SNAPSHOT_DIGEST G_CHECKSUM_SHA256
#define PPW_SNAPSHOT_DIGEST_LENGTH 64
