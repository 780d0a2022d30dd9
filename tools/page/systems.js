// What a running world's frames cost: its systems in time, and its snapshots in bytes.

/** @param {number} seconds @returns {string} */
function timed(seconds) {
  return seconds < 1e-3 ? `${(seconds * 1e6).toFixed(seconds < 1e-5 ? 1 : 0)} µs` : `${(seconds * 1e3).toFixed(2)} ms`;
}

/** @param {(Node | string)[]} name @param {string} amount @param {number} part @param {string} [note]
 * @returns {HTMLElement} */
function measureLine(name, amount, part, note = "") {
  return element("div", "measure", element("span", "what", ...name), element("span", "amount", amount), bar(part),
    note && element("span", "count", note));
}

/** @param {SystemInfo} system @param {number} longest @returns {HTMLElement} */
function systemLine(system, longest) {
  const marks = /** @type {const} */ (["exclusive", "off", "done"]).filter((mark) => system[mark]);
  const uses = /** @type {const} */ (["reads", "writes", "receives", "sends"]).filter((use) => system[use].length > 0)
    .map((use) => `${use} ${[...new Set(system[use])].join(", ")}`);
  return measureLine([printable(system.name), ...marks.map((mark) => element("span", "badge", mark))],
    `${timed(system.seconds)} · at most ${timed(system.most_seconds)}`, system.seconds / longest,
    printable(uses.join(" · ")));
}

/** The runs of neighbours that are in one group.
 * @template Item @param {Item[]} items @param {(item: Item) => string} groupOf @returns {Item[][]} */
function runsOf(items, groupOf) {
  /** @type {Item[][]} */
  const runs = [];
  items.forEach((item, index) =>
    (index > 0 && groupOf(item) === groupOf(items[index - 1]) ? runs[runs.length - 1].push(item) : runs.push([item])));
  return runs;
}

/** @param {SystemInfo} system @returns {string} */
function phaseTitle({ phase, fixed, local }) {
  return printable(phase) + (fixed ? " (fixed step)" : "") + (local ? " (local)" : "");
}

/** @param {LiveSource} live @returns {Panel} */
function systemPanel(live) {
  return {
    async draw() {
      /** @type {{workers: number, systems: SystemInfo[], zones: (Timed & {counter: number})[]}} */
      const { workers, systems, zones } = await live.ask("systems");
      const longest = [...systems, ...zones].reduce((most, { seconds }) => Math.max(most, seconds), 0);
      const phases = runsOf(systems, phaseTitle).map((phase) => card(phaseTitle(phase[0]),
        ...runsOf(phase, ({ stage }) => String(stage)).flatMap((stage) => [
          ...runsOf(stage, ({ wave }) => String(wave)).map((wave) =>
            element("div", "wave", ...wave.map((system) => systemLine(system, longest)))),
          element("p", "barrier", "commands and events take effect")])));
      const others = zones.map(({ name, seconds, counter }) => measureLine([printable(name)],
        [seconds > 0 && timed(seconds), counter !== 0 && figure(counter)].filter(Boolean).join(" · "),
        seconds / longest));
      const sum = systems.reduce((all, { seconds }) => all + seconds, 0);
      const summary = `${counted(systems.length, "system takes", "systems take")} ${timed(sum)} a frame on ` +
        `${counted(workers, "thread", "threads")}, in the latest frames. Those in one bracket may run side by side.`;
      update(byId("systems"), element("h2", "", systems.length > 0 ? "The schedule" : "No systems"),
        element("p", "hint", systems.length > 0 ? summary : ""),
        ...phases, others.length > 0 ? card("Zones and counters", element("div", "wave", ...others)) : "");
    },
  };
}

/** @param {LiveSource} live @returns {Panel} */
function costPanel(live) {
  return {
    async draw() {
      /** @type {{points: Point[], frame?: number, bytes: number, whole: number, index: number,
       *          components: {name: string, bytes: number}[]}} */
      const { points, frame, bytes, whole, index, components } = await live.ask("costs");
      /** @type {Node} */
      let causes = element("p", "hint", "This frame has none before it to compare with.");
      if (frame !== undefined) {
        const named = components.reduce((sum, each) => sum + each.bytes, index);
        const shares = [...components.sort((first, second) => second.bytes - first.bytes),
          { name: "(handles and hierarchy)", bytes: index }, { name: "(bookkeeping)", bytes: bytes - named }];
        const lines = shares.filter((each) => each.bytes > 0)
          .map((each) => measureLine([printable(each.name)], sized(each.bytes), each.bytes / bytes));
        causes = card(`Frame ${figure(frame)} added ${sized(bytes)}, to a world of ${sized(whole)}`,
          element("div", "wave", ...lines));
      }
      update(byId("snapshots"), element("h2", "", "What each frame's snapshot cost"),
        element("p", "hint",
          "The bytes that it does not share with the frame before. Choose a frame to see its causes."),
        element("div", "card", frameChart(points, live.state.frame, sized, true)), causes);
    },
  };
}
