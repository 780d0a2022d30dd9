// A chart of one number over the frames. Choosing a point of it goes to that frame.

/** @param {string} tag @param {Record<string, string | number>} attributes @returns {SVGElement} */
function shape(tag, attributes) {
  return withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
}

/**
 * @param {Point[]} points by frame; a gap has no value
 * @param {number | undefined} shownFrame
 * @param {(value: number) => string} spell
 * @param {boolean} [isAmount] it is filled in, from zero
 * @returns {HTMLElement}
 */
function frameChart(points, shownFrame, spell, isAmount = false) {
  const values = points.flatMap(([, value]) => (value === null ? [] : [value]));
  if (values.length === 0) {
    return element("p", "hint", "No recorded frame has a number for this.");
  }
  const [oldest, newest] = [points[0][0], points[points.length - 1][0]];
  const [lowest, highest] = [isAmount ? 0 : Math.min(...values), Math.max(...values)];
  /** @type {(frame: number) => string} */
  const x = (frame) => ((1000 * (frame - oldest)) / (newest - oldest || 1)).toFixed(1);
  /** @type {(value: number) => string} */
  const y = (value) => (highest > lowest ? 96 - (92 * (value - lowest)) / (highest - lowest) : 50).toFixed(1);

  // A value holds until the next frame, so the line is made of steps.
  const line = points.map(([frame, value], index) => {
    const isJoined = index > 0 && points[index - 1][1] !== null;
    return (isJoined ? `H${x(frame)}` : "") +
      (value === null ? "" : isJoined ? `V${y(value)}` : `M${x(frame)} ${y(value)}h0`);
  }).join("");
  const picture = shape("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none", role: "img",
    "aria-label": `From ${spell(lowest)} to ${spell(highest)}, in frames ${oldest} to ${newest}` });
  picture.append(shape("path", { class: "area", d: isAmount ? `${line}V100H0Z` : "" }),
    shape("path", { class: "line", d: line }),
    shape("path", { class: "cursor", d: shownFrame === undefined ? "" : `M${x(shownFrame)} 0V100` }));
  picture.onclick = (event) => {
    const { left, width } = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
    act(() => go({ frame: String(Math.round(oldest + ((event.clientX - left) / width) * (newest - oldest))) }));
  };
  return element("div", "plot", element("span", "highest", spell(highest)), element("span", "lowest", spell(lowest)),
    picture, element("span", "oldest", `frame ${figure(oldest)}`), element("span", "newest", figure(newest)));
}
