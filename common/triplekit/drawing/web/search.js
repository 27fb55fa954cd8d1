// The search box, which finds nodes by any part of a name or an alias.

const MOST_MATCHES = 20;

/** A text without the differences that a search ignores: case, accents and spacing. */
function folded(text) {
  const bare = text.normalize("NFKD").replace(/\p{Mn}/gu, "");
  return bare.toUpperCase().replace(/\s+/g, " ").trim();
}

/** Each matching node with the name that matched: whole names, then beginnings, then the rest. */
function findNodes(nodes, query) {
  const tests = [
    name => name === query,
    name => name.startsWith(query),
    name => name.includes(query),
  ];
  const groups = tests.map(() => []);
  for (const node of nodes) {
    node.foldedNames ??= [node.name, ...node.aliases].map(folded);
    const group = tests.findIndex(test => node.foldedNames.some(test));
    if (group < 0) continue;
    const index = node.foldedNames.findIndex(tests[group]);
    groups[group].push({node, alias: node.aliases[index - 1]});
  }
  return groups.flat();
}

class Search {
  #box = byId("search");
  #nodes = [];
  #matches = [];
  #active = 0;
  #openNode;

  /** @param openNode Called with the node that is picked. */
  constructor(openNode) {
    this.#openNode = openNode;
    this.#box.oninput = () => this.#find();
    this.#box.onfocus = () => this.#find();
    this.#box.onblur = () => this.#setOpen(false);
    this.#box.onkeydown = event => this.#onKey(event);
    // The box keeps the focus, or the list would close before the click.
    byId("found").onmousedown = event => event.preventDefault();
  }

  /** Searches these nodes from now on. Earlier ones rank higher. */
  use(nodes) {
    this.#nodes = nodes;
    this.#box.value = "";
  }

  #find() {
    const query = folded(this.#box.value);
    const all = query ? findNodes(this.#nodes, query) : [];
    this.#matches = all.slice(0, MOST_MATCHES);
    byId("matches").replaceChildren(...this.#matches.map((match, at) => this.#option(match, at)));
    let count = `${counted(all.length, "node")} found`;
    if (all.length > MOST_MATCHES) count += `. These are the first ${MOST_MATCHES}.`;
    byId("match-count").textContent = count;
    this.#setOpen(Boolean(query));
    this.#activate(0);
  }

  #option({node, alias}, index) {
    const detail = element("div", {className: "muted"}, counted(node.edges.length, "edge"));
    if (alias) detail.append(" · also called ", isolated(alias));
    const properties = {id: `match-${index}`, role: "option", onclick: () => this.#pick(node)};
    return element("li", properties, ...typedName(node), detail);
  }

  #setOpen(isOpen) {
    byId("found").hidden = !isOpen;
    this.#box.ariaExpanded = String(isOpen);
  }

  #activate(index) {
    const options = [...byId("matches").children];
    this.#active = Math.max(0, Math.min(index, options.length - 1));
    const active = options[this.#active];
    for (const option of options) option.ariaSelected = String(option === active);
    this.#box.setAttribute("aria-activedescendant", active?.id ?? "");
    active?.scrollIntoView({block: "nearest"});
  }

  #onKey(event) {
    if (event.isComposing || !this.#matches.length) return;
    const actions = {
      ArrowDown: () => this.#activate(this.#active + 1),
      ArrowUp: () => this.#activate(this.#active - 1),
      Enter: () => this.#pick(this.#matches[this.#active].node),
    };
    if (event.key in actions) {
      event.preventDefault();
      actions[event.key]();
    }
  }

  #pick(node) {
    this.#box.value = "";
    this.#openNode(node);
  }
}
