// What the server has said, and the little that only this page knows.

export const state = {
  sheet: null, // the brain's parts
  frame: null, // one decision
  status: null,
  surface: null,
  findings: null,
  tracks: { end: 0, count: 0, values: [] },
  isConnected: false,
  isClosed: false,
};

export const ui = {
  term: null, // the chosen {variable, name}
  cell: null, // the table cell being picked for
  line: null, // the line that was last linked to
  sourceTop: 0,
  toast: null,
  isPlaying: false,
  dt: 1 / 60,
};

let draw = () => {};
let isDue = false;

export function drawWith(drawer) {
  draw = drawer;
}

export function redraw() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    draw();
  });
}

export function change(changes) {
  Object.assign(ui, changes);
  redraw();
}

export function receive({ tracks, ...parts }) {
  Object.assign(state, parts);
  if (parts.sheet) state.sheet.named = new Map(parts.sheet.variables.map((v) => [v.name, v]));
  if (tracks) state.tracks = extended(tracks.isWhole ? null : state.tracks, tracks);
  redraw();
}

function extended(old, added) {
  if (!old || old.end !== added.end - added.count) return added;
  const values = added.values.map((more, k) => old.values[k].concat(more).slice(-added.length));
  return { ...added, values, count: Math.min(old.count + added.count, added.length) };
}

/** A property by a name from the user's file, which might be "constructor". */
export const own = (object, name) => (object && Object.hasOwn(object, name) ? object[name] : null);

export const stepOf = (kind, name) =>
  state.frame.steps.find((step) => step.kind === kind && step.name === name);

/** The strength of each rule of a fuzzy block that is firing, by its index. */
export const strengthsOf = (node) =>
  new Map(node.children.map(({ index, degree }) => [index, degree]));

export const readingOf = (name) => own(state.frame.inputs, name) ?? own(state.frame.values, name);

/** The line of a record, if it is in the text on show. */
export const lineOf = (record) => (record.path === state.sheet.path ? record.line : null);
