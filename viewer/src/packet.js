// Reads the numbers that src/base/packing.h packs.

export class Packet {
  /** @param {string} name of the element that holds it, in base 64 */
  constructor(name) {
    const text = atob(document.getElementById(`data-${name}`)?.textContent ?? "");
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
    this.at = 0;
  }

  hasMore() {
    return this.at < this.bytes.length;
  }

  number() {
    let value = 0;
    for (let scale = 1; this.at < this.bytes.length; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (byte < 128) break;
    }
    return value;
  }

  signed() {
    const value = this.number();
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  real() {
    this.at += 8;
    return this.view.getFloat64(this.at - 8, true);
  }

  text() {
    const start = this.at;
    this.at = this.bytes.indexOf(0, start) + 1;
    return new TextDecoder().decode(this.bytes.subarray(start, this.at - 1));
  }

  /** @template Item @param {() => Item} read @returns {Item[]} */
  list(read) {
    return Array.from({ length: this.number() }, read);
  }
}
