"""PBS Pro hook that records the cloud instance type in each job's accounting record.

`jobaudit stats --by instancetype` and `prices.node_hour` read it. Install it with:

    qmgr -c 'create resource instancetype type=string,flag=h'
    qmgr -c 'create hook instance_type event=execjob_epilogue'
    qmgr -c 'import hook instance_type application/x-python default instance_type.py'

It reads only local files, so a slow metadata service cannot hold up the end of a job.
A job on several hosts gets the type of its first. Runs on Python 3.6 and later.
"""

import json
import re
from typing import Optional

import pbs

RESOURCE = "instancetype"
DMI = "/sys/devices/virtual/dmi/id"
INSTANCE_DATA = "/run/cloud-init/instance-data.json"
# Where each cloud keeps the type, below ds.meta_data in cloud-init's file.
CLOUD_KEYS = (
    ("instance-type",),  # AWS
    ("instance_type",),
    ("imds", "compute", "vmSize"),  # Azure
    ("machine-type",),  # GCP, only where the image's cloud-init records it
    ("machine_type",),
)
# A space, quote, semicolon or equals sign would corrupt the accounting record.
TOKEN = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


def read(path: str) -> Optional[str]:
    """Return a file's text, or None if this host cannot give it."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read().strip()
    except OSError:
        return None


def from_dmi() -> Optional[str]:
    """Return the type of an EC2 Nitro instance. Xen instances do not show theirs."""
    if read(DMI + "/sys_vendor") != "Amazon EC2":
        return None
    return read(DMI + "/product_name")


def from_cloud_init() -> Optional[str]:
    """Return the type that cloud-init saved at boot."""
    text = read(INSTANCE_DATA)
    if not text:
        return None
    data: object = json.loads(text)
    for keys in CLOUD_KEYS:
        value = data
        for key in ("ds", "meta_data", *keys):
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str) and value:
            # GCP writes projects/NUMBER/machineTypes/TYPE.
            return value.rpartition("/machineTypes/")[2]
    return None


def warn(message: str) -> None:
    pbs.logmsg(pbs.LOG_WARNING, "instance_type: " + message)


def instance_type() -> Optional[str]:
    """Return the first usable answer, or None outside a cloud."""
    for source in (from_dmi, from_cloud_init):
        value = source()
        if not value:
            continue
        if TOKEN.fullmatch(value):
            return value
        warn(f"ignoring {value[:80]!r}, which is not a plain token")
    return None


def main() -> None:
    event = pbs.event()
    try:
        # A plain string from any other host makes PBS drop the resource.
        value = instance_type() if event.job.in_ms_mom() else None
        if value:
            event.job.resources_used[RESOURCE] = value
    except Exception as error:  # Not SystemExit, which is how PBS ends a hook.
        warn(repr(error))
    event.accept()


# PBS evaluates the file as it stands, and does not promise a __name__.
main()
