// The words of a search, and what each matches in a file. A server has the same rules, in
// serialize/inspector/search.c.

/**
 * @typedef {object} Word
 * @property {string} text all of it, in lower case
 * @property {string} path of `path=value`, or ""
 * @property {string} value of that, and otherwise all of it
 * @property {number} number the value as one, or NaN
 * @property {string} id of `#42v3` or `#42`, without the sign; or ""
 */

/** A quote counts only at the start of a word or of its value, and only if it is closed.
 * @param {string} search @returns {Word[]} */
function searchWords(search) {
  const found = search.toLowerCase().match(/(?:"[^"]*")?(?: *= *(?:"[^"]*")?|[^ ])*/g) ?? [];
  return found.map((word) =>
    word.replace(/^"([^"]*)"| *= *(?:"([^"]*)")?/g, (_, whole, value) => whole ?? `=${value ?? ""}`))
    .filter(Boolean).map((text) => {
      const [, path = "", value = text] = /^([^=]+)=(.+)$/.exec(text) ?? /^([^=]+?): (.+)$/.exec(text) ?? [];
      const id = (path ? /^@?#?(\d+v\d+)$|^@?#(\d+)$/ : /^#(\d+(?:v\d+)?)$/).exec(value);
      return { text, path, value, number: value.trim() ? Number(value) : NaN, id: id?.[1] ?? id?.[2] ?? "" };
    });
}

/** @param {Word} word @param {string} id @returns {boolean} */
function namesId(word, id) {
  return word.id !== "" && (id === word.id || id.startsWith(`${word.id}v`));
}

/** Whether a leaf's path ends as the word's does, which may leave indices out.
 * @param {Word} word @param {(string | number)[]} trail from the component's name on @returns {boolean} */
function isAtPath({ path }, trail) {
  let rest = `.${path}`;
  for (let at = trail.length - 1; at >= 0 && rest; at--) {
    const step = trail[at];
    const spelt = typeof step === "number" ? `[${step}]` : `.${step.toLowerCase()}`;
    if (rest.endsWith(spelt)) {
      rest = rest.slice(0, -spelt.length);
    } else if (typeof step === "string") {
      return false;
    }
  }
  return rest === "";
}

/** @param {Word} word @param {string} kind @param {string} text @returns {boolean} */
function isSameNumber({ value, number }, kind, text) {
  if (kind === "f32") {
    return text === value || Math.fround(Number(text)) === Math.fround(number);
  }
  const isExact = kind === "f64" || Number.isSafeInteger(number);
  return text === value || (isExact && Number(text) === number);
}

/** @param {Word} word @param {ValueNode} leaf @param {(string | number)[]} trail @returns {boolean} */
function leafMatches(word, { kind, text = "", target }, trail) {
  const { path, value } = word;
  let isEqual;
  if (kind === "string" || kind === "text") {
    const lower = text.toLowerCase();
    if (word.id && !path ? lower === word.text : lower.includes(word.text)) {
      return true;
    }
    isEqual = lower === value;
  } else if (target) {
    const name = target.name?.toLowerCase() ?? "";
    if (!path) {
      return value.startsWith("@") && name !== "" && name.includes(value.slice(1));
    }
    isEqual = namesId(word, target.id) || name === value.replace(/^@/, "");
  } else if (kind === "bool" || kind === "enum") {
    isEqual = path ? text.toLowerCase() === value : text.toLowerCase().includes(value);
  } else {
    isEqual = isSameNumber(word, kind, text);
  }
  return isEqual && (!path || isAtPath(word, trail));
}
