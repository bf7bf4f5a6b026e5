"""A driver named as `module:function`, and the worked example on a pseudo-terminal."""

import os
import select
import struct
import sys
import threading

import pytest

from headcue.actuator.profile import SHIPPED
from headcue.actuator.service import create
from headcue.errors import UserError
from support.needs import ROOT
from support.robot import Live, actuator_settings, patient_link

HEADER = b"\xff\xff\xfd\x00"
READ, WRITE, STATUS, SYNC_READ, SYNC_WRITE = 0x02, 0x03, 0x55, 0x82, 0x83
MODE, TORQUE, GOAL, PRESENT = 11, 64, 116, 132


@pytest.fixture(autouse=True)
def _own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_head", None)


def crc(data):
    """CRC-16 with the polynomial 0x8005."""
    value = 0
    for byte in data:
        value ^= byte << 8
        for _ in range(8):
            value = (value << 1 ^ (0x8005 if value & 0x8000 else 0)) & 0xFFFF
    return struct.pack("<H", value)


class Servos(threading.Thread):
    """Dynamixel Protocol 2.0. A servo with its torque on goes at once to its goal."""

    def __init__(self, positions):
        super().__init__(daemon=True)
        self._line, self._device = os.openpty()
        self.path, self.running, self.paths = os.ttyname(self._device), True, {}
        self.tables = {servo: bytearray(256) for servo in positions}
        for servo, table in self.tables.items():
            table[MODE], self.paths[servo] = 3, [positions[servo]]
            struct.pack_into("<I", table, PRESENT, positions[servo])

    def run(self):
        stream = b""
        while self.running:
            if select.select([self._line], [], [], 0.02)[0]:
                stream += os.read(self._line, 1024)
            while len(stream) >= (end := 7 + int.from_bytes(stream[5:7], "little")):
                packet, stream = stream[:end], stream[end:]
                assert packet.startswith(HEADER)
                assert packet[-2:] == crc(packet[:-2])
                self._obey(packet[4], packet[7], packet[8:-2])
        os.close(self._line)
        os.close(self._device)

    def _obey(self, servo, instruction, parameters):
        address, size = struct.unpack("<HH", parameters[:4].ljust(4, b"\0"))
        if instruction == WRITE:
            self._write(servo, address, parameters[2:])
            self._answer(servo, 0, 0)
        elif instruction in (READ, SYNC_READ):
            for each in parameters[4:] or [servo]:
                self._answer(each, address, size)
        elif instruction == SYNC_WRITE:
            for start in range(4, len(parameters), size + 1):
                self._write(parameters[start], address, parameters[start + 1 : start + 1 + size])

    def _write(self, servo, address, data):
        table = self.tables[servo]
        table[address : address + len(data)] = data
        if table[TORQUE]:
            table[PRESENT : PRESENT + 4] = table[GOAL : GOAL + 4]
            self.paths[servo] += struct.unpack_from("<I", table, PRESENT)

    def _answer(self, servo, address, size):
        if servo in self.tables:
            packet = HEADER + struct.pack("<BHBB", servo, size + 4, STATUS, 0)
            packet += self.tables[servo][address : address + size]
            os.write(self._line, packet + crc(packet))


@pytest.fixture
def head():
    servos = Servos({1: 2048 + 114, 2: 2048 - 57})
    servos.start()
    profile = str(ROOT / "examples/dynamixel_head.toml")
    with patient_link(), Live(create(actuator_settings(robot=profile, address=servos.path))) as it:
        yield it, servos
    servos.running = False
    servos.join()


def test_the_example_drives_two_dynamixels_from_where_they_stand(head):
    live, servos = head
    state = live.until(lambda state: state.connected)
    assert (state.pan_deg, state.tilt_deg) == pytest.approx((10, -5), abs=0.05)
    assert live.look(45, 22.5).measured
    assert (servos.paths[1][-1], servos.paths[2][-1]) == pytest.approx((2560, 2304), abs=1)
    assert servos.paths[1] == sorted(servos.paths[1])


def test_the_example_names_a_servo_that_is_silent(head):
    live, servos = head
    del servos.tables[2]
    live.until(lambda _: "servo 2 is silent" in (live.actuator.trouble or ""))
    assert servos.path in live.actuator.trouble


def own_profile(folder, driver, source):
    (folder / "my_head.py").write_text(source)
    text = (SHIPPED / "virtual.toml").read_text().replace('"virtual"', f'"{driver}"')
    (folder / "mine.toml").write_text(text)
    return actuator_settings(robot=str(folder / "mine.toml"))


def test_a_module_beside_the_profile_is_found_from_any_folder(tmp_path):
    source = "from headcue.actuator.drivers.virtual import create as make"
    assert create(own_profile(tmp_path, "my_head:make", source)).link.simulated


@pytest.mark.parametrize(
    ("driver", "source", "words"),
    [
        ("my_haed:create", "", "No module named 'my_haed'"),
        ("my_head:create", "", "no attribute 'create'"),
        ("my_head:create", "import servo_sdk", "No module named 'servo_sdk'"),
        ("my_head:create", "def create(:", "line 1"),
        ("my_head:create", "def create(profile): pass", "must return a Driver"),
        ("my_head.py:create", "", "module:function"),
    ],
)
def test_a_driver_that_cannot_be_loaded_is_refused_with_its_cause(tmp_path, driver, source, words):
    with pytest.raises(UserError, match=words):
        create(own_profile(tmp_path, driver, source))
