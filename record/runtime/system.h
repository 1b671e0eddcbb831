/* Memory, locks and files for a guest in the user's process: system calls only, so no malloc, no
 * stdio, no loader lock and no cancellation point. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PPW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define PPW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PPW_EXPORT __attribute__((visibility("default")))
#define PPW_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define PPW_LENGTH(array) (sizeof(array) / sizeof *(array))

/* Keeps the compiler from moving memory accesses across, for a signal handler or a reader of the
 * spool after SIGKILL. */
#define PPW_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)
/* Also for a reader on another processor, as of a running program's spool. */
#ifdef __x86_64__
#define PPW_ORDER_STORES() PPW_ORDER()
#else
#define PPW_ORDER_STORES() __asm__ volatile("dmb ishst" ::: "memory")
#endif

/* For a word that another thread uses meanwhile, where a stale value does no harm and nothing else
 * is read on the strength of it. Each is one ordinary instruction, on AArch64 too. */
#define PPW_LOAD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define PPW_STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELAXED)

/* A system call that touches neither errno nor vector registers. Fails with -errno. */
long ppw_syscall(long number, long a, long b, long c, long d, long e, long f);
#define PPW_SYSCALL(...) PPW_SYSCALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define PPW_SYSCALL_(number, a, b, c, d, e, f, ...) \
    ppw_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Once set, small mappings are filled at once, lest their page faults count as the program's. */
extern __attribute__((visibility("hidden"))) bool ppw_memory_fills;
void ppw_memory_fill(void *memory, size_t size);

/* Zeroed memory, or NULL. Pages cost nothing until they are touched. */
void *ppw_memory_map(size_t size);
void ppw_memory_unmap(void *memory, size_t size);
/* Enlarges such memory, or NULL. On failure returns false and leaves it as it was. */
bool ppw_memory_grow(void *pointer_to_memory, size_t size, size_t new_size);
/* Zeroed memory that is never given back. Needs the process's lock. */
void *ppw_memory_keep(size_t size);
bool ppw_memory_is_readable(uintptr_t address);

/* Taken only with signals blocked. */
struct ppw_mutex {
    int state;
};

void ppw_mutex_lock(struct ppw_mutex *mutex);
void ppw_mutex_unlock(struct ppw_mutex *mutex);

/* Blocks every signal, the C library's own too, and returns the mask to restore. */
uint64_t ppw_signals_block(void);
void ppw_signals_restore(uint64_t mask);

/* Reads the start of a file, ends it with a zero, and returns its length: 0 on failure. */
size_t ppw_file_read(const char *path, char *buffer, size_t size);

/* Appends to the string in `buffer`, as far as it fits. */
void ppw_text_append(char *buffer, size_t size, const char *text);
void ppw_text_append_number(char *buffer, size_t size, uint64_t number);
/* Reads digits in `base` and moves past them. */
uint64_t ppw_text_number(const char **text, unsigned base);

static inline uint64_t ppw_text_hash(const char *text, size_t length)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * UINT64_C(0x100000001b3);
    return hash;
}
