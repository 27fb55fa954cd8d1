// The controls that hide edges by relation, type and score.

class Filters {
  #relations = [];
  #typeBoxes = new Map(); // The checkbox of each type.

  /** @param onChange Called once the reader has changed a filter. */
  constructor(onChange) {
    const changed = () => {
      this.#showState();
      onChange();
    };
    for (const id of ["relation", "score", "types"]) byId(id).onchange = changed;
    byId("score").oninput = () => this.#showState();
    onPress(byId("clear"), () => {
      this.#clear();
      changed();
    });
  }

  /** Offers the relations and types of this graph, and hides nothing. */
  use(graph) {
    const relations = graph.relations();
    this.#relations = relations.map(([relation]) => relation);
    byId("relation").replaceChildren(new Option("All relations"));
    for (const [relation, count] of relations) {
      byId("relation").add(new Option(`\u2068${relation}\u2069 (${withCommas(count)})`));
    }

    const types = graph.types();
    this.#typeBoxes = new Map();
    byId("types").replaceChildren();
    for (const [type, hue] of types) {
      const box = element("input", {type: "checkbox"});
      const label = element("label", {className: "type"}, box, isolated(type || "no type"));
      this.#typeBoxes.set(type, box);
      byId("types").append(coloured(label, hue));
    }
    byId("types").hidden = types.length < 2;
    byId("score-filter").hidden = graph.edges.every(edge => edge.score === null);
    this.#clear();
    this.#showState();
  }

  /** The edges that pass. One with no score passes any score, as it does --min-score. */
  apply(edges) {
    const relation = this.#relations[byId("relation").selectedIndex - 1];
    const lowest = byId("score").valueAsNumber;
    const hidden = this.#hiddenTypes();
    return edges.filter(edge => (
      (relation === undefined || edge.relation === relation)
      && (edge.score === null || edge.score >= lowest)
      && !hidden.has(edge.source.type)
      && !hidden.has(edge.target.type)
    ));
  }

  #hiddenTypes() {
    const unticked = [...this.#typeBoxes].filter(([, box]) => !box.checked);
    return new Set(unticked.map(([type]) => type));
  }

  #clear() {
    byId("relation").selectedIndex = 0;
    byId("score").value = 0;
    for (const box of this.#typeBoxes.values()) box.checked = true;
  }

  #showState() {
    const lowest = byId("score").valueAsNumber;
    byId("score-value").textContent = lowest.toFixed(2);
    const hasRelation = byId("relation").selectedIndex > 0;
    setEnabled(byId("clear"), hasRelation || lowest > 0 || this.#hiddenTypes().size > 0);
  }
}
