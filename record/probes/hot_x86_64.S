/* The two commonest events: a plain call along a known path, and its return. Reading the clock
 * hides about a hundred instructions, and compiled code needs half as many again. Each does what
 * ppw_function_enter_quickly() or ppw_close_frame() would, or else changes nothing and goes on to
 * the general hook. */
#include "record/module/registers_x86_64.h"
#include "record/probes/hot_layout.h"

#include <cet.h>

#define LANE %rdi
#define FRAME %rsi /* the innermost */
#define NODE %rcx
#define HOOK_RETURN 48(%rsp)
#define SLOT 56(%rsp)
#define EXIT_SLOT 56 + 8 * PPW_SPARED_WORDS(%rsp)

.macro save
    .irp register, rax, rcx, rdx, rsi, rdi, r8
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
.endm

/* Leaves by `how`. The code that follows still has the registers on its stack. */
.macro restore_and how:vararg
    .cfi_remember_state
    .irp register, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    \how
    .cfi_restore_state
.endm

/* ppw_lane_try(). Leaves the depth in eax and the address of the slot in rdx. */
.macro claim refused, slot:vararg
    mov ppw_process(%rip), %rax
    cmpb $RECORDING_HOT, (%rax)
    jne \refused
    mov ppw_current_lane@gottpoff(%rip), LANE
    mov %fs:(LANE), LANE
    test LANE, LANE
    jz \refused
    mov LANE_SAMPLES_WRITTEN(LANE), %rdx
    mov (%rdx), %eax
    xor LANE_SAMPLES_READ(LANE), %eax
    or LANE_DETOUR(LANE), %eax
    or LANE_BUSY(LANE), %rax
    jnz \refused
    lea \slot, %rdx
    mov %rdx, LANE_BUSY(LANE)
    mov LANE_DEPTH(LANE), %eax
    imul $FRAME_BYTES, %rax, FRAME
    add LANE_FRAMES(LANE), FRAME
.endm

.macro node_at id, node
    imul $NODE_BYTES, \id, \node
    add LANE_NODES(LANE), \node
.endm

.macro tally_of_node index, tally
    imul $TALLY_BYTES, NODE_TALLY(NODE), \index
    add LANE_TALLIES(LANE), \tally
.endm

.macro read_clock
    rdtsc
    shl $32, %rdx
    or %rax, %rdx
.endm

/* ppw_advance() to the time in rdx. Leaves that, and the ticks since the last event in rax. */
.macro advance innermost, backwards, back
    mov %rdx, %rax
    sub LANE_LAST_TICKS(LANE), %rax
    jb \backwards
    mov %rdx, LANE_LAST_TICKS(LANE)
    add %rax, NODE_SELF(\innermost)
\back:
.endm

.macro stand_still back
    mov LANE_LAST_TICKS(LANE), %rdx
    xor %eax, %eax
    jmp \back
.endm

/* ppw_emit() of the op in ecx and the ticks in rax; then the hook's end. */
.macro emit_and_return return, flush
    incq LANE_EVENTS(LANE)
    mov LANE_OPS(LANE), %rdx
    test %rdx, %rdx
    jz 2f
    mov LANE_FILL(LANE), %r8
    mov %r8d, %esi
    mov %ecx, (%rdx, %rsi)
    shr $24, %ecx
    add %esi, %ecx
    shr $32, %r8
    mov LANE_TIMES(LANE), %rdx
    cmp $0x7f, %rax
    ja 3f
1:  mov %al, (%rdx, %r8)
    inc %r8
    shl $32, %r8
    or %rcx, %r8
    mov %r8, LANE_FILL(LANE)
    test %r8, LANE_FULL_MASK(LANE)
    jnz 4f
2:  movq $0, LANE_BUSY(LANE)
    restore_and \return
3:  mov %eax, %esi
    or $0x80, %esi
    mov %sil, (%rdx, %r8)
    inc %r8
    shr $7, %rax
    cmp $0x7f, %rax
    ja 3b
    jmp 1b
4:  restore_and jmp \flush
.endm

    .hidden ppw_process, ppw_current_lane
    .text
    .p2align 6
function ppw_hot_enter
    _CET_ENDBR
    save
    claim .Lenter_refused, SLOT
    cmp LANE_LAST_FRAME(LANE), %eax
    jae .Lenter_elsewhere
    cmp FRAME_STACK(FRAME), %rdx
    jae .Lenter_elsewhere
    testb $FRAME_JUMPED, FRAME_FLAGS(FRAME)
    jnz .Lenter_elsewhere
    mov %rdx, FRAME_BYTES + FRAME_STACK(FRAME)
    read_clock /* first, so that the search runs beside it */
    mov %rdx, FRAME_BYTES + FRAME_ENTER_TICKS(FRAME)
    mov FRAME_NODE(FRAME), %r8d
    node_at %r8, %r8

    mov NODE_SCOPE(%r8), %eax
    add HOOK_RETURN, %rax
    imul hash_first(%rip), %rax
    mov SLOT, %rdx
    mov %rdx, FRAME_BYTES + FRAME_RETURN_ADDRESS(FRAME)
    imul hash_second(%rip), %rdx
    add %rax, %rdx
    shr $HASH_SHIFT, %rdx
.Lprobe:
    and LANE_INDEX_MASK(LANE), %edx
    mov LANE_INDEX(LANE), %rax
    mov (%rax, %rdx, 4), %eax
    mov %rax, FRAME_BYTES + FRAME_NODE(FRAME) /* and no flags */
    node_at %rax, NODE
    mov SLOT, %rax
    cmp %rax, NODE_CALLER(NODE)
    jne .Lnext
    mov HOOK_RETURN, %rax
    cmp %rax, NODE_KEY(NODE)
    jne .Lnext
    mov NODE_SCOPE(%r8), %eax
    cmp %eax, NODE_KEY_SCOPE(NODE)
    jne .Lnext
    cmpl $0, NODE_ROUTE(NODE)
    jne .Lenter_elsewhere

    tally_of_node %eax, %rax
    cmpl $0, TALLY_COUNTDOWN(%rax)
    jle .Lenter_elsewhere
    decl TALLY_COUNTDOWN(%rax)
    incq NODE_CALLS(NODE)
    mov NODE_OP(NODE), %edx
    mov %rdx, FRAME_BYTES + FRAME_CARRIED_TICKS(FRAME) /* a place to keep it */
    mov %rax, %rcx
    mov FRAME_BYTES + FRAME_ENTER_TICKS(FRAME), %rdx
    advance %r8, .Lenter_backwards, .Lenter_timed
    mov %rdx, FRAME_BYTES + FRAME_ENTER_TICKS(FRAME)
    mov TALLY_ACTIVE(%rcx), %r8d
    incl TALLY_ACTIVE(%rcx)
    test %r8d, %r8d
    jnz 1f
    sub %rdx, TALLY_OUTER(%rcx)
1:  mov FRAME_BYTES + FRAME_CARRIED_TICKS(FRAME), %ecx
    movq $0, FRAME_BYTES + FRAME_CARRIED_TICKS(FRAME)
    incl LANE_DEPTH(LANE)
    emit_and_return ret, flush_at_entry

.Lenter_backwards:
    stand_still .Lenter_timed
.Lnext:
    inc %edx
    cmp LANE_NODES(LANE), NODE
    jne .Lprobe
.Lenter_elsewhere:
    movq $0, LANE_BUSY(LANE)
.Lenter_refused:
    restore_and jmp ppw_hook_enter
end_function ppw_hot_enter

    .p2align 6
function ppw_hot_leave
    skip_hooked_function
    _CET_ENDBR
    spare_popped_registers
    save
    claim .Lleave_refused, EXIT_SLOT
    cmp FRAME_STACK(FRAME), %rdx
    jne .Lleave_elsewhere
    cmp FRAME_STACK - FRAME_BYTES(FRAME), %rdx /* the frame of one that tail-called it */
    je .Lleave_elsewhere
    mov HOOK_RETURN, %rdx
    cmpb $0xc3, (%rdx)
    jne .Lleave_elsewhere
    mov FRAME_NODE(FRAME), %ecx
    node_at NODE, NODE
    tally_of_node %r8d, %r8
    read_clock
    advance NODE, .Lleave_backwards, .Lleave_timed
    decl LANE_DEPTH(LANE)
    decl TALLY_ACTIVE(%r8)
    jnz .Lrecursive
    add %rdx, TALLY_OUTER(%r8)
    sub FRAME_ENTER_TICKS(FRAME), %rdx
    add %rdx, NODE_OUTER(NODE)
.Lextremes:
    add FRAME_CARRIED_TICKS(FRAME), %rdx
    cmp NODE_MIN(NODE), %rdx
    jb .Lshortest
.Lnot_shorter:
    cmp NODE_MAX(NODE), %rdx
    ja .Llongest
.Lnot_longer:
    mov $1 << 24, %ecx
    emit_and_return return_past_spared, flush_at_exit

.Lrecursive:
    sub FRAME_ENTER_TICKS(FRAME), %rdx
    jmp .Lextremes
.Lshortest:
    mov %rdx, NODE_MIN(NODE)
    jmp .Lnot_shorter
.Llongest:
    mov %rdx, NODE_MAX(NODE)
    jmp .Lnot_longer
.Lleave_backwards:
    stand_still .Lleave_timed
.Lleave_elsewhere:
    movq $0, LANE_BUSY(LANE)
.Lleave_refused:
    restore_and jmp ppw_hook_leave
end_function ppw_hot_leave

    .type flush_at_entry, @function
flush_at_entry:
    .cfi_startproc
    call_keeping_registers ppw_hooked_full
    ret
end_function flush_at_entry

    .type flush_at_exit, @function
flush_at_exit:
    .cfi_startproc
    registers_are_spared
    call_keeping_registers ppw_hooked_full
    return_past_spared
end_function flush_at_exit

    .section .rodata
    .p2align 3
hash_first:
    .quad HASH_FIRST
hash_second:
    .quad HASH_SECOND

    .section .note.GNU-stack, "", @progbits
