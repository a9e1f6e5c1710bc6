/* File calls with known counts, bytes and files. */
#include "writes.h"

#include <dirent.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

static char buffer[64] = "one line\n";

/* Hidden from the compiler, so that a fortified build calls the checking forms. */
static volatile size_t nine = 9;
static volatile int read_only = O_RDONLY;

static int create(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_TRUNC, 0640);
}

static void posix(void)
{
    struct iovec parts[] = {{buffer, 2}, {buffer, 3}};
    struct stat status;
    int file = create("data");
    CHECK(fstat(file, &status) == 0 && (status.st_mode & 0707) == 0600);
    CHECK(write(file, buffer, 9) == 9); /* @posix */
    CHECK(writev(file, parts, 2) == 5 && pwrite(file, buffer, 7, 14) == 7);
    CHECK(pwritev(file, parts, 2, 21) == 5 && pwritev2(file, parts, 1, 26, 0) == 2);
    CHECK(fsync(file) == 0 && fdatasync(file) == 0 && close(file) == 0);

    file = openat(AT_FDCWD, "data", read_only);
    CHECK(read(file, buffer, nine) == 9 && readv(file, parts, 2) == 5);
    CHECK(pread(file, buffer, nine, 23) == 5 && preadv(file, parts, 2, 0) == 5);
    CHECK(preadv2(file, parts, 2, 0, 0) == 5);
    CHECK(write(file, buffer, 9) == -1 && errno == EBADF);
    CHECK(close(file) == 0);
}

static void streams(void)
{
    FILE *file = fopen("data", "w");
    CHECK(fwrite(buffer, 3, 3, file) == 3 && fwrite_unlocked(buffer, nine, 1, file) == 1);
    CHECK(fputs(buffer, file) >= 0);
    CHECK(fprintf(file, "%d %.1f %s %d %d %d %d\n", 1, 2.5, "x", 4, 5, 6, 7) == 16);
    CHECK(fflush(file) == 0 && fclose(file) == 0);

    char *line = NULL;
    size_t capacity = 0;
    file = fopen("data", "r");
    CHECK(fread(buffer, 1, nine, file) == 9 && fread_unlocked(buffer, 1, nine, file) == 9);
    CHECK(fgets(buffer, (int)nine + 1, file) && getline(&line, &capacity, file) == 16);
    CHECK(!strcmp(line, "1 2.5 x 4 5 6 7\n") && !fgets(buffer, (int)nine, file));
    CHECK(fclose(file) == 0);
    free(line);
}

static void others(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], buffer, 1) == 1 && read(ends[0], buffer, 1) == 1);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], buffer, 1) == 1);
    int null = open("/dev/null", O_WRONLY), status = open("/proc/self/status", O_RDONLY);
    CHECK(write(null, buffer, 1) == 1 && read(status, buffer, 1) == 1 && close(status) == 0);
    CHECK(close(open(".", O_DIRECTORY)) == 0 && write(-1, buffer, 1) == -1);
    FILE *memory = fmemopen(buffer, sizeof buffer, "w");
    CHECK(fprintf(memory, "%d", 1) == 1 && fclose(memory) == 0);
}

static void write_tagged(int file, size_t size)
{
    CHECK(write(file, buffer, size) == (ssize_t)size);
}

/* One descriptor stands for one file after another. Each gets as many bytes as its name says. */
static void reuse(void)
{
    int file = create("1");
    write_tagged(file, 1);
    int other = create("2");
    CHECK(dup2(other, file) == file && close(other) == 0);
    write_tagged(file, 2);

    CHECK(close_range(file, ~0U, 0) == 0 &&
          syscall(SYS_openat, AT_FDCWD, "3", O_RDWR | O_CREAT, 0600) == file);
    write_tagged(file, 3);

    CHECK(fclose(fdopen(file, "w")) == 0 &&
          syscall(SYS_openat, AT_FDCWD, "4", O_RDWR | O_CREAT, 0600) == file);
    write_tagged(file, 4);

    CHECK(close(file) == 0 && dirfd(opendir(".")) == file && fsync(file) == 0);
    closefrom(file);
    FILE *stream = fopen("5", "w");
    write_tagged(fileno(stream), 5);
    CHECK(freopen("6", "w", stream) && fileno(stream) == file);
    write_tagged(file, 6);

    /* Here no tap sees the change. */
    CHECK(syscall(SYS_close, file) == 0 &&
          syscall(SYS_openat, AT_FDCWD, "7", O_RDWR | O_CREAT, 0600) == file);
    write_tagged(file, 7);

    other = create("0");
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is under test
    if (!child)
        _exit(dup2(other, file) < 0 || write(file, buffer, 0)); // NOLINT(clang-analyzer-unix.Vfork)
    CHECK(waitpid(child, NULL, 0) == child);
    write_tagged(file, 0);
}

static void long_path(void)
{
    char name[201] = "";
    memset(name, 'd', sizeof name - 1);
    for (int level = 0; level < 3; level++)
        CHECK(mkdir(name, 0700) == 0 && chdir(name) == 0);
    write_bytes(open_written(), 1);
}

/* One file under many names is as many files to the recorder, and far quicker to make. */
static void many(void)
{
    char names[2][32] = {"0"};
    long count = strtol(operands[0], NULL, 10);
    for (long i = 0; i < count; i++) {
        int file = open(names[i % 2], O_WRONLY | O_CREAT, 0600);
        write_bytes(file, 1);
        snprintf(names[1 - i % 2], sizeof *names, "%ld", i + 1);
        CHECK(close(file) == 0 && rename(names[i % 2], names[1 - i % 2]) == 0);
    }
    print_peak_kilobytes();
}

MAIN(CASE(posix), CASE(streams), CASE(others), CASE(reuse), CASE(long_path), CASE(many))
