"""A TCP proxy on loopback that can stall, as Wi-Fi does: nothing is lost, and all comes late."""

import contextlib
import socket
import socketserver
import threading


class StallingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream = ("127.0.0.1", port)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.flowing = threading.Event()
        self.flowing.set()
        self.replies = []
        """Each piece of a reply to a POST, with its request line."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_close(self):
        self.flowing.set()
        self.shutdown()
        super().server_close()


class _Relay(socketserver.BaseRequestHandler):
    """The server is not told that a client has given up, so it does take the late requests."""

    def handle(self):
        self._asked = b""
        with socket.create_connection(self.server.upstream) as upstream:
            replies = threading.Thread(target=self._pass_replies, args=(upstream,), daemon=True)
            replies.start()
            for data in self._late(self.request):
                if data.startswith((b"GET ", b"POST ")):
                    self._asked = data.partition(b"\r")[0]
                upstream.sendall(data)
            replies.join()

    def _pass_replies(self, upstream):
        for data in self._late(upstream):
            if self._asked.startswith(b"POST "):
                self.server.replies.append((self._asked, data))
            with contextlib.suppress(OSError):
                self.request.sendall(data)
        with contextlib.suppress(OSError):
            self.request.shutdown(socket.SHUT_RDWR)

    def _late(self, source):
        with contextlib.suppress(OSError):
            while data := source.recv(2**16):
                self.server.flowing.wait()
                yield data
