// The changes from the first file to the second, by kind and by search. A row leads to its entity.

/** @param {Comparison} comparison @param {EntityPanel} entities @returns {void} */
function setUpDifferences({ changes, matchedBy }, entities) {
  const input = /** @type {HTMLInputElement} */ (byId("change-search"));
  let chosenKind = "";
  /** @type {string[]} */
  let words = [];
  /** @type {string[] | undefined} */
  let searchTexts;

  /** @param {string} className @param {string} text @returns {HTMLElement} */
  function cell(className, text) {
    const made = element("span", className, ...marked(text, words));
    made.title = text;
    return made;
  }

  const list = new VirtualList(byId("changes"), 30, {
    draw(index) {
      const [kind, , path, place, before, after] = changes[index];
      const isResource = !path && ["added", "removed", "changed"].includes(kind);
      return element("div", "change", element("span", `badge ${kind}`, kind),
        path ? cell("", path) : cell("count", isResource ? "resource" : "whole file"),
        cell("field", place), cell("before", before), cell("after", after));
    },
    open(index) {
      if (changes[index][1] !== NONE) {
        entities.reveal(changes[index][1]);
      }
    },
  });

  /** @returns {void} */
  function refresh() {
    words = searchWords(input);
    if (words.length > 0) {
      searchTexts ??= changes.map(([kind, , ...texts]) => [kind, ...texts].join("\n").toLowerCase());
    }
    list.show([...changes.keys()].filter((index) =>
      (!chosenKind || changes[index][0] === chosenKind) && words.every((word) => searchTexts?.[index].includes(word))));
    const total = counted(changes.length, "difference", "differences");
    const found = list.items.length < changes.length ? `Found ${figure(list.items.length)} of ${total}` : total;
    byId("changes-status").textContent =
      `${changes.length > 0 ? found : "The files hold the same"} · entities matched by ${matchedBy}`;
  }

  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const [kind] of changes) {
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  for (const [kind, count] of counts) {
    const choice = button("", `${figure(count)} ${kind}`, () => {
      chosenKind = chosenKind === kind ? "" : kind;
      for (const each of byId("change-kinds").querySelectorAll("button")) {
        each.setAttribute("aria-pressed", String(each === choice && chosenKind !== ""));
      }
      refresh();
    });
    choice.id = `only-${kind}`;
    byId("change-kinds").append(choice);
  }
  input.addEventListener("input", refresh);
  refresh();
}
