// Drives the Chromium on PATH, or the one that CHROMIUM names, through its DevTools pipe. It opens only files.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";

export class Browser {
  /** @param {string} profile an empty folder */
  constructor(profile) {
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
    /** @type {string[]} exceptions, console errors, and requests for anything but the page */
    this.problems = [];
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
    if (method === "Runtime.exceptionThrown" || (method === "Log.entryAdded" && params.entry.level === "error") ||
        (method === "Network.requestWillBeSent" && params.request.url !== this.url)) {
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
    await this.send("Emulation.setDeviceMetricsOverride",
      { width: 1280, height: 720, deviceScaleFactor: 1, mobile: false });
  }

  /** @returns {Promise<void>} */
  async stop() {
    this.sessionId = undefined;
    await Promise.all([once(this.process, "exit"), this.send("Browser.close").catch(() => {})]);
  }

  /** @param {string} path @returns {Promise<void>} */
  async open(path) {
    this.url = pathToFileURL(path).href;
    await Promise.all([this.answerTo("Page.loadEventFired"), this.send("Page.navigate", { url: this.url })]);
  }

  /** Evaluates it once the page has been drawn.
   * @param {string} expression @returns {Promise<any>} */
  async evaluate(expression) {
    const drawn = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))";
    const { result, exceptionDetails } = await this.send("Runtime.evaluate",
      { expression: `${drawn}.then(() => ${expression})`, awaitPromise: true, returnByValue: true });
    if (exceptionDetails) {
      throw new Error(`${expression}: ${exceptionDetails.exception.description}`);
    }
    return result.value;
  }

  /** The text of each visible element.
   * @param {string} selector @returns {Promise<string[]>} */
  texts(selector) {
    return this.evaluate(`[...document.querySelectorAll(${JSON.stringify(selector)})]
      .filter((each) => each.offsetParent).map((each) => each.textContent)`);
  }

  /** With the mouse, on the first that has this text.
   * @param {string} selector @param {string} [text] @returns {Promise<void>} */
  async click(selector, text = "") {
    const box = await this.evaluate(`[...document.querySelectorAll(${JSON.stringify(selector)})]
      .find((each) => each.textContent.includes(${JSON.stringify(text)})).getBoundingClientRect().toJSON()`);
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.send("Input.dispatchMouseEvent",
        { type, x: box.x + box.width / 2, y: box.y + box.height / 2, button: "left", clickCount: 1 });
    }
  }

  /** Replaces what an input holds.
   * @param {string} selector @param {string} text @returns {Promise<void>} */
  async type(selector, text) {
    await this.click(selector);
    await this.evaluate("document.activeElement.select()");
    await this.send("Input.insertText", { text });
  }

  /** @param {...string} keys @returns {Promise<void>} */
  async press(...keys) {
    for (const key of keys) {
      await this.send("Input.dispatchKeyEvent", { type: "keyDown", key });
      await this.send("Input.dispatchKeyEvent", { type: "keyUp", key });
    }
  }
}
