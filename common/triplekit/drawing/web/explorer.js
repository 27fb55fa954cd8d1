// The explorer of both pages. It knows where the reader is, and keeps its parts in step.

class Explorer {
  #graph;
  // The node whose neighbours are shown, or null for the overview, and which part of the edges.
  #place = {centre: null, part: 0};
  #history = [];
  #edges = []; // Those that are drawn.
  #chosen = null; // The edge whose sentences are open.

  #actions = {
    openNode: node => this.#openNode(node),
    openEdge: edge => this.#openEdge(edge),
    closeEdge: () => this.#closeEdge(),
  };
  #diagram = new Diagram(this.#actions);
  #search = new Search(this.#actions.openNode);
  #filters = new Filters(() => this.#showPart(0));

  constructor() {
    onPress(byId("back"), () => this.#show(this.#history.pop()));
    onPress(byId("overview"), () => this.#goTo(null));
    onPress(byId("previous"), () => this.#showPart(this.#place.part - 1));
    onPress(byId("next"), () => this.#showPart(this.#place.part + 1));
    byId("part-size").onchange = () => this.#showPart(0);
    byId("explorer").onkeydown = event => {
      if (event.key === "Escape" && this.#chosen) this.#closeEdge();
    };
  }

  /** Starts afresh with this graph. The explorer must be visible, as it measures its boxes. */
  open(graph) {
    this.#graph = graph;
    this.#history = [];
    this.#search.use(graph.nodes);
    this.#filters.use(graph);
    this.#show({centre: null, part: 0});
  }

  #goTo(centre) {
    if (centre !== this.#place.centre) this.#history.push(this.#place);
    this.#show({centre, part: 0});
  }

  #showPart(part) {
    this.#show({centre: this.#place.centre, part});
  }

  #show({centre, part: wantedPart}) {
    const all = (centre ?? this.#graph).edges;
    const passing = this.#filters.apply(all);
    const size = Number(byId("part-size").value);
    // A place in the history may be from before a filter was set.
    const part = wantedPart * size < passing.length ? wantedPart : 0;
    const first = part * size;
    const ordered = centre ? passing.values() : this.#graph.tour(passing, size);
    this.#edges = ordered.drop(first).take(size).toArray();
    this.#place = {centre, part};

    this.#showPosition(first, passing.length, all.length);
    this.#diagram.draw(this.#edges, centre);
    this.#showDetails(null);
  }

  #showPosition(first, passing, all) {
    const {centre} = this.#place;
    const end = first + this.#edges.length;
    let position = counted(passing, "edge");
    if (this.#edges.length < passing) {
      position = `Edges ${withCommas(first + 1)}–${withCommas(end)} of ${withCommas(passing)}`;
    }
    if (passing < all) position += ` (filters hide ${withCommas(all - passing)})`;
    byId("showing").replaceChildren(position);
    if (centre) byId("showing").append(" around ", isolated(centre.name));

    byId("parts").hidden = passing <= Number(byId("part-size").options[0].value);
    setEnabled(byId("previous"), first > 0);
    setEnabled(byId("next"), end < passing);
    setEnabled(byId("back"), this.#history.length > 0);
    setEnabled(byId("overview"), centre !== null);
  }

  #showDetails(edge) {
    const {centre} = this.#place;
    let content;
    if (edge) {
      content = edgePanel(edge, this.#graph.evidenceOf(edge), this.#actions);
    } else if (centre) {
      content = nodePanel(centre, this.#edges, this.#actions);
    } else {
      content = overviewPanel(this.#graph, this.#actions);
    }
    this.#chosen = edge;
    this.#diagram.choose(edge);
    byId("panel").replaceChildren(...content);
    byId("panel").scrollTop = 0;
  }

  // Each of these removes the button that was pressed, so each says where the keyboard goes on.

  #openNode(node) {
    this.#goTo(node);
    this.#diagram.focus(node);
  }

  #openEdge(edge) {
    this.#showDetails(edge);
    byId("panel").focus({preventScroll: true});
    byId("panel").scrollIntoView({block: "nearest"});
  }

  #closeEdge() {
    const edge = this.#chosen;
    this.#showDetails(null);
    this.#diagram.focus(edge);
  }
}
