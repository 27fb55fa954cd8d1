// What the diagram looks like on the screen, from the browser's own geometry.
() => {
  const boxes = [...document.querySelectorAll(".node, .label")];
  const rectangles = boxes.map(box => box.getBoundingClientRect());
  // A line may touch the border of its own boxes, but enter none.
  const isInside = ({x, y}, box) => (
    x > box.left + 1 && x < box.right - 1 && y > box.top + 1 && y < box.bottom - 1
  );
  const passesBehind = line => {
    const toScreen = line.getScreenCTM();
    const total = line.getTotalLength();
    for (let length = 0; length < total; length += 6) {
      const point = line.getPointAtLength(length).matrixTransform(toScreen);
      if (rectangles.some(box => isInside(point, box))) return true;
    }
    return false;
  };
  const overlap = (one, other) => (
    one.left < other.right && other.left < one.right
    && one.top < other.bottom && other.top < one.bottom
  );
  const scale = new DOMMatrix(getComputedStyle(document.getElementById("stage")).transform).a;
  const fonts = [...document.querySelectorAll("#stage bdi")].map(
    text => scale * parseFloat(getComputedStyle(text).fontSize),
  );
  const lines = [...document.querySelectorAll(".arrow .line")];
  return {
    arrows: lines.length,
    behind: lines.filter(passesBehind).length,
    overlapping: rectangles.filter(
      one => rectangles.some(other => other !== one && overlap(one, other)),
    ).length,
    smallest_font: Math.min(...fonts),
  };
}
