/*
 * What a thread did to its tasks, packed into the texts of `task_batch` rows. A step says how much
 * the thread's current task has worked since the step before, and then what happened.
 * docs/format.md is the manual. All values here are part of the format. Nothing here allocates.
 */
#pragma once

#include "format/packed_number.h"

/* clang-format off */
/*    name           key    site   amount */
#define TASK_STEPS(X)                                                                        \
    X(SPAWN,         true,  true,  true)  /* amount: `enum spawn_manner` */                  \
    X(START,         true,  false, false)                                                    \
    X(END,           false, false, false)                                                    \
    X(SUSPEND,       true,  false, false) /* a later START takes it up again */              \
    X(GROUP,         true,  false, false) /* that the next SPAWN joins */                    \
    X(DEPEND,        true,  false, true)  /* of the last SPAWN; `enum dependence` */         \
    X(REPEAT,        false, false, true)  /* the last SPAWN is a loop of this length */      \
    X(START_PART,    true,  false, true)  /* so much of such a loop */                       \
    X(WAIT_CHILDREN, false, false, false) /* a wait is written as it ends */                 \
    X(WAIT_GROUP,    true,  false, false)                                                    \
    X(OPEN_SCOPE,    false, false, false) /* OpenMP's taskgroup */                           \
    X(CLOSE_SCOPE,   false, false, false)                                                    \
    X(OPEN_TEAM,     true,  true,  false)                                                    \
    X(START_SHARE,   true,  false, false)                                                    \
    X(ARRIVE,        false, false, false) /* at the team's barrier */                        \
    X(LEAVE,         false, false, false)                                                    \
    X(CLOSE_TEAM,    true,  false, false)                                                    \
    X(ALONE,         false, false, false) /* this share runs a `single` */                   \
    X(CHUNK,         false, false, true)  /* of so many iterations; 0 ends the loop */       \
    X(SPREAD,        false, false, true)  /* the running chunk has so many instead */        \
    X(ENTER_ZONE,    false, false, true)                                                     \
    X(LEAVE_ZONE,    false, false, true)                                                     \
    X(CAVEAT,        false, false, true)  /* `enum caveat_kind` */                           \
    X(FINISH,        false, false, false) /* the process ends */
/* clang-format on */

enum step_kind {
#define X(name, key, site, amount) STEP_##name,
    TASK_STEPS(X)
#undef X
    STEP_KINDS
};

enum spawn_manner {
    SPAWN_CHILD = 1,      /* WAIT_CHILDREN waits for it */
    SPAWN_UNDEFERRED = 2, /* its parent goes on only when it has ended */
    SPAWN_FINAL = 4,      /* all its descendants are undeferred */
    SPAWN_SIBLING = 8,    /* a part of its parent's loop, which starts where that did */
    SPAWN_EMPTY = 16,     /* it stands for a wait, and is no task of the program's */
};

/* Neighbours of the same kind on one address have no order, unless they are writes. */
enum dependence {
    DEPEND_WRITE = 0,
    DEPEND_READ = 1,
    DEPEND_SET = 2,
    DEPEND_EXCLUSIVE_SET = 3,
};

enum caveat_kind {
#define CAVEAT(constant, name, is_unsupported, words) CAVEAT_##constant,
#include "format/task_caveats.def"
#undef CAVEAT
    CAVEAT_KINDS
};

enum work_measure {
    MEASURE_TIME = 0,
    MEASURE_CYCLES = 1,
    MEASURE_INSTRUCTIONS = 2,
};

static inline const char *work_measure_name(enum work_measure measure)
{
    return (const char *[]){"time", "cycles", "instructions"}[measure];
}

struct step {
    enum step_kind kind;
    uint64_t key;  /* of a task, a group, a team or an address; only its low 62 bits count */
    uint64_t site; /* 0 for that of the current task */
    uint64_t amount;
    uint64_t elapsed, work; /* since the step before */
};

enum {
    PACKED_STEP_LIMIT = 56
};

/* Keys are written as the distance from the one before, of which groups have their own. */
struct step_keys {
    uint64_t last[2];
};

static const struct step_fields {
    bool key, site, amount;
} STEP_FIELDS[] = {
#define X(name, key, site, amount) {key, site, amount},
    TASK_STEPS(X)
#undef X
};

static inline uint64_t *step_last_key(struct step_keys *keys, enum step_kind kind)
{
    return &keys->last[kind == STEP_GROUP || kind == STEP_WAIT_GROUP || kind == STEP_DEPEND];
}

/* Gives the end, and does not end the text. */
static inline char *step_pack(char *at, struct step_keys *keys, const struct step *step)
{
    struct step_fields has = STEP_FIELDS[step->kind];
    at = packed_put(packed_put(packed_put(at, step->kind), step->elapsed), step->work);
    if (has.key) {
        uint64_t key = step->key << 2 >> 2, *last = step_last_key(keys, step->kind);
        at = packed_put(at, key >= *last ? (key - *last) * 2 : (*last - key) * 2 - 1);
        *last = key;
    }
    if (has.site)
        at = packed_put(at, step->site);
    return has.amount ? packed_put(at, step->amount << 1 >> 1) : at;
}

/* Returns false at the end, and at what is no step. Fields that the step lacks are left alone. */
static inline bool step_unpack(const char **text, struct step_keys *keys, struct step *step)
{
    const char *at = *text;
    uint64_t kind, distance;
    if (!packed_take(&at, &kind) || kind >= STEP_KINDS || !packed_take(&at, &step->elapsed) ||
        !packed_take(&at, &step->work))
        return false;
    struct step_fields has = STEP_FIELDS[step->kind = (enum step_kind)kind];
    if (has.key) {
        uint64_t *last = step_last_key(keys, step->kind);
        if (!packed_take(&at, &distance))
            return false;
        step->key = *last += distance % 2 ? ~(distance / 2) : distance / 2;
    }
    if ((has.site && !packed_take(&at, &step->site)) ||
        (has.amount && !packed_take(&at, &step->amount)))
        return false;
    *text = at;
    return true;
}
