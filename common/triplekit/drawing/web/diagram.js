// Draws some edges: buttons for the nodes and the labels, over an SVG of the arrows.

class Diagram {
  #viewport = new Viewport();
  #buttons = new Map(); // By node or edge.
  #arrows = new Map(); // By edge.
  #actions;

  /** @param actions `openNode` and `openEdge`, which a click calls. */
  constructor(actions) {
    this.#actions = actions;
  }

  /** Replaces the diagram. The node `centre`, if there is one, stands out and is in view. */
  draw(edges, centre) {
    // Tab goes through the boxes in this order, which reads as facts.
    const items = new Set(centre ? [centre] : []);
    for (const edge of edges) items.add(edge.source).add(edge).add(edge.target);
    this.#buttons = new Map([...items].map(item => [item, this.#button(item)]));
    this.#arrows = new Map();
    this.#buttons.get(centre)?.classList.add("centre");
    byId("stage").replaceChildren(...this.#buttons.values());
    if (!items.size) {
      this.#viewport.hold({width: 0, height: 0}, {x: 0, y: 0});
      return;
    }

    const plan = this.#bestPlan(edges);
    for (const [item, box] of plan.boxes) {
      const {style} = this.#buttons.get(item);
      style.left = `${box.x - box.width / 2}px`;
      style.top = `${box.y - box.height / 2}px`;
    }
    for (const [edge, paths] of plan.arrows) this.#arrows.set(edge, this.#arrow(edge, paths));
    byId("stage").prepend(shape("svg", {"aria-hidden": true}, ...this.#arrows.values()));
    this.#viewport.hold(plan, plan.boxes.get(centre ?? edges[0]));
  }

  /** Marks one edge as the one whose evidence is open, or none. */
  choose(chosen) {
    for (const edge of this.#arrows.keys()) this.#mark(edge, "chosen", edge === chosen);
  }

  /** Gives the keyboard to the box of a node or an edge, or else to the diagram. */
  focus(item) {
    (this.#buttons.get(item) ?? byId("viewport")).focus();
  }

  /** Names read best in columns, so the flow goes downwards only where that clearly fits better. */
  #bestPlan(edges) {
    const sizes = new Map();
    for (const [item, button] of this.#buttons) {
      sizes.set(item, {width: button.offsetWidth, height: button.offsetHeight});
    }
    const rightwards = arrange(sizes, edges, RIGHTWARDS);
    const scale = this.#viewport.scaleToFit(rightwards);
    if (scale >= SMALLEST_SCALE) return rightwards;
    const downwards = arrange(sizes, edges, DOWNWARDS);
    return this.#viewport.scaleToFit(downwards) > 1.2 * scale ? downwards : rightwards;
  }

  #button(item) {
    return item.source ? this.#labelButton(item) : this.#nodeButton(item);
  }

  #nodeButton(node) {
    const button = element(
      "button",
      {className: "node", title: node.name, onclick: () => this.#actions.openNode(node)},
      isolated(node.name, "name"),
    );
    if (node.type) button.append(isolated(node.type, "kind"));
    this.#lightOnHover(button, edge => edge.source === node || edge.target === node);
    return coloured(button, node.hue);
  }

  #labelButton(edge) {
    const title = `${edge.source.name}, ${edge.relation}, ${edge.target.name}`;
    const button = element(
      "button",
      {className: "label", title, ariaLabel: title, onclick: () => this.#actions.openEdge(edge)},
      relationName(edge.relation),
    );
    this.#lightOnHover(button, other => other === edge);
    return button;
  }

  #arrow(edge, {line, head}) {
    const arrow = shape(
      "g",
      {class: "arrow"},
      shape("path", {class: "reach", d: line}),
      shape("path", {class: "line", d: line}),
      shape("path", {class: "head", d: head}),
    );
    arrow.onclick = () => this.#actions.openEdge(edge);
    this.#lightOnHover(arrow, other => other === edge);
    return arrow;
  }

  #lightOnHover(target, isItsEdge) {
    const light = isOn => {
      for (const edge of this.#arrows.keys()) this.#mark(edge, "lit", isOn && isItsEdge(edge));
    };
    target.onpointerenter = () => light(true);
    target.onpointerleave = () => light(false);
  }

  #mark(edge, name, isOn) {
    this.#buttons.get(edge).classList.toggle(name, isOn);
    this.#arrows.get(edge).classList.toggle(name, isOn);
  }
}
