#include "machine/host_lock.h"

#include "machine/observer_link.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int open_for(const char *purpose, uint64_t key, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "rubato-%s-%u-%" PRIx64, purpose,
             geteuid(), key);
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
}

int host_lock_take(const char *purpose, uint64_t key)
{
    struct sockaddr_un address;
    int own = open_for(purpose, key, &address);
    if (own < 0 || (bind(own, (struct sockaddr *)&address, sizeof address) == 0 &&
                    listen(own, SOMAXCONN) == 0))
        return own;
    close(own);
    return -1;
}

int host_lock_call(const char *purpose, uint64_t key)
{
    struct sockaddr_un address;
    int own = open_for(purpose, key, &address);
    if (own < 0 ||
        (connect(own, (struct sockaddr *)&address, sizeof address) == 0 && observer_peer(own)))
        return own;
    close(own);
    return -1;
}
