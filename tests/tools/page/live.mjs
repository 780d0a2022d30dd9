// The page on a server: the running example, and `varve inspect`.
import assert from "node:assert/strict";

import { browser, hasFewElements, programs, reads, searches, serve, shows, soon, stopServer } from "./harness.mjs";

/** @param {string} label @returns {string} */
const control = (label) => `#details [aria-label="${label}"]`;

/** @param {string} label @returns {Promise<string>} */
const valueOf = (label) => browser.evaluate(`document.querySelector('${control(label)}').value`);

/** @returns {Promise<number>} */
const frame = async () => Number((await browser.texts("#frame"))[0].replace(/\D/g, ""));

/** @param {string} url @param {string} route @returns {Promise<any>} */
const ask = async (url, route) => (await fetch(`${url}api/${route}`)).json();

/** @param {number} frames to let run first @param {...string} words @returns {Promise<string>} */
async function openPetrel(frames, ...words) {
  const url = await serve(programs.example, ...words);
  await shows("#title", "Harbour");
  await browser.click("#tree .row", "Petrel");
  await soon(async () => assert.ok((await frame()) > frames));
  return url;
}

/** @returns {Promise<void>} */
async function pause() {
  await browser.click("#pause");
  await shows("#pause", "Resume");
}

/** @type {Record<string, () => Promise<void>>} */
export const liveTests = {
  async "values move, queries filter, and references lead both ways"() {
    await openPetrel(0);
    await shows("#details h3", "Cargo", "Hull", "Position", "Sails", "Ship", "varve.Name", "Sprite (local)");
    const x = await valueOf("Position.x");
    await soon(async () => assert.notEqual(await valueOf("Position.x"), x));
    await pause();
    await browser.type("#query", "Position, !Ship");
    await shows("#tree .name", "Northquay", "Saltmarsh", "Ironhead", "Lantern Bay");
    await browser.type("#query", "Position,, Ship");
    await reads("#tree-status", /^cannot read a query: column 10/);
    await browser.type("#query", "Shipp");
    await reads("#tree-status", /nothing has Shipp/);
    await browser.type("#query", "Hull");
    await browser.type("#search", "tern");
    await shows("#details h2", "Tern");
    const [port] = await browser.texts("#details [data-key=bound_for] .link");
    await browser.click("#details [data-key=bound_for] .link");
    await shows("#tree [aria-selected=true] .name", port.slice(1));
    await reads("#referrers .field-line", /TernShip\.bound_for/);
    await browser.evaluate("history.back()");
    await shows("#tree .name", "Tern");
  },

  async "each kind of control edits its field, and is undone"() {
    const url = await openPetrel(0);
    await pause();
    const ship = async () => (await ask(url, "entity?entity=9v0")).components
      .find(({ name }) => name === "Ship").parts.map(({ text }) => text);
    const before = await ship();
    await browser.type(control("Ship.speed"), "31");
    await browser.press("Enter");
    await reads("#message", /Ship\.speed goes from 0 to 30/);
    await browser.type(control("Ship.speed"), "fast");
    await browser.press("Enter");
    await reads("#message", /Ship\.speed.*fast/);
    await browser.type(control("Ship.speed"), "2.5");
    await browser.press("Enter");
    await browser.evaluate(`document.querySelector('${control("Ship.duty")}').focus()`);
    await browser.press("End");
    await browser.click("#details label", "Powder");
    await browser.click(control("Ship.is_insured"));
    await browser.type(control("Ship.bound_for"), "#1v0");
    await browser.press("Enter");
    await soon(async () => assert.deepEqual(await ship(), ["2.5", "LaidUp", "Spirits|Powder", "true", "1v0"]));
    await browser.click(`${control("Ship.speed")}[type=range]`, "", 0.99);
    await soon(async () => assert.equal((await ship())[0], "30"));
    await browser.click(control("Sails is on"));
    await reads("#details h3", /Sails \(off\)/);
    await browser.type(control("varve.Name.text"), '<b>"Storm"\\</b>');
    await browser.press("Enter");
    await shows("#tree [aria-selected=true] .name", '<b>"Storm"\\</b>');
    for (let step = 0; step < 8; step++) {
      await browser.click("#undo");
    }
    await shows("#undo:disabled", "Undo");
    await shows("#details h2", "Petrel");
    assert.deepEqual(await ship(), before);
    await browser.click("#redo");
    await soon(async () => assert.equal(await valueOf("Ship.speed"), "2.5"));
  },

  async "the timeline pauses, steps, scrubs, plots, compares and finds the last change"() {
    const url = await openPetrel(125);
    await pause();
    const paused = await frame();
    await browser.click("#forward");
    await shows("#frame", `Frame ${paused + 1}`);
    await browser.click("#back");
    await reads("#facts", new RegExp(`paused · as in frame ${paused}$`));
    await shows("#details input");
    await browser.click("#scrub", "", 0.001);
    await shows("#details [data-key=points] dd", "100");
    assert.ok((await frame()) < 27);
    await browser.click("#details [data-key=points] .change-tool");
    await reads("#message", /Hull\.points has no earlier change/);
    assert.equal((await ask(url, "state")).timeline.newest, paused + 1);

    // A storm hits this ship in frame 27, and in every 90th after.
    await browser.click("#present");
    await browser.click("#details [data-key=points] .plot-tool");
    await shows("#details .highest", "100");
    const last = paused + 1 - ((paused + 1 - 27) % 90);
    for (const expected of [last, last - 90]) {
      await browser.click("#details [data-key=points] .change-tool");
      await shows("#frame", `Frame ${expected}`);
    }
    await browser.click("#compare");
    await browser.type("#change-search", "hull");
    await reads("#changes .row", /^changedPetrelHull\.points\d+$/);
    await browser.type("#from", "100000");
    await shows("#changes-status", "frame 100000 is not in the history");
    await browser.click("#pause");
    await soon(async () => assert.ok((await frame()) > paused + 5));
  },

  async "systems, memory and the costs of snapshots show"() {
    await openPetrel(5);
    await browser.click("#systems-tab");
    await shows("#systems :is(h3, .what)", "input", "blow", "update", "sail", "wear", "dockexclusive");
    await reads("#systems .wave", /sail[\d.]+ [µm]s.*writes Position.*wear/);
    await browser.click("#archetypes-tab");
    await reads("#chart .row", /Cargo · Hull · Position · Sails · Ship · varve\.Name12 entities/);
    await browser.click("#chart .row", "Port");
    await shows("#tree-status", "Found 4 of 19 entities");
    await browser.click("#resources-tab");
    await reads("#resources h3", /Weather/);
    await browser.click("#snapshots-tab");
    await reads("#snapshots .what", /Weather/);
    await browser.click("#snapshots svg", "", 0.9);
    await reads("#snapshots h3", new RegExp(`^Frame ${await frame()} added`));
  },

  async "a read-only game runs on while the page holds a frame, and its end is noticed"() {
    const url = await openPetrel(5, "--read-only");
    await shows("#details input, #undo");
    await pause();
    const held = await frame();
    await soon(async () => assert.ok((await ask(url, "state")).timeline.newest > held + 20));
    assert.equal(await frame(), held);
    await stopServer();
    await reads("#trouble", /The game does not answer/);
  },

  async "a million entities take few elements and few bytes"() {
    await serve(programs.example, "--fish", "1000000");
    await shows("#tree-status", "1,000,019 entities");
    await browser.click("#tree .row");
    await browser.press("End");
    await shows("#details h2", "#1000019v0");
    await hasFewElements();
    await browser.type("#search", "shoal=12345");
    await shows("#tree-status", "Found 50 of 1,000,019 entities");
    const sizes = await browser.evaluate(
      "performance.getEntriesByType('resource').map((each) => each.decodedBodySize)");
    assert.ok(sizes.length > 0 && Math.max(...sizes) < 20_000);
  },

  async "the playground is paused, stepped and rewound"() {
    const url = await serve(programs.playground, "--history", "64");
    await shows("#tree .name", "lake", "water", "sediment");
    await browser.type("#search", "#1000");
    await reads("#details h3", /Grain\nPosition/);
    await soon(async () => assert.ok((await frame()) > 3));
    await pause();
    const [paused, y] = [await frame(), await valueOf("Position.y")];
    await browser.click("#forward");
    await shows("#frame", `Frame ${paused + 1}`);
    assert.notEqual(await valueOf("Position.y"), y);
    await browser.click("#back");
    await browser.click("#rewind");
    await shows("#rewind:disabled", "Rewind");
    assert.deepEqual([(await ask(url, "state")).timeline.present, await valueOf("Position.y")], [paused, y]);
    await browser.click("#snapshots-tab");
    await reads("#snapshots .what", /^Position\n/);
  },

  async "varve inspect serves a save, and searches as its page does"() {
    await serve(programs.varve, "inspect", "--quiet", "town.varve");
    await shows(".heading > *", "town.varve", "458 entities · read-only");
    await shows("#timeline");
    await searches();
    await browser.type("#search", "land");
    await browser.type("#details .index", "1999999");
    await browser.press("Enter");
    await shows("#details .card:nth-child(2) .field-line:last-child dt", "items[1999999]");
    await browser.click("#archetypes-tab");
    await browser.click("#by-bytes");
    await reads("#chart .row", /^Map.* = 2\.0 MB\n/);
  },

  async "strings from a server stay text"() {
    await serve(programs.varve, "inspect", "--quiet", "awkward.varve");
    await shows("#tree .name", "</script><script>window.ran = true</script>",
      '<img src=x onerror="window.ran = true">', "<!--<script>", "caf\\xe9 \\xff\\xc0\\xaf",
      "\\x1b[2J\\x07\\x0d\\n\\x7f\\u009b", "__proto__", "a\\u202eb", "/*DATA*/ %s%n \\ 日本");
    await browser.click("#tree .row", "<img");
    await shows("#details h3", "<b>Tag</b>\\x1b[31m", "Bag", "Position");
    await browser.click("#archetypes-tab");
    assert.deepEqual(await browser.evaluate(
      "['ran' in window, document.scripts.length, document.querySelectorAll('img, b').length]"), [false, 2, 0]);
  },
};
