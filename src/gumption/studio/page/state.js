// What the server has said, and the little that only this page knows.

export const state = {
  sheet: null, // the brain's parts
  frame: null, // one decision
  status: null,
  surface: null,
  findings: null,
  tracks: { end: 0, count: 0, stride: 1, lanes: [], values: [], seams: [] },
  isConnected: false,
  isClosed: false,
};

export const ui = {
  term: null, // the chosen {variable, name}
  cell: null, // the table cell being picked for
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

export function receive({ tracks, ...parts }) {
  if (parts.sheet && parts.sheet.document !== state.sheet?.document)
    Object.assign(ui, { term: null, cell: null, line: null });
  Object.assign(state, parts);
  if (parts.sheet) state.sheet.named = new Map(parts.sheet.variables.map((v) => [v.name, v]));
  if (tracks) state.tracks = extended(tracks.isWhole ? null : state.tracks, tracks);
  redraw();
}

function extended(old, added) {
  if (!old) return added;
  if (old.end !== added.end - added.count * added.stride) return { ...added, lanes: old.lanes };
  const values = added.values.map((more, k) => old.values[k].concat(more).slice(-added.length));
  const count = Math.min(old.count + added.count, added.length);
  const start = added.end - count * added.stride;
  const seams = [...old.seams, ...added.seams].filter(([step]) => step >= start);
  return { ...added, lanes: old.lanes, values, count, seams };
}

/** Whether the page is still being told what is so. */
export const isCurrent = () => state.isConnected && !state.isClosed;

/** Whether any of the texts has what is being searched for. With no search, none has. */
export function isFound(...texts) {
  const wanted = ui.search.trim().toLowerCase();
  return Boolean(wanted) && texts.some((text) => text?.toLowerCase().includes(wanted));
}

export const passesSearch = (...texts) => !ui.search.trim() || isFound(...texts);

/** The names as [name, variables] pairs, with a point's coordinates together under its name. */
export function grouped(names) {
  const variables = names.map((name) => state.sheet.named.get(name));
  return [...Map.groupBy(variables, ({ name, point }) => point ?? name)];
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
