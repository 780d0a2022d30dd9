// The changes between two files or two frames, by kind and by search. A row leads to its entity.

/** @returns {boolean} */
function isNarrow() {
  return matchMedia("(max-width: 599px)").matches;
}

/** Both sides, without as much of what they start with as would push their first difference out of sight.
 * @param {Change} change @param {number} room in characters @returns {string[]} */
function fromDifference({ before, after }, room) {
  let shared = 0;
  while (shared < before.length && before[shared] === after[shared]) {
    shared++;
  }
  const skipped = shared > room - 6 ? shared - Math.floor(room / 2) : 0;
  return [before, after].map((side) =>
    printable(skipped > 0 ? `…${side.slice(skipped).replace(/^[\udc00-\udfff]/, "")}` : side));
}

/** @param {Source} source @param {EntityPanel} entities @returns {Panel} */
function differencePanel(source, entities) {
  const live = source instanceof LiveSource ? source : undefined;
  /** @type {Changes} */
  let latest = { total: 0, rows: [], kinds: {} };
  let trouble = "";
  /** @type {Word[]} */
  let words = [];
  let room = 0;

  /** @param {string} className @param {string} text @param {string} [whole] @returns {HTMLElement} */
  function cell(className, text, whole = text) {
    return withAttributes(element("span", className, ...marked(printable(text), words)), { title: printable(whole) });
  }

  /** @type {VirtualList<Change>} */
  const list = new VirtualList(byId("changes"), {
    rowHeight: () => (isNarrow() ? 88 : 30),
    async load(window) {
      words = searchWords(place.words);
      room = Math.floor((isNarrow() ? list.frame.clientWidth - 60 : (list.frame.clientWidth - 190) / 4) / 7.6);
      trouble = "";
      latest = await source.changes({ search: place.words, kind: place.kind }, window).catch((error) => {
        if (!(error instanceof Refusal && error.status >= 400 && error.status < 500)) {
          throw error;
        }
        trouble = printable(error.message);
        return { total: 0, rows: [], kinds: {} };
      });
      return latest;
    },
    draw(change) {
      const { kind, label } = change;
      const [before, after] = fromDifference(change, room);
      const isResource = ["added", "removed", "changed"].includes(kind);
      return element("div", "change", element("span", `badge ${kind}`, kind),
        label ? cell("", label) : cell("count", isResource ? "resource" : "whole file"),
        cell("field", change.place), cell("before", before, change.before), cell("after", after, change.after));
    },
    open({ id, kind }) {
      if (id) {
        entities.filter({ entity: id, ...(live ? { frame: kind === "destroyed" ? place.from : place.to } : {}) });
      }
    },
  });
  list.follow(byId("change-search"));
  const showInputs = [bindInput("change-search", "words", () => list.rewind()),
    bindInput("from", "from", () => list.rewind()), bindInput("to", "to", () => list.rewind())];
  byId("sides").hidden = !live;

  /** @param {[string, number]} entry @returns {HTMLElement} */
  function kindButton([kind, count]) {
    const choose = () => act(() => {
      amend({ kind: place.kind === kind ? "" : kind });
      list.rewind();
    });
    return withAttributes(button("", `${figure(count)} ${kind}`, choose),
      { id: `only-${kind}`, "aria-pressed": place.kind === kind });
  }

  return {
    async draw() {
      if (live && !place.from && document.activeElement !== byId("from")) {
        amend(lastStep(live.state));
      }
      showInputs.forEach((show) => show());
      await list.load();
      const kinds = Object.entries(latest.kinds).filter(([kind, count]) => count > 0 || kind === place.kind);
      const count = kinds.reduce((sum, [, each]) => sum + each, 0);
      update(byId("change-kinds"), ...kinds.map(kindButton));
      const all = counted(count, "difference", "differences");
      const found = count === 0 ? `The ${live ? "frames" : "files"} hold the same`
        : latest.total < count ? `Found ${figure(latest.total)} of ${all}` : all;
      update(byId("changes-status"), trouble || found + (latest.complete === false ? ", before the time ran out" : "") +
        (source instanceof FileSource ? ` · entities matched by ${source.data.comparison?.matchedBy}` : ""));
    },
  };
}
