// Drives the Chromium on PATH, or the one that CHROMIUM names, through its DevTools pipe.
import { spawn } from "node:child_process";
import { once } from "node:events";

import { Browser } from "./browser.mjs";

export class Chromium extends Browser {
  /** @param {string} profile an empty folder */
  constructor(profile) {
    super();
    const flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
      "--disable-background-networking", "--disable-component-update", "--disable-sync",
      "--remote-debugging-pipe", `--user-data-dir=${profile}`];
    if (process.getuid?.() === 0) {
      flags.push("--no-sandbox"); // Chromium does not start as root otherwise
    }
    this.process = spawn(process.env.CHROMIUM ?? "chromium", [...flags, "about:blank"],
      { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    this.lastId = 0;
    /** @type {string | undefined} */
    this.sessionId = undefined;
    /** @type {Map<number | string, (message: any) => void>} by a call's id, or an event's name */
    this.waiting = new Map();
    this.url = "";

    let pending = "";
    this.process.stdio[4].setEncoding("utf8").on("data", (/** @type {string} */ text) => {
      const messages = (pending + text).split("\0");
      pending = messages.pop() ?? "";
      messages.forEach((message) => this.receive(JSON.parse(message)));
    });
    this.process.on("exit", () => this.waiting.forEach((answer) => answer({ error: "Chromium has exited" })));
  }

  /** @param {{id?: number, method: string, params: any}} message @returns {void} */
  receive(message) {
    const { id, method, params } = message;
    this.waiting.get(id ?? method)?.(message);
    this.waiting.delete(id ?? method);
    // A refusal by the page's own server is logged as an error too, and is none.
    if (method === "Runtime.exceptionThrown" ||
        (method === "Log.entryAdded" && params.entry.level === "error" && params.entry.source !== "network") ||
        (method === "Network.requestWillBeSent" &&
          ![this.url, "data:", "about:"].some((own) => params.request.url.startsWith(own)))) {
      this.problems.push(JSON.stringify(params));
    }
  }

  /** @param {number | string} key @returns {Promise<any>} */
  answerTo(key) {
    return new Promise((resolve, reject) => this.waiting.set(key, ({ error, result }) =>
      (error ? reject(new Error(JSON.stringify(error))) : resolve(result))));
  }

  /** @param {string} method @param {object} [params] @returns {Promise<any>} */
  send(method, params = {}) {
    const id = ++this.lastId;
    this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`);
    return this.answerTo(id);
  }

  /** @returns {Promise<void>} */
  async start() {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.sessionId = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Runtime", "Log", "Network"]) {
      await this.send(`${domain}.enable`);
    }
  }

  /** @param {number} width @param {number} height @returns {Promise<void>} */
  async resize(width, height) {
    await this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
  }

  /** @returns {Promise<Buffer>} a PNG file */
  async screenshot() {
    await this.evaluate("0");
    return Buffer.from((await this.send("Page.captureScreenshot")).data, "base64");
  }

  /** @returns {Promise<void>} */
  async stop() {
    this.sessionId = undefined;
    await Promise.all([once(this.process, "exit"), this.send("Browser.close").catch(() => {})]);
  }

  /** @param {string} url @returns {Promise<void>} */
  async open(url) {
    for (const each of ["about:blank", url]) { // a change of the fragment alone would load nothing
      this.url = each === url ? url.split("#")[0] : this.url;
      await Promise.all([this.answerTo("Page.loadEventFired"), this.send("Page.navigate", { url: each })]);
    }
  }

  /** @param {string} expression whose value is a promise @returns {Promise<any>} */
  async run(expression) {
    const { result, exceptionDetails } = await this.send("Runtime.evaluate",
      { expression, awaitPromise: true, returnByValue: true });
    if (exceptionDetails) {
      throw new Error(`${expression}: ${exceptionDetails.exception.description}`);
    }
    return result.value;
  }

  /** @param {number} x @param {number} y @returns {Promise<void>} */
  async clickAt(x, y) {
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.send("Input.dispatchMouseEvent", { type, x, y, button: "left", clickCount: 1 });
    }
  }

  /** @param {string} text @returns {Promise<void>} */
  async insert(text) {
    await this.send("Input.insertText", { text });
  }

  /** @param {...string} keys @returns {Promise<void>} */
  async press(...keys) {
    for (const key of keys) {
      const codes = { Enter: 13, End: 35, Home: 36, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };
      const event = { key, windowsVirtualKeyCode: codes[key] };
      await this.send("Input.dispatchKeyEvent",
        { type: "keyDown", ...event, text: key === "Enter" ? "\r" : undefined });
      await this.send("Input.dispatchKeyEvent", { type: "keyUp", ...event });
    }
  }
}
