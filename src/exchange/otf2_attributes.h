/* The attributes that an exported Enter record has, and that an import understands. */
#pragma once

enum enter_attribute {
    ENTER_LINE,   /* where the call was made; Score-P's name for it */
    ENTER_CALLER, /* the function that made it, or else its module and offset */
    ENTER_BYTES,  /* of a call that has no record of a message or a collective */
    ENTER_ATTRIBUTES
};

static const char *const ENTER_ATTRIBUTE_NAMES[ENTER_ATTRIBUTES] = {"SOURCE_CODE_LOCATION",
                                                                    "CALLER", "BYTES"};
