/* The one hash function. Recordings hold its values, so it can never change. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* XXH64. Pass an earlier result as the seed to hash several pieces. */
uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);
uint64_t hash_text(const char *text, uint64_t seed);
