// Other people's programs on loopback: two RFC 3161 authorities, and the OpenTelemetry Collector's receiver.
// Those in Go are built on first use, and stay out of our go.mod.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { goProgram } from "./engine.mjs";
import { freePort, until } from "./util.mjs";

const SIGSTORE = "v2.1.3";
/** As in collector/go.mod. */
const COLLECTOR = "v0.165.0";

/**
 * @typedef {object} Authority
 * @property {string} url
 * @property {string} certificate the path of its chain
 * @property {(query: Buffer) => Promise<Buffer>} reply asks it directly
 * @property {() => unknown} close
 */

/**
 * Serves time-stamp replies.
 * @param {(query: Buffer) => Buffer | Promise<Buffer>} reply
 */
export async function serveReplies(reply) {
  const server = http.createServer(async (request, response) => response.end(await reply(await buffer(request))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}/`, close: () => server.close().closeAllConnections() };
}

const OPENSSL_CONFIG = `
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical,CA:true
keyUsage = critical,keyCertSign
[leaf]
keyUsage = critical,digitalSignature
extendedKeyUsage = critical,timeStamping
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = leaf.pem
signer_key = leaf.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
clock_precision_digits = 6
`;

/**
 * `openssl ts -reply`, with RSA keys that are made in an empty folder.
 * @param {string} dir
 * @returns {Promise<Authority>}
 */
export async function startOpenSSL(dir) {
  /** @param {string} words */
  const openssl = (words) => execFileSync("openssl", `${words} -config openssl.cnf`.split(" "), { cwd: dir, stdio: "pipe" });
  fs.writeFileSync(path.join(dir, "openssl.cnf"), OPENSSL_CONFIG);
  fs.writeFileSync(path.join(dir, "serial"), "01\n");
  const issue = "req -x509 -newkey rsa:2048 -noenc -days 2";
  openssl(`${issue} -subj /CN=Root -extensions root -keyout root.key -out root.pem`);
  openssl(`${issue} -subj /CN=OpenSSL -extensions leaf -keyout leaf.key -out leaf.pem -CA root.pem -CAkey root.key`);
  /** @param {Buffer} query */
  async function reply(query) {
    fs.writeFileSync(path.join(dir, "query"), query);
    return openssl("ts -reply -queryfile query");
  }
  return { ...await serveReplies(reply), certificate: path.join(dir, "root.pem"), reply };
}

/**
 * Starts a server, and waits until a URL answers.
 * @param {string} program
 * @param {string[]} args
 * @param {string} url
 * @param {Record<string, string>} [env]
 */
async function startServer(program, args, url, env = {}) {
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "ignore"] });
  const close = () => child.kill("SIGKILL");
  process.once("exit", close);
  /** @type {string[]} */
  const lines = [];
  createInterface({ input: child.stdout }).on("line", (line) => lines.push(line));
  const response = await until(`${path.basename(program)} to be ready`, () => {
    if (child.exitCode !== null) throw new Error(`${program} exited`);
    return fetch(url).catch(() => undefined);
  });
  return { close, lines, answer: await response.text() };
}

/**
 * Sigstore's server, with a key in memory. It also serves its metrics on port 2112 of every interface, which no
 * flag changes, so only one can run at a time.
 * @param {string} dir
 * @returns {Promise<Authority>}
 */
export async function startSigstore(dir) {
  const module = "github.com/sigstore/timestamp-authority/v2/cmd/timestamp-server";
  const program = goProgram("timestamp-server", SIGSTORE, `${module}@${SIGSTORE}`);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/api/v1/timestamp`;
  // Without the last flag it would ask public time servers.
  const args = `serve --host 127.0.0.1 --port ${port} --timestamp-signer memory --disable-ntp-monitoring`;
  const { close, answer } = await startServer(program, args.split(" "), `${url}/certchain`, { HOME: dir });
  const certificate = path.join(dir, "chain.pem");
  fs.writeFileSync(certificate, answer);
  /** @param {Buffer} query */
  async function reply(query) {
    const headers = { "content-type": "application/timestamp-query" };
    const response = await fetch(url, { method: "POST", headers, body: new Uint8Array(query) });
    return Buffer.from(await response.arrayBuffer());
  }
  return { url, certificate, reply, close };
}

/** The Collector's OTLP/HTTP receiver. Each of its lines is a batch as it understood it, in OTLP's JSON. */
export async function startCollector() {
  const program = goProgram("collector", COLLECTOR, ".", path.join(import.meta.dirname, "collector"));
  const address = `127.0.0.1:${await freePort()}`;
  const endpoint = `http://${address}`;
  const { close, lines } = await startServer(program, [address], endpoint);
  return { endpoint, lines, close };
}
