/* libgomp's tasks. Each runs through a function of ours, with a header ahead of its data.
 * The packer hides functions by the prefix ppw_gomp_ where they are part of a static executable. */
#include "record/probes/openmp/gomp.h"

#include <alloca.h>
#include <string.h>

/* In the flags of a task and of a task loop. */
#define FLAG_DEPEND (1u << 3)
#define FLAG_REDUCTION (1u << 12)
#define FLAG_DETACH (1u << 13)
#define FLAG_NOGROUP (1u << 11)

struct header {
    /* libgomp has uses for the first words of a task's data: it writes a loop's bounds or a
     * detached task's event there, and reads a loop's reductions from the third. */
    uintptr_t words[3];
    uint32_t written_words;
    bool is_awaited; /* its maker waits for its dependences, and then runs it */
    size_t offset;   /* of the program's data */
    void (*body)(void *);
    const struct ppw_gomp_library *library;
    uintptr_t caller;
    uint64_t id;
};

/* What libgomp copies from when the program has a copy function. */
struct original {
    struct header header;
    void (*copy)(void *, void *);
    void *data;
};

static void ppw_gomp_run_task(void *argument)
{
    const struct header *header = argument;
    const struct ppw_gomp_library *outer = ppw_gomp_current;
    uintptr_t *data = (uintptr_t *)((char *)argument + header->offset);
    const struct ppw_task task = { .code = (uintptr_t)header->body,
                                   .caller = header->caller,
                                   .id = header->id };

    for (uint32_t i = 0; i < header->written_words; i++)
        data[i] = header->words[i];
    ppw_gomp_current = header->library;
    if (header->is_awaited)
        ppw_wait_end(&ppw_omp_taskwait, PPW_RETURN_SLOT);
    ppw_task_begin(&task, PPW_RETURN_SLOT);
    header->body(data);
    ppw_task_end(&task, true, PPW_RETURN_SLOT);
    ppw_gomp_current = outer;
}

static void ppw_gomp_copy_task(void *to, void *from)
{
    const struct original *original = from;
    struct header *header = to;

    *header = original->header;
    if (header->written_words == 1) { /* the copy function takes the event from the original */
        *(uintptr_t *)original->data = header->words[0];
        header->written_words = 0;
    }
    original->copy((char *)to + header->offset, original->data);
}

/* The first five arguments of the calls that make tasks. */
struct making {
    uintptr_t body, data, copy, size, alignment;
};

static size_t align(size_t size, size_t alignment)
{
    return (size + alignment - 1) & -alignment;
}

/* Data without a copy function is a few scalars, which we copy on the stack. */
static size_t room_for(struct making *making)
{
    if (making->alignment < _Alignof(struct original))
        making->alignment = _Alignof(struct original);
    return making->alignment + align(sizeof(struct original), making->alignment) +
           (making->copy ? 0 : making->size);
}

static void wrap(struct making *making, void *room, struct header header)
{
    struct original *original = (void *)align((uintptr_t)room, making->alignment);

    header.offset = align(sizeof header, making->alignment);
    header.body = (void (*)(void *))making->body;
    header.id = ppw_task_id();
    original->header = header;
    if (making->copy) {
        original->copy = (void (*)(void *, void *))making->copy;
        original->data = (void *)making->data;
        making->copy = (uintptr_t)ppw_gomp_copy_task;
    } else if (making->size && making->data) {
        memcpy((char *)original + header.offset, (void *)making->data, making->size);
    }
    making->body = (uintptr_t)ppw_gomp_run_task;
    making->data = (uintptr_t)original;
    making->size += header.offset;
    ppw_task_created(header.id);
}

/* Not inlined, since alloca() would cost libomp its tail call. */
static __attribute__((noinline)) uintptr_t
ppw_gomp_make_task(const struct ppw_gomp_library *library, uintptr_t (*real)(PPW_WORDS_10),
                   const uintptr_t *slot, PPW_WORDS_10)
{
    struct making making = { a, b, c, d, e };
    struct header header = { .library = library, .caller = ppw_return_address(slot) };

    header.is_awaited = !(uint8_t)f && g & FLAG_DEPEND;
    if (g & FLAG_DETACH && b) {
        header.words[0] = *(const uintptr_t *)b;
        header.written_words = 1;
    }

    void *room = alloca(room_for(&making));

    wrap(&making, room, header);
    if (header.is_awaited)
        ppw_wait_begin(&ppw_omp_taskwait, slot);

    uintptr_t result =
        real(making.body, making.data, making.copy, making.size, making.alignment, f, g, h, i, j);

    if (header.is_awaited) /* a cancelled task has not run */
        ppw_wait_end(&ppw_omp_taskwait, slot);
    return result;
}

static __attribute__((noinline)) uintptr_t
ppw_gomp_make_loop(const struct ppw_gomp_library *library, uintptr_t (*real)(PPW_WORDS_11),
                   const uintptr_t *slot, PPW_WORDS_11)
{
    struct making making = { a, b, c, d, e };
    struct header header = { .written_words = 2,
                             .library = library,
                             .caller = ppw_return_address(slot) };

    if (f & FLAG_REDUCTION)
        header.words[2] = ((const uintptr_t *)b)[2];

    void *room = alloca(room_for(&making));

    wrap(&making, room, header);
    if (!(f & FLAG_NOGROUP))
        ppw_wait_begin(&ppw_omp_taskgroup, slot);

    uintptr_t result = real(making.body, making.data, making.copy, making.size, making.alignment, f,
                            g, h, i, j, k);

    if (!(f & FLAG_NOGROUP))
        ppw_wait_end(&ppw_omp_taskgroup, slot);
    return result;
}

PPW_GOMP(GOMP_task, "GOMP_2.0", 10, a,
         result = ppw_gomp_make_task(library, real, PPW_RETURN_SLOT, PPW_PASS_10);)
PPW_GOMP(GOMP_taskloop, "GOMP_4.5", 11, a,
         result = ppw_gomp_make_loop(library, real, PPW_RETURN_SLOT, PPW_PASS_11);)
PPW_GOMP(GOMP_taskloop_ull, "GOMP_4.5", 11, a,
         result = ppw_gomp_make_loop(library, real, PPW_RETURN_SLOT, PPW_PASS_11);)
