// The timeline of every rank and thread: its controls, and what the pointer and the keys do.
import { depths, heaviest } from "#data";
import { addKeys, addTip, button, fill, h, press, surface, swatch, unqualified } from "#dom";
import { moment, seconds } from "#format";
import { chronicle, within } from "#lanes";
import { recorded } from "#metrics";
import { colouringAt, theme } from "#palette";
import { change, go, indexIn, state } from "#state";
import { spotAt, spotDetails, spotWords } from "#timeline_details";
import {
  drawAxis,
  drawCrossings,
  drawMessages,
  drawNames,
  drawSpot,
  drawTrack,
  gutter,
} from "#timeline_marks";
import {
  chosenLane,
  chosenSpot,
  followWait,
  looking,
  pan,
  period,
  showLongestInView,
  shownLanes,
  shows,
  showWait,
  stepLane,
  stepWait,
  zoom,
} from "#timeline_moves";
import { paintLanes, rowsOf } from "#timeline_paint";
import { drawStack } from "#timeline_stack";

/** @typedef {import("#timeline_paint").Scene} Scene */

const layerNames = { w: "Waits", m: "Messages", c: "Critical path", i: "Idle threads" };
const [axisHeight, trackHeight, tallPitch, widestPitch] = [28, 58, 30, 84];

/** As many as the lanes leave room for, of a window with some 450 pixels of other things. */
const spareHeight = () => innerHeight - 450 - widestPitch * shownLanes().length;
const mostTracks = () => Math.max(3, Math.floor(spareHeight() / trackHeight));

const deepest = depths.reduce((most, depth) => Math.max(most, depth), 1);
const chosenDepth = () => indexIn(state.depth, deepest) || Infinity;

/** @param {number} depth */
const setDepth = (depth) => change({ depth: depth >= deepest ? "" : `${Math.max(1, depth)}` });

/** @param {import("#metrics").Metric[]} counters */
function controls(counters) {
  const slider = h("input", {
    id: "depth",
    type: "range",
    min: 1,
    max: deepest,
    oninput: (event) => setDepth(Number(event.target.value)),
  });
  const depthWords = h("span", "depth");
  const toggles = Object.entries(layerNames).map(([layer, name]) => {
    const flip = () =>
      change({ hide: shows(layer) ? state.hide + layer : state.hide.replaceAll(layer, "") });
    return { layer, element: button(name, flip, { id: `layer-${layer}` }) };
  });
  const tall = button("Tall lanes", () => change({ tall: state.tall === "1" ? "0" : "1" }), {
    id: "tall",
  });
  const picker = h(
    "select",
    {
      id: "counter",
      "aria-label": "Counter",
      onchange: (event) => change({ counter: event.target.value }),
    },
    h("option", { value: "" }, counters.length > 3 ? "Counters that fit" : "All counters"),
    h("option", { value: "-" }, "No counters"),
    counters.map(({ name }) => h("option", { value: name }, name)),
  );
  const zooms = [
    button("−", () => zoom(2), { id: "zoom-out", "aria-label": "Zoom out" }),
    button("+", () => zoom(0.5), { id: "zoom-in", "aria-label": "Zoom in" }),
    button("Whole run", () => go({ from: "", to: "" }), { id: "whole" }),
  ];
  const element = h(
    "header",
    {},
    h("span", "switch", zooms),
    h("label", "line", "Stack depth", slider, depthWords),
    toggles.map((toggle) => toggle.element),
    chronicle().lanes.length > 16 && tall,
    counters.length > 0 && picker,
    button("Longest wait", showLongestInView, { id: "longest", class: "last" }),
  );
  toggles[3].element.hidden = !chronicle().lanes.some(({ isIdle }) => isIdle);
  function update() {
    slider.value = `${Math.min(deepest, chosenDepth())}`;
    depthWords.textContent = chosenDepth() < Infinity ? slider.value : "innermost";
    for (const toggle of toggles) press(toggle.element, shows(toggle.layer));
    press(tall, state.tall === "1");
    picker.value = state.counter;
  }
  return { element, update };
}

/** A pixel may hold many waits. They are stacked at the bottom, and the longest stands for them.
 * @param {Scene} scene @param {number} x @param {number} y */
function spotUnder(scene, x, y) {
  const index = Math.floor((y + scene.scroll) / scene.pitch);
  const lane = scene.lanes[index];
  const pixel = (scene.to - scene.from) / scene.width;
  const time = scene.from + x * pixel;
  const stacked = chosenLane() ?? scene.lanes[0];
  if (x < 0 || !lane) return x >= 0 && stacked ? spotAt(stacked, time) : undefined;
  const reach = Math.max(pixel, lane.spacing / 2);
  const near = shows("w") ? within(lane.waits, time - reach, time + reach) : [];
  const small = near.filter(({ begin, end }) => end - begin < 2 * reach);
  const share = small.reduce((sum, w) => sum + w.end - w.begin + w.rest, 0) / (2 * reach);
  const [top, bottom] = rowsOf(scene, index);
  const wait = heaviest(small, ({ begin, end }) => end - begin);
  const isOnWait = wait && bottom - y <= share * (bottom - top) + 2;
  return spotAt(lane, isOnWait ? (wait.begin + wait.end) / 2 : time);
}

/** A drag pans; with Shift, or on the axis, it zooms to its stretch.
 * @param {HTMLElement} canvas @param {HTMLElement} scroller @param {HTMLElement} shade
 * @param {() => Scene} sceneNow @param {boolean} isAxis */
function addPointer(canvas, scroller, shade, sceneNow, isAxis) {
  canvas.addEventListener("pointerdown", (down) => {
    if (down.button) return;
    const [scene, picks] = [sceneNow(), isAxis || down.shiftKey];
    const pixel = (scene.to - scene.from) / scene.width;
    let moved = 0;
    let isDrag = false;
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      moved = event.clientX - down.clientX;
      isDrag ||= Math.hypot(moved, event.clientY - down.clientY) > 3;
      if (!isDrag) return;
      shade.style.left = `${down.offsetX + Math.min(0, moved)}px`;
      shade.style.width = picks ? `${Math.abs(moved)}px` : "0";
      if (picks) return;
      scroller.scrollTop = scene.scroll + down.clientY - event.clientY;
      change(looking(scene.from - moved * pixel, scene.to - moved * pixel));
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      shade.style.width = "0";
      const x = down.offsetX - gutter;
      const start = scene.from + (x + Math.min(0, moved)) * pixel;
      if (isDrag && picks) go(looking(start, start + Math.abs(moved) * pixel));
      if (isDrag || isAxis) return;
      const spot = spotUnder(scene, x, down.offsetY);
      if (spot?.wait) showWait(spot.lane, spot.wait);
      else change({ lane: spot?.lane.key ?? "", at: spot ? `${(spot.begin + spot.end) / 2}` : "" });
    };
  });
  const onwheel = (/** @type {WheelEvent} */ event) => {
    if (event.offsetX < gutter) return;
    event.preventDefault();
    const { width } = sceneNow();
    const [across, along] = [event.deltaX, event.deltaY].map((d) => d * (event.deltaMode ? 30 : 1));
    if (event.shiftKey || Math.abs(across) > Math.abs(along)) pan((across || along) / width);
    else zoom(Math.exp(along / (event.ctrlKey ? 100 : 350)), (event.offsetX - gutter) / width);
  };
  canvas.addEventListener("wheel", onwheel, { passive: false });
}

/** @param {Scene} scene */
function summaryWords({ lanes, from, to }) {
  const coarsest = heaviest(lanes, ({ resolution }) => resolution)?.resolution;
  if (!coarsest) return [];
  const [start, end] = [from, to].map((time) => moment(time, (to - from) / 100));
  return [
    h("b", {}, "Summarised:"),
    `calls under ${seconds(coarsest)} are merged, and only some waits and messages are kept.`,
    state.from
      ? "For more detail of this stretch, report again with"
      : "Zoom in, and report again with",
    h("code", {}, state.from ? `--from ${start} --to ${end}` : "--from and --to"),
    state.from ? "" : "for full detail.",
  ];
}

/** @param {Scene} scene @param {boolean} isCrowded with messages */
function legendOf(scene, isCrowded) {
  const entries = [...scene.colouring.legend, ...(shows("w") ? [["wait", "waiting"]] : [])];
  return [
    ...entries.map(([colour, name]) =>
      h(
        "span",
        { title: name, class: /^c\d/.test(colour) ? "own" : "" },
        swatch(colour),
        name.length > 24 ? unqualified(name) : name,
      ),
    ),
    shows("c") && h("span", {}, swatch("ink"), "critical path"),
    isCrowded && h("span", "hint", "Zoom in to see messages."),
  ];
}

/** @returns {import("#dom").View} */
export function timelineView() {
  const counters = recorded.filter(({ id }) => chronicle().lanes.some((l) => l.tracks.has(id)));
  const header = controls(counters);
  const axis = h("canvas", "axis");
  const canvas = h("canvas", {
    id: "lanes",
    tabindex: 0,
    role: "img",
    "aria-label":
      "Timeline. Arrows move, plus and minus zoom, n is the next wait, Enter its cause.",
  });
  const spacer = h("div", {}, canvas);
  const scroller = h("div", { class: "lanes", tabindex: -1, onscroll: () => update() }, spacer);
  const shade = h("div", "shade");
  const [tracks, legend] = [h("div", { id: "tracks" }), h("div", "legend")];
  const notice = h("div", { id: "summarised", class: "banner" });
  const details = h("section", { id: "details", class: "pane details", "aria-live": "polite" });
  /** @type {Scene} */
  let scene;
  let detailed = "?";

  for (const one of [axis, canvas]) addPointer(one, scroller, shade, () => scene, one === axis);
  addTip(canvas, (x, y) => {
    const spot = spotUnder(scene, x - gutter, y);
    if (!spot) return undefined;
    const [headline, line] = spotWords(spot);
    const cause = spot.wait?.cause;
    return [h("b", {}, headline), line, cause && `Click for its cause on ${cause.name}.`];
  });
  addKeys(canvas, {
    ArrowLeft: () => pan(-0.2),
    ArrowRight: () => pan(0.2),
    ArrowUp: () => stepLane(-1),
    ArrowDown: () => stepLane(1),
    "+": () => zoom(0.5),
    "=": () => zoom(0.5),
    "-": () => zoom(2),
    0: () => go({ from: "", to: "" }),
    "[": () => setDepth(Math.min(deepest, chosenDepth()) - 1),
    "]": () => setDepth(chosenDepth() + 1),
    n: () => stepWait(1),
    p: () => stepWait(-1),
    w: showLongestInView,
    Enter: followWait,
    Escape: () => change({ lane: "", at: "" }),
  });

  /** @param {HTMLCanvasElement} one @param {number} height */
  function contextOf(one, height) {
    const context = surface(one, scene.width + gutter, height);
    context.translate(gutter, 0);
    return context;
  }

  /** Sizes the lanes for the room there is, and brings a new selection into sight.
   * @param {boolean} isNewSpot */
  function fit(isNewSpot) {
    const room = Math.max(1, scroller.clientHeight - 6);
    const count = Math.max(1, scene.lanes.length);
    scene.pitch = Math.max(state.tall === "1" ? tallPitch : 0, Math.min(widestPitch, room / count));
    scene.height = room + 2;
    spacer.style.height = `${scene.pitch * count + 2}px`;
    const top = scene.pitch * scene.lanes.findIndex(({ key }) => key === state.lane);
    const isHidden = top < scroller.scrollTop || top + scene.pitch > scroller.scrollTop + room;
    if (isNewSpot && top >= 0 && isHidden) scroller.scrollTop = top - room / 2;
    scene.scroll = Math.round(scroller.scrollTop);
  }

  function drawTracks() {
    const picked = counters.filter(({ name }) => !state.counter || name === state.counter);
    const canvases = picked.slice(0, mostTracks()).map((metric) => {
      const one = h("canvas", { role: "img", "aria-label": metric.name });
      const describe = drawTrack(
        contextOf(one, trackHeight),
        scene,
        metric,
        chosenLane(),
        trackHeight,
      );
      addTip(one, (x) => describe(Math.floor(x - gutter)));
      return one;
    });
    fill(tracks, canvases);
  }

  function update() {
    const [[from, to], spot] = [period(), chosenSpot()];
    const width = Math.max(1, scroller.offsetWidth - gutter - 16);
    const looks = { shows, colouring: colouringAt(chosenDepth()), colour: theme() };
    scene = { lanes: shownLanes(), from, to, width, height: 0, pitch: 1, scroll: 0, ...looks };
    const isNewSpot = detailed !== `${state.lane} ${state.at} ${state.tall}`;
    detailed = `${state.lane} ${state.at} ${state.tall}`;
    if (isNewSpot) {
      const hint =
        "Scroll to zoom, drag to pan, and drag along the axis to pick a stretch. " +
        "Click a call for its stack, or a wait for its cause.";
      if (details.contains(document.activeElement)) canvas.focus();
      fill(details, spot ? spotDetails(spot, followWait) : h("p", "empty", hint));
    }
    header.update();
    fill(
      notice,
      summaryWords(scene).flatMap((part) => [part, " "]),
    );
    notice.hidden = !notice.hasChildNodes();
    fill(legend, legendOf(scene, false));
    drawTracks();
    drawAxis(contextOf(axis, axisHeight), scene, axisHeight);
    fit(isNewSpot);

    const context = contextOf(canvas, scene.height);
    paintLanes(context, scene);
    if (shows("c")) drawCrossings(context, scene);
    if (shows("m")) fill(legend, legendOf(scene, drawMessages(context, scene)));
    if (spot) drawSpot(context, scene, spot);
    drawNames(context, scene, chosenLane());
    const stacked = chosenLane() ?? scene.lanes[0];
    if (stacked) drawStack(context, scene, stacked, scene.pitch * scene.lanes.length + 24);
  }

  const parts = [header.element, notice, axis, scroller, tracks, legend, shade];
  return { element: h("div", "timeline", h("section", "pane", parts), details), update };
}
