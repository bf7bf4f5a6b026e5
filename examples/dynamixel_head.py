"""A driver for a pan-tilt head of two Dynamixel X-series servos, on the maker's SDK.

pip install dynamixel-sdk
headcue robot check dynamixel_head.toml
"""

import dynamixel_sdk as sdk
from pydantic import BaseModel

from headcue.actuator.driver import Driver, Reading
from headcue.actuator.profile import Profile

# Addresses in the X-series control table.
OPERATING_MODE, TORQUE_ENABLE, GOAL_POSITION, PRESENT_POSITION = 11, 64, 116, 132
POSITION_CONTROL = 3
MIDDLE, TICKS_PER_DEG = 2048, 4096 / 360


class Options(BaseModel, extra="forbid"):
    baud_rate: int = 57600
    pan_id: int = 1
    tilt_id: int = 2


class DynamixelHead(Driver):
    has_feedback = True

    def __init__(self, profile: Profile) -> None:
        self._options = profile.options_as(Options)
        self._ids = self._options.pan_id, self._options.tilt_id
        self._port, self._packets = sdk.PortHandler(profile.address), sdk.PacketHandler(2.0)
        self._goals = sdk.GroupSyncWrite(self._port, self._packets, GOAL_POSITION, 4)
        self._positions = sdk.GroupSyncRead(self._port, self._packets, PRESENT_POSITION, 4)
        for servo in self._ids:
            self._positions.addParam(servo)

    def connect(self) -> None:
        port, packets = self._port, self._packets
        port.is_using = False  # the SDK leaves it set when a cable is pulled
        if not port.setBaudRate(self._options.baud_rate):  # this opens the port
            raise ValueError(f"the SDK has no baud rate {self._options.baud_rate}")
        for servo in self._ids:
            mode, *outcome = packets.read1ByteTxRx(port, servo, OPERATING_MODE)
            self._check(servo, *outcome)
            if mode != POSITION_CONTROL:
                raise ValueError(f"servo {servo} is not in position control mode")
            position, *outcome = packets.read4ByteTxRx(port, servo, PRESENT_POSITION)
            self._check(servo, *outcome)
            # With an old goal, the head would jump when its torque comes on.
            self._check(servo, *packets.write4ByteTxRx(port, servo, GOAL_POSITION, position))
            self._check(servo, *packets.write1ByteTxRx(port, servo, TORQUE_ENABLE, 1))

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        self._goals.clearParam()
        for servo, angle_deg in zip(self._ids, (pan_deg, tilt_deg), strict=True):
            ticks = round(MIDDLE + angle_deg * TICKS_PER_DEG)
            self._goals.addParam(servo, list(ticks.to_bytes(4, "little")))
        self._goals.txPacket()

    def read(self) -> Reading | None:
        """One request, which the SDK gives up after some 40 ms. A lost packet is no reading."""
        if self._positions.txRxPacket() != sdk.COMM_SUCCESS:
            return None
        pan, tilt = (self._positions.getData(servo, PRESENT_POSITION, 4) for servo in self._ids)
        return Reading((pan - MIDDLE) / TICKS_PER_DEG, (tilt - MIDDLE) / TICKS_PER_DEG)

    def close(self) -> None:
        """The torque stays on, or the head would drop."""
        if self._port.is_open:
            self._port.closePort()

    def _check(self, servo: int, result: int, error: int) -> None:
        if result != sdk.COMM_SUCCESS:
            raise ConnectionError(f"servo {servo} is silent; check its power, id and baud rate")
        if error:
            raise ConnectionError(f"servo {servo}: {self._packets.getRxPacketError(error)}")


def create(profile: Profile) -> DynamixelHead:
    return DynamixelHead(profile)
