// What the panel beside the diagram says of the graph, of a node and of an edge.
// `actions` has `openNode`, `openEdge` and `closeEdge`.

const NODES_SUGGESTED = 10;

const muted = (...children) => element("p", {className: "muted"}, ...children);
const scoreText = score => score?.toFixed(3) ?? "";

/** A list of buttons, each with its `content`, a `figure` at the right, and its `onclick`. */
function buttonList(rows) {
  const items = rows.map(({content, figure, onclick}) => {
    const left = element("span", {}, ...content);
    const right = element("span", {className: "muted"}, figure);
    return element("li", {}, element("button", {className: "row", onclick}, left, right));
  });
  return element("ul", {}, ...items);
}

function overviewPanel(graph, actions) {
  const rows = graph.nodes.slice(0, NODES_SUGGESTED).map(node => ({
    content: typedName(node),
    figure: withCommas(node.edges.length),
    onclick: () => actions.openNode(node),
  }));
  return [
    element("h2", {}, "Overview"),
    muted("Click a name for its neighbours, and a relation for its sentences. Drag to pan."),
    element("h3", {}, "Nodes with the most edges"),
    buttonList(rows),
  ];
}

function nodePanel(node, edges, actions) {
  const parts = [
    element("h2", {}, ...typedName(node)),
    muted(`${counted(node.mentions, "mention")} · ${counted(node.edges.length, "edge")}`),
  ];
  if (node.aliases.length) {
    const aliases = node.aliases.map(alias => element("li", {}, isolated(alias)));
    parts.push(element("h3", {}, "Also called"), element("ul", {id: "aliases"}, ...aliases));
  }
  if (edges.length) {
    const rows = edges.map(edge => ({
      content: factFrom(node, edge),
      figure: scoreText(edge.score),
      onclick: () => actions.openEdge(edge),
    }));
    parts.push(element("h3", {}, "Edges shown, with their best scores"), buttonList(rows));
  }
  return parts;
}

/** An edge as seen from one of its nodes, whose name is left out. */
function factFrom(node, edge) {
  const relation = element("span", {className: "muted"}, relationName(edge.relation));
  if (edge.source === node) return [relation, " → ", isolated(edge.target.name)];
  return [relation, " ← ", isolated(edge.source.name)];
}

function edgePanel(edge, evidence, actions) {
  const close = {className: "control close", ariaLabel: "Close", onclick: actions.closeEdge};
  const link = node => element(
    "button", {className: "link", onclick: () => actions.openNode(node)}, isolated(node.name),
  );
  const relation = element("div", {}, relationName(edge.relation));
  let heading = counted(edge.statements, "sentence");
  if (evidence.length < edge.statements) {
    heading = `The best ${withCommas(evidence.length)} of ${heading}`;
  }
  const list = element("ul");
  for (const each of evidence) list.append(evidenceItem(each));
  return [
    element("button", close, "×"),
    element("h2", {}, link(edge.source), relation, link(edge.target)),
    element("h3", {}, heading),
    list,
  ];
}

function evidenceItem({source, page, score, sentence, spans}) {
  const details = [];
  if (source) details.push(isolated(source));
  if (page) details.push(`page ${page}`);
  if (score !== null) details.push(`score ${scoreText(score)}`);
  const separated = details.flatMap(detail => [" · ", detail]).slice(1);

  let quote = [muted("The record's text does not show this triple.")];
  if (sentence) quote = markedSentence(sentence, spans);
  return element(
    "li",
    {},
    element("blockquote", {}, ...quote),
    element("p", {className: "source muted"}, ...separated),
  );
}

/** A sentence cut at the ends of its subject and object, which may overlap. */
function markedSentence(sentence, spans) {
  const characters = [...sentence]; // Offsets count code points, and a string counts UTF-16 units.
  const roles = Object.entries({subject: spans.slice(0, 2), object: spans.slice(2)});
  const cuts = [...new Set([0, ...spans, characters.length])].sort((one, other) => one - other);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const piece = characters.slice(start, end).join("");
    const covering = roles.filter(([, span]) => span[0] <= start && end <= span[1]);
    if (!covering.length) return piece;
    const names = covering.map(([role]) => role);
    return element("mark", {className: names.join(" "), title: names.join(" and ")}, piece);
  });
}
