#include "machine/mpi_team.h"

#include "base/array.h"
#include "base/units.h"
#include "machine/ancestry.h"
#include "machine/file.h"
#include "machine/launcher.h"
#include "machine/mpi_abi.h"
#include "machine/variables.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

enum {
    LARGEST_MESSAGE = 1 << 30, /* bytes; MPI counts in an int */
    LONGEST_COMMAND = 1 << 20,
    /* A waiting task polls this often, and then sleeps between polls: it may share its core. */
    EAGER_POLLS = 200,
    NAP_US = 200,
};

/*
 * An MPI that cannot talk to the launcher aborts, so a library is tried only if a variable shows
 * that its protocol is on offer. Plain `srun` offers none. Inner launchers come first.
 */
static const struct protocol {
    const char *variable;
    const char *libraries[4];
} PROTOCOLS[] = {
    {"OMPI_COMM_WORLD_RANK", {"libmpi.so.40", "libmpi.so.20", "libmpi_ibm.so.3"}},
    {"PMI_RANK", {"libmpi.so.12", "libmpich.so.12", "libmpi_gnu.so.12"}},
    {"PMI_ID", {"libmpi.so.12", "libmpich.so.12"}},
    {"PMIX_RANK", {"libmpi.so.40"}},
};

static void *library;
static struct mpi_abi abi;
static struct team joined;

static void *find(const char *name)
{
    return dlsym(library, name);
}

/* Spare arguments do no harm. Errors are fatal, as they are by default in MPI. */
#define MPI(name, ...) call("MPI_" #name, (const word[7]){__VA_ARGS__})

static void call(const char *name, const word a[7])
{
    int (*function)(word, word, word, word, word, word, word) = find(name);
    function(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
}

typedef word status[8]; /* room for any library's */

static void await(word *request)
{
    status ignored;
    int done = 0;
    for (size_t polls = 0; !done; polls++) {
        if (polls > EAGER_POLLS)
            usleep(NAP_US);
        MPI(Test, (word)request, (word)&done, (word)ignored);
    }
}

static size_t piece_at(const struct parcel *parcel, size_t at)
{
    return lesser(parcel->size - at, LARGEST_MESSAGE);
}

/* The size goes first. Once it is across both sides are there, and the rest may block. */
static void send_parcel(size_t to, const struct parcel *parcel)
{
    word request;
    MPI(Issend, (word)&parcel->size, sizeof parcel->size, abi.byte, to, 0, abi.world,
        (word)&request);
    await(&request);
    for (size_t at = 0; at < parcel->size; at += LARGEST_MESSAGE)
        MPI(Send, (word)(parcel->bytes + at), piece_at(parcel, at), abi.byte, to, 0, abi.world);
}

static struct parcel receive_parcel(size_t from)
{
    word request;
    size_t size = 0;
    MPI(Irecv, (word)&size, sizeof size, abi.byte, from, 0, abi.world, (word)&request);
    await(&request);
    struct parcel parcel = {0};
    parcel_extend(&parcel, size);
    status ignored;
    for (size_t at = 0; at < size; at += LARGEST_MESSAGE)
        MPI(Recv, (word)(parcel.bytes + at), piece_at(&parcel, at), abi.byte, from, 0, abi.world,
            (word)ignored);
    return parcel;
}

static void wait_for_all(void)
{
    word request;
    MPI(Ibarrier, abi.world, (word)&request);
    await(&request);
}

static void broadcast_parcel(size_t from, struct parcel *parcel)
{
    wait_for_all();
    size_t size = parcel->size;
    MPI(Bcast, (word)&size, sizeof size, abi.byte, from, abi.world);
    if (from != joined.rank) {
        parcel_free(parcel);
        parcel_extend(parcel, size);
    }
    for (size_t at = 0; at < size; at += LARGEST_MESSAGE)
        MPI(Bcast, (word)(parcel->bytes + at), piece_at(parcel, at), abi.byte, from, abi.world);
}

/* The words of a process's command line, each with its null. */
static struct parcel command_of(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    struct parcel command = {0};
    char *words = parcel_extend(&command, LONGEST_COMMAND);
    command.size = file_read(path, words, LONGEST_COMMAND);
    return command;
}

/*
 * Whether the launcher was given this command, so that every task runs it. A wrapper such as `time`
 * may stand in between: its command line ends in our arguments.
 */
static bool is_launched_command(void)
{
    struct parcel ours = command_of(getpid());
    struct parcel task = command_of(ancestor_topmost(launcher_rank_variable()).pid);
    size_t size = advance(strlen((const char *)ours.bytes), ours.size);
    bool is_same = size <= task.size &&
                   memcmp(task.bytes + task.size - size, ours.bytes + ours.size - size, size) == 0;
    parcel_free(&ours);
    parcel_free(&task);
    return is_same;
}

static bool all_have_one_command(void)
{
    struct parcel ours = command_of(getpid()), first = command_of(getpid());
    team_broadcast(&joined, 0, &first);
    bool is_same = ours.size == first.size && memcmp(ours.bytes, first.bytes, ours.size) == 0;
    parcel_free(&ours);
    parcel_free(&first);
    return team_agree(&joined, is_same, &(struct error){"the commands differ"});
}

static bool open_library(struct error *note)
{
    const struct protocol *protocol = PROTOCOLS;
    while (protocol < PROTOCOLS + COUNT_OF(PROTOCOLS) && !getenv(protocol->variable))
        protocol++;
    const char *const chosen[] = {variable_text(MPI_VARIABLE), NULL};
    if (!chosen[0] && protocol == PROTOCOLS + COUNT_OF(PROTOCOLS))
        return error_set(note, "the launcher starts no MPI; with srun, add --mpi=pmix for Open MPI "
                               "or --mpi=pmi2 for MPICH");
    /* Global, because the library's own plug-ins look for it there. */
    for (const char *const *name = chosen[0] ? chosen : protocol->libraries; *name; name++) {
        if ((library = dlopen(*name, RTLD_LAZY | RTLD_GLOBAL)))
            break;
        if (!note->message[0])
            error_set(note, "%s; load your MPI's module, or name its library in " MPI_VARIABLE,
                      dlerror());
    }
    if (!library)
        return false;
    static char version[MPI_VERSION_SIZE];
    abi = mpi_abi_recognise(find, version);
    note->message[0] = '\0';
    return (abi.handle_mask && find("MPI_Ibarrier")) ||
           error_set(note, "the library is no MPI that Rubato knows; name one in " MPI_VARIABLE);
}

/* Open MPI takes 0.2 s to look for fabrics, which tasks on one host do not need. */
static void prefer_shared_memory(void)
{
    if (!launcher_one_host() || getenv("OMPI_MCA_pml") || getenv("OMPI_MCA_btl"))
        return;
    setenv("OMPI_MCA_pml", "ob1", true);
    setenv("OMPI_MCA_btl", "self,vader", true);
}

static bool start(struct error *note)
{
    prefer_shared_memory();
    int provided, rank = 0, size = 0;
    MPI(Init_thread, 0, 0, (word)abi.thread_serialized, (word)&provided);
    /* MPICH takes the buffer away, and Open MPI's terminal would have it flushed at each line. */
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    MPI(Comm_rank, abi.world, (word)&rank);
    MPI(Comm_size, abi.world, (word)&size);
    joined =
        (struct team){(size_t)rank, (size_t)size, send_parcel, receive_parcel, broadcast_parcel};
    if (size > 1)
        return true;
    MPI(Finalize, 0);
    return error_set(note, "the MPI library is not the launcher's; name that in " MPI_VARIABLE);
}

const struct team *mpi_team_join(struct error *note)
{
    uint64_t rank;
    note->message[0] = '\0';
    if (!launcher_rank(&rank) || launcher_size() == 1 || !is_launched_command())
        return &TEAM_OF_ONE;
    if (!open_library(note) || !start(note))
        return rank ? NULL : &TEAM_OF_ONE;
    if (all_have_one_command())
        return &joined;
    mpi_team_leave(&joined);
    return &TEAM_OF_ONE;
}

void mpi_team_leave(const struct team *team)
{
    if (team != &joined)
        return;
    fflush(stdout);
    wait_for_all();
    MPI(Finalize, 0);
}
