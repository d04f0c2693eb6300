// A rule table as a heat map. With more than two inputs, they nest down the side and across the top.

import { heat, termColour } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { clamp, degreeText, longest } from "../lib/numbers.js";
import { arrowKeys } from "../lib/pointer.js";
import { card, swatch } from "../parts/controls.js";
import { cached, change, degreeIn, state, ui } from "../state.js";
import { cellPicker, labelsOf } from "./picker.js";
import { firingText } from "./trace.js";

const MOST_ROOMY_COLUMNS = 7;
const MOST_NARROW_COLUMNS = 4;
const LONGEST_NARROW_ROW = 36; // characters
const LONGEST_DENSE_ROW = 90;

const isPicked = ({ address }) => address && String(address) === ui.cell?.address;

const combinations = (axes) =>
  axes.reduce(
    (heads, { labels }) => heads.flatMap((head) => labels.map((label) => [...head, label])),
    [[]],
  );

const cellText = ({ value }) => String(value ?? "–");

const lettersIn = cached(({ cells }) => longest(cells.map(cellText)));
const byLabels = cached(({ cells }) => new Map(cells.map((c) => [JSON.stringify(c.labels), c])));

/** @type {(part: import("./all.js").Card, node: messages.Node) => any} */
export function tableCard(part, node) {
  const { table } = part;
  const strengths = new Map(node.children.map(({ index, degree }) => [index, degree]));
  const middle = Math.ceil(table.axes.length / 2) - (table.axes.length === 1 ? 1 : 0);
  const [side, top] = [table.axes.slice(0, middle), table.axes.slice(middle)];
  const [rows, columns] = [combinations(side), combinations(top)];
  const isDense = columns.length > MOST_ROOMY_COLUMNS;
  const isUpright = ({ labels }, span) =>
    isDense &&
    longest(labels) > span * Math.max(lettersIn(table), LONGEST_DENSE_ROW / columns.length);

  const heads = top.map((axis, depth) => {
    const corner = side.length > 0 && h("th.corner", { colspan: side.length }, `${axis.name} →`);
    return h(
      "tr",
      {},
      corner,
      columns.map((_, k) => heading(top, columns, k, depth, "col", isUpright)),
    );
  });
  const body = rows.map((row, r) =>
    h(
      "tr",
      { class: { seam: side.length > 1 && row.at(-1) === side.at(-1).labels[0] } },
      side.map((_, depth) => heading(side, rows, r, depth, "row", () => false)),
      columns.map((column, c) => {
        const isSeam = top.length > 1 && column.at(-1) === top.at(-1).labels[0];
        const cell = byLabels(table).get(JSON.stringify([...row, ...column]));
        return h(
          "td",
          { class: { seam: isSeam } },
          cell && cellButton(part, cell, strengths.get(cell.rule) ?? 0, r + c === 0, isDense),
        );
      }),
    ),
  );
  const foot =
    side.length > 0 &&
    h(
      "tr",
      {},
      side.map(({ name }) => h("th.corner", {}, `↑ ${name}`)),
    );
  const grid = h(
    "table.grid",
    { class: { dense: isDense }, onkeydown: moveFocus },
    heads,
    body,
    foot,
  );
  const picked = table.cells.find(isPicked);
  const letters = Math.max(lettersIn(table), longest(columns.flat())) * columns.length;
  const isWide =
    columns.length > MOST_NARROW_COLUMNS || letters + longest(rows.flat()) > LONGEST_NARROW_ROW;
  return card(
    part,
    { detail: firingText(part.count, node), isWide },
    h("div.scrolls", {}, grid),
    !table.cells.some(({ address }) => address) && h("p.context", {}, "Read-only here."),
    picked ? cellPicker(part.name, picked) : null,
  );
}

/** The heading at `depth`, in the first of the rows or columns that it spans. */
function heading(axes, lines, index, depth, scope, isUpright) {
  const span = axes.slice(depth + 1).reduce((count, { labels }) => count * labels.length, 1);
  if (index % span) return null;
  const label = lines[index][depth];
  const reading = state.readings.get(axes[depth].name);
  const isLive = +degreeIn(reading, label) > 0 || reading?.value === label;
  const props = {
    scope,
    [`${scope}span`]: span,
    class: { live: isLive, upright: isUpright(axes[depth], span) },
    title: `${axes[depth].name} is ${label}`,
  };
  return h("th", props, h("span", {}, label));
}

function cellButton(
  /** @type {messages.Card} */ { name, table },
  cell,
  strength,
  isFirst,
  isDense,
) {
  const text = cellText(cell);
  const index = labelsOf(name).indexOf(cell.value);
  const onclick = ({ currentTarget }) =>
    cell.address && change({ cell: { address: String(cell.address), button: currentTarget } });
  return h(
    "button.cell",
    {
      class: {
        hot: strength > 0.5,
        firing: strength > 0,
        fixed: !cell.address,
        picked: isPicked(cell),
      },
      "--heat": heat(strength),
      "--colour": index < 0 ? "var(--well)" : termColour(index),
      tabindex: isFirst ? 0 : -1,
      "aria-label": `${cell.labels.join(", ")}: ${cell.rule === null ? "no rule" : text}`,
      "aria-haspopup": cell.address ? "dialog" : null,
      "aria-disabled": !cell.address,
      title:
        (cell.rule === null
          ? "No rule"
          : `${table.rules[cell.rule].text}\nstrength ${degreeText(strength)}`) +
        (cell.address ? "" : "\nChange it in your editor."),
      onclick,
    },
    h("span", {}, !isDense && index >= 0 && swatch(index), text),
    !isDense && h("span.degree", {}, strength > 0 && degreeText(strength)),
  );
}

function moveFocus(event) {
  arrowKeys((right, up) => {
    const rows = [...event.currentTarget.rows]
      .map((row) => [...row.querySelectorAll(".cell")])
      .filter((row) => row.length);
    const r = rows.findIndex((row) => row.includes(event.target));
    const row = rows[clamp(r - up, 0, rows.length - 1)];
    row[clamp(rows[r].indexOf(event.target) + right, 0, row.length - 1)].focus();
  })(event);
}
