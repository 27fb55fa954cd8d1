// Making elements. A string always becomes a text node, so users' text is never read as markup.

const byId = id => document.getElementById(id);

/** An HTML element with these properties and children. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** An SVG element with these attributes and children. */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

/** Users' text, kept from changing the direction of what stands around it. */
function isolated(text, className = "") {
  return element("bdi", {className}, text);
}

/** A relation's name, which may break after a slash or an underscore. */
function relationName(relation) {
  const pieces = relation.split(/(?<=.[/_])/);
  return element("bdi", {}, ...pieces.flatMap(piece => [piece, element("wbr")]));
}

function coloured(made, hue) {
  made.style.setProperty("--hue", hue);
  return made;
}

/** A node's name, and its type if it has one. */
function typedName(node) {
  if (!node.type) return [isolated(node.name)];
  return [isolated(node.name), " ", coloured(isolated(node.type, "type"), node.hue)];
}

function setEnabled(button, isEnabled) {
  button.ariaDisabled = String(!isEnabled);
}

/** Calls `action` on a click or a key, unless `setEnabled` has turned the button off. */
function onPress(button, action) {
  button.onclick = () => {
    if (button.ariaDisabled !== "true") action();
  };
}

const withCommas = number => number.toLocaleString("en");

/** As in "1 edge" and "1,200 edges". */
function counted(number, noun) {
  return `${withCommas(number)} ${noun}${number === 1 ? "" : "s"}`;
}
