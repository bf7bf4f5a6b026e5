"""Prints each nod. Needs only pyzmq and msgpack. Usage: python subscriber.py [ADDRESS]"""

import sys

import msgpack
import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.connect(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:5556")
socket.subscribe("gesture.nod")
while True:
    nod = msgpack.unpackb(socket.recv_multipart()[1])
    print(f"face {nod['face_id']} nodded at {nod['detected_s']:.2f} s", flush=True)
