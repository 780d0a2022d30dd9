// What the page's tests share: the programs, the browser at hand, and a folder of sample files.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const PATIENCE = 20_000; // milliseconds

const [varve, samples, example, playground] = process.argv.slice(2, 6).map((path) => resolve(path));
export const programs = { varve, samples, example, playground };
export const folder = mkdtempSync(join(tmpdir(), "varve-page-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));

/** @type {import("./chromium.mjs").Chromium | import("./firefox.mjs").Firefox} */
export let browser;
/** @type {import("node:child_process").ChildProcess | undefined} there is one at a time */
let server;
let pageCount = 0;

/** @param {typeof import("./chromium.mjs").Chromium} Driver @param {() => Promise<void>} job
 * @returns {Promise<void>} */
export async function withBrowser(Driver, job) {
  browser = new Driver(join(folder, Driver.name));
  const watchdog = setTimeout(() => browser.process.kill(), 600_000);
  try {
    await browser.start();
    await job();
    await browser.stop();
  } finally {
    clearTimeout(watchdog);
    browser.process.kill();
    await stopServer();
  }
}

/** @param {...string} words the arguments of `varve view` @returns {Promise<void>} */
export async function view(...words) {
  const page = join(folder, `${++pageCount}.html`);
  execFileSync(varve, ["view", ...words, "--quiet", "-o", page], { cwd: folder });
  await browser.open(pathToFileURL(page).href);
}

/** @returns {Promise<void>} */
export async function stopServer() {
  if (server?.exitCode === null && server.signalCode === null) {
    await Promise.all([once(server, "exit"), server.kill()]);
  }
}

/** Starts a program that serves the page, and opens the address that it prints. It is told to stop by itself too.
 * @param {string} program @param {...string} words @returns {Promise<string>} the address */
export async function serve(program, ...words) {
  await stopServer();
  const limit = { [varve]: "--timeout", [example]: "--seconds", [playground]: "--headless" }[program];
  server = spawn(program, [...words, limit, "180"],
    { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
  const [line] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
  const [url] = /http:\/\/127\.0\.0\.1:\S+/.exec(String(line)) ?? assert.fail(`${program} printed no address`);
  await browser.open(url);
  return url;
}

/** Tries again until it passes, since a running world takes its time.
 * @param {() => Promise<unknown>} check @returns {Promise<void>} */
export async function soon(check) {
  for (const end = Date.now() + PATIENCE; ;) {
    try {
      await check();
      return;
    } catch (error) {
      if (!(error instanceof assert.AssertionError) || Date.now() > end) {
        throw error;
      }
    }
  }
}

/** @param {string} selector @param {...string} expected @returns {Promise<void>} */
export function shows(selector, ...expected) {
  return soon(async () => assert.deepEqual(await browser.texts(selector), expected));
}

/** @param {string} selector @param {RegExp} pattern @returns {Promise<void>} */
export function reads(selector, pattern) {
  return soon(async () => assert.match((await browser.texts(selector)).join("\n"), pattern));
}

/** @returns {Promise<void>} */
export async function hasFewElements() {
  assert.ok((await browser.evaluate("document.querySelectorAll('*').length")) < 1000);
}

/** A file's page and a server must find the same in town.varve.
 * @returns {Promise<void>} */
export async function searches() {
  for (const [words, ...found] of [["amount=1000000", "hero"], ["amount=1e6", "hero"], ["y=2.0", "room"],
    ["x=2.5", "door"], ['12" pipe', '12" pipe'], ["C:\\saves", "smith"], ['note="c:\\saves"', "smith"],
      ["quest.stage=2", "hero"],
    ["Journal.quest.stage=1", "smith"], ['"stage: 2"', "hero"], ["uest.stage=2"], ["points = 20", "guard"],
    ["points=10"], ["#42", "#42v0"], ["#42v1"], ["friends=@land", "hero"], ["friends[0]=@land"], ["pair[1]=#1", "hero"],
    ["giver=null", "smith"], ["@smi", "hero"], ["ENEMY health", "guard"], ["1000000", "hero"]]) {
    await browser.type("#search", words);
    await shows("#tree-status", `Found ${found.length} of 458 entities`).catch(() =>
      assert.fail(`the search ${words}`));
    await shows("#tree .name", ...found);
  }
}
