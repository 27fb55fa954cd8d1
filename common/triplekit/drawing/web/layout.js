// Places boxes in ranks with dagre, and leads the arrows between them.
//
// A rank is a band that is as thick as its thickest box. An arrow goes straight through a band, in
// a lane that dagre keeps free for it, and bends only between bands, where no box is. So it never
// passes behind a box. "Along" is the direction from rank to rank, and "across" is the other.

const HEAD_LENGTH = 8;
const MOST_BETWEEN_PORTS = 14;

const RIGHTWARDS = {
  along: "x",
  across: "y",
  thickness: "width",
  breadth: "height",
  options: {rankdir: "LR", ranksep: 52, nodesep: 10, edgesep: 8},
};
const DOWNWARDS = {
  along: "y",
  across: "x",
  thickness: "height",
  breadth: "width",
  options: {rankdir: "TB", ranksep: 34, nodesep: 14, edgesep: 10},
};

/**
 * Lays out a diagram. An edge's label is a box too, which keeps parallel edges and loops apart.
 *
 * @param sizes A map from each node and each edge to the width and height of its box.
 * @param edges The edges among those keys.
 * @param flow RIGHTWARDS or DOWNWARDS.
 * @returns The whole's `width` and `height`, a map to the `boxes` with their centres, and a map
 *   from each edge to the SVG paths of its `line` and `head`.
 */
function arrange(sizes, edges, flow) {
  const boxes = new Map([...sizes].map(([key, size], index) => [key, {v: `${index}`, ...size}]));
  const order = flowOrder(edges);
  const halves = new Map(edges.map(edge => [edge, halvesOf(edge, boxes, order)]));
  const links = [...halves.values()].flat();
  const whole = {};
  layout([...boxes.values()], links, flow.options, whole);

  const bands = new Map();
  for (const box of boxes.values()) {
    const middle = Math.round(box[flow.along]);
    bands.set(middle, Math.max(bands.get(middle) ?? 0, box[flow.thickness]));
  }
  spreadPorts(links, flow);

  const arrows = new Map();
  for (const [edge, [tail, head]] of halves) {
    const line = linkPath(tail, bands, flow) + linkPath(head, bands, flow);
    arrows.set(edge, {line, head: headPath(head, boxes.get(edge.target), flow)});
  }
  return {width: whole.width, height: whole.height, boxes, arrows};
}

/** Numbers the nodes so that all edges but those that close a circle go from low to high. */
function flowOrder(edges) {
  const outgoing = Map.groupBy(edges, edge => edge.source);
  const order = new Map();
  let next = 0;
  function visit(node) {
    if (order.has(node)) return;
    order.set(node, null);
    for (const edge of outgoing.get(node) ?? []) visit(edge.target);
    order.set(node, next--);
  }
  for (const edge of edges) visit(edge.source);
  return order;
}

/** An edge's link at its source and its link at its target. Both run with the flow. */
function halvesOf(edge, boxes, order) {
  const link = (from, to) => ({v: from.v, w: to.v, from, to});
  const source = boxes.get(edge.source);
  const label = boxes.get(edge);
  const target = boxes.get(edge.target);
  if (source === target) return [link(source, label), link(source, label)];
  if (order.get(edge.source) < order.get(edge.target)) {
    return [link(source, label), link(label, target)];
  }
  return [link(label, source), link(target, label)];
}

/** Gives each link a place of its own on the sides of its two boxes, as `exit` and `entry`. */
function spreadPorts(links, flow) {
  const sides = [
    {end: "from", port: "exit", nextPoint: 1},
    {end: "to", port: "entry", nextPoint: -2},
  ];
  for (const {end, port, nextPoint} of sides) {
    const heading = link => link.points.at(nextPoint)[flow.across];
    for (const [box, sharing] of Map.groupBy(links, link => link[end])) {
      sharing.sort((one, other) => heading(one) - heading(other));
      const step = Math.min(MOST_BETWEEN_PORTS, (box[flow.breadth] - HEAD_LENGTH) / sharing.length);
      sharing.forEach((link, index) => {
        link[port] = box[flow.across] + step * (index - (sharing.length - 1) / 2);
      });
    }
  }
}

function pointIn(flow, along, across) {
  const point = {[flow.along]: along, [flow.across]: across};
  return `${point.x.toFixed(1)},${point.y.toFixed(1)}`;
}

function linkPath(link, bands, flow) {
  const at = (along, across) => pointIn(flow, along, across);
  const {from, to} = link;
  const lanes = link.points.slice(1, -1).filter(point => bands.has(Math.round(point[flow.along])));
  const stops = [
    {along: from[flow.along], across: link.exit},
    ...lanes.map(point => ({along: point[flow.along], across: point[flow.across]})),
    {along: to[flow.along], across: link.entry},
  ];
  // The straight part goes on past the band, so that it meets an arrow's head squarely.
  const reach = stop => bands.get(Math.round(stop.along)) / 2 + HEAD_LENGTH / 2;

  let path = `M${at(from[flow.along] + from[flow.thickness] / 2, link.exit)}`;
  for (let index = 1; index < stops.length; index++) {
    const last = stops[index - 1];
    const stop = stops[index];
    const start = last.along + reach(last);
    const end = stop.along - reach(stop);
    const middle = (start + end) / 2;
    path += `L${at(start, last.across)}`;
    path += `C${at(middle, last.across)} ${at(middle, stop.across)} ${at(end, stop.across)}`;
  }
  return `${path}L${at(to[flow.along] - to[flow.thickness] / 2, link.entry)}`;
}

function headPath(link, target, flow) {
  const isWithFlow = link.to === target;
  const outwards = isWithFlow ? -1 : 1;
  const across = isWithFlow ? link.entry : link.exit;
  const tip = target[flow.along] + outwards * target[flow.thickness] / 2;
  const neck = tip + outwards * HEAD_LENGTH;
  const wings = [-1, 1].map(side => pointIn(flow, neck, across + side * HEAD_LENGTH / 2));
  return `M${pointIn(flow, tip, across)}L${wings.join(" ")}Z`;
}
