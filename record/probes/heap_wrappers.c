/* libppw-heap.so: stands in for the allocator, which stays the one that the program would use. */
#include "record/probes/interpose.h"
#include "record/probes/on_request.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

static bool has_started, has_own_allocator;

/* What the allocator or the recorder allocates amid a call is not counted, nor is a handler's. */
static PPW_THREAD_LOCAL volatile bool is_inside;
/* An operator new counts its block itself, so the allocation that it makes next is passed over.
 * That call clears this, and so an exception cannot leave it set: throwing allocates. */
static PPW_THREAD_LOCAL volatile bool is_for_new;

static void start(void);

static inline bool enter(void)
{
    if (PPW_UNLIKELY(is_inside))
        return false;
    is_inside = true;
    if (PPW_UNLIKELY(!has_started))
        start();
    return is_inside = !has_own_allocator;
}

static inline bool enter_to_allocate(void)
{
    if (!is_for_new)
        return enter();
    is_for_new = false;
    return false;
}

static inline void *leave_with(void *memory, size_t bytes, const char *allocator,
                               const uintptr_t *slot)
{
    if (memory)
        ppw_probe_heap_add(memory, bytes, allocator, slot);
    is_inside = false;
    return memory;
}

#define ALLOCATE(name, parameters, arguments, bytes)                                      \
    PPW_INTERPOSE(void *, name, parameters)                                               \
    {                                                                                     \
        if (!enter_to_allocate())                                                         \
            return PPW_CALL_REAL(name, arguments);                                        \
        return leave_with(PPW_CALL_REAL(name, arguments), bytes, #name, PPW_RETURN_SLOT); \
    }

ALLOCATE(malloc, (size_t size), (size), size)
ALLOCATE(calloc, (size_t count, size_t size), (count, size), (count * size))
ALLOCATE(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATE(memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATE(valloc, (size_t size), (size), size)
ALLOCATE(pvalloc, (size_t size), (size), size)

PPW_INTERPOSE(int, posix_memalign, (void **memory, size_t alignment, size_t size))
{
    if (!enter_to_allocate())
        return PPW_REAL(posix_memalign)(memory, alignment, size);

    int failure = PPW_REAL(posix_memalign)(memory, alignment, size);

    leave_with(failure ? NULL : *memory, size, "posix_memalign", PPW_RETURN_SLOT);
    return failure;
}

/* With no result, a size of 0 has freed the old block, and any other has left it. */
#define REALLOCATE(name, parameters, arguments, bytes, is_empty)                             \
    PPW_INTERPOSE(void *, name, parameters)                                                  \
    {                                                                                        \
        if (!enter())                                                                        \
            return PPW_CALL_REAL(name, arguments);                                           \
                                                                                             \
        struct ppw_block block = old ? ppw_probe_heap_remove(old) : (struct ppw_block){ 0 }; \
        void *memory = PPW_CALL_REAL(name, arguments);                                       \
                                                                                             \
        if (!memory && !(is_empty))                                                          \
            ppw_probe_heap_restore(block);                                                   \
        return leave_with(memory, bytes, #name, PPW_RETURN_SLOT);                            \
    }

REALLOCATE(realloc, (void *old, size_t size), (old, size), size, !size)
REALLOCATE(reallocarray, (void *old, size_t count, size_t size), (old, count, size), (count * size),
           !count || !size)

#define RELEASE(name, parameters, arguments) \
    PPW_INTERPOSE(void, name, parameters)    \
    {                                        \
        bool is_counted = memory && enter(); \
                                             \
        if (is_counted)                      \
            ppw_probe_heap_remove(memory);   \
        PPW_CALL_REAL(name, arguments);      \
        if (is_counted)                      \
            is_inside = false;               \
    }

RELEASE(free, (void *memory), (memory))

/* Allocators such as jemalloc have operators that never call malloc. */
#define NEW(name, shown, parameters, arguments)                                     \
    PPW_INTERPOSE(void *, name, parameters)                                         \
    {                                                                               \
        __auto_type real = PPW_REAL(name);                                          \
        bool is_outermost = !is_for_new && !is_inside;                              \
                                                                                    \
        if (!is_outermost)                                                          \
            return PPW_CALL_REAL(name, arguments);                                  \
        is_for_new = true;                                                          \
                                                                                    \
        void *memory = real arguments; /* NOLINT(bugprone-macro-parentheses) */     \
                                                                                    \
        is_for_new = false;                                                         \
        return enter() ? leave_with(memory, size, shown, PPW_RETURN_SLOT) : memory; \
    }

/* Alignments, sizes and the nothrow tag are each one word. */
#define OPERATORS(new, delete, shown)                                                       \
    NEW(new##m, shown, (size_t size), (size))                                               \
    NEW(new##mRKSt9nothrow_t, shown, (size_t size, size_t a), (size, a))                    \
    NEW(new##mSt11align_val_t, shown, (size_t size, size_t a), (size, a))                   \
    NEW(new##mSt11align_val_tRKSt9nothrow_t, shown, (size_t size, size_t a, size_t b),      \
        (size, a, b))                                                                       \
    RELEASE(delete##Pv, (void *memory), (memory))                                           \
    RELEASE(delete##Pvm, (void *memory, size_t a), (memory, a))                             \
    RELEASE(delete##PvRKSt9nothrow_t, (void *memory, size_t a), (memory, a))                \
    RELEASE(delete##PvSt11align_val_t, (void *memory, size_t a), (memory, a))               \
    RELEASE(delete##PvmSt11align_val_t, (void *memory, size_t a, size_t b), (memory, a, b)) \
    RELEASE(delete##PvSt11align_val_tRKSt9nothrow_t, (void *memory, size_t a, size_t b),    \
            (memory, a, b))

OPERATORS(_Znw, _Zdl, "new")
OPERATORS(_Zna, _Zda, "new[]")

__attribute__((destructor)) static void end(void)
{
    if (enter()) {
        ppw_probe_heap_end();
        is_inside = false;
    }
}

#define SUDDEN_EXIT(name)                   \
    PPW_INTERPOSE(void, name, (int status)) \
    {                                       \
        end();                              \
        PPW_REAL(name)(status);             \
    }

SUDDEN_EXIT(_exit)
SUDDEN_EXIT(_Exit)
SUDDEN_EXIT(quick_exit)

/* An executable that only takes malloc's address has a symbol for it too, but an undefined one. */
static bool is_malloc_another(void)
{
    const Elf64_Sym *symbol = NULL;
    Dl_info first, ours;

    return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol, RTLD_DL_SYMENT) &&
           dladdr(&has_started, &ours) && first.dli_fbase != ours.dli_fbase && symbol &&
           symbol->st_shndx != SHN_UNDEF;
}

/* At the very first call: the constructors of the program's libraries run before ours, and a later
 * call may come from dlerror's own bookkeeping, amid which dlsym would free a message twice. */
static void start(void)
{
    int program_errno = errno;

    has_started = true;
    (void)PPW_REAL(malloc);
    (void)PPW_REAL(calloc);
    (void)PPW_REAL(realloc);
    (void)PPW_REAL(free);
    has_own_allocator = is_malloc_another();
    if (environ) /* a sanitizer allocates before there are settings to read */
        ppw_probe_heap_start(has_own_allocator);
    errno = program_errno;
}

static void start_accounts(void)
{
    ppw_probe_heap_start(has_own_allocator);
}

__attribute__((constructor)) static void start_with_the_process(void)
{
    enter();
    is_inside = true;
    ppw_reals_find_all();
    start_accounts();
    pthread_atfork(NULL, NULL, start_accounts);
    is_inside = false;
}
