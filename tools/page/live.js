// The source for a running world: the JSON API of the server that sent the page.

/** @typedef {Record<string, string | number | undefined>} RequestParameters */

const MOST_TOGGLED = 800; // branches; a request has room for no more

/** What a server answered, or with status 0 that it did not. */
class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @implements {Source} */
class LiveSource {
  constructor() {
    /** @type {LiveState} */
    this.state = { title: "varve", moment: 0, entities: 0, editable: false, in_play: false, paused: false, undo: null,
      redo: null };
    /** @type {string | undefined} the frame that `state` is about, or undefined if it is due to be asked for */
    this.stateFrame = undefined;
    /** @type {Map<string, {url: string, answer: any}>} the latest of each route */
    this.kept = new Map();
  }

  /** @param {string} route @param {RequestParameters} parameters @returns {string} */
  url(route, parameters) {
    const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
    return `api/${route}?${given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join("&")}`;
  }

  /** @param {string} url @param {RequestInit} [options] @returns {Promise<any>} */
  async request(url, options) {
    const response = await fetch(url, options).catch(() => {
      throw new Refusal(0, "The game does not answer. If it was started again, open the new address that it reports.");
    });
    const answer = await response.json().catch(() => ({ error: response.statusText }));
    if (!response.ok || answer.error) {
      throw new Refusal(response.status, answer.error);
    }
    return answer;
  }

  /** Asks about the state that is shown.
   * @param {string} route @param {RequestParameters} [parameters] @returns {Promise<any>} */
  ask(route, parameters = {}) {
    return this.request(this.url(route, { frame: this.state.frame, moment: this.state.moment, ...parameters }));
  }

  /** Like `ask`, for an answer that stays the same as long as the state does.
   * @param {string} route @param {RequestParameters} [parameters] @returns {Promise<any>} */
  async askOnce(route, parameters = {}) {
    const url = this.url(route, { moment: this.state.moment, ...parameters });
    if (this.kept.get(route)?.url !== url) {
      this.kept.set(route, { url, answer: await this.ask(route, parameters) });
    }
    return this.kept.get(route)?.answer;
  }

  /** @param {string} route @param {RequestParameters} [parameters] @param {string} [body] @returns {Promise<void>} */
  async post(route, parameters = {}, body = "") {
    this.stateFrame = undefined;
    showMessage("");
    await this.request(this.url(route, parameters), { method: "POST", body });
  }

  /** @returns {Promise<void>} */
  async catchUp() {
    const { frame } = place;
    if (this.stateFrame !== frame) {
      this.state = await this.request(this.url("state", { frame: /^\d+$/.test(frame) ? frame : "" }));
      this.stateFrame = frame;
    }
  }

  /** @returns {boolean} */
  canEdit() {
    return this.state.editable && this.state.frame === undefined;
  }

  entityCount() {
    return this.state.entities;
  }

  /** @type {Source["rows"]} */
  rows({ search, query, archetype, opensAll, toggled }, window, find) {
    return this.askOnce("rows", { search, query, archetype, find, ...window, open: opensAll ? "all" : "",
      toggled: [...toggled].slice(-MOST_TOGGLED).join(",") });
  }

  /** @type {Source["entity"]} */
  entity(id, focus) {
    return this.ask("entity", { entity: id, ...focus }).catch((/** @type {Refusal} */ refusal) =>
      (refusal.status === 404 || refusal.status === 400 ? null : Promise.reject(refusal)));
  }

  /** @type {Source["referrers"]} */
  referrers(id, window) {
    return this.askOnce("referrers", { entity: id, ...window });
  }

  /** @type {Source["resources"]} */
  async resources(focus) {
    return (await this.askOnce("resources", { ...focus })).resources;
  }

  /** @type {Source["archetypes"]} */
  archetypes(byBytes, window) {
    return this.askOnce("archetypes", { order: byBytes ? "bytes" : "", ...window });
  }

  /** @type {Source["changes"]} */
  async changes(filter, window) {
    const answer = await this.askOnce("diff", { ...filter, ...window, from: place.from, to: place.to });
    /** @type {(Identity & FieldAddress & {kind: string, before: string, after: string, skipped: number})[]} */
    const rows = answer.rows;
    return { ...answer, rows: rows.map(({ kind, id, name, component, field, before, after, skipped }) => ({
      kind, id, label: id ? labelOf({ id, name }) : "", place: [component, field].filter(Boolean).join("."),
      before: skipped ? `…${before}` : before, after: skipped ? `…${after}` : after })) };
  }
}
