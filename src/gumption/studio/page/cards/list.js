// A list: a row for each item, to change, add and remove, and what the chosen item's statements did.

import { itemValue, setItem } from "../actions.js";
import { h } from "../lib/dom.js";
import { inFull, pointText, shown } from "../lib/numbers.js";
import { card, iconButton, menu, numberBox, switchFor } from "../parts/controls.js";
import { send } from "../server.js";
import { change, chosenItem, grouped, isCurrent, own, state, ui } from "../state.js";
import { rows } from "./trace.js";

/** @param {import("./all.js").Card} part */
export function listCard(part) {
  const { name, list } = part;
  const { count, items } = state.decision.lists.find((each) => each.name === name);
  const fields = grouped(Object.keys(items[0]?.fields ?? {}));
  const chosen = chosenItem(name);
  const statements = chosen?.children.filter(({ kind }) => kind !== "value") ?? [];
  const heads = fields.map(([field]) => h("th", { scope: "col" }, field.slice(name.length + 1)));
  const marked = statements.length ? chosen.value : ui.items.get(name);
  const ordered =
    items.length < count ? items.toSorted((a, b) => +b.is_weighed - +a.is_weighed) : items;
  const body = ordered.map((item) => itemRow(part, item, fields, item.id === marked));
  const adding = {
    onclick: () => send("add_item", { list: name }),
    disabled: !isCurrent() || items.filter(({ is_given }) => is_given).length === list.capacity,
  };
  const total = count.toLocaleString("en");
  const shared = items.length < count ? `${items.length} of ${total}` : total;
  const detail = list.capacity ? `${count} of up to ${list.capacity}` : `${shared}, shared`;
  return card(
    part,
    { detail, isWide: true },
    items.length > 0 &&
      h(
        "div.items",
        {},
        h("table", {}, h("tr", {}, h("th", { scope: "col" }, "id"), heads, h("th")), body),
      ),
    h("button.line", adding, `Add ${name}`),
    statements.length > 0 &&
      h("div.nested", {}, h("h3", {}, chosen.label), rows(statements, part.key)),
  );
}

/** @type {(part: messages.Card, item: messages.Item, fields, isChosen: boolean) => any} */
function itemRow({ name, list }, item, fields, isChosen) {
  const title = `${name} ${item.id}`;
  const cells = fields.map(([, variables]) => {
    const isInput = item.is_given && list.inputs.includes(variables[0].name);
    const controls = isInput && variables.map((variable) => control(name, item, variable));
    return h("td", {}, controls ? h("span.row", {}, controls) : fieldText(item, variables));
  });
  const choose = () => change({ items: new Map(ui.items).set(name, item.id) });
  const remove = () => send("remove_item", { list: name, id: item.id });
  const lastValues = list.inputs.map((field) => [field, own(item.fields, field)]);
  const giveAgain = () => setItem(name, item.id, lastValues);
  const props = { disabled: !isCurrent() };
  return h(
    "tr",
    { key: item.id, class: { chosen: isChosen, absent: !item.is_given } },
    h("th", { scope: "row" }, h("button.line", { onclick: choose, "aria-label": title }, item.id)),
    cells,
    h(
      "td",
      {},
      item.is_given
        ? iconButton("remove", `Remove ${title}`, remove, props)
        : iconButton("reset", `Give ${title} again`, giveAgain, props),
    ),
  );
}

/** @type {(list: string, item: messages.Item, variable: messages.Variable) => any} */
function control(list, item, { name, kind, options }) {
  const label = `${list} ${item.id} ${name.slice(list.length + 1)}`;
  const value = itemValue(item, name);
  const set = (to) => setItem(list, item.id, [[name, to]]);
  if (kind === "choice") return menu(label, options, value, set);
  return kind === "flag" ? switchFor(label, value, set) : numberBox(label, inFull(value), set);
}

/** @type {(item: messages.Item, variables: messages.Variable[]) => string} */
function fieldText({ fields }, variables) {
  const textOf = ({ name, kind }) => {
    const value = own(fields, name);
    return kind === "flag" && (value === 0 || value === 1) ? String(value === 1) : shown(value);
  };
  return pointText(variables.map(textOf));
}
