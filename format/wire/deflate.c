#include "format/wire/deflate.h"

#include "format/wire/huffman.h"

#include <endian.h>
#include <libdeflate.h>

#define END_OF_BLOCK 256
#define LITERAL_SYMBOLS 286
#define DISTANCE_SYMBOLS 30
#define LENGTH_SYMBOLS 19
#define MAX_CODE_BITS 14 /* so that four codes and a partial byte fit a word */
#define MAX_LENGTH_CODE_BITS 7
#define MIN_MATCH 8
#define MAX_MATCH 258
#define WINDOW 32768
/* Of a large block without matches, one stretch in eight is counted to choose the codes. */
#define COUNTED_STRETCH 64
#define COUNTED_SHARE 8
#define MIN_BYTES_TO_SAMPLE 16384

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

struct bit_writer {
    uint8_t *at;
    uint64_t bits;
    unsigned count;
};

struct block {
    const uint8_t *bytes;
    uint32_t begin, end;
    const struct ppw_deflate_match *matches;
    unsigned match_count;
    struct ppw_huffman_code literals[LITERAL_SYMBOLS], distances[DISTANCE_SYMBOLS];
};

/* A length or distance as deflate has it. */
struct ranged {
    unsigned symbol, extra, extra_bits;
};

static inline void put(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
}

static inline void put_code(struct bit_writer *writer, struct ppw_huffman_code code)
{
    put(writer, code.bits, code.length);
}

static inline void flush(struct bit_writer *writer)
{
    *(word *)writer->at = htole64(writer->bits);
    writer->at += writer->count >> 3;
    writer->bits >>= writer->count & ~7u;
    writer->count &= 7;
}

/* Each doubling of the value has 1 << `split` symbols. */
static struct ranged range_of(unsigned value, unsigned split)
{
    unsigned extra_bits = value >> split < 2 ? 0 : 31 - (unsigned)__builtin_clz(value) - split;

    return (struct ranged){ (extra_bits << split) + (value >> extra_bits),
                            value & ((1u << extra_bits) - 1), extra_bits };
}

static struct ranged length_of(const struct ppw_deflate_match *match)
{
    struct ranged length =
        match->length == MAX_MATCH ? (struct ranged){ 28, 0, 0 } : range_of(match->length - 3u, 2);

    length.symbol += END_OF_BLOCK + 1;
    return length;
}

static unsigned match_length(const uint8_t *earlier, const uint8_t *here, uint32_t left)
{
    unsigned most = left < MAX_MATCH ? left : MAX_MATCH, length = 0;

    for (; length + 8 <= most; length += 8) {
        uint64_t difference =
            le64toh(*(const word *)(earlier + length) ^ *(const word *)(here + length));

        if (difference)
            return length + (unsigned)__builtin_ctzll(difference) / 8;
    }
    while (length < most && earlier[length] == here[length])
        length++;
    return length;
}

/* Greedy, and it looks only where a match ends: a long one costs a comparison and no hashing. */
static void find_matches(struct ppw_deflater *deflater, struct block *block)
{
    const uint8_t *bytes = block->bytes;
    uint32_t at = block->begin, distance = 0;

    while (at + MIN_MATCH <= block->end) {
        uint32_t *seen =
            &deflater->seen[*(const word *)(bytes + at) * UINT64_C(0x9e3779b97f4a7c15) >>
                            (64 - PPW_DEFLATE_HASH_BITS)];
        unsigned length =
            distance ? match_length(bytes + at - distance, bytes + at, block->end - at) : 0;

        if (length < MIN_MATCH) {
            distance = *seen < at && at - *seen <= WINDOW ? at - *seen : 0;
            length =
                distance ? match_length(bytes + at - distance, bytes + at, block->end - at) : 0;
        }
        *seen = at;
        if (length < MIN_MATCH) {
            distance = 0;
            at++;
            continue;
        }
        deflater->matches[block->match_count++] =
            (struct ppw_deflate_match){ at, (uint16_t)length, (uint16_t)distance };
        at += length;
        distance = length == MAX_MATCH ? distance : 0; /* a match that was cut short goes on */
        if (block->match_count == PPW_DEFLATE_BLOCK_MATCHES)
            block->end = at;
    }
}

static void count_literals(const uint8_t *bytes, uint32_t begin, uint32_t end, uint32_t *counts)
{
    for (uint32_t at = begin; at < end; at++)
        counts[bytes[at]]++;
}

static void choose_codes(struct block *block)
{
    uint32_t literals[LITERAL_SYMBOLS] = { [END_OF_BLOCK] = 1 },
             distances[DISTANCE_SYMBOLS] = { 0 };
    uint32_t at = block->begin;

    for (const struct ppw_deflate_match *match = block->matches;
         match < block->matches + block->match_count; match++) {
        count_literals(block->bytes, at, match->start, literals);
        literals[length_of(match).symbol]++;
        distances[range_of(match->distance - 1u, 1).symbol]++;
        at = match->start + match->length;
    }
    if (block->match_count || block->end - at < MIN_BYTES_TO_SAMPLE) {
        count_literals(block->bytes, at, block->end, literals);
    } else {
        for (; at + COUNTED_STRETCH <= block->end; at += COUNTED_STRETCH * COUNTED_SHARE)
            count_literals(block->bytes, at, at + COUNTED_STRETCH, literals);
        for (int byte = 0; byte < END_OF_BLOCK; byte++)
            literals[byte] = literals[byte] * COUNTED_SHARE + 1;
    }
    ppw_huffman_build(literals, LITERAL_SYMBOLS, MAX_CODE_BITS, block->literals);
    ppw_huffman_build(distances, DISTANCE_SYMBOLS, MAX_CODE_BITS, block->distances);
}

static unsigned code_length(const struct block *block, unsigned index)
{
    return index < LITERAL_SYMBOLS ? block->literals[index].length
                                   : block->distances[index - LITERAL_SYMBOLS].length;
}

static void put_header(struct bit_writer *writer, const struct block *block, bool is_last)
{
    static const uint8_t order[LENGTH_SYMBOLS] = { 16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                   11, 4,  12, 3, 13, 2, 14, 1, 15 };
    uint32_t counts[LENGTH_SYMBOLS] = { 0 };
    struct ppw_huffman_code codes[LENGTH_SYMBOLS];

    for (unsigned i = 0; i < LITERAL_SYMBOLS + DISTANCE_SYMBOLS; i++)
        counts[code_length(block, i)]++;
    ppw_huffman_build(counts, LENGTH_SYMBOLS, MAX_LENGTH_CODE_BITS, codes);
    put(writer, is_last, 1);
    put(writer, 2, 2); /* with codes of its own */
    put(writer, LITERAL_SYMBOLS - 257, 5);
    put(writer, DISTANCE_SYMBOLS - 1, 5);
    put(writer, LENGTH_SYMBOLS - 4, 4);
    for (unsigned i = 0; i < LENGTH_SYMBOLS; i++) {
        put(writer, codes[order[i]].length, 3);
        flush(writer);
    }
    for (unsigned i = 0; i < LITERAL_SYMBOLS + DISTANCE_SYMBOLS; i++) {
        put_code(writer, codes[code_length(block, i)]);
        flush(writer);
    }
}

/* Four codes are joined apart from the writer, so that only one addition a group waits on it. */
static inline __attribute__((always_inline)) void
put_literals(struct bit_writer *writer, const struct block *block, uint32_t begin, uint32_t end)
{
    const struct ppw_huffman_code *codes = block->literals;
    const uint8_t *at = block->bytes + begin, *stop = block->bytes + end;

    for (; stop - at >= 4; at += 4) {
        uint64_t bits = codes[at[3]].bits;

        bits = bits << codes[at[2]].length | codes[at[2]].bits;
        bits = bits << codes[at[1]].length | codes[at[1]].bits;
        bits = bits << codes[at[0]].length | codes[at[0]].bits;
        put(writer, bits,
            codes[at[0]].length + codes[at[1]].length + codes[at[2]].length + codes[at[3]].length);
        flush(writer);
    }
    for (; at < stop; at++)
        put_code(writer, codes[*at]);
    flush(writer);
}

static void put_symbols(struct bit_writer *shared, const struct block *block)
{
    struct bit_writer writer =
        *shared; /* stays in registers, which a store of bytes cannot touch */
    uint32_t at = block->begin;

    for (const struct ppw_deflate_match *match = block->matches;
         match < block->matches + block->match_count; match++) {
        struct ranged length = length_of(match), distance = range_of(match->distance - 1u, 1);

        put_literals(&writer, block, at, match->start);
        put_code(&writer, block->literals[length.symbol]);
        put(&writer, length.extra, length.extra_bits);
        put_code(&writer, block->distances[distance.symbol]);
        put(&writer, distance.extra, distance.extra_bits);
        flush(&writer);
        at = match->start + match->length;
    }
    put_literals(&writer, block, at, block->end);
    put_code(&writer, block->literals[END_OF_BLOCK]);
    flush(&writer);
    *shared = writer;
}

size_t ppw_deflate(struct ppw_deflater *deflater, const uint8_t *bytes, uint32_t size,
                   bool has_repeats, uint8_t *out)
{
    struct bit_writer writer = { out, 0x0178, 16 }; /* deflate with a 32 KiB window, fastest */
    struct block block = { .bytes = bytes, .matches = deflater->matches };

    do {
        block.begin = block.end;
        block.end = size;
        block.match_count = 0;
        if (has_repeats)
            find_matches(deflater, &block);
        choose_codes(&block);
        put_header(&writer, &block, block.end == size);
        put_symbols(&writer, &block);
    } while (block.end < size);
    put(&writer, 0, -writer.count & 7);
    put(&writer, __builtin_bswap32(libdeflate_adler32(1, bytes, size)), 32);
    flush(&writer);
    return (size_t)(writer.at - out);
}
