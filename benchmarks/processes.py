"""Runs a command, and measures it. Needs Linux."""

import os
import resource
import subprocess
import sys
import time


def run_measured(*command: str | os.PathLike) -> tuple[float, resource.struct_rusage]:
    """The command's seconds and its use of resources. If it fails, exits with its messages.

    Args:
        command: The program and its arguments.
    """
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed with status {status}:\n{messages.decode()}")
    return time.perf_counter() - start, usage
