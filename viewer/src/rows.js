// A tree as a list of rows, with the usual keys. Only the rows in sight have elements.
import { addKeys, fill, h } from "#dom";

const rowHeight = 26;

/**
 * `isOpen` is undefined for a leaf.
 * @template Item
 * @typedef {{item: Item, depth: number, isOpen: boolean | undefined}} Row
 */

/** @template Item */
export class Rows {
  /**
   * @param {string} name
   * @param {object} owner
   * @param {(item: Item) => import("#dom").Child[]} owner.label
   * @param {(item: Item) => import("#dom").Child[]} owner.cells
   * @param {(item: Item) => void} owner.select
   * @param {(item: Item, isOpen: boolean) => void} owner.toggle
   */
  constructor(name, owner) {
    this.name = name;
    this.owner = owner;
    /** @type {Row<Item>[]} */
    this.rows = [];
    this.selected = -1;
    /** @type {Item | undefined} */
    this.item = undefined;
    this.body = h("div", "rows-body");
    this.element = h(
      "div",
      { id: name, class: "rows", role: "tree", tabindex: 0, "aria-label": name },
      this.body,
    );
    this.element.addEventListener("scroll", () => this.draw());
    const page = () => Math.floor(this.element.clientHeight / rowHeight);
    addKeys(this.element, {
      ArrowDown: () => this.moveTo(this.selected + 1),
      ArrowUp: () => this.moveTo(this.selected - 1),
      PageDown: () => this.moveTo(this.selected + page()),
      PageUp: () => this.moveTo(this.selected - page()),
      Home: () => this.moveTo(0),
      End: () => this.moveTo(Infinity),
      ArrowRight: () => this.step(true),
      ArrowLeft: () => this.step(false),
    });
  }

  /** @param {number} index */
  moveTo(index) {
    const row = this.rows[Math.max(0, Math.min(this.rows.length - 1, index))];
    if (row) this.owner.select(row.item);
  }

  /** @param {boolean} goesIn */
  step(goesIn) {
    let index = this.selected;
    const row = this.rows[index];
    if (!row) return this.moveTo(0);
    if (row.isOpen === !goesIn) return this.owner.toggle(row.item, goesIn);
    if (goesIn) return this.moveTo(index + Number(row.isOpen === true));
    while (row.depth && this.rows[index].depth >= row.depth) index--;
    this.moveTo(index);
  }

  /** @param {Row<Item>[]} rows @param {Item | undefined} selected */
  show(rows, selected) {
    const [before, isNew] = [this.selected, selected !== this.item];
    this.rows = rows;
    this.item = selected;
    this.selected = rows.findIndex(({ item }) => item === selected);
    this.body.style.height = `${rows.length * rowHeight}px`;
    const { scrollTop, clientHeight } = this.element;
    const top = this.selected * rowHeight;
    const isHidden = top < scrollTop || top + rowHeight > scrollTop + clientHeight;
    if (this.selected >= 0 && isHidden && (isNew || before !== this.selected || !scrollTop))
      this.element.scrollTop = top - clientHeight / 2;
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / rowHeight) - 4);
    const end = first + 9 + Math.ceil(this.element.clientHeight / rowHeight);
    const rows = this.rows.slice(first, end);
    // Deep rows move left together, so that their names stay in sight.
    const hidden = Math.max(0, Math.min(...rows.map(({ depth }) => depth)) - 2);
    const deepest = Math.max(...rows.map(({ depth }) => depth)) - hidden;
    const indent = Math.min(14, (0.3 * this.element.clientWidth) / Math.max(1, deepest));
    fill(
      this.body,
      rows.map((row, i) => this.line(row, first + i, (row.depth - hidden) * indent)),
    );
    this.element.setAttribute("aria-activedescendant", `${this.name}-${this.selected}`);
  }

  /** @param {Row<Item>} row @param {number} index @param {number} indent */
  line({ item, depth, isOpen }, index, indent) {
    const toggle = () => isOpen !== undefined && this.owner.toggle(item, !isOpen);
    const onclick = (/** @type {MouseEvent} */ event) => {
      const isTwisty = event.target === twisty && isOpen !== undefined;
      if (isTwisty || event.detail === 2) toggle();
      else this.owner.select(item);
    };
    const twisty = h("span", { class: "twisty", style: `margin-left:${indent}px` });
    const attributes = {
      id: `${this.name}-${index}`,
      class: "row",
      role: "treeitem",
      style: `top:${index * rowHeight}px`,
      "aria-level": depth + 1,
      "aria-expanded": isOpen,
      "aria-selected": index === this.selected,
      onclick,
    };
    const label = h("span", "label", this.owner.label(item));
    label.title = label.textContent ?? "";
    return h("div", attributes, twisty, label, this.owner.cells(item));
  }
}

/** The rows that are not folded away, without recursion: call trees can be very deep.
 * @template Item
 * @param {Item[]} tops @param {(item: Item) => Item[]} childrenOf
 * @param {(item: Item) => boolean | undefined} isOpenAt */
export function unfold(tops, childrenOf, isOpenAt) {
  /** @type {Row<Item>[]} */
  const rows = [];
  const stack = tops.map((item) => ({ item, depth: 0 })).reverse();
  for (let next; (next = stack.pop());) {
    const { item, depth } = next;
    const isOpen = isOpenAt(item);
    rows.push({ item, depth, isOpen });
    const children = isOpen ? childrenOf(item) : [];
    for (let i = children.length - 1; i >= 0; i--)
      stack.push({ item: children[i], depth: depth + 1 });
  }
  return rows;
}
