// The bar under a running world. Looking at a past frame reads its snapshot, and leaves the game alone. Only
// pausing, stepping and rewinding touch the game, and only if it allows edits.

/** The sides that show what the frame on view changed.
 * @param {LiveState} state @returns {Partial<Place>} */
function lastStep({ timeline, frame, previous }) {
  const to = frame ?? timeline?.present ?? 0;
  return { from: String(previous ?? Math.max(timeline?.oldest ?? 0, to - 1)), to: String(to) };
}

/** From a frame at which the field changed, it goes on to the change before.
 * @param {LiveSource} live @param {RequestParameters} address @param {string} label @returns {Promise<void>} */
async function goToChange(live, address, label) {
  /** @type {{frame?: number, previous?: number}} */
  let change = await live.ask("change", address);
  if (change.previous !== undefined && change.frame !== undefined && change.frame === live.state.frame) {
    change = await live.ask("change", { ...address, frame: change.previous });
  }
  if (change.previous === undefined) {
    showMessage(`${label} has no earlier change: ` +
      `it is the same back to frame ${figure(change.frame ?? 0)}, the oldest that is kept.`);
  } else if (change.frame === undefined) {
    showMessage(`${label} has changed since frame ${figure(change.previous)} was recorded.`);
  } else {
    showMessage("");
    go({ frame: String(change.frame) });
  }
}

/** @param {LiveSource} live @returns {Panel} */
function timelineBar(live) {
  const slider = inputById("scrub");
  /** @type {(frame: number | undefined) => void} */
  const show = (frame) => amend({ frame: frame === undefined ? "" : String(Math.max(0, frame)) });
  /** @type {(id: string, job: (state: LiveState) => unknown) => void} */
  const onPress = (id, job) => {
    byId(id).onclick = () => act(() => live.catchUp().then(() => job(live.state)));
  };

  // Where the game may not be paused, the page holds a frame instead.
  onPress("pause", ({ editable, paused, frame, timeline }) => {
    show(editable ? (paused ? undefined : frame) : frame === undefined ? timeline?.present : undefined);
    return editable && live.post(paused ? "resume" : "pause");
  });
  onPress("back", ({ frame, previous, timeline }) =>
    show(frame === undefined ? (timeline?.present ?? 0) - 1 : previous ?? frame));
  onPress("forward", ({ frame, next, editable, timeline }) => {
    if (frame !== undefined && (next !== undefined || !editable)) {
      return show(next ?? frame);
    }
    show(editable ? undefined : timeline?.present);
    return editable && live.post("step");
  });
  onPress("present", () => show(undefined));
  onPress("rewind", ({ frame }) => live.post("rewind", { frame }).then(() => show(undefined)));
  onPress("compare", (state) => go({ tab: "differences", ...lastStep(state) }));
  onPress("undo", () => live.post("undo"));
  onPress("redo", () => live.post("redo"));
  slider.addEventListener("input", () => {
    show(Number(slider.value));
    act();
  });

  return {
    async draw() {
      const { timeline, frame, editable, paused, in_play: isInPlay, undo, redo } = live.state;
      const isPast = frame !== undefined;
      const shown = frame ?? timeline?.present;
      byId("timeline").hidden = !timeline && !editable;
      byId("timeline").classList.toggle("past", isPast);
      update(byId("pause"), (editable ? paused : isPast) ? "Resume" : "Pause");
      slider.hidden = byId("back").hidden = byId("compare").hidden = !timeline;
      Object.assign(slider, { min: Math.min(timeline?.oldest ?? 0, shown ?? 0), max: timeline?.newest ?? 0 });
      if (place.frame === live.stateFrame) {
        slider.value = String(shown);
      }
      update(byId("frame"), shown === undefined ? "" : `Frame ${figure(shown)}`);
      inputById("present").disabled = !isPast;
      byId("present").hidden = !timeline;
      byId("rewind").hidden = !(editable && isInPlay && timeline);
      inputById("rewind").disabled = !isPast;
      for (const [id, label] of /** @type {const} */ ([["undo", undo], ["redo", redo]])) {
        Object.assign(byId(id),
          { hidden: !editable, disabled: label === null || isPast, title: printable(label ?? "") });
      }
    },
  };
}
