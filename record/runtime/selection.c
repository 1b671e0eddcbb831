#include "record/runtime/selection.h"

#include "record/runtime/map.h"
#include "record/runtime/process.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HELPER_STACK_BYTES 4096
#define VERDICT_BITS 8

static struct ppw_map verdicts;

static int run_selector(void *command)
{
    return (int)PPW_SYSCALL(SYS_execve, PPW_SELECTOR, command, (char *[]){ NULL });
}

/* With no exit signal, the child is invisible to the program's handlers and waits. */
static void run_child(int (*body)(void *), void *command, char *stack)
{
    int child = clone(body, stack + HELPER_STACK_BYTES, CLONE_VM | CLONE_VFORK, command);

    if (child > 0)
        PPW_SYSCALL(SYS_wait4, child, NULL, __WALL, NULL);
}

/* A process that has called exec always signals its end, so the selector is a grandchild. */
static int run_go_between(void *command)
{
    static _Alignas(16) char stack[HELPER_STACK_BYTES];

    PPW_SYSCALL(SYS_prctl, PR_SET_NAME, PPW_SELECTOR_PARENT);
    run_child(run_selector, command, stack);
    return 0;
}

static long open_selection(const struct ppw_module *module)
{
    static char path[PATH_MAX];
    const struct ppw_settings *settings = &ppw_process.settings;
    const char *command[] = { (PPW_SELECTOR),
                              settings->selection ? settings->selection : "",
                              settings->triggers ? settings->triggers : "",
                              module->path,
                              path,
                              NULL };

    path[0] = '\0';
    ppw_text_append(path, sizeof path, settings->spool_folder);
    ppw_text_append(path, sizeof path, "/selected-");
    ppw_text_append_number(path, sizeof path,
                           ppw_text_hash(module->path, strlen(module->path)) ^ module->witnessed);
    if (PPW_SYSCALL(SYS_faccessat, AT_FDCWD, path, R_OK) != 0) {
        static _Alignas(16) char stack[HELPER_STACK_BYTES];

        run_child(run_go_between, command, stack);
    }
    return PPW_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

void ppw_selection_load(const struct ppw_module *module)
{
    long file = open_selection(module), got;
    struct ppw_selected batch[128] = { 0 };

    if (file < 0) {
        ppw_trouble(PPW_TROUBLE_SELECTION);
        return;
    }
    while ((got = PPW_SYSCALL(SYS_read, file, batch, sizeof batch)) > 0)
        for (size_t i = 0; i < (size_t)got / sizeof *batch; i++) {
            ppw_map_set(&verdicts, module->bias + batch[i].address, 0,
                        (uintptr_t)batch[i].triggers << VERDICT_BITS | batch[i].verdict);
            __atomic_or_fetch(&ppw_process.head->triggers_found, batch[i].triggers,
                              __ATOMIC_RELAXED);
        }
    PPW_SYSCALL(SYS_close, file);
}

enum ppw_verdict ppw_selection_of(uintptr_t function)
{
    return (enum ppw_verdict)(ppw_map_get(&verdicts, function, 0) & ((1 << VERDICT_BITS) - 1));
}

uint16_t ppw_selection_triggers(uintptr_t function)
{
    return (uint16_t)(ppw_map_get(&verdicts, function, 0) >> VERDICT_BITS);
}

void ppw_selection_forget(uintptr_t begin, uintptr_t end)
{
    ppw_map_forget(&verdicts, begin, end);
}
