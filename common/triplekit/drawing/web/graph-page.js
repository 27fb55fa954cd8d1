// The page that `triplekit graph` writes.

const data = JSON.parse(byId("graph").textContent);
const graph = new KnowledgeGraph(data);

const size = [counted(graph.nodes.length, "node"), counted(graph.edges.length, "edge")];
byId("size").textContent = size.join(" · ");
byId("notes").append(...data.notes.map(note => element("p", {className: "warning"}, note)));
new Explorer().open(graph);
