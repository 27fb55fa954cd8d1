// The graph, and the choice of which edges to draw together. Nothing here touches the page.

const EDGES_AT_ONE_VISIT = 4; // More would let one hub fill the overview.

/** Reads what graph_data.py writes. Edges stay in its order, strongest first. */
class KnowledgeGraph {
  constructor({texts, hues, nodes, edges}) {
    this.texts = texts;
    this.nodes = nodes.map(([name, type, mentions, aliases]) => (
      {name, type: texts[type] ?? "", hue: hues[type], mentions, aliases, edges: []}
    ));
    this.edges = edges.map(([source, relation, target, statements, score, evidence]) => ({
      source: this.nodes[source],
      relation: texts[relation],
      target: this.nodes[target],
      statements,
      score,
      evidence,
    }));
    for (const edge of this.edges) {
      edge.source.edges.push(edge);
      if (edge.target !== edge.source) edge.target.edges.push(edge);
    }
    // The sort is stable, so the order of equals is the same on every visit.
    this.nodes.sort((one, other) => other.edges.length - one.edges.length);
  }

  /** The evidence that the page holds for an edge, best first. */
  evidenceOf(edge) {
    return edge.evidence.map(([source, page, score, sentence, spans]) => (
      {source: this.texts[source], page, score, sentence: this.texts[sentence], spans}
    ));
  }

  /** Pairs of a relation and its number of edges, by name. */
  relations() {
    const groups = Map.groupBy(this.edges, edge => edge.relation);
    const counts = [...groups].map(([relation, edges]) => [relation, edges.length]);
    return counts.sort(([one], [other]) => one.localeCompare(other));
  }

  /** Pairs of a type and its hue, by name. Nodes with no type have the empty one. */
  types() {
    const hues = new Map(this.nodes.map(node => [node.type, node.hue]));
    return [...hues].sort(([one], [other]) => one.localeCompare(other));
  }

  /**
   * Yields the given edges in an order in which each run of `size` hangs together.
   * A run spreads from the best-connected node that has edges left.
   */
  *tour(edges, size) {
    const left = new Set(edges);
    let yielded = 0;
    for (const start of this.nodes) {
      while (start.edges.some(edge => left.has(edge))) {
        for (const edge of spreadFrom(start, left)) {
          yield edge;
          yielded += 1;
          if (yielded % size === 0) break;
        }
      }
    }
  }
}

/** Yields the edges around a node, breadth first, and takes each out of the set `left`. */
function* spreadFrom(start, left) {
  const queue = new Set([start]);
  for (const node of queue) {
    const taken = node.edges.values().filter(edge => left.has(edge)).take(EDGES_AT_ONE_VISIT);
    for (const edge of taken) {
      left.delete(edge);
      queue.add(edge.source).add(edge.target);
      yield edge;
    }
  }
}
