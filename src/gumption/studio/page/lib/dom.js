// The page is a function of its state. `h` describes elements and `patch` makes the document match,
// keeping the nodes that hold focus or a drag. Strings only ever become text nodes.

const SVG = "http://www.w3.org/2000/svg";
const described = new WeakMap();

/** `h("button.primary", {onclick}, "Save")`. Children may be nested in arrays, or be null or false. */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const { class: toggles = {}, ...rest } = props ?? {};
  for (const name in toggles) if (toggles[name]) classes.push(name);
  if (classes.length) rest.class = classes.join(" ");
  return { tag, props: rest, children: children.flat(Infinity) };
}

/** @returns {any} The first element that matches, whatever its type. */
export const find = (selector) => document.querySelector(selector);

export function patch(parent, children) {
  const inSvg = parent.namespaceURI === SVG;
  let node = parent.firstChild;
  for (const child of children) {
    // An absent child still takes a node, so that its siblings keep theirs when it comes and goes.
    const wanted = child?.tag ? child : String(child === false ? "" : (child ?? ""));
    if (!node || !fits(node, wanted)) {
      const made = create(wanted, inSvg);
      if (node) node.replaceWith(made);
      else parent.append(made);
      node = made;
    }
    if (wanted.tag) update(node, wanted);
    else if (node.data !== wanted) node.data = wanted;
    node = node.nextSibling;
  }
  while (node) {
    const spare = node;
    node = node.nextSibling;
    spare.remove();
  }
}

function fits(node, wanted) {
  if (!wanted.tag) return node.nodeType === Node.TEXT_NODE;
  return node.localName === wanted.tag && described.get(node).key === wanted.props.key;
}

function create({ tag }, inSvg) {
  if (!tag) return document.createTextNode("");
  const element =
    inSvg || tag === "svg" ? document.createElementNS(SVG, tag) : document.createElement(tag);
  described.set(element, {});
  return element;
}

function update(element, { props, children }) {
  const old = described.get(element);
  described.set(element, props);
  patch(element, children);
  for (const name in old) if (!(name in props)) set(element, name, null, old[name]);
  for (const name in props) {
    if (props[name] !== old[name] || name === "value") set(element, name, props[name], old[name]);
  }
}

function set(element, name, value, old) {
  if (name === "key") return;
  if (name.startsWith("on")) element[name] = value;
  else if (name.startsWith("--")) element.style.setProperty(name, value);
  else if (name === "value" && element.localName !== "option") setValue(element, value, old);
  else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
  else if (value == null || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}

function setValue(element, value, old) {
  const isBeingTypedIn = element === document.activeElement && element.matches(".numeric:enabled");
  if (isBeingTypedIn && (value === old || element.value !== String(old))) return;
  if (element.value !== String(value ?? "")) element.value = value ?? "";
}
