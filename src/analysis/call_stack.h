/* The call stacks of `--blocked`, with names, and with the user's frames told from the rest. */
#pragma once

#include "analysis/study.h"

struct stack_frame {
    struct location location;
    const char *label; /* the function, or else the module */
    const char *brief; /* the same without template arguments */
    bool is_shown;     /* in the simplified stack */
};

struct call_stack {
    ARRAY(struct stack_frame) frames; /* innermost first, with inlined functions */
    const char *call;                 /* what the innermost user's frame called, or null */
    bool has_user_code;
    bool is_synchronising; /* that is a function of locks */
    uint64_t key;          /* equal if the functions that are shown are */
};

/* `number` is a stack of `tables`. Texts belong to the study. */
struct call_stack call_stack_read(struct study *study, const struct tables *tables,
                                  uint64_t number);

/* The innermost frame that is shown, or null. */
const struct stack_frame *call_stack_site(const struct call_stack *stack);

/* `Queue<std::pair<int, int> >::pop` becomes `Queue<>::pop`. The caller frees it. */
char *function_without_templates(const char *name);
