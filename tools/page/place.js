// The place: what the user is looking at. It is kept in the address, so that Back, a reload and a link all work.
// Whatever may wait for a source goes through one queue, so that quick keys act in the order in which they came.

const NOWHERE = {
  tab: "", entity: "", search: "", query: "", archetype: "",
  component: "", field: "", // what is plotted
  order: "", // of the archetypes
  kind: "", words: "", from: "", to: "", // the differences
  frame: "",
};

/** @typedef {typeof NOWHERE} Place */

/** @type {Place} */
const place = { ...NOWHERE };
let addressTimer = 0;

/** @returns {void} */
function readAddress() {
  clearTimeout(addressTimer);
  const given = new URLSearchParams(location.hash.slice(1));
  for (const name of /** @type {(keyof Place)[]} */ (Object.keys(NOWHERE))) {
    place[name] = given.get(name) ?? "";
  }
}

/** @returns {string} */
function address() {
  return `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`;
}

/** Changes the place, with no new step for Back. Browsers limit how often the address may change.
 * @param {Partial<Place>} changes @returns {void} */
function amend(changes) {
  Object.assign(place, changes);
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", address()), 150);
}

/** Goes to another place, from which Back returns.
 * @param {Partial<Place>} changes @returns {void} */
function go(changes) {
  const left = address();
  clearTimeout(addressTimer);
  history.replaceState(null, "", left);
  Object.assign(place, changes);
  if (address() !== left) {
    history.pushState(null, "", address());
  }
}

const queue = {
  last: Promise.resolve(),
  length: 0,
  /** Draws the place. main.js sets it.
   * @type {() => Promise<void>} */
  draw: async () => {},
};

/** @param {string} text or "" for none @returns {void} */
function showMessage(text) {
  byId("message").hidden = !text;
  byId("message-text").textContent = printable(text);
}

/** Runs a job when those before it are done, and draws the page once there are no more.
 * @param {() => unknown} [job] @returns {Promise<void>} */
function act(job) {
  queue.length++;
  document.body.setAttribute("aria-busy", "true");
  queue.last = queue.last.then(async () => {
    try {
      await job?.();
    } catch (error) {
      showMessage(/** @type {Error} */ (error).message);
    }
    try {
      await (queue.length === 1 ? queue.draw() : undefined);
    } catch (error) {
      reportError(error);
    }
    document.body.setAttribute("aria-busy", String(--queue.length > 0));
  });
  return queue.last;
}

/** Keeps an input and a part of the place in step, and returns what shows the place in the input.
 * @param {string} id @param {keyof Place} name @param {() => void} changed @returns {() => void} */
function bindInput(id, name, changed) {
  const input = inputById(id);
  input.addEventListener("input", () => {
    amend({ [name]: input.value });
    act(changed);
  });
  return () => {
    if (input.value !== place[name]) {
      input.value = place[name];
    }
  };
}
