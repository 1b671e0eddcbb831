#include "record/runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define KEEP_BLOCK_BYTES (256u << 10)
#define MOST_BYTES_TO_FILL (256u << 10)
#define POPULATE_WRITE 23 /* madvise(), from Linux 5.14 */

bool ppw_memory_fills;

long ppw_syscall(long number, long a, long b, long c, long d, long e, long f)
{
#ifdef __x86_64__
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;

    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#endif
}

void ppw_memory_fill(void *memory, size_t size)
{
    if (ppw_memory_fills)
        PPW_SYSCALL(SYS_madvise, memory, size, POPULATE_WRITE);
}

void *ppw_memory_map(size_t size)
{
    long memory = PPW_SYSCALL(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (memory > 0 && size <= MOST_BYTES_TO_FILL)
        ppw_memory_fill((void *)memory, size);
    return memory < 0 ? NULL : (void *)memory;
}

void ppw_memory_unmap(void *memory, size_t size)
{
    if (memory)
        PPW_SYSCALL(SYS_munmap, memory, size);
}

bool ppw_memory_grow(void *pointer_to_memory, size_t size, size_t new_size)
{
    typedef void *__attribute__((may_alias)) any_pointer;
    any_pointer *memory = pointer_to_memory;
    long grown = *memory ? PPW_SYSCALL(SYS_mremap, *memory, size, new_size, MREMAP_MAYMOVE)
                         : (long)ppw_memory_map(new_size);

    if (grown > 0 && *memory && new_size <= MOST_BYTES_TO_FILL)
        ppw_memory_fill((void *)grown, new_size);
    if (grown > 0)
        *memory = (void *)grown;
    return grown > 0;
}

void *ppw_memory_keep(size_t size)
{
    /* One word, so that a fork amid a call leaves the child a usable state. A block's last
     * sixteen bytes stay unused, which tells a full block by the offset alone. */
    static uintptr_t next;
    size_t used = next % KEEP_BLOCK_BYTES;

    size = (size + 15) & ~(size_t)15;
    if (size > KEEP_BLOCK_BYTES / 4)
        return ppw_memory_map(size);
    if (!next || used + size >= KEEP_BLOCK_BYTES) {
        uintptr_t block = (uintptr_t)ppw_memory_map(2 * KEEP_BLOCK_BYTES);

        if (!block)
            return NULL;
        next = (block + KEEP_BLOCK_BYTES - 1) & ~(uintptr_t)(KEEP_BLOCK_BYTES - 1);
    }
    next += size;
    return (void *)(next - size);
}

bool ppw_memory_is_readable(uintptr_t address)
{
    /* The kernel reads the set before it rejects the operation. */
    address &= ~(uintptr_t)7;
    return address && PPW_SYSCALL(SYS_rt_sigprocmask, -1, address, NULL, 8) != -EFAULT;
}

void ppw_mutex_lock(struct ppw_mutex *mutex)
{
    int unlocked = 0;

    if (__atomic_compare_exchange_n(&mutex->state, &unlocked, 1, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(&mutex->state, 2, __ATOMIC_ACQUIRE))
        PPW_SYSCALL(SYS_futex, &mutex->state, FUTEX_WAIT_PRIVATE, 2);
}

void ppw_mutex_unlock(struct ppw_mutex *mutex)
{
    if (__atomic_exchange_n(&mutex->state, 0, __ATOMIC_RELEASE) == 2)
        PPW_SYSCALL(SYS_futex, &mutex->state, FUTEX_WAKE_PRIVATE, 1);
}

#ifdef __x86_64__
/* Sets the trap flag or clears it, and returns what it was. A program that steps through its own
 * instructions would be killed by the first trap that it is blocked from taking. */
bool ppw_swap_stepping(bool is_on);
__asm__(".pushsection .text\n"
        ".type ppw_swap_stepping, @function\n"
        "ppw_swap_stepping: .cfi_startproc\n"
        "pushfq; .cfi_adjust_cfa_offset 8\n"
        "movzbl 1(%rsp), %eax; andl $1, %eax\n"
        "andb $~1, 1(%rsp); orb %dil, 1(%rsp)\n"
        "popfq; .cfi_adjust_cfa_offset -8\n"
        "ret; .cfi_endproc\n"
        ".size ppw_swap_stepping, . - ppw_swap_stepping\n"
        ".popsection");
#else
#define ppw_swap_stepping(is_on) ((void)(is_on), false)
#endif

/* SIGKILL is in no mask, so its bit is free to carry the trap flag. */
#define WAS_STEPPING (UINT64_C(1) << (SIGKILL - 1))

uint64_t ppw_signals_block(void)
{
    bool was_stepping = ppw_swap_stepping(false);
    uint64_t all = UINT64_MAX, before = 0;

    PPW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    return before | (was_stepping ? WAS_STEPPING : 0);
}

void ppw_signals_restore(uint64_t mask)
{
    PPW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    if (mask & WAS_STEPPING)
        (void)ppw_swap_stepping(true);
}

size_t ppw_file_read(const char *path, char *buffer, size_t size)
{
    long file = PPW_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    long got;

    if (file >= 0) {
        while ((got = PPW_SYSCALL(SYS_read, file, buffer + length, size - 1 - length)) > 0)
            length += (size_t)got;
        PPW_SYSCALL(SYS_close, file);
    }
    buffer[length] = '\0';
    return length;
}

void ppw_text_append(char *buffer, size_t size, const char *text)
{
    size_t at = strlen(buffer);

    while (*text && at + 1 < size)
        buffer[at++] = *text++;
    buffer[at] = '\0';
}

void ppw_text_append_number(char *buffer, size_t size, uint64_t number)
{
    char digits[21], *first = digits + sizeof digits - 1;

    *first = '\0';
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    ppw_text_append(buffer, size, first);
}

uint64_t ppw_text_number(const char **text, unsigned base)
{
    for (uint64_t number = 0;; ++*text) {
        char c = **text;
        unsigned digit = c >= '0' && c <= '9' ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;

        if (digit >= base)
            return number;
        number = number * base + digit;
    }
}
