"""A second machine: a network namespace behind a link with delay, loss and a switch.

The packets pass through this process, between two TUN devices, as not every kernel has netem.
"""

import fcntl
import os
import random
import select
import socket
import struct
import subprocess
import threading
import time
from collections import deque

HERE, THERE = "192.0.2.1", "192.0.2.2"
TUNSETIFF, BARE_IP = 0x400454CA, 0x1001


def reaches_out():
    """Whether this network namespace has a wired or wireless interface."""
    return any(name.startswith(("eth", "en", "wl")) for _, name in socket.if_nameindex())


class Link:
    def __init__(self, stack, delay_s, loss):
        self.delay_s, self.loss, self.lost = delay_s, loss, 0
        hold = ["unshare", "--net", "sh", "-c", "echo; exec sleep inf"]
        holder = stack.start(*hold, stdout=subprocess.PIPE)
        holder.stdout.readline()
        self.there = ["nsenter", "--net", f"--target={holder.pid}"]
        ends = [stack.enter_context(_tun(name)) for name in ("here", "there")]
        subprocess.run(["ip", "link", "set", "there", "netns", str(holder.pid)], check=True)
        for prefix, name, address in (([], "here", HERE), (self.there, "there", THERE)):
            script = f"link set lo up\naddress add {address}/24 dev {name}\nlink set {name} up\n"
            subprocess.run([*prefix, "ip", "-batch", "-"], input=script, text=True, check=True)
        self._closed = threading.Event()
        thread = threading.Thread(target=self._carry, args=(ends,))
        thread.start()
        stack.callback(thread.join)
        stack.callback(self._closed.set)

    def _carry(self, ends):
        rng, under_way = random.Random(3), deque()
        while not self._closed.is_set():
            wait_s = max(0, under_way[0][0] - time.monotonic()) if under_way else 0.1
            for end in select.select(ends, [], [], wait_s)[0]:
                packet = end.read(2**16)
                if rng.random() < self.loss:
                    self.lost += 1
                else:
                    other = ends[end is ends[0]]
                    under_way.append((time.monotonic() + self.delay_s, other, packet))
            while under_way and under_way[0][0] <= time.monotonic():
                _, end, packet = under_way.popleft()
                end.write(packet)


def _tun(name):
    device = os.fdopen(os.open("/dev/net/tun", os.O_RDWR), "r+b", buffering=0)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), BARE_IP))
    return device
