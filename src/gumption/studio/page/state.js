// What the server has said, and the little that only this page knows.

export const state = {
  /** @type {messages.Brain} */ brain: null,
  /** @type {messages.Decision} */ decision: null,
  /** @type {messages.Status} */ status: null,
  /** @type {messages.Timeline} */ timeline: null,
  /** @type {messages.Surface} */ surface: null,
  /** @type {messages.Finding[]} */ findings: null,
  /** @type {messages.Test[]} */ tests: null,
  /** @type {Map<string, messages.Variable>} */ named: null,
  /** @type {Map<string, messages.Node>} */ readings: null,
  is_closed: false,
  isConnected: false,
};

export const ui = {
  term: null, // the chosen {variable, name}
  cell: null, // the table cell being picked for
  items: new Map(), // the id of the chosen item of each list
  line: null, // the line that was last linked to
  sourceTop: 0,
  toast: null,
  search: "",
};

let draw = () => {};
let isDue = false;

export function drawWith(drawer) {
  draw = drawer;
}

export function redraw() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(drawIfDue);
}

export function drawIfDue() {
  if (!isDue) return;
  isDue = false;
  draw();
}

export function change(changes) {
  Object.assign(ui, changes);
  redraw();
}

/** @param {messages.Update} update */
export function receive({ timeline, ...parts }) {
  const { brain, decision } = parts;
  if (brain && brain.document !== state.brain?.document)
    Object.assign(ui, { term: null, cell: null, line: null });
  Object.assign(state, parts);
  if (brain) state.named = new Map(brain.variables.map((each) => [each.name, each]));
  if (decision) state.readings = new Map(decision.readings.map((each) => [each.label, each]));
  if (timeline) state.timeline = timeline.tracks ? timeline : extended(state.timeline, timeline);
  redraw();
}

/** @type {(old: messages.Timeline, added: messages.Timeline) => messages.Timeline} */
function extended(old, added) {
  if (old.end !== added.end - added.count * added.stride) return { ...added, tracks: old.tracks };
  const count = Math.min(old.count + added.count, added.length);
  const start = added.end - count * added.stride;
  return {
    ...added,
    count,
    tracks: old.tracks,
    values: added.values.map((more, k) => old.values[k].concat(more).slice(-added.length)),
    differences: [...old.differences, ...added.differences].filter((step) => step >= start),
    marks: [...old.marks, ...added.marks].filter(([step]) => step >= start),
  };
}

/** A function of one message, which is worked out once for each. */
export function cached(compute) {
  const known = new WeakMap();
  return (message) => known.get(message) ?? known.set(message, compute(message)).get(message);
}

/** Whether the page is still being told what is so. */
export const isCurrent = () => state.isConnected && !state.is_closed;

/** Whether any of the texts has what is being searched for. With no search, none has. */
export function isFound(...texts) {
  const wanted = ui.search.trim().toLowerCase();
  return Boolean(wanted) && texts.some((text) => text?.toLowerCase().includes(wanted));
}

export const passesSearch = (...texts) => !ui.search.trim() || isFound(...texts);

/**
 * The names as [name, variables] pairs, with a point's coordinates together under its name.
 * @param {string[]} names
 */
export function grouped(names) {
  const variables = names.map((name) => state.named.get(name));
  return [...Map.groupBy(variables, ({ name, point }) => point ?? name)];
}

/** A property by a name from the user's file, which might be "constructor". */
export const own = (object, name) => (object && Object.hasOwn(object, name) ? object[name] : null);

/** The node of the item that the user chose from a list, or else of its first. */
export function chosenItem(list) {
  const { children } = state.decision.trace.find((n) => n.kind === "each" && n.label === list);
  return children.find(({ value }) => value === ui.items.get(list)) ?? children[0];
}

/** The degree of a node's child, such as a term of a reading or a state of a machine. */
export const degreeIn = (/** @type {messages.Node} */ node, label) =>
  node?.children.find((child) => child.label === label)?.degree ?? null;
