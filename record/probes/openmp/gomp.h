/* libgomp has no interface for tools, so the recorder stands in for the calls that GCC makes. */
#pragma once

#include "record/probes/interpose.h"
#include "record/probes/openmp/constructs.h"

/* Every argument is an integer or a pointer, and passes through as one word. */
#define PPW_MOST_WORDS 11
#define PPW_WORDS_0 void
#define PPW_WORDS_1 uintptr_t a
#define PPW_WORDS_2 PPW_WORDS_1, uintptr_t b
#define PPW_WORDS_3 PPW_WORDS_2, uintptr_t c
#define PPW_WORDS_4 PPW_WORDS_3, uintptr_t d
#define PPW_WORDS_5 PPW_WORDS_4, uintptr_t e
#define PPW_WORDS_6 PPW_WORDS_5, uintptr_t f
#define PPW_WORDS_7 PPW_WORDS_6, uintptr_t g
#define PPW_WORDS_8 PPW_WORDS_7, uintptr_t h
#define PPW_WORDS_9 PPW_WORDS_8, uintptr_t i
#define PPW_WORDS_10 PPW_WORDS_9, uintptr_t j
#define PPW_WORDS_11 PPW_WORDS_10, uintptr_t k
#define PPW_PASS_0
#define PPW_PASS_1 a
#define PPW_PASS_2 PPW_PASS_1, b
#define PPW_PASS_3 PPW_PASS_2, c
#define PPW_PASS_4 PPW_PASS_3, d
#define PPW_PASS_5 PPW_PASS_4, e
#define PPW_PASS_6 PPW_PASS_5, f
#define PPW_PASS_7 PPW_PASS_6, g
#define PPW_PASS_8 PPW_PASS_7, h
#define PPW_PASS_9 PPW_PASS_8, i
#define PPW_PASS_10 PPW_PASS_9, j
#define PPW_PASS_11 PPW_PASS_10, k

#ifdef PPW_STATIC
/* A static executable has one library, which the linker's --wrap leads to. The references are weak
 * for the sake of programs without OpenMP. */
struct ppw_gomp_library {
    bool has_ompt;
};

extern __attribute__((visibility("hidden")))
PPW_THREAD_LOCAL const struct ppw_gomp_library *ppw_gomp_current;

static inline const struct ppw_gomp_library *ppw_gomp_for(uintptr_t code)
{
    static const struct ppw_gomp_library linked;

    (void)code;
    return &linked;
}

#define PPW_GOMP_SYMBOL(name, version) extern __attribute__((weak)) void __real_##name(void)
#define PPW_GOMP_REAL(library, name, count) \
    ((void)(library), (uintptr_t(*)(PPW_WORDS_##count))__real_##name)
#define PPW_GOMP_EXPORT(name, version, count) \
    PPW_EXPORT uintptr_t ppw_wrap_##name(PPW_WORDS_##count) __asm__(PPW_WRAPPER_SYMBOL(name))
#else
/* A function that is looked up in each OpenMP library. */
struct ppw_gomp_symbol {
    const char *name, *version;
};

/* A process may hold several, each loaded with RTLD_LOCAL by the code that needs it. */
struct ppw_gomp_library {
    bool has_ompt; /* then it is libomp, which reports these calls itself */
    void *functions[];
};

extern __attribute__((visibility("hidden"))) const struct ppw_gomp_symbol __start_ppw_gomp[],
    __stop_ppw_gomp[];
/* The library in the global scope, if all code so far has been bound to that. */
extern __attribute__((visibility("hidden"))) const struct ppw_gomp_library *ppw_gomp_only;
/* That of the region or task that the thread is in. */
extern __attribute__((visibility("hidden")))
PPW_THREAD_LOCAL const struct ppw_gomp_library *ppw_gomp_current;

const struct ppw_gomp_library *ppw_gomp_find(uintptr_t code);
/* After dlclose(): other code may come to the same addresses. */
void ppw_gomp_forget(void);

/* The library that the program's code at an address would have reached without us. */
static inline const struct ppw_gomp_library *ppw_gomp_for(uintptr_t code)
{
    return PPW_LIKELY(ppw_gomp_only) ? ppw_gomp_only : ppw_gomp_find(code);
}

#define PPW_GOMP_SYMBOL(name, version)                                                      \
    __attribute__((used, section("ppw_gomp"),                                               \
                   aligned(16))) static const struct ppw_gomp_symbol gomp_##name = { #name, \
                                                                                     version }
#define PPW_GOMP_REAL(library, name, count) \
    ((uintptr_t(*)(PPW_WORDS_##count))(library)->functions[&gomp_##name - __start_ppw_gomp])
#define PPW_GOMP_EXPORT(name, version, count) \
    PPW_EXPORT_VERSION(uintptr_t, name, version, (PPW_WORDS_##count))
#endif

/* Defines a wrapper of `count` words, for the library of the code at `guide`. It runs the
 * statements that follow, which have the words, `library` and `real`, and set `result`. libomp gets
 * a tail call instead, since it takes the return address for the program's. */
#define PPW_GOMP(name, version, count, guide, ...)                                  \
    PPW_GOMP_SYMBOL(name, version);                                                 \
    PPW_GOMP_EXPORT(name, version, count);                                          \
    uintptr_t ppw_wrap_##name(PPW_WORDS_##count)                                    \
    {                                                                               \
        const struct ppw_gomp_library *library = ppw_gomp_for(guide);               \
        uintptr_t (*real)(PPW_WORDS_##count) = PPW_GOMP_REAL(library, name, count); \
        uintptr_t result;                                                           \
                                                                                    \
        if (library->has_ompt || !*ppw_process.is_recording)                        \
            return real(PPW_PASS_##count);                                          \
        { __VA_ARGS__ } PPW_ORDER();                                                \
        return result;                                                              \
    }

#define PPW_CALLER ((uintptr_t)__builtin_return_address(0))
