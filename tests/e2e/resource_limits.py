"""The memory and CPU time limits under which the input limits are tested."""

import resource

from harness import BUILD_DIRECTORY, Daemon

KIB, MIB = 1 << 10, 1 << 20
MEMORY_MB, CPU_SECONDS = 4096, 100
IS_SANITIZED = BUILD_DIRECTORY.name.endswith("san")


def set_resource_limits():
    """A preexec_fn for subprocess."""
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if not IS_SANITIZED:  # a sanitizer reserves terabytes of address space
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_MB * MIB, MEMORY_MB * MIB))


def start_limited_daemon(directory):
    return Daemon(directory, preexec_fn=set_resource_limits)
