/* Stands in for a library function: by symbol in the preloaded recorder, and through the linker's
 * --wrap in a static executable.
 *
 *     PPW_INTERPOSE(int, usleep, (useconds_t length)) { return PPW_REAL(usleep)(length); } */
#pragma once

#include "record/probes/probe.h"

#ifdef PPW_STATIC
#define PPW_WRAPPER_SYMBOL(name) "__wrap_" #name
#define PPW_DECLARE_REAL(name) extern __typeof__(ppw_wrap_##name) __real_##name
#define PPW_REAL(name) __real_##name
#else
struct ppw_real {
    const char *name, *version;
    void *function;
} __attribute__((aligned(32)));

void *ppw_real_find(struct ppw_real *real, const void *caller);

#define PPW_WRAPPER_SYMBOL(name) #name
#define PPW_DECLARE_REAL_VERSION(symbol, version) \
    __attribute__((used, section("ppw_reals"),    \
                   aligned(32))) static struct ppw_real real_##symbol = { #symbol, version, NULL }
#define PPW_DECLARE_REAL(symbol) PPW_DECLARE_REAL_VERSION(symbol, NULL)

/* Only references to that version of the name reach such a wrapper. dlsym() and weak references
 * with no version do not find it. The version must be in libppw.map. */
#define PPW_EXPORT_VERSION(type, name, version, parameters) \
    PPW_EXPORT type ppw_wrap_##name parameters;             \
    __asm__(".symver ppw_wrap_" #name ", " #name "@" version)
#define PPW_INTERPOSE_VERSION(type, name, version, parameters) \
    PPW_EXPORT_VERSION(type, name, version, parameters);       \
    PPW_DECLARE_REAL_VERSION(name, version);                   \
    type ppw_wrap_##name parameters
#define PPW_REAL(name)                                                 \
    ((__typeof__(ppw_wrap_##name) *)(real_##name.function              \
                                         ? real_##name.function        \
                                         : ppw_real_find(&real_##name, \
                                                         __builtin_return_address(0))))
#endif

#define PPW_INTERPOSE(type, name, parameters)                                     \
    PPW_EXPORT type ppw_wrap_##name parameters __asm__(PPW_WRAPPER_SYMBOL(name)); \
    PPW_DECLARE_REAL(name);                                                       \
    type ppw_wrap_##name parameters

/* `arguments` brings its own parentheses. NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define PPW_CALL_REAL(name, arguments) PPW_REAL(name) arguments

/* Finds every real function now, since a signal handler could not. */
void ppw_reals_find_all(void);
