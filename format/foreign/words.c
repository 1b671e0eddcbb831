/* Reads decimals exactly, and interns texts by their length so that callers need not copy them. */
#include "format/foreign/words.h"

#define MOST (INT64_C(1) << 62)
#define MOST_EXPONENT 100000

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static bool read_exponent(const char *at, const char *end, long *exponent)
{
    if (*at != 'e' && *at != 'E')
        return false;

    bool is_negative = ++at < end && *at == '-';

    at += is_negative || (at < end && *at == '+');
    if (at == end || skip_digits(at, end) != end)
        return false;
    for (; at < end; at++)
        *exponent = MIN(*exponent * 10 + (*at - '0'), MOST_EXPONENT);
    *exponent *= is_negative ? -1 : 1;
    return true;
}

bool ppw_span_decimal(ppw_span span, int places, int64_t *number)
{
    if (!span.size)
        return false;

    const char *end = span.text + span.size, *at = span.text + (*span.text == '-');
    const char *point = skip_digits(at, end);
    const char *stop = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    long exponent = 0;
    int64_t value = 0;

    if ((point == at && stop - point < 2) || (stop < end && !read_exponent(stop, end, &exponent)))
        return false;

    long wanted = point - at + places + exponent; /* digits before the result's point */

    for (; wanted > 0 && (at < stop || value); wanted--) {
        at += at == point && at < stop;
        if (value >= MOST / 10)
            return false;
        value = value * 10 + (at < stop ? *at++ - '0' : 0);
    }
    at += at == point && at < stop;
    value += wanted == 0 && at < stop && *at >= '5';
    *number = *span.text == '-' ? -value : value;
    return true;
}

static inline uint64_t mix(uint64_t hash, uint64_t more)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ more) * UINT64_C(0x9e3779b97f4a7c15);

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t ppw_span_hash(ppw_span span, uint64_t seed)
{
    uint64_t hash = mix(mix(seed, UINT64_C(0x2545f4914f6cdd1d)), span.size), more = 0;

    if (span.size < sizeof more) {
        for (size_t i = 0; i < span.size; i++)
            more = more << 8 | (uint8_t)span.text[i];
        return mix(hash, more);
    }
    for (size_t i = 0; i < span.size; i += sizeof more) {
        memcpy(&more, span.text + MIN(i, span.size - sizeof more), sizeof more);
        hash = mix(hash, more);
    }
    return hash;
}

struct word {
    uint64_t tag;
    ppw_span span;
    uint32_t id;
    uint64_t data[]; /* and then the text */
};

struct ppw_words {
    GHashTable *set;
    GPtrArray *all;
    size_t data_size;
};

static guint hash_word(const void *key)
{
    const struct word *word = key;

    return (guint)ppw_span_hash(word->span, word->tag);
}

static gboolean is_same_word(const void *a, const void *b)
{
    const struct word *left = a, *right = b;

    return left->tag == right->tag && left->span.size == right->span.size &&
           (!left->span.size || memcmp(left->span.text, right->span.text, left->span.size) == 0);
}

ppw_words *ppw_words_new(size_t data_size)
{
    ppw_words *words = g_new(ppw_words, 1);

    *words = (ppw_words){ g_hash_table_new(hash_word, is_same_word),
                          g_ptr_array_new_with_free_func(g_free), data_size };
    return words;
}

void ppw_words_free(ppw_words *words)
{
    g_hash_table_unref(words->set);
    g_ptr_array_unref(words->all);
    g_free(words);
}

uint32_t ppw_words_find(const ppw_words *words, uint64_t tag, ppw_span span)
{
    const struct word *word = g_hash_table_lookup(words->set, &(struct word){ tag, span, 0 });

    return word ? word->id : UINT32_MAX;
}

uint32_t ppw_words_add(ppw_words *words, uint64_t tag, ppw_span span, bool *is_new)
{
    uint32_t id = ppw_words_find(words, tag, span);

    if (is_new)
        *is_new = id == UINT32_MAX;
    if (id != UINT32_MAX)
        return id;

    struct word *word = g_malloc0(sizeof *word + words->data_size + span.size + 1);
    char *text = (char *)word->data + words->data_size;

    if (span.size)
        memcpy(text, span.text, span.size);
    *word = (struct word){ tag, { text, span.size }, words->all->len };
    g_hash_table_add(words->set, word);
    g_ptr_array_add(words->all, word);
    return word->id;
}

uint32_t ppw_words_count(const ppw_words *words)
{
    return words->all->len;
}

static struct word *word_at(const ppw_words *words, uint32_t id)
{
    return words->all->pdata[id];
}

const char *ppw_words_text(const ppw_words *words, uint32_t id)
{
    return word_at(words, id)->span.text;
}

uint64_t ppw_words_tag(const ppw_words *words, uint32_t id)
{
    return word_at(words, id)->tag;
}

void *ppw_words_data(const ppw_words *words, uint32_t id)
{
    return word_at(words, id)->data;
}
