// Prints each nod. Usage: npm install && node subscriber.mjs [ADDRESS]
import { decode } from "@msgpack/msgpack";
import { Subscriber } from "zeromq";

const socket = new Subscriber();
socket.connect(process.argv[2] ?? "tcp://127.0.0.1:5556");
socket.subscribe("gesture.nod");
for await (const [, body] of socket) {
  const nod = decode(body);
  console.log(`face ${nod.face_id} nodded at ${nod.detected_s.toFixed(2)} s`);
}
