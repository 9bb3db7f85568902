#!/usr/bin/env node
// The command oyako-types.

import { spawnSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { type Client, connect, join, type OyakoError } from "./index.js";
import { writeTypes } from "./write-types.js";

const USAGE = `Writes a game's TypeScript types. It joins a running server for a moment, to be sent the schema.

  oyako-types URL [--token TOKEN] [--out FILE]                    the URL of a plain.Listener
  oyako-types URL --game NAME [--header "Name: value"] [--out FILE]   the URL of a lobby

Without --out it prints them.`;

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      game: { type: "string" },
      token: { type: "string" },
      header: { type: "string", multiple: true, default: [] },
      out: { type: "string" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    return;
  }
  if (positionals.length !== 1) throw new Error(`it takes one URL\n\n${USAGE}`);
  const [url] = positionals;
  let client: Client;
  if (values.game === undefined) {
    client = await connect(url, { token: values.token }).catch((error: OyakoError) => {
      throw error.code === "unreachable" ? new Error(`${error.message}. For a lobby, pass --game`) : error;
    });
  } else {
    const headers = Object.fromEntries(values.header.map((header) => header.split(/:\s*(.*)/, 2)));
    client = (await join(url, { game: values.game, name: "oyako-types" }, { headers })).client;
  }
  client.close();
  const source = writeTypes(client.schema);
  if (values.out === undefined) process.stdout.write(source);
  else await writeFile(values.out, source);
}

const WEBSOCKET_FLAG = "--experimental-websocket";

if (globalThis.WebSocket === undefined && !process.execArgv.includes(WEBSOCKET_FLAG)) {
  // Node 20 has a WebSocket only with that flag, which the first line of a script cannot pass on every system.
  const again = spawnSync(process.execPath, [WEBSOCKET_FLAG, "--no-warnings", ...process.argv.slice(1)], { stdio: "inherit" });
  process.exitCode = again.status ?? 1;
} else {
  await main().catch((error: Error) => {
    console.error(`oyako-types: ${error.message}`);
    process.exitCode = 1;
  });
}
