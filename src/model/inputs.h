/*
 * What a function finds when it is called. Its integers, in arguments, fields and globals, become
 * parameters when first read. Each pointer leads to an object of its own, at its number times FAR.
 */
#pragma once

#include "model/image.h"
#include "model/value.h"

/* A value that the user gave. */
struct given {
    const char *name;
    double fraction; /* NaN for a whole number */
    int64_t whole;   /* the nearest */
};

typedef ARRAY(struct given) given_list;

/* Takes 1000, 1e9 or 0.3. Leaves the name alone. */
bool given_parse(const char *text, struct given *given);

enum meaning {
    MEANS_INTEGER,
    MEANS_TRIPS,
    MEANS_SHARE,
};

struct parameter {
    char *name;
    enum meaning meaning;
    struct position position;
    bool is_known;
    int64_t whole;   /* a stand-in if it is not known */
    double fraction; /* a share, or a mean of trips; else NaN */
    unsigned size;
};

/* What a stated trip count says of the array that bounds the loop. */
enum content {
    OPAQUE,
    LENGTHS,    /* each element is the parameter */
    OFFSETS,    /* and here its index times that */
    STARTS,     /* each is 0 */
    PARAMETERS, /* each is one of its own */
};

enum {
    IMAGE_OBJECT,
    STACK_OBJECT,
};

struct object {
    char *name;
    Dwarf_Die type; /* of its elements; zeroed if unknown */
    struct position position;
    enum content content;
    unsigned parameter;
    uint64_t path;       /* of the call whose result it is */
    bool is_scalar;      /* reached by a reference, or the result of a call */
    bool is_overwritten; /* at places that vary */
};

struct inputs {
    struct image *image;
    const given_list *given;
    struct reasoning *reasoning;
    ARRAY(struct parameter) parameters; /* each is the variable of its index */
    ARRAY(struct object) objects;
    struct error error; /* of a value that does not suit its parameter */
};

/* These find what has the name, or add it. A parameter is -1 if there are too many. */
int inputs_parameter(struct inputs *inputs, struct parameter wanted, unsigned size);
unsigned inputs_object(struct inputs *inputs, const char *name, struct position position);

/* From what is given now. */
void inputs_take_value(struct inputs *inputs, struct parameter *parameter);

/* A parameter in terms of its variable, which advances by its period. */
poly inputs_number(struct inputs *inputs, unsigned parameter);

struct value inputs_pointer(unsigned object);

/* An argument, field or global. `offset` is into its type. */
struct value inputs_variable(struct inputs *inputs, const char *name, Dwarf_Die *declaration,
                             poly offset, unsigned size);

/* What memory holds where the function has not written. */
struct value inputs_read(struct inputs *inputs, poly address, unsigned size);

/* The object that an address lies in. Each global is one. */
unsigned inputs_owner(struct inputs *inputs, poly address);

/* Without typedefs and qualifiers. */
bool inputs_type(Dwarf_Die *declaration, Dwarf_Die *type);
bool inputs_is_integer(Dwarf_Die *type);

void inputs_free(struct inputs *inputs);
