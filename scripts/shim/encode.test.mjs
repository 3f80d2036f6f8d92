import assert from "node:assert/strict";
import { test } from "node:test";
import { encode, trim } from "../../hooks/audit-logger/encode.js";

test("the careful encoder agrees with JSON.stringify on whatever that can take", () => {
  let seed = 1;
  const pick = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const leaves = [null, true, 0, -1.5, NaN, "", 'a"\n\u2028', "\ud83d", undefined, () => {}, new Date(0)];
  const make = (depth) => {
    const kind = depth === 0 ? 0 : pick(3);
    if (kind === 0) return leaves[pick(leaves.length)];
    const items = Array.from({ length: pick(4) }, () => make(depth - 1));
    return kind === 1 ? items : Object.fromEntries(items.map((item, i) => [`k"${i}`, item]));
  };
  for (let i = 0; i < 2000; i++) {
    const value = make(4);
    assert.equal(encode({ value, big: 7n }), JSON.stringify({ value, big: 7 }));
  }
});

test("cycles, BigInts and bad getters cost only themselves", () => {
  const shared = { a: 1 };
  const params = { command: "ls", big: 2n ** 70n, one: shared, two: shared, get bad() { throw new Error("no"); } };
  params.self = params;
  assert.equal(encode(params),
    '{"command":"ls","big":1180591620717411303424,"one":{"a":1},"two":{"a":1},"bad":"[unreadable]","self":"[circular]"}');
});

test("depth hides nothing", () => {
  let deep = "payload";
  for (let i = 0; i < 100_000; i++) deep = [deep];
  let value = JSON.parse(encode({ command: "ls", deep, big: 1n }));
  assert.equal(value.command, "ls");
  for (value = value.deep; Array.isArray(value); ) [value] = value;
  assert.match(value, /^\[+"payload"\]+$/);
});

test("fields are dropped by position, not by name", () => {
  const params = { config: 1, messages: [2], systemPrompt: "3" };
  const event = Object.freeze({ params, messages: ["history"], systemPrompt: "secret", cfg: {} });
  assert.deepEqual(trim(event), { params });
  assert.deepEqual(trim(undefined), {});
});
