"""PBS Pro hook that reports a node's free disk space as resources that jobs can request.

Install it with:

    qmgr -c 'create resource dynscratch type=size,flag=h'
    qmgr -c 'create hook free_scratch event=exechost_periodic,freq=120'
    qmgr -c 'import hook free_scratch application/x-python default free_scratch.py'

Then add dynscratch to the `resources:` line of sched_config, and send pbs_sched a HUP.

To report other filesystems in place of /scratch, create a resource for each, and import
a file such as {"dynscratch": "/local", "dyntmp": "/tmp"}:

    qmgr -c 'import hook free_scratch application/x-config default free_scratch.json'

A path that cannot be read is reported as full. Runs on Python 3.6 and later.
"""

import json
import os
from typing import Dict

import pbs

DEFAULT_FILESYSTEMS = {"dynscratch": "/scratch"}


def warn(message: str) -> None:
    pbs.logmsg(pbs.LOG_WARNING, "free_scratch: " + message)


def filesystems() -> Dict[str, str]:
    """Return the path to measure for each resource."""
    if not pbs.hook_config_filename:
        return DEFAULT_FILESYSTEMS
    with open(pbs.hook_config_filename, encoding="utf-8") as file:
        settings: object = json.load(file)
    if not isinstance(settings, dict):
        raise ValueError('the settings must look like {"dynscratch": "/scratch"}')
    paths = {}
    for resource, path in settings.items():
        if isinstance(path, str) and os.path.isabs(path):
            paths[resource] = path
        else:
            warn(f"{resource} needs an absolute path, not {path!r}")
    return paths


def free_bytes(path: str) -> int:
    """Return the space that a user other than root can fill."""
    try:
        status = os.statvfs(path)
    except OSError as error:
        # Silence would leave the last reading standing, and draw jobs to a lost disk.
        warn(f"reporting no space in {path}: {error}")
        return 0
    return status.f_bavail * status.f_frsize


def main() -> None:
    event = pbs.event()
    try:
        available = event.vnode_list[pbs.get_local_nodename()].resources_available
        for resource, path in filesystems().items():
            try:
                available[resource] = pbs.size(f"{free_bytes(path) // 1024}kb")
            except Exception as error:  # Such as a resource that was never created.
                warn(f"cannot set {resource}: {error!r}")
    except Exception as error:  # Not SystemExit, which is how PBS ends a hook.
        warn(repr(error))
    event.accept()


# PBS evaluates the file as it stands, and does not promise a __name__.
main()
