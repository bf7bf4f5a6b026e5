// The last seconds of poses, scores and gestures. Time is the bus's, since a tablet's may differ.

export const SPAN_S = 12;
const MAX_KEPT = 4000;
const SILENT_S = 1.5;

export class History {
  poses = [];
  scores = [];
  gestures = new Map();
  addressee;
  #arrivedS = -Infinity;
  #clockS = () => performance.now() / 1000;

  // A copy in which time stands still.
  frozen() {
    const { poses, scores, gestures, addressee } = this;
    const copy = Object.assign(new History(), structuredClone({ poses, scores, gestures, addressee }));
    const nowS = this.#clockS();
    copy.#arrivedS = this.#arrivedS;
    copy.#clockS = () => nowS;
    return copy;
  }

  get nowStamp() {
    return (this.poses.at(-1)?.stamp ?? 0) + this.#clockS() - this.#arrivedS;
  }

  // Null while no poses arrive.
  get faces() {
    return this.#clockS() - this.#arrivedS < SILENT_S ? this.poses.at(-1).faces : null;
  }

  // Everyone seen since then, the largest face first.
  facesSince(stamp) {
    const seen = this.poses.filter((poses) => poses.stamp >= stamp).flatMap(({ faces }) => faces);
    const newest = new Map(seen.map((face) => [face.face_id, face]));
    return [...newest.values()].sort((a, b) => b.width_px - a.width_px);
  }

  addPoses(poses) {
    this.#arrivedS = this.#clockS();
    append(this.poses, poses);
  }

  addScores(scores) {
    append(this.scores, scores);
  }

  // Gives all that is known of it. The list of past gestures may arrive after a gesture's end.
  addGesture(gesture) {
    const key = JSON.stringify([gesture.run, gesture.id]);
    const known = this.gestures.get(key);
    const began = gesture.stamp - (gesture.detected_s - gesture.start_s);
    const whole =
      gesture.topic === "gesture.ended" ? { ...gesture, ...known } : { ...known, ...gesture, began };
    this.gestures.set(key, Object.assign(whole, { key }));
    if (this.gestures.size > 100) this.gestures.delete(this.gestures.keys().next().value);
    return whole;
  }

  // Gives all that is known of its gesture.
  addVerdict({ gesture, accepted, doubt }) {
    const whole = this.addGesture(gesture);
    return Object.assign(whole, { accepted: whole.accepted || accepted, doubt });
  }

  ended(gesture) {
    if (gesture.end_s !== undefined) return gesture.began + gesture.end_s - gesture.start_s;
    // A gesture whose detector died gets no end, and its scores stop.
    return Math.max(gesture.stamp, this.scores.findLast((s) => s.run === gesture.run)?.stamp ?? 0);
  }

  facesAt(stamp) {
    const poses = this.poses.findLast((poses) => poses.stamp <= stamp);
    return poses && stamp - poses.stamp < 0.5 ? poses.faces : [];
  }

  gestureAt(stamp, faceId) {
    return [...this.gestures.values()].findLast(
      (g) => g.face_id === faceId && g.stamp <= stamp && stamp < this.ended(g) + 0.5,
    )?.kind;
  }
}

function append(messages, message) {
  if (message.stamp < messages.at(-1)?.stamp - SPAN_S) messages.length = 0;
  messages.push(message);
  while (messages[0].stamp < message.stamp - SPAN_S || messages.length > MAX_KEPT) messages.shift();
}
