// The gateway's clock, in UTC seconds. This device's own date plays no part.

const SAMPLES = 10;
const offsetsS = [];

export function noteGatewayTime(stamp) {
  offsetsS.push(stamp - performance.now() / 1000);
  offsetsS.splice(0, offsetsS.length - SAMPLES);
}

export const knowsGatewayTime = () => offsetsS.length > 0;

// A message's delay makes the gateway's clock look earlier, so the largest recent offset is the
// best, and a command stamped with it errs towards expiring.
export const gatewayTime = () => Math.max(...offsetsS) + performance.now() / 1000;
