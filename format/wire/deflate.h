/* Writes zlib streams (RFC 1950 and 1951) several times faster than a general compressor, by
 * knowing what a column looks like. Allocates nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PPW_DEFLATE_HASH_BITS 12
#define PPW_DEFLATE_BLOCK_MATCHES 8192

/* Working space. It needs no initial state, though zeroing it makes the output repeatable. */
struct ppw_deflater {
    uint32_t seen[1 << PPW_DEFLATE_HASH_BITS];
    struct ppw_deflate_match {
        uint32_t start;
        uint16_t length, distance;
    } matches[PPW_DEFLATE_BLOCK_MATCHES];
};

#define PPW_DEFLATE_BOUND(size) (2 * (size) + 512)

/* `has_repeats` suits sequences of calls. Without it, as for the noise of a clock, there is no
 * search and each byte gets a Huffman code. Returns the stream's size. */
size_t ppw_deflate(struct ppw_deflater *deflater, const uint8_t *bytes, uint32_t size,
                   bool has_repeats, uint8_t *out);
