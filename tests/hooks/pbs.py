"""A typed stand-in for the part of PBS Pro's documented `pbs` module that the hooks use."""

import re
from typing import Dict, List, NoReturn, Optional, Tuple, Union

LOG_WARNING = 2

hook_config_filename: Optional[str] = None


class size:
    """An amount of storage, such as size("120gb"). Its units are binary."""

    def __init__(self, text: str) -> None:
        match = re.fullmatch(r"(\d+)([kmgtp]?)b", text)
        if not match:
            raise ValueError(f"not a size: {text!r}")
        power = ["", "k", "m", "g", "t", "p"].index(match.group(2))
        self.bytes: int = int(match.group(1)) << (10 * power)


Value = Union[str, size]

# The resources that the site has created with qmgr.
RESOURCES = {"instancetype": str, "dynscratch": size, "dyntmp": size}


class Resources(Dict[str, Value]):
    """Refuses a resource that was never created, or a value of the wrong type."""

    def __setitem__(self, name: str, value: Value) -> None:
        if not isinstance(value, RESOURCES[name]):
            raise TypeError(f"bad value for {name}")
        super().__setitem__(name, value)


class Job:
    def __init__(self) -> None:
        self.resources_used = Resources()
        self.on_mother_superior = True

    def in_ms_mom(self) -> bool:
        return self.on_mother_superior


class Vnode:
    def __init__(self) -> None:
        self.resources_available = Resources()


class Event:
    def __init__(self) -> None:
        self.job = Job()
        self.vnode_list = {"node00": Vnode(), get_local_nodename(): Vnode()}
        self.verdicts: List[str] = []

    def accept(self) -> NoReturn:
        self.verdicts.append("accept")
        raise SystemExit(0)

    def reject(self, message: str = "") -> NoReturn:
        self.verdicts.append("reject")
        raise SystemExit(1)


def get_local_nodename() -> str:
    return "node01"


def event() -> Event:
    return current_event


def logmsg(level: int, message: str) -> None:
    log.append((level, message))


# Not in the real module: what the tests set up and inspect.
current_event = Event()
log: List[Tuple[int, str]] = []
