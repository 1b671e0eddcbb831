/* Deflate's canonical Huffman codes. */
#pragma once

#include <stdint.h>

#define PPW_HUFFMAN_MAX_SYMBOLS 286

struct ppw_huffman_code {
    uint16_t bits; /* the first to be written is the lowest */
    uint16_t length;
};

/* A complete code of at most `max_length` bits for the symbols that occur. Changes `counts`. */
void ppw_huffman_build(uint32_t *counts, unsigned symbols, unsigned max_length,
                       struct ppw_huffman_code *codes);
