// Replicates a crowd with @colyseus/schema, for ../colyseus.go.
//
// Each tick it reads a row of 7 int16 for every entity. It answers with three
// float64 (the server's ns, the client's ns, the bytes sent) and the client's rows.
import { readSync, writeSync } from "node:fs";
import { Decoder, Encoder, schema, t } from "@colyseus/schema";

const [size, clients] = process.argv.slice(2, 4).map(Number);
const copied = process.argv[4] === "true";
const width = 7;

const Walker = schema({
  x: t.int16(), y: t.int16(), vx: t.int16(), vy: t.int16(),
  heading: t.uint16(), health: t.uint8(), animation: t.uint8(),
}, "Walker");
const State = schema({ walkers: t.array(Walker) }, "State");

Encoder.BUFFER_SIZE = 64 * 1024;
const state = new State();
const encoder = new Encoder(state);
const decoder = new Decoder(new State());
const walkers = Array.from({ length: size }, () => new Walker());
state.walkers.push(...walkers);

const rows = new Int16Array(size * width);
const outboxes = Array.from({ length: clients }, () => new Uint8Array(Encoder.BUFFER_SIZE));

// serve returns the length of the payload that it has left in each outbox.
function serve() {
  for (let i = 0, at = 0; i < size; i++, at += width) {
    const w = walkers[i];
    w.x = rows[at]; w.y = rows[at + 1]; w.vx = rows[at + 2]; w.vy = rows[at + 3];
    w.heading = rows[at + 4]; w.health = rows[at + 5]; w.animation = rows[at + 6];
  }
  let payload;
  for (const outbox of outboxes) {
    if (copied && payload) outbox.set(payload);
    else payload = encoder.encode({ offset: 0 }, undefined, outbox);
  }
  encoder.discardChanges();
  return payload.length;
}

function readRows() {
  for (let got = 0; got < rows.byteLength; ) {
    const n = readSync(0, rows, got, rows.byteLength - got);
    if (n === 0) return false;
    got += n;
  }
  return true;
}

function write(array) {
  for (let put = 0; put < array.byteLength; ) put += writeSync(1, array, put);
}

while (readRows()) {
  const start = process.hrtime.bigint();
  const length = serve();
  const served = process.hrtime.bigint();
  decoder.decode(outboxes.at(-1).subarray(0, length));
  const received = process.hrtime.bigint();

  rows.fill(0);
  decoder.state.walkers.forEach((w, i) => rows.set([w.x, w.y, w.vx, w.vy, w.heading, w.health, w.animation], i * width));
  write(Float64Array.of(Number(served - start), Number(received - served), length * clients));
  write(rows);
}
