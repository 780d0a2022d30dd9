// Drives the Firefox that FIREFOX names, or firefox-esr, through Marionette: JSON on a loopback socket, with the
// length of each message before it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { Browser } from "./browser.mjs";

// Any free port, and nothing of its own from the network.
const PREFERENCES = { "marionette.port": 0, "network.dns.disabled": true,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false, "datareporting.policy.dataSubmissionEnabled": false };
const KEYS = { Enter: "\ue006", End: "\ue010", Home: "\ue011", ArrowLeft: "\ue012", ArrowUp: "\ue013",
  ArrowRight: "\ue014", ArrowDown: "\ue015" };

export class Firefox extends Browser {
  /** @param {string} profile a folder to make */
  constructor(profile) {
    super();
    mkdirSync(profile);
    writeFileSync(join(profile, "user.js"),
      Object.entries(PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});\n`).join(""));
    this.portFile = join(profile, "MarionetteActivePort");
    this.process = spawn(process.env.FIREFOX ?? "firefox-esr",
      ["--headless", "--marionette", "--no-remote", "--profile", profile],
      { stdio: "ignore", env: { ...process.env, HOME: profile } });
    this.lastId = 0;
    /** @type {Map<number, (error: any, result?: any) => void>} by a call's id */
    this.waiting = new Map();
    this.process.on("exit", () => this.waiting.forEach((answer) => answer("Firefox has exited")));
  }

  /** @param {string} command @param {object} [parameters] @returns {Promise<any>} */
  send(command, parameters = {}) {
    const message = JSON.stringify([0, ++this.lastId, command, parameters]);
    this.socket.write(`${Buffer.byteLength(message)}:${message}`);
    return new Promise((resolve, reject) => this.waiting.set(this.lastId, (error, result) =>
      (error ? reject(new Error(`${command}: ${error.message ?? error}`)) : resolve(result?.value))));
  }

  /** @returns {Promise<void>} */
  async start() {
    const readPort = () => (existsSync(this.portFile) ? Number(readFileSync(this.portFile, "utf8")) : 0);
    while (!readPort() && this.process.exitCode === null && this.process.signalCode === null) {
      await sleep(100);
    }
    this.socket = connect(readPort(), "127.0.0.1").setNoDelay();
    let pending = Buffer.alloc(0);
    this.socket.on("data", (bytes) => {
      pending = Buffer.concat([pending, bytes]);
      for (let colon; (colon = pending.indexOf(":")) > 0;) {
        const end = colon + 1 + Number(pending.subarray(0, colon));
        if (end > pending.length) {
          return;
        }
        const message = JSON.parse(pending.subarray(colon + 1, end).toString());
        pending = pending.subarray(end);
        this.waiting.get(message[1])?.(message[2], message[3]);
        this.waiting.delete(message[1]);
      }
    });
    await once(this.socket, "data"); // its greeting
    await this.send("WebDriver:NewSession");
    await this.send("WebDriver:SetTimeouts", { script: 120_000 });
  }

  /** @returns {Promise<void>} */
  async stop() {
    this.socket.on("error", () => {});
    await Promise.all([once(this.process, "exit"), this.send("Marionette:Quit").catch(() => {})]);
  }

  /** Firefox has a least width of window, of about 500 pixels.
   * @param {number} width @param {number} height @returns {Promise<void>} */
  async resize(width, height) {
    this.borders ??= await this.run("Promise.resolve(outerHeight - innerHeight)");
    await this.send("WebDriver:SetWindowRect", { width, height: height + this.borders });
  }

  /** @returns {Promise<Buffer>} a PNG file */
  async screenshot() {
    await this.evaluate("0");
    return Buffer.from(await this.send("WebDriver:TakeScreenshot", { full: false }), "base64");
  }

  /** @param {string} url @returns {Promise<void>} */
  async open(url) {
    await this.send("WebDriver:Navigate", { url: "about:blank" });
    await this.send("WebDriver:Navigate", { url });
    await this.run(`Promise.resolve(addEventListener("error",
      ({ message }) => (document.documentElement.dataset.problem = message)))`);
  }

  /** @param {string} expression whose value is a promise @returns {Promise<any>} */
  async run(expression) {
    const [value, problem] = await this.send("WebDriver:ExecuteScript", { args: [],
      script: `return (${expression}).then((value) => [value, document.documentElement.dataset.problem]);` });
    this.problems.push(...(problem ? [problem] : []));
    return value;
  }

  /** @param {number} x @param {number} y @returns {Promise<void>} */
  async clickAt(x, y) {
    await this.send("WebDriver:PerformActions", { actions: [{ type: "pointer", id: "mouse",
      actions: [{ type: "pointerMove", x, y }, { type: "pointerDown", button: 0 },
        { type: "pointerUp", button: 0 }] }] });
    await this.send("WebDriver:ReleaseActions"); // so that the next is no double click
  }

  /** @param {string} text @returns {Promise<void>} */
  async insert(text) {
    await this.run(`Promise.resolve(document.execCommand("insertText", false, ${JSON.stringify(text)}))`);
  }

  /** @param {...string} keys @returns {Promise<void>} */
  async press(...keys) {
    await this.send("WebDriver:PerformActions", { actions: [{ type: "key", id: "keys",
      actions: keys.flatMap((key) => ["keyDown", "keyUp"].map((type) => ({ type, value: KEYS[key] ?? key }))) }] });
  }
}
