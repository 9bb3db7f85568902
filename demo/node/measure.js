// Paces up and down an arena with the TypeScript package, as Gopher does in arena_test.go,
// and prints how many bytes a second its frames took, down and then up. BenchmarkBytes runs it.
//
//	node --experimental-websocket measure.js http://localhost:8080 SECONDS

import { setTimeout as sleep } from "node:timers/promises";
import { join } from "../../replication/typescript/dist/index.js";

const seconds = Number(process.argv[3]);
let down = 0;
let up = 0;

class CountingSocket extends WebSocket {
  /** @param {string} url */
  constructor(url) {
    super(url);
    this.addEventListener("message", ({ data }) => (down += data.byteLength));
  }

  /** @param {Uint8Array<ArrayBuffer>} frame */
  send(frame) {
    up += frame.length;
    super.send(frame);
  }
}

const { client } = await join(process.argv[2], { game: "arena", name: "Node" }, { WebSocket: CountingSocket });
const frames = setInterval(() => {
  const me = client.mine("Keys");
  const way = client.tick % 90 < 45 ? -1 : 1;
  if (me) client.write(me, { Keys: { Move: { X: way, Y: way } }, Aim: { Angle: client.tick / 30 } });
  client.update();
}, 1000 / 60);

await sleep(1000); // for the schema and the first values
down = 0;
up = 0;
await sleep(1000 * seconds);
if (client.error) throw client.error;
console.log(down / seconds, up / seconds);
clearInterval(frames);
client.close();
