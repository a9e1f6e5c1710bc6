/* A linked program or library: its bytes, symbols and debug information. It owns every text. */
#pragma once

#include "base/error.h"
#include "model/instruction.h"

#include <elfutils/libdw.h>

struct position {
    const char *file; /* "?" if unknown */
    unsigned line, column;
};

struct symbol {
    uint64_t address, size;
    const char *name;
    bool is_function;
};

/* What another library provides is given an address from here on. */
static const uint64_t FIRST_IMPORT = (uint64_t)1 << 46;

struct image;

/* `title` stands for the file in messages. */
struct image *image_open(const char *path, const char *title, struct error *error);
void image_close(struct image *image);

const struct architecture *image_architecture(const struct image *image);

/* By its name in the source, or its symbol. */
bool image_function(struct image *image, const char *name, uint64_t *address, Dwarf_Die *function,
                    struct error *error);

bool image_function_at(struct image *image, uint64_t address, Dwarf_Die *function);

/* The bytes from there to the end of their section, or null. */
const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t *size,
                           bool *is_fixed);

/* The address that the loader writes there. */
bool image_relocation(const struct image *image, uint64_t address, uint64_t *value);
const char *image_import(const struct image *image, uint64_t address); /* or null */

const struct symbol *image_symbol(const struct image *image, uint64_t address); /* or null */
bool image_variable(struct image *image, const struct symbol *symbol, Dwarf_Die *variable);

bool image_is_system_header(const char *file);

/* Code that was inlined from a system header is placed at its call. */
struct position image_position(struct image *image, uint64_t address);
struct position image_declaration(struct image *image, Dwarf_Die *die);

/* The main source file of the code there, and the function that it was written in. */
const char *image_unit(struct image *image, uint64_t address);
const char *image_author(struct image *image, uint64_t address);
