/*
 * Taps that are made from a table pass their arguments and result on as machine words. Six of
 * those travel in registers, so a tap of six can stand in for any function of fewer.
 */
#pragma once

#include "recorder/next.h"
#include "recorder/tap.h"

typedef uintptr_t word;

#define WORDS_6(type) type a1, type a2, type a3, type a4, type a5, type a6
#define WORDS_7(type) WORDS_6(type), type a7
#define WORDS_8(type) WORDS_7(type), type a8
#define WORDS_10(type) WORDS_8(type), type a9, type a10
#define WORDS_11(type) WORDS_10(type), type a11

/* Starts a definition. Its name in C is another, since libc's headers give the true types. */
#define WORD_TAP(symbol, count)                                  \
    TAP word tap_##symbol(WORDS_##count(word)) __asm__(#symbol); \
    word tap_##symbol(WORDS_##count(word))

/* Within such a tap, calls `function` with its arguments. */
#define FORWARD(function, count) ((word(*)(WORDS_##count(word)))(function))(WORDS_##count())
#define FORWARD_TO_LIBC(name) FORWARD(NEXT_NAMED(name, NULL), 6)

#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))
