/*
 * Only a program that every host has can ask whether a host has Rubato, so the lenient agent is a
 * shell. Open MPI splits the agent at spaces. It also puts it in double quotes for the login shell
 * of each other host, though not for its own, so no $ or " would mean the same everywhere. The
 * script therefore travels in octal, and tabs separate the words that unpack it.
 */
#include "cli/launch/agent.h"

#include "base/memory.h"
#include "cli/launch/remote.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SHELL "/bin/bash"
#define ARGUMENTS " run --" AGENT_OPTION " --"

/* The rank inherits neither the child that unpacked this nor its pipe. $0 is `rubato`. */
static const char SCRIPT[] =
    "wait $! 2>&-; _p=${BASH_SOURCE##*/}; exec {_p}<&-\n"
    "[ -x \"$0\" ] && exec \"$0\"" ARGUMENTS " \"$@\"\n"
    "echo \"rubato: $HOSTNAME has no $0, so this rank runs unrecorded\" >&2\n"
    "_p=$(PATH=${OMPI_exec_path:+$OMPI_exec_path:}$PATH:. type -P -- \"$1\")\n"
    "exec -a \"$1\" \"${_p:-$1}\" \"${@:2}\"";

char *agent_plain(const char *prefix)
{
    return memory_format("%s/bin/rubato" ARGUMENTS, prefix);
}

char *agent_lenient(const char *prefix)
{
    /* The shell would replace exported options with its own, for the rank's scripts to obey. */
    if (access(SHELL, X_OK) != 0 || getenv("SHELLOPTS") || getenv("BASHOPTS"))
        return agent_plain(prefix);
    char packed[sizeof SCRIPT * sizeof "\\000"], *end = packed;
    for (const char *at = SCRIPT; *at; at++)
        end += sprintf(end, isalpha((unsigned char)*at) ? "%c" : "\\%03o", *at);
    /* With these options the shell reads no start-up file and takes no function from outside. */
    return memory_format(SHELL " --norc -pc .\t<(printf\t'%s') %s/bin/rubato", packed, prefix);
}
