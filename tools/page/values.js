// A card for each component, with a line for each leaf: its value or a control for it, and its way into the past.

/** @param {ValueNode} leaf @returns {string} */
function leafText({ kind, text = "", target, cut }) {
  if (target) {
    return `@${labelOf(target)}${target.dead ? " (dead)" : ""}`;
  }
  if (kind === "string" || kind === "text") {
    return `"${printable(text)}${cut ? "…" : ""}"`;
  }
  const hasExponent = kind[0] === "f" && /\de/.test(text);
  return hasExponent ? String(Number(text)) : printable(text) + (cut ? " …" : "");
}

/** A string in the notation that the API reads.
 * @param {string} text @returns {string} */
function quoted(text) {
  return `"${text.replace(/\ufdd0(..)|["\\]|[\0-\x1f\x7f]/g, (letter, byte) => {
    const isPlain = letter === '"' || letter === "\\";
    return isPlain ? `\\${letter}` : `\\x${byte ?? letter.charCodeAt(0).toString(16).padStart(2, "0")}`;
  })}"`;
}

/** @param {string} tag @param {Record<string, string | number | undefined>} attributes
 * @param {{value?: string, checked?: boolean}} state @param {(control: HTMLInputElement) => void} changed
 * @param {...Node} options @returns {HTMLElement} */
function control(tag, attributes, state, changed, ...options) {
  const made = Object.assign(withAttributes(element(tag, "", ...options),
    { ...attributes, "data-key": attributes.type }), state);
  made.onchange = (event) => {
    heldControl = null;
    changed(/** @type {HTMLInputElement} */ (event.currentTarget));
  };
  return made;
}

/** @param {ValueNode} leaf @param {string} label @param {(text: string) => void} set @returns {(Node | string)[]} */
function numberControls(leaf, label, set) {
  const [min, max] = [leaf.min ?? -Infinity, leaf.max ?? Infinity];
  const value = leafText(leaf);
  /** @type {(input: HTMLInputElement) => void} */
  const changed = (input) => {
    if (Number(input.value) < min || Number(input.value) > max) {
      act(() => showMessage(`${label} goes from ${min} to ${max}, so it cannot be ${input.value}.`));
    } else {
      set(input.value);
    }
  };
  const slider = { type: "range", "aria-label": label, min, max, step: leaf.kind[0] === "f" ? (max - min) / 1000 : 1 };
  return [control("input", { type: "text", class: "number", "aria-label": label, spellcheck: "false" }, { value },
    changed),
    Number.isFinite(max - min) ? control("input", slider, { value }, changed) : ""];
}

/** @param {ValueNode} leaf @param {string} label @param {(text: string) => void} set @returns {(Node | string)[]} */
function enumControls({ text = "", choices = [], bits = "0", bit_flags: areFlags }, label, set) {
  if (areFlags) {
    return choices.filter((choice) => choice.bits !== "0").map((choice) => {
      const [all, own] = [BigInt(bits), BigInt(choice.bits)];
      return element("label", "", control("input", { type: "checkbox" }, { checked: (all & own) === own },
        ({ checked }) => set(String(checked ? all | own : all & ~own))), printable(choice.name));
    });
  }
  const names = new Set([...choices.map(({ name }) => name), text]);
  return [control("select", { "aria-label": label }, { value: text }, ({ value }) => set(value),
    ...[...names].map((name) => new Option(printable(name), name)))];
}

/** The controls that fit a leaf's kind and hints.
 * @param {ValueNode} leaf @param {string} label @param {(text: string) => void} set @returns {(Node | string)[]} */
function leafControls(leaf, label, set) {
  const { kind, text = "" } = leaf;
  const plain = { type: "text", "aria-label": label, spellcheck: "false" };
  if (kind === "bool") {
    return [control("input", { type: "checkbox", "aria-label": label }, { checked: text === "true" },
      ({ checked }) => set(String(checked)))];
  }
  if (kind === "string" || kind === "text") {
    return [control(/[\r\n]/.test(text) ? "textarea" : "input", plain, { value: text }, ({ value }) =>
      set(quoted(value)))];
  }
  if (kind === "entity" || (kind === "enum" && !leaf.choices)) {
    return [control("input", { ...plain, class: "number" }, { value: text },
      ({ value }) => set(value.replace(/^@?#/, "").trim() || "null"))];
  }
  return kind === "enum" ? enumControls(leaf, label, set) : numberControls(leaf, label, set);
}

class ValueCards {
  /** @param {Source} source @param {(id: string) => void} reveal */
  constructor(source, reveal) {
    this.live = source instanceof LiveSource ? source : undefined;
    this.reveal = reveal;
    /** @type {FieldAddress | undefined} the item that a long list was turned to */
    this.focus = undefined;
    this.entity = ""; // whose values are being drawn; "" for the resources
    /** @type {Point[] | undefined} */
    this.points = undefined;
  }

  /** @param {string} entity @param {ComponentNode[]} components @returns {Promise<HTMLElement[]>} */
  async draw(entity, components) {
    const { component, field } = place;
    const isPlotted = this.live?.state.timeline && components.some(({ name }) => name === component);
    this.points = isPlotted ? (await this.live?.ask("plot", { entity, component, field })).points : undefined;
    this.entity = entity;
    return components.map((node) => {
      const lines = this.lines(node, "", node);
      const title = element("h3", "",
        printable(node.name) + (node.off ? " (off)" : "") + (node.local ? " (local)" : ""));
      const head = element("div", "head", node.toggle && this.canEdit(node) ? this.drawSwitch(node) : "", title,
        this.tools(node, "", node));
      return withAttributes(card(head, lines.length > 0 ? element("dl", "", ...lines) : ""),
        { "data-key": `${entity} ${node.name}` });
    });
  }

  /** @param {ComponentNode} component @returns {boolean} */
  canEdit(component) {
    return Boolean(this.live?.canEdit()) && component.kind !== "bytes";
  }

  /** @param {ComponentNode} component @returns {Node | string} */
  drawSwitch({ name, off }) {
    const { entity } = this;
    return entity && control("input", { type: "checkbox", "aria-label": `${printable(name)} is on` }, { checked: !off },
      ({ checked }) => act(() => this.live?.post("toggle", { entity, component: name }, checked ? "on" : "off")));
  }

  /** @param {ComponentNode} component @param {string} field @param {ValueNode} node @returns {HTMLElement[]} */
  lines(component, field, node) {
    const parts = (node.parts ?? []).flatMap((part, index) => this.lines(component,
      node.kind === "struct" ? `${field}${field && "."}${part.name}` : `${field}[${(node.first ?? 0) + index}]`,
      { description: node.description, ...part }));
    if (node.kind === "struct") {
      return parts;
    }
    const name = withAttributes(element("dt", "", printable(field) || counted(node.count ?? 0, "byte", "bytes")),
      { title: node.description && printable(node.description) });
    const value = node.parts ? this.pager(component, field, node) : this.value(component, field, node);
    const line = withAttributes(element("div", "field-line", name, element("dd", "", ...value),
      field && this.tools(component, field, node)), { "data-key": field });
    if (this.points && place.component === component.name && place.field === field) {
      line.append(frameChart(this.points, this.live?.state.frame, (number) => String(Number(number.toPrecision(7)))));
    }
    return [line, ...parts];
  }

  /** @param {ComponentNode} component @param {string} field @param {ValueNode} leaf @returns {(Node | string)[]} */
  value(component, field, leaf) {
    const { entity } = this;
    const { target, unit } = leaf;
    const link = target && !target.dead ? button("link", leafText(leaf), () => this.reveal(target.id)) : "";
    const suffix = unit ? element("span", "unit", printable(unit)) : "";
    if (!this.canEdit(component) || leaf.cut) {
      return [link || element("span", "", leafText(leaf)), suffix];
    }
    const [first, ...rest] = leafControls(leaf, printable(`${component.name}.${field}`),
      (text) => act(() => this.live?.post("set", { entity, component: component.name, field }, text)));
    return [first ?? leafText(leaf), suffix, ...rest, link || (target ? "(dead)" : "")];
  }

  /** @param {ComponentNode} component @param {string} field @param {ValueNode} list @returns {(Node | string)[]} */
  pager(component, field, { count = 0, first = 0, parts = [], cut }) {
    const size = element("span", "count", counted(count, "item", "items") +
      (cut ? `, of which this page holds ${figure(first + parts.length)}` : ""));
    /** @type {(index: number) => unknown} */
    const turnTo = (index) => act(() =>
      (this.focus = { component: component.name, field: `${field}[${Math.max(0, Math.floor(index) || 0)}]` }));
    return count <= ITEMS_PER_PAGE ? [size] : [size,
      button("tool", "‹", () => turnTo(first - ITEMS_PER_PAGE), "Earlier items"),
      control("input", { type: "text", class: "index", "aria-label": "Go to this item" }, { value: String(first) },
        ({ value }) => turnTo(Number(value))),
      button("tool", "›", () => turnTo(first + ITEMS_PER_PAGE), "Later items")];
  }

  /** @param {ComponentNode} component @param {string} field @param {ValueNode} node @returns {Node | string} */
  tools(component, field, node) {
    const { live, entity } = this;
    if (!live?.state.timeline || component.local) {
      return "";
    }
    const address = { component: component.name, field };
    const label = printable(field ? `${component.name}.${field}` : component.name);
    const isPlotted = place.component === component.name && place.field === field;
    const canPlot = field !== "" && !["string", "text", "entity"].includes(node.kind);
    const plot = button("tool plot-tool", "plot", () =>
      act(() => amend(isPlotted ? { component: "", field: "" } : address)),
      `Plot ${label} over time`);
    return element("span", "tools", canPlot ? withAttributes(plot, { "aria-pressed": isPlotted }) : "",
      button("tool change-tool", "last change", () => act(() => goToChange(live, { entity, ...address }, label)),
        `Go to the frame at which ${label} last changed`));
  }
}
