// Hosts, processes and threads as a tree.
import { groupBy, locations } from "#data";
import { state } from "#state";

/** @typedef {import("#data").Location} Location */
/** @typedef {{key: string, name: string, locations: number[], children: Place[]}} Place */

/** @type {Map<string, Place>} */
const byKey = new Map();

/** @param {string} key @param {string} name @param {Location[]} members @param {Place[]} parts */
function place(key, name, members, parts) {
  const made = { key, name, locations: members.map(({ id }) => id), children: parts };
  byKey.set(key, made);
  return made;
}

/** @param {Location[]} threads */
function processOf(threads) {
  const { process, owner } = threads[0];
  const parts = threads.map((one) =>
    place(`${process}.${one.thread}`, `thread ${one.thread}`, [one], []),
  );
  return place(`${process}`, owner, threads, parts.length > 1 ? parts : []);
}

const processes = [...groupBy(locations, ({ process }) => process).values()].map(processOf);

const hosts = [...groupBy(processes, (one) => locations[one.locations[0]].host)].map(
  ([host, parts]) => {
    const members = parts.flatMap((part) => part.locations.map((id) => locations[id]));
    return place(`@${host}`, host || "unknown host", members, parts);
  },
);

export const topPlaces = hosts.length > 1 ? hosts : processes;

const working = processes.filter((one) => one.locations.some((id) => !locations[id].isHelper));

/** What a spread is taken over: the ranks, or the threads of a lone process. */
export const peers = working.length === 1 && working[0].children[0] ? working[0].children : working;

export const chosenPlace = () => byKey.get(state.where);

/** "rank 1", or "rank 1, thread 2" where that is needed. @param {Place} one */
export function fullName(one) {
  const isThread = /^\d+\./.test(one.key) && processes.length > 1;
  return isThread ? `${locations[one.locations[0]].owner}, ${one.name}` : one.name;
}
