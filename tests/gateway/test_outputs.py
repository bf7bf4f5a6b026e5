import http.server
import json
import socket
import threading

import msgpack
import zmq

from support.stack import PATIENCE_S, free_port, wait_until


def test_webhooks_are_retried_in_order_and_a_silent_one_delays_no_other(own_site):
    posted, statuses = [], [503, 200, 404, 200]

    class Receiver(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(statuses[min(len(posted), len(statuses)) - 1])
            self.end_headers()

    with (
        http.server.HTTPServer(("127.0.0.1", 0), Receiver) as server,
        socket.create_server(("127.0.0.1", 0)) as silent,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        own_site.stack.callback(server.shutdown)
        ports = (silent.getsockname()[1], server.server_port)
        own_site.start(webhooks=" ".join(f"http://127.0.0.1:{port}/secret" for port in ports))
        actor = own_site.actor()
        for _ in range(3):
            actor.gesture()

        def webhooks():
            return own_site.http.get("/healthz").json()["webhooks"]

        wait_until(lambda: webhooks()[1]["delivered"] == 2)
        dead, alive = webhooks()
    assert [event["id"] for event in posted] == [1, 1, 2, 3]
    assert posted[0]["event_id"] == posted[1]["event_id"]
    assert (dead["delivered"], alive["dropped"]) == (0, 1)
    assert "secret" not in str([dead, alive])


def test_psi_gets_two_parts_and_with_a_token_only_under_it(own_site):
    port, token = free_port(), "sixteen-letters-long"
    actor = own_site.start(psi_port=port, token=token).actor()
    with zmq.Context() as context, context.socket(zmq.SUB) as psi, context.socket(zmq.SUB) as all_:
        for subscriber, topic in ((all_, ""), (psi, f"{token}/gesture.nod")):
            subscriber.subscribe(topic)
            subscriber.connect(f"tcp://127.0.0.1:{port}")
        wait_until(lambda: actor.gesture() and psi.poll(50))
        topic, body = psi.recv_multipart()
        actor.gesture()
        assert psi.poll(1000 * PATIENCE_S)
        assert not all_.poll(100)
    envelope = msgpack.unpackb(body)
    assert topic.decode() == f"{token}/gesture.nod"
    assert set(envelope) == {"message", "originatingTime"}
    assert None not in envelope["message"].values()
    seconds = (envelope["originatingTime"] - 621355968000000000) / 1e7
    assert abs(seconds - envelope["message"]["stamp"]) < 1e-6
