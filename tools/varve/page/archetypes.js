// A bar for each archetype. The counts are the whole file's, even where the page leaves entities out.

/** @param {World} world @param {EntityPanel} entities @returns {void} */
function setUpChart(world, entities) {
  const { archetypes, types } = world.data;
  let byBytes = false;
  /** @type {(index: number) => number} */
  const amount = (index) => archetypes[index].count * (byBytes ? archetypes[index].rowSize : 1);

  /** @type {VirtualList} */
  const list = new VirtualList(byId("chart"), 52, {
    draw(index) {
      const { count, rowSize, types: members } = archetypes[index];
      const bar = element("div", "bar");
      bar.style.width = `${(100 * amount(index)) / (amount(list.items[0]) || 1)}%`;
      const label = element("span", "", members.map((type) => types[type].name).join(" · ") || "No components");
      label.title = label.textContent ?? "";
      const sizes = `${counted(count, "entity", "entities")} × ${sized(rowSize)} = ${sized(count * rowSize)}`;
      return element("div", "archetype", label, element("span", "amount", sizes), element("div", "track", bar));
    },
    open(index) {
      showTab("entities");
      entities.filter(index);
    },
  });

  /** @param {boolean} bytes @returns {void} */
  function sortBy(bytes) {
    byBytes = bytes;
    byId("by-bytes").setAttribute("aria-pressed", String(bytes));
    byId("by-entities").setAttribute("aria-pressed", String(!bytes));
    list.show([...archetypes.keys()].sort((first, second) => amount(second) - amount(first)));
  }
  byId("by-bytes").addEventListener("click", () => sortBy(true));
  byId("by-entities").addEventListener("click", () => sortBy(false));
  sortBy(false);

  const bytes = archetypes.reduce((sum, { count, rowSize }) => sum + count * rowSize, 0);
  byId("chart-status").textContent = `${counted(archetypes.length, "archetype", "archetypes")} · ${sized(bytes)}`;
}
