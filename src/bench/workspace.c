#include "bench/workspace.h"

#include "base/hash.h"

#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    /*
     * Each array starts this much further into its page than the one before. A load whose address
     * ends in the same 12 bits as that of a store in flight would wait for the store.
     */
    STAGGER_BYTES = 1024,
    SAMPLED_PAGES = 64,
};

static size_t rounded_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static bool place(char *start, size_t bytes, const node_set *nodes, struct error *error)
{
    int policy = CPU_COUNT(nodes) > 1 ? MPOL_INTERLEAVE : MPOL_BIND;
    return !CPU_COUNT(nodes) ||
           syscall(SYS_mbind, start, bytes, policy, nodes, (size_t)CPU_SETSIZE, 0) == 0 ||
           error_set(error, "cannot place an array on a NUMA node: mbind: %m");
}

bool workspace_open(struct workspace *workspace, const struct work_group *group, enum kernel kernel,
                    bool small_pages, struct error *error)
{
    int count = KERNELS[kernel].arrays;
    size_t bytes = work_group_array_bytes(group, kernel);
    /* A huge page lies on one node, so arrays that are placed do not share one. */
    size_t page = (size_t)getpagesize();
    for (int i = 0; i < count; i++)
        page = CPU_COUNT(&group->arrays[i].nodes) ? HUGE_PAGE_BYTES : page;

    size_t offsets[MOST_ARRAYS] = {0}, starts[MOST_ARRAYS + 1] = {0};
    for (int i = 0; i < count; i++) {
        const struct placement *placement = &group->arrays[i];
        offsets[i] = placement->has_offset ? placement->offset_bytes : (size_t)i * STAGGER_BYTES;
        starts[i + 1] = starts[i] + rounded_up(offsets[i] + bytes, page);
    }
    size_t length = rounded_up(starts[count], HUGE_PAGE_BYTES) + HUGE_PAGE_BYTES;
    void *mapping = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return error_set(error, "cannot allocate %zu bytes for a thread's arrays: %m", length);
    *workspace = (struct workspace){{.bytes = bytes}, mapping, length};
    madvise(mapping, length, small_pages ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);

    char *base = (char *)rounded_up((size_t)mapping, HUGE_PAGE_BYTES);
    for (int i = 0; i < count; i++) {
        workspace->arrays.start[i] = base + starts[i] + offsets[i];
        if (!place(base + starts[i], starts[i + 1] - starts[i], &group->arrays[i].nodes, error))
            return false;
    }
    return true;
}

void workspace_locate(const struct workspace *workspace, int array, node_set *nodes)
{
    char *pages[SAMPLED_PAGES];
    int found[SAMPLED_PAGES];
    /* Even steps could fall in step with interleaved pages. */
    for (size_t i = 0; i < SAMPLED_PAGES; i++)
        pages[i] = (char *)workspace->arrays.start[array] +
                   hash_bytes(&i, sizeof i, 0) % workspace->arrays.bytes;
    if (syscall(SYS_move_pages, 0, (size_t)SAMPLED_PAGES, pages, NULL, found, 0) != 0)
        return;
    for (size_t i = 0; i < SAMPLED_PAGES; i++)
        if (found[i] >= 0)
            CPU_SET((size_t)found[i], nodes);
}

void workspace_close(struct workspace *workspace)
{
    if (workspace->mapping)
        munmap(workspace->mapping, workspace->mapping_bytes);
}
