/* The creation, joining and sudden ending of processes. A forked child starts its own spool. */
#include "record/probes/children.h"
#include "record/probes/interpose.h"
#include "record/probes/operation.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNKNOWN_PID 0 /* of a child that the C library keeps to itself */

#define BEGIN(name)                                                  \
    static const struct ppw_label label =                            \
        PPW_LABEL(#name, PPW_REGION_OPERATION, PPW_CLASS_PEER_SYNC); \
                                                                     \
    ppw_child_operation_begin(&label, PPW_RETURN_SLOT)

/* Only the trace hears of it: running another program makes no thread a mere manager of workers. */
static void note_program(enum ppw_event_kind kind, pid_t child, const uintptr_t *slot)
{
    const uint64_t args[] = { PPW_SUBJECT_PROCESS, (uint32_t)child, 1 };

    ppw_operation_note(kind, args, kind == PPW_EVENT_FORK ? 3 : 2, slot);
}

static void end_start(bool has_started, pid_t child, const uintptr_t *slot)
{
    if (has_started)
        note_program(PPW_EVENT_FORK, child, slot);
    ppw_child_operation_end(slot);
}

PPW_INTERPOSE(pid_t, fork, (void))
{
    BEGIN(fork);

    pid_t child = PPW_REAL(fork)();

    if (child > 0)
        ppw_child_started(PPW_SUBJECT_PROCESS, (uint32_t)child, PPW_RETURN_SLOT);
    ppw_child_operation_end(PPW_RETURN_SLOT);
    return child;
}

#define SPAWN(name)                                                                               \
    PPW_INTERPOSE(int, name,                                                                      \
                  (pid_t * child, const char *program, const posix_spawn_file_actions_t *actions, \
                   const posix_spawnattr_t *attributes, char *const *words,                       \
                   char *const *variables))                                                       \
    {                                                                                             \
        BEGIN(name);                                                                              \
                                                                                                  \
        int failure = PPW_REAL(name)(child, program, actions, attributes, words, variables);      \
                                                                                                  \
        end_start(!failure, !failure && child ? *child : UNKNOWN_PID, PPW_RETURN_SLOT);           \
        return failure;                                                                           \
    }

SPAWN(posix_spawn)
SPAWN(posix_spawnp)

PPW_INTERPOSE(FILE *, popen, (const char *command, const char *mode))
{
    BEGIN(popen);

    FILE *pipe = PPW_REAL(popen)(command, mode);

    end_start(pipe, UNKNOWN_PID, PPW_RETURN_SLOT);
    return pipe;
}

static int end_shell(int status, const uintptr_t *slot)
{
    note_program(PPW_EVENT_JOIN, UNKNOWN_PID, slot);
    ppw_child_operation_end(slot);
    return status;
}

PPW_INTERPOSE(int, pclose, (FILE * pipe))
{
    BEGIN(pclose);
    return end_shell(PPW_REAL(pclose)(pipe), PPW_RETURN_SLOT);
}

PPW_INTERPOSE(int, system, (const char *command))
{
    BEGIN(system);
    note_program(PPW_EVENT_FORK, UNKNOWN_PID, PPW_RETURN_SLOT);
    return end_shell(PPW_REAL(system)(command), PPW_RETURN_SLOT);
}

static void end_wait(pid_t child, const int *status, const uintptr_t *slot)
{
    if (child > 0 && (!status || WIFEXITED(*status) || WIFSIGNALED(*status)))
        ppw_child_joined(PPW_SUBJECT_PROCESS, (uint32_t)child, slot);
    ppw_child_operation_end(slot);
}

#define WAIT(name, parameters, arguments)             \
    PPW_INTERPOSE(pid_t, name, parameters)            \
    {                                                 \
        BEGIN(name);                                  \
                                                      \
        pid_t child = PPW_CALL_REAL(name, arguments); \
                                                      \
        end_wait(child, status, PPW_RETURN_SLOT);     \
        return child;                                 \
    }

WAIT(wait, (int *status), (status))
WAIT(waitpid, (pid_t pid, int *status, int options), (pid, status, options))
WAIT(wait3, (int *status, int options, struct rusage *usage), (status, options, usage))
WAIT(wait4, (pid_t pid, int *status, int options, struct rusage *usage),
     (pid, status, options, usage))

#define SUDDEN_EXIT(name)                   \
    PPW_INTERPOSE(void, name, (int status)) \
    {                                       \
        ppw_process_end();                  \
        PPW_REAL(name)(status);             \
    }

SUDDEN_EXIT(_exit)
SUDDEN_EXIT(_Exit)
SUDDEN_EXIT(quick_exit)

/* Its parent leaves by an _exit inside the C library. */
PPW_INTERPOSE(int, daemon, (int keeps_folder, int keeps_streams))
{
    ppw_process_end();

    int result = PPW_REAL(daemon)(keeps_folder, keeps_streams);

    ppw_process_carry_on();
    return result;
}

/* A vfork child borrows the stack, so no frame of ours may stay on it: the wrapper, in assembler,
 * calls this and jumps on. Until the parent runs again, its lane asks who is calling. */
pid_t ppw_wrap_vfork(void);
PPW_DECLARE_REAL(vfork);
__attribute__((used)) static void *prepare_vfork(void) __asm__("ppw_prepare_vfork");

static void *prepare_vfork(void)
{
    struct ppw_lane *lane = ppw_lane_peek();

    if (lane && !(PPW_LOAD(lane->detour) & PPW_DETOUR_VFORK))
        note_program(PPW_EVENT_FORK, UNKNOWN_PID, PPW_RETURN_SLOT);
    if (lane)
        __atomic_or_fetch(&lane->detour, PPW_DETOUR_VFORK, __ATOMIC_RELAXED);
    return (void *)PPW_REAL(vfork);
}

#define VFORK PPW_WRAPPER_SYMBOL(vfork)
__asm__(".pushsection .text; .globl " VFORK "; .type " VFORK ", %function; .p2align 4\n" VFORK
        ": .cfi_startproc\n"
#ifdef __x86_64__
        "endbr64; push %rax; .cfi_adjust_cfa_offset 8; call ppw_prepare_vfork\n"
        "pop %rcx; .cfi_adjust_cfa_offset -8; jmp *%rax\n"
#else
        "hint 34 /* bti c */\n"
        "stp x29, x30, [sp, -16]!; .cfi_adjust_cfa_offset 16; .cfi_offset x30, -8\n"
        "bl ppw_prepare_vfork; mov x16, x0\n"
        "ldp x29, x30, [sp], 16; .cfi_adjust_cfa_offset -16; .cfi_restore x30; br x16\n"
#endif
        ".cfi_endproc; .size " VFORK ", . - " VFORK "; .popsection");
