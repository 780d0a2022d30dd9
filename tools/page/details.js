// The chosen entity: where it is, its values, and what refers to it. And the resources.

const SHOWN_ANCESTORS = 12;
const SHOWN_CHANGES = 200;
const REFERRERS_PER_PAGE = 25;

class DetailsPane {
  /** @param {Source} source @param {(id: string) => void} reveal */
  constructor(source, reveal) {
    this.source = source;
    this.reveal = reveal;
    this.values = new ValueCards(source, reveal);
    this.shown = "";
    this.firstReferrer = 0;
  }

  /** @returns {Promise<void>} */
  async draw() {
    const pane = byId("details");
    const id = place.entity;
    const isAnother = id !== this.shown;
    if (isAnother) {
      this.values.focus = undefined;
      this.firstReferrer = 0;
    }
    const entity = id ? await this.source.entity(id, this.values.focus) : null;
    if (entity) {
      const components = [...entity.components, ...entity.locals ?? []]
        .filter(({ name }) => name !== NAME_COMPONENT || this.values.live?.canEdit());
      update(pane, this.heading(entity), this.changes(entity), ...await this.values.draw(id, components),
        await this.referrers(id));
    } else {
      update(pane, element("p", "hint",
        id ? `There is no entity #${printable(id)} here. It may have been destroyed.` : "No entity is chosen."));
    }
    this.shown = id;
    if (isAnother) {
      pane.scrollTop = 0;
    }
  }

  /** @param {Identity} entity @returns {HTMLElement} */
  link(entity) {
    return button("link", labelOf(entity), () => this.reveal(entity.id));
  }

  /** @param {EntityDetails} entity @returns {HTMLElement} */
  heading(entity) {
    const { id, ancestors, children, childrenLeftOut } = entity;
    const trail = ancestors.slice(0, SHOWN_ANCESTORS).reverse().flatMap((ancestor) => [this.link(ancestor), " / "]);
    const facts = `${id.includes("v") ? "Handle" : "Number"} ${id} · ${counted(children, "child", "children")}` +
      (childrenLeftOut ? `, of which this page leaves out ${figure(childrenLeftOut)}` : "");
    return element("div", "", element("p", "trail", ancestors.length > SHOWN_ANCESTORS ? "… / " : "", ...trail),
      element("h2", "", labelOf(entity)), element("p", "trail", facts));
  }

  /** @param {EntityDetails} entity @returns {Node | string} */
  changes({ changes = [] }) {
    if (changes.length === 0 || changes[0].kind === "created") {
      return "";
    }
    const title = changes.length > SHOWN_CHANGES
      ? `The first ${SHOWN_CHANGES} of ${figure(changes.length)} differences` : "Differences";
    return card(title, element("dl", "", ...changes.slice(0, SHOWN_CHANGES).map((change) => {
      const [before, after] = fromDifference(change, 120);
      const between = before && after ? " → " : `${before && " "}${change.kind} `;
      const sides = element("span", "", element("span", "before", before), between, element("span", "after", after));
      return element("div", "field-line", element("dt", "", change.place || change.kind), element("dd", "", sides));
    })));
  }

  /** @param {string} id @returns {Promise<Node | string>} */
  async referrers(id) {
    const first = this.firstReferrer;
    const { total, referrers, complete } = await this.source.referrers(id, { first, count: REFERRERS_PER_PAGE });
    /** @type {(label: string, step: number) => Node | string} */
    const turn = (label, step) => (first + step < 0 || first + step >= total ? ""
      : button("tool", label, () => act(() => (this.firstReferrer += step))));
    const title = element("h3", "",
      `Referred to by ${complete === false ? "at least " : ""}${counted(total, "field", "fields")}`);
    return total === 0 && first === 0 ? "" : withAttributes(card(
      element("div", "head", title, turn("‹ earlier", -REFERRERS_PER_PAGE), turn("more ›", REFERRERS_PER_PAGE)),
      element("dl", "", ...referrers.map(({ id: holder, name, component, field }) => element("div", "field-line",
        element("dt", "", holder ? this.link({ id: holder, name })
          : button("link", "resource", () => act(() => go({ tab: "resources" })))),
        element("dd", "", printable(`${component}.${field}`)))))), { id: "referrers" });
  }
}

/** @param {Source} source @param {(id: string) => void} reveal @returns {Panel} */
function resourcePanel(source, reveal) {
  const values = new ValueCards(source, reveal);
  return {
    async draw() {
      const resources = await source.resources(values.focus);
      update(byId("resources"), element("h2", "", resources.length > 0 ? "Resources" : "No resources"),
        ...await values.draw("", resources));
    },
  };
}
