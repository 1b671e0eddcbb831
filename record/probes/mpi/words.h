/* Lists of N words, as parameters and as arguments. Every argument of an MPI function is an integer
 * or a pointer, and both of our processors pass each of those in a word of its own. */
#pragma once

#define PPW_WORDS_1(word) word(0)
#define PPW_WORDS_2(word) PPW_WORDS_1(word), word(1)
#define PPW_WORDS_3(word) PPW_WORDS_2(word), word(2)
#define PPW_WORDS_4(word) PPW_WORDS_3(word), word(3)
#define PPW_WORDS_5(word) PPW_WORDS_4(word), word(4)
#define PPW_WORDS_6(word) PPW_WORDS_5(word), word(5)
#define PPW_WORDS_7(word) PPW_WORDS_6(word), word(6)
#define PPW_WORDS_8(word) PPW_WORDS_7(word), word(7)
#define PPW_WORDS_9(word) PPW_WORDS_8(word), word(8)
#define PPW_WORDS_10(word) PPW_WORDS_9(word), word(9)
#define PPW_WORDS_11(word) PPW_WORDS_10(word), word(10)
#define PPW_WORDS_12(word) PPW_WORDS_11(word), word(11)
#define PPW_WORDS_13(word) PPW_WORDS_12(word), word(12)
#define PPW_WORDS_14(word) PPW_WORDS_13(word), word(13)
#define PPW_WORDS_15(word) PPW_WORDS_14(word), word(14)
#define PPW_WORDS_16(word) PPW_WORDS_15(word), word(15)
/* C has no empty array, and a spare word in a register does no harm. */
#define PPW_WORDS_0 PPW_WORDS_1
