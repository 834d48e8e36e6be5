"""Runs each hook whole, as PBS does, on a node made of fake files.

Usage: python3 -m unittest discover -s tests/hooks
"""

import json
import os
import tempfile
import unittest
from pathlib import Path
from typing import IO, Any, Dict, Optional
from unittest import mock

import pbs

HOOKS = Path(__file__).resolve().parents[2] / "config" / "pbs"
DMI = "/sys/devices/virtual/dmi/id"
INSTANCE_DATA = "/run/cloud-init/instance-data.json"
GIB = 1 << 30


class HookTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.event = pbs.current_event = pbs.Event()
        pbs.hook_config_filename = None
        pbs.log.clear()

    def write(self, path: str, text: str) -> None:
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")

    def open(self, path: str, **options: str) -> IO[Any]:
        encoding, errors = options.get("encoding"), options.get("errors")
        return (self.root / path.lstrip("/")).open(encoding=encoding, errors=errors)

    def execute(self, hook: str) -> None:
        """Evaluate the file with no __name__ or __file__, and see it exit with no socket."""
        code = compile((HOOKS / hook).read_text(encoding="utf-8"), hook, "exec")
        with mock.patch("socket.socket") as socket, self.assertRaises(SystemExit):
            exec(code, {"open": self.open})
        socket.assert_not_called()

    def accepts(self, hook: str) -> None:
        self.event.verdicts.clear()
        self.execute(hook)
        self.assertEqual(self.event.verdicts, ["accept"])

    def assert_logged(self, text: str) -> None:
        self.assertIn(text, "\n".join(message for _, message in pbs.log))


class InstanceType(HookTest):
    def dmi(self, vendor: str, product: str) -> None:
        self.write(DMI + "/sys_vendor", vendor + "\n")
        self.write(DMI + "/product_name", product + "\n")

    def cloud_init(self, meta_data: object) -> None:
        self.write(INSTANCE_DATA, json.dumps({"ds": {"meta_data": meta_data}}))

    def recorded(self) -> Optional[pbs.Value]:
        self.event.job.resources_used.clear()
        self.accepts("instance_type.py")
        return self.event.job.resources_used.get("instancetype")

    def test_nitro_comes_before_cloud_init(self) -> None:
        self.dmi("Amazon EC2", "c6i.8xlarge")
        self.cloud_init({"instance-type": "t2.micro"})
        self.assertEqual(self.recorded(), "c6i.8xlarge")
        self.assertEqual(pbs.log, [])

    def test_xen_falls_back_to_cloud_init(self) -> None:
        self.dmi("Xen", "HVM domU")
        for key in ("instance-type", "instance_type"):
            self.cloud_init({key: "p3.2xlarge"})
            self.assertEqual(self.recorded(), "p3.2xlarge")

    def test_azure(self) -> None:
        self.cloud_init({"imds": {"compute": {"vmSize": "Standard_HB120rs_v3"}}})
        self.assertEqual(self.recorded(), "Standard_HB120rs_v3")

    def test_gcp_loses_its_project(self) -> None:
        for key in ("machine-type", "machine_type"):
            self.cloud_init({key: "projects/123/machineTypes/c2-standard-60"})
            self.assertEqual(self.recorded(), "c2-standard-60")

    def test_outside_a_cloud_it_is_silent(self) -> None:
        self.assertIsNone(self.recorded())
        self.dmi("Supermicro", "SYS-1029P")
        self.assertIsNone(self.recorded())
        self.assertEqual(pbs.log, [])

    def test_a_secondary_host_sets_nothing(self) -> None:
        self.dmi("Amazon EC2", "c6i.8xlarge")
        self.event.job.on_mother_superior = False
        self.assertIsNone(self.recorded())

    def test_only_a_plain_token_is_recorded(self) -> None:
        for value in ("a b", "a;b", "a=b", 'a"b', "a\n", "a/b", "é", "a" * 65):
            with self.subTest(value):
                pbs.log.clear()
                self.cloud_init({"instance-type": value})
                self.assertIsNone(self.recorded())
                self.assert_logged("not a plain token")

    def test_unusable_dmi_falls_back_to_cloud_init(self) -> None:
        self.dmi("Amazon EC2", "Not Specified")
        self.cloud_init({"instance-type": "m5.metal"})
        self.assertEqual(self.recorded(), "m5.metal")

    def test_json_of_another_shape_is_passed_over(self) -> None:
        for meta_data in (None, [1], {"imds": "none"}, {"instance-type": 5}):
            self.cloud_init(meta_data)
            self.assertIsNone(self.recorded())
        self.assertEqual(pbs.log, [])

    def test_broken_json_is_logged(self) -> None:
        self.write(INSTANCE_DATA, '{"ds":')
        self.assertIsNone(self.recorded())
        self.assert_logged("JSONDecodeError")

    def test_a_resource_that_was_never_created_is_logged(self) -> None:
        self.dmi("Amazon EC2", "c6i.8xlarge")
        with mock.patch.dict(pbs.RESOURCES, clear=True):
            self.assertIsNone(self.recorded())
        self.assert_logged("instancetype")

    def test_system_exit_is_let_through(self) -> None:
        with mock.patch.object(pbs.Job, "in_ms_mom", side_effect=SystemExit):
            self.execute("instance_type.py")
        self.assertEqual((self.event.verdicts, pbs.log), ([], []))


def fake_statvfs(path: str) -> os.statvfs_result:
    """Give f_bsize and f_bfree other values than f_frsize and f_bavail."""
    free = {"/scratch": 120 * GIB, "/local": 7 * GIB, "/tmp": GIB}
    if path not in free:
        raise FileNotFoundError(path)
    blocks = free[path] // 4096
    return os.statvfs_result((1 << 20, 4096, 3 * blocks, 2 * blocks, blocks, 0, 0, 0, 0, 255))


class FreeScratch(HookTest):
    def configure(self, text: str) -> None:
        pbs.hook_config_filename = "/var/spool/pbs/mom_priv/hooks/free_scratch.CF"
        self.write(pbs.hook_config_filename, text)

    def reported(self) -> Dict[str, int]:
        with mock.patch("os.statvfs", fake_statvfs):
            self.accepts("free_scratch.py")
        self.assertEqual(self.event.vnode_list["node00"].resources_available, {})
        available = self.event.vnode_list["node01"].resources_available
        return {name: size.bytes for name, size in available.items() if isinstance(size, pbs.size)}

    def test_scratch_is_the_default(self) -> None:
        self.assertEqual(self.reported(), {"dynscratch": 120 * GIB})
        self.assertEqual(pbs.log, [])

    def test_settings_replace_the_default(self) -> None:
        self.configure('{"dyntmp": "/tmp"}')
        self.assertEqual(self.reported(), {"dyntmp": GIB})

    def test_several_filesystems(self) -> None:
        self.configure('{"dynscratch": "/local", "dyntmp": "/tmp"}')
        self.assertEqual(self.reported(), {"dynscratch": 7 * GIB, "dyntmp": GIB})

    def test_a_lost_path_reads_as_full_and_stops_no_other(self) -> None:
        self.configure('{"dynscratch": "/gone", "dyntmp": "/tmp"}')
        self.assertEqual(self.reported(), {"dynscratch": 0, "dyntmp": GIB})
        self.assert_logged("/gone")

    def test_a_bad_entry_stops_no_other(self) -> None:
        self.configure('{"unknown": "/local", "a": 3, "dynscratch": "local", "dyntmp": "/tmp"}')
        self.assertEqual(self.reported(), {"dyntmp": GIB})
        self.assert_logged("cannot set unknown")
        self.assert_logged("dynscratch needs an absolute path")

    def test_broken_settings_report_nothing(self) -> None:
        for text, complaint in (("{", "JSONDecodeError"), ("[]", "must look like")):
            self.configure(text)
            self.assertEqual(self.reported(), {})
            self.assert_logged(complaint)

    def test_a_missing_vnode_is_logged(self) -> None:
        del self.event.vnode_list["node01"]
        self.accepts("free_scratch.py")
        self.assert_logged("node01")

    def test_a_real_filesystem(self) -> None:
        self.configure(json.dumps({"dynscratch": str(self.root)}))
        self.accepts("free_scratch.py")
        size = self.event.vnode_list["node01"].resources_available["dynscratch"]
        assert isinstance(size, pbs.size)
        status = os.statvfs(str(self.root))
        self.assertTrue(0 < size.bytes <= status.f_blocks * status.f_frsize)

    def test_system_exit_is_let_through(self) -> None:
        with mock.patch("os.statvfs", side_effect=SystemExit):
            self.execute("free_scratch.py")
        self.assertEqual((self.event.verdicts, pbs.log), ([], []))
