/* For assembler files on AArch64. The linker leaves a program's branch protection on only if every
 * object in it has this note: that indirect calls land on `bti c`. */
#pragma once

/* clang-format off */
#define PPW_BTI_C hint 34
#define PPW_NOTE_BRANCH_PROTECTION \
    .pushsection .note.gnu.property, "a"; .p2align 3; \
    .word 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */; .asciz "GNU"; \
    .word 0xc0000000 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND */, 4, 1 /* BTI */, 0; \
    .popsection
/* clang-format on */
