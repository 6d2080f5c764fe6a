// The top-down tree as a flame graph, with callers above.
import { chosenNode, nodeAt, searchPaths } from "#calls";
import { heaviest } from "#data";
import { addKeys, addTip, h, surface, writeWithin } from "#dom";
import { amount } from "#format";
import { basesOf, byPath, chosenMetric } from "#metrics";
import { colouringAt, inkOn, theme } from "#palette";
import { change, state } from "#state";

/** @typedef {import("#calls").CallNode} CallNode */
/** @typedef {{node: CallNode, x: number, y: number, width: number}} Box */

const levelHeight = 22;
const mostLevels = 200; // below the root; zooming in shows deeper ones
const mostCallers = 3;

/** @param {CallNode} root @param {number} width */
function layOut(root, width) {
  const [base] = basesOf(chosenMetric());
  /** @type {Box[]} */
  const boxes = [];
  /** @type {CallNode[]} */
  const callers = [];
  for (let up = root.parent; up && callers.length < mostCallers; up = up.parent)
    callers.unshift(up);
  for (const node of [...callers, root]) boxes.push({ node, x: 0, y: boxes.length, width });
  const scale = width / root.weight(base);
  for (let i = callers.length; i < boxes.length; i++) {
    let x = boxes[i].x;
    const y = boxes[i].y + 1;
    const children = y > mostLevels ? [] : boxes[i].node.children;
    const sized = children.map((node) => ({ node, width: node.weight(base) * scale }));
    for (const child of sized.filter((c) => c.width >= 1).sort((a, b) => b.width - a.width)) {
      boxes.push({ ...child, x, y });
      x += child.width;
    }
  }
  return boxes;
}

/** @returns {import("#dom").View} */
export function flameGraph() {
  /** @type {Box[]} */
  let boxes = [];
  const canvas = h("canvas", {
    id: "flame-graph",
    tabindex: 0,
    role: "img",
    "aria-label": "Flame graph. Arrows select, Enter zooms in and Escape out.",
  });
  const hint = h("p", "hint", "Click to select, double-click to zoom in.");
  const element = h("div", "flame", canvas, hint);

  /** @param {number} x @param {number} y */
  const nodeUnder = (x, y) =>
    boxes.find((b) => b.y === Math.floor(y / levelHeight) && x >= b.x && x < b.x + b.width)?.node;
  /** @param {CallNode | undefined} node */
  const select = (node) => node && change(node.address(chosenMetric()));
  const zoom = () =>
    change({ root: chosenNode().isLoop ? `${state.path}-${state.up}` : state.path });
  /** @param {number} step */
  function stepAside(step) {
    const level = boxes.filter(({ node }) => node.depth === chosenNode().depth);
    select(level[level.findIndex(({ node }) => node === chosenNode()) + step]?.node);
  }
  canvas.addEventListener("click", (event) => select(nodeUnder(event.offsetX, event.offsetY)));
  canvas.addEventListener("dblclick", zoom);
  addKeys(canvas, {
    ArrowUp: () => select(chosenNode().parent),
    ArrowDown: () => select(boxes.find(({ node }) => node.parent === chosenNode())?.node),
    ArrowLeft: () => stepAside(-1),
    ArrowRight: () => stepAside(1),
    Enter: zoom,
    Escape: () => change({ root: "0" }),
  });
  addTip(canvas, (x, y) => {
    const [node, metric] = [nodeUnder(x, y), chosenMetric()];
    if (!node) return undefined;
    const [inclusive, exclusive] = [node.inclusive(metric), node.exclusive(metric)];
    return [
      h("b", {}, node.label || "all"),
      `${amount(metric, inclusive)} inclusive, ${amount(metric, exclusive)} exclusive`,
    ];
  });

  function update() {
    const [metric, selected, found, colour] = [
      chosenMetric(),
      chosenNode(),
      searchPaths(),
      theme(),
    ];
    const isSigned = basesOf(metric).some((base) => byPath(base).isSigned);
    const width = element.clientWidth - 24;
    const [path, up] = state.root.split("-");
    boxes = layOut(nodeAt(path, up), width);
    const context = surface(canvas, width, (heaviest(boxes, ({ y }) => y).y + 1) * levelHeight);
    for (const { node, x, y, width: size } of boxes) {
      const sign = node.inclusive(metric) > 0 ? "wait" : "c1";
      const ground = colour(isSigned ? sign : colouringAt(Infinity).colourOf(node.frame));
      const [top, drawn] = [y * levelHeight, Math.max(0.7, size - 1)];
      context.globalAlpha = found && !node.shown.some((path) => found.matches[path]) ? 0.25 : 1;
      context.fillStyle = ground;
      context.fillRect(x, top, drawn, levelHeight - 1);
      context.fillStyle = inkOn(ground);
      if (size > 30) writeWithin(context, node.label || "all", x + 5, top + 11, size - 10);
      if (node !== selected) continue;
      context.globalAlpha = 1;
      context.strokeStyle = colour("ink");
      context.lineWidth = 2;
      context.strokeRect(x + 1, top + 1, drawn - 2, levelHeight - 3);
    }
  }

  return { element, update };
}
