/* libpfm4, which knows the processors' own names for events. It is opened when first needed. */
#pragma once

#include "machine/event_name.h"

/* Fills in the event's one code and its mode. The error is a reason, without the name. */
bool pfm_encode(const char *name, struct named_event *event, struct error *error);

void pfm_list(event_visitor *visit, void *context);
