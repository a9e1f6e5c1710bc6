#include "machine/observer_link.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* An abstract name leaves no file behind, and needs no file system that holds sockets. */
static socklen_t address_of(const char *directory, struct sockaddr_un *address)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    *address = (struct sockaddr_un){AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "rubato-%u-%" PRIx64,
                          geteuid(), hash_text(directory, hash_text(host, 0)));
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

int observer_listen(const char *directory)
{
    struct sockaddr_un address;
    socklen_t size = address_of(directory, &address);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    if (listener >= 0)
        close(listener);
    return -1;
}

pid_t observer_peer(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool known = getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    return known && peer.uid == geteuid() ? peer.pid : 0;
}

static bool send_request(int connection, struct observer_request request, int descriptor)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } rights = {.bytes = {0}};
    rights.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&rights.header), &descriptor, sizeof descriptor);
    struct msghdr message = {.msg_iov = &(struct iovec){&request, sizeof request},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = descriptor < 0 ? 0 : sizeof rights};
    return sendmsg(connection, &message, MSG_NOSIGNAL) == sizeof request;
}

int observer_ask(const char *directory, struct observer_request request, int descriptor)
{
    struct sockaddr_un address;
    socklen_t size = address_of(directory, &address);
    /* A program never waits for an observer that has been stopped. */
    int haste = request.verb == OBSERVER_BOARD ? SOCK_NONBLOCK : 0;
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | haste, 0);
    if (connection >= 0 && connect(connection, (struct sockaddr *)&address, size) == 0 &&
        observer_peer(connection) && send_request(connection, request, descriptor))
        return connection;
    if (connection >= 0)
        close(connection);
    return -1;
}
