// A bar for each archetype and each sparse component. A file's counts are whole, even where the page leaves
// entities out.

/** @param {Archetype} archetype @returns {number} */
function bytesOf({ count, row_size: rowSize, owned }) {
  return count * rowSize + owned;
}

/** @param {Source} source @param {EntityPanel} entities @returns {Panel} */
function archetypePanel(source, entities) {
  /** @type {Archetypes} */
  let latest = { total: 0, rows: [], tables: 0, bytes: 0, largest: 0 };
  /** @type {(archetype: Archetype) => number} */
  const amount = (archetype) => (place.order === "bytes" ? bytesOf(archetype) : archetype.count);

  /** @type {VirtualList<Archetype>} */
  const list = new VirtualList(byId("chart"), {
    rowHeight: () => (isNarrow() ? 68 : 52),
    load: async (window) => (latest = await source.archetypes(place.order === "bytes", window)),
    draw(archetype) {
      const { count, row_size: rowSize, owned, components, sparse } = archetype;
      const names = printable(components.join(" · ") || "No components") + (sparse ? " (sparse)" : "");
      const sizes = `${counted(count, "entity", "entities")} × ${sized(rowSize)}` +
        `${owned ? ` + ${sized(owned)}` : ""} = ${sized(bytesOf(archetype))}`;
      return element("div", "archetype", withAttributes(element("span", "", names), { title: names }),
        element("span", "amount", sizes), bar(amount(archetype) / latest.largest));
    },
    open: ({ key, components }) =>
      entities.filter(key ? { archetype: String(key) }
        : { query: `include_off "${components[0].replace(/["\\]/g, "\\$&")}"` }),
  });

  for (const order of ["entities", "bytes"]) {
    byId(`by-${order}`).onclick = () => act(() => {
      amend({ order });
      list.rewind();
    });
  }
  return {
    async draw() {
      byId("by-bytes").setAttribute("aria-pressed", String(place.order === "bytes"));
      byId("by-entities").setAttribute("aria-pressed", String(place.order !== "bytes"));
      await list.load();
      const { total, ...parts } = latest.memory ?? {};
      const uses = Object.entries(parts).map(([name, bytes]) => `${name} ${sized(bytes)}`).join(", ");
      update(byId("chart-status"), `${counted(latest.tables, "archetype", "archetypes")} · ${sized(latest.bytes)}`,
        latest.memory ? ` of values · ${sized(total)} allocated: ${uses}` : "");
    },
  };
}
