/*
 * hwloc reads each device's configuration space, which takes milliseconds and wakes it. So where
 * there is a /sys, the few facts that the kernel already holds are read from that.
 */
#include "topology/gpu_search.h"

#include "machine/file.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>

enum {
    PCI_DISPLAY = 0x03,
    PCI_ACCELERATOR = 0x12
};

/* Servers also have a display controller for their console, from other makers. */
static const struct {
    unsigned long id;
    const char *name;
} MAKERS[] = {{0x10de, "NVIDIA"}, {0x1002, "AMD"}, {0x8086, "Intel"}};

static bool is_gpu_class(unsigned long base_class)
{
    return base_class == PCI_DISPLAY || base_class == PCI_ACCELERATOR;
}

/* Returns null if the maker makes no GPUs. */
static struct found_gpu *add(found_gpus *gpus, unsigned long maker, unsigned long device)
{
    for (size_t i = 0; i < COUNT_OF(MAKERS); i++) {
        if (maker != MAKERS[i].id)
            continue;
        struct found_gpu *found = ARRAY_ADD(gpus);
        snprintf(found->gpu.name, sizeof found->gpu.name, "%s device %04lx", MAKERS[i].name,
                 device);
        found->near = hwloc_bitmap_alloc_full();
        return found;
    }
    return NULL;
}

static void search_tree(hwloc_topology_t hwloc, found_gpus *gpus)
{
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(hwloc, device));) {
        const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
        struct found_gpu *found =
            is_gpu_class(pci->class_id >> 8) ? add(gpus, pci->vendor_id, pci->device_id) : NULL;
        if (!found)
            continue;
        snprintf(found->gpu.address, sizeof found->gpu.address, "%04x:%02x:%02x.%x", pci->domain,
                 pci->bus, pci->dev, pci->func);
        hwloc_bitmap_copy(found->near, hwloc_get_non_io_ancestor_obj(hwloc, device)->cpuset);
        const char *model = hwloc_obj_get_info_by_name(device, "PCIDevice");
        for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling)
            if (hwloc_obj_get_info_by_name(child, "GPUModel"))
                model = hwloc_obj_get_info_by_name(child, "GPUModel");
        if (model)
            snprintf(found->gpu.name, sizeof found->gpu.name, "%s", model);
    }
}

struct device {
    const char *root, *address;
    char text[4096];
};

/* The first line of a file in the device's folder under `folder`; "" if there is none. */
static const char *read_fact(struct device *device, const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s/%s", device->root, folder, device->address, name);
    file_read(path, device->text, sizeof device->text);
    device->text[strcspn(device->text, "\n")] = '\0';
    return device->text;
}

#define DEVICES "sys/bus/pci/devices"

static unsigned long read_id(struct device *device, const char *name)
{
    return strtoul(read_fact(device, DEVICES, name), NULL, 16);
}

static void look_at(struct device *device, found_gpus *gpus)
{
    if (!is_gpu_class(read_id(device, "class") >> 16))
        return;
    unsigned long maker = read_id(device, "vendor");
    struct found_gpu *found = add(gpus, maker, read_id(device, "device"));
    if (!found)
        return;
    snprintf(found->gpu.address, sizeof found->gpu.address, "%s", device->address);
    if (*read_fact(device, DEVICES, "local_cpus"))
        hwloc_bitmap_sscanf(found->near, device->text);
    if (*read_fact(device, DEVICES, "product_name")) /* from AMD's driver */
        snprintf(found->gpu.name, sizeof found->gpu.name, "%s", device->text);
    sscanf(read_fact(device, "proc/driver/nvidia/gpus", "information"), "Model: %95[^\n]",
           found->gpu.name);
}

static void search_files(const char *root, found_gpus *gpus)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" DEVICES, root);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        look_at(&(struct device){root, entry->d_name}, gpus);
    closedir(folder);
}

static int by_address(const void *a, const void *b)
{
    return strcmp(((const struct found_gpu *)a)->gpu.address,
                  ((const struct found_gpu *)b)->gpu.address);
}

found_gpus gpu_search(hwloc_topology_t hwloc, const char *root)
{
    found_gpus gpus = {0};
    if (root)
        search_files(root, &gpus);
    else
        search_tree(hwloc, &gpus);
    ARRAY_SORT(&gpus, by_address);
    return gpus;
}
