import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { ComponentType } from "../dist/component.js";
import { writeTypes } from "../dist/write-types.js";
import { startServer } from "./network.js";

// usage.ts is checked against this file.
test("yard.ts is what the command writes for the server's game", { timeout: 60_000 }, async (t) => {
  const lobby = await startServer(t, "-real").read();
  const written = execFileSync(process.execPath, ["dist/types-command.js", lobby, "--game", "yard"], { encoding: "utf8" });
  assert.equal(written, readFileSync("test/yard.ts", "utf8"));

  const failed = spawnSync(process.execPath, ["dist/types-command.js", lobby, "--game", "chess"], { encoding: "utf8" });
  assert.equal(failed.status, 1);
  assert.match(failed.stderr, /^oyako-types: QuickMatch has failed .*no such game/);
});

test("no name breaks out of the types", (t) => {
  const names = ['"; export const x = 1; //', "*/ ` \\", "a\nb\u2028c", "__proto__", "constructor", "\ud800", "Game", ""];
  const byName = (value) => Object.assign(Object.create(null), ...names.map((name) => ({ [name]: value(name) })));
  const schema = {
    game: names[0],
    components: byName((name) => ({ writer: "owner", fields: { [`A${name}`]: { type: name, length: name } } })),
    kinds: byName(() => ({ overrides: {} })),
    messages: byName((name) => ({ value: { type: "struct", fields: [{ name, type: "recursive", up: name }] } })),
  };
  const folder = mkdtempSync(join(tmpdir(), "oyako-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "game.mts"), writeTypes(schema));
  const use = names.map((name, i) => `export type T${i} = Game["components"][${JSON.stringify(name)}];`);
  writeFileSync(join(folder, "use.mts"), `import type { Game } from "./game.mjs";\n${use.join("\n")}`);
  const tsc = join(process.cwd(), "node_modules/typescript/bin/tsc");
  const compiled = spawnSync(process.execPath, [tsc, "--strict", "--removeComments", "--module", "nodenext", "use.mts"], { cwd: folder });
  assert.equal(compiled.status, 0, String(compiled.stdout));
  assert.equal(readFileSync(join(folder, "game.mjs"), "utf8").trim(), "export {};");
});

test("no path of a field reaches a prototype", () => {
  const compile = (...paths) => new ComponentType("C", { fields: Object.fromEntries(paths.map((path) => [path, { type: "int8" }])) });
  const value = compile("__proto__.polluted", "constructor.prototype.polluted").toValue([1, 2]);
  assert.equal(JSON.stringify(value), '{"__proto__":{"polluted":1},"constructor":{"prototype":{"polluted":2}}}');
  assert.equal({}.polluted, undefined);
  assert.throws(() => compile("A[0]", "A.__proto__.polluted"), /contradict/);
  assert.throws(() => compile("A", "A.B"), /contradict/);
});
