#include "format/wire/huffman.h"

#define MAX_LENGTH 15

/* Leaves come sorted by count, and inner nodes are made in that order, so two queues suffice. */
static unsigned assign_lengths(const uint32_t *counts, const uint16_t *sorted, unsigned leaves,
                               struct ppw_huffman_code *codes)
{
    uint32_t weights[2 * PPW_HUFFMAN_MAX_SYMBOLS] = { 0 };
    uint16_t above[2 * PPW_HUFFMAN_MAX_SYMBOLS] = { 0 }; /* a node's parent, and then its depth */
    unsigned leaf = 0, inner = leaves, root = 2 * leaves - 2;

    for (unsigned i = 0; i < leaves; i++)
        weights[i] = counts[sorted[i]];
    for (unsigned made = leaves; made <= root; made++)
        for (int child = 0; child < 2; child++) {
            unsigned lightest = leaf < leaves && (inner == made || weights[leaf] <= weights[inner])
                                    ? leaf++
                                    : inner++;

            weights[made] += weights[lightest];
            above[lightest] = (uint16_t)made;
        }
    for (unsigned i = root; i-- > 0;)
        above[i] = above[above[i]] + 1;
    for (unsigned i = 0; i < leaves; i++)
        codes[sorted[i]].length = above[i];
    return above[0];
}

static void assign_bits(struct ppw_huffman_code *codes, unsigned symbols)
{
    unsigned of_length[MAX_LENGTH + 1] = { 0 }, next[MAX_LENGTH + 1] = { 0 };

    for (unsigned i = 0; i < symbols; i++)
        of_length[codes[i].length]++;
    for (unsigned length = 2; length <= MAX_LENGTH; length++)
        next[length] = (next[length - 1] + of_length[length - 1]) << 1;
    for (unsigned i = 0; i < symbols; i++)
        for (unsigned bit = 0, code = next[codes[i].length]++; bit < codes[i].length; bit++)
            codes[i].bits = (uint16_t)(codes[i].bits << 1 | (code >> bit & 1));
}

void ppw_huffman_build(uint32_t *counts, unsigned symbols, unsigned max_length,
                       struct ppw_huffman_code *codes)
{
    uint16_t sorted[PPW_HUFFMAN_MAX_SYMBOLS] = { 0 };
    unsigned leaves = 0, occurring = 0;

    for (unsigned i = 0; i < symbols; i++)
        occurring += counts[i] != 0;
    for (unsigned i = 0; occurring < 2; i++) /* decoders refuse a code of fewer */
        occurring += !counts[i]++;
    for (unsigned i = 0; i < symbols; i++) {
        unsigned at = leaves;

        codes[i] = (struct ppw_huffman_code){ 0, 0 };
        if (!counts[i])
            continue;
        for (leaves++; at && counts[sorted[at - 1]] > counts[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = (uint16_t)i;
    }
    /* Raising the rarest counts shortens the longest codes and keeps the order. */
    for (uint32_t least = 2; assign_lengths(counts, sorted, leaves, codes) > max_length; least *= 2)
        for (unsigned i = 0; i < leaves && counts[sorted[i]] < least; i++)
            counts[sorted[i]] = least;
    assign_bits(codes, symbols);
}
