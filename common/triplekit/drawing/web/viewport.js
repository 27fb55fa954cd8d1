// Panning and zooming. Panning is the browser's own scrolling, which keys, wheel and touch drive.

const SMALLEST_SCALE = 0.8; // The smallest font, of 13 px, stays above 10 px.
const LARGEST_SCALE = 3;
const ZOOM_STEP = 1.25;
const MARGIN = 20;
const LEAST_DRAG = 4; // A shorter move, in pixels, is a click.

class Viewport {
  #frame = byId("viewport");
  #size = {width: 0, height: 0};
  #anchor = {x: 0, y: 0};
  #scale = 1;

  constructor() {
    const zoomIn = () => this.#zoom(ZOOM_STEP);
    const zoomOut = () => this.#zoom(1 / ZOOM_STEP);
    const fit = () => this.#fit();
    onPress(byId("zoom-in"), zoomIn);
    onPress(byId("zoom-out"), zoomOut);
    onPress(byId("fit"), fit);

    const keys = {"+": zoomIn, "=": zoomIn, "-": zoomOut, "0": fit};
    this.#frame.onkeydown = event => {
      if (!event.ctrlKey && !event.metaKey) keys[event.key]?.();
    };
    this.#frame.onwheel = event => {
      if (!event.ctrlKey && !event.metaKey) return; // A pinch on a touchpad also sets ctrlKey.
      event.preventDefault();
      const {left, top} = this.#frame.getBoundingClientRect();
      this.#zoom(Math.exp(-event.deltaY / 300), {x: event.x - left, y: event.y - top});
    };
    this.#frame.onpointerdown = event => this.#startDrag(event);
  }

  /** The scale at which a diagram of this size would just fit. */
  scaleToFit({width, height}) {
    const {offsetWidth, offsetHeight} = this.#frame;
    return Math.min(offsetWidth / (width + 2 * MARGIN), offsetHeight / (height + 2 * MARGIN));
  }

  /** Takes a new diagram. If it is too large to fit, the point `anchor` is brought into view. */
  hold(size, anchor) {
    this.#size = size;
    this.#anchor = anchor;
    this.#fit();
  }

  #fit() {
    this.#setScale(Math.min(1, this.scaleToFit(this.#size)));
    const middle = this.#middle();
    this.#frame.scrollLeft = (this.#anchor.x + MARGIN) * this.#scale - middle.x;
    this.#frame.scrollTop = (this.#anchor.y + MARGIN) * this.#scale - middle.y;
  }

  #middle() {
    return {x: this.#frame.clientWidth / 2, y: this.#frame.clientHeight / 2};
  }

  /** Zooms, and keeps what is at the frame's point `fixed` in its place. */
  #zoom(factor, fixed = this.#middle()) {
    const {offsetLeft, offsetTop} = byId("extent");
    const x = (this.#frame.scrollLeft + fixed.x - offsetLeft) / this.#scale;
    const y = (this.#frame.scrollTop + fixed.y - offsetTop) / this.#scale;
    this.#setScale(this.#scale * factor);
    this.#frame.scrollLeft = x * this.#scale - fixed.x;
    this.#frame.scrollTop = y * this.#scale - fixed.y;
  }

  #setScale(wanted) {
    const scale = Math.max(SMALLEST_SCALE, Math.min(wanted, LARGEST_SCALE));
    this.#scale = scale;
    byId("stage").style.transform = `scale(${scale}) translate(${MARGIN}px, ${MARGIN}px)`;
    byId("extent").style.width = `${Math.floor((this.#size.width + 2 * MARGIN) * scale)}px`;
    byId("extent").style.height = `${Math.floor((this.#size.height + 2 * MARGIN) * scale)}px`;
    setEnabled(byId("zoom-out"), scale > SMALLEST_SCALE);
    setEnabled(byId("zoom-in"), scale < LARGEST_SCALE);
  }

  #startDrag(start) {
    const frame = this.#frame;
    const isOnScrollbar = start.target === frame
      && (start.offsetX >= frame.clientWidth || start.offsetY >= frame.clientHeight);
    if (start.pointerType !== "mouse" || start.button !== 0 || isOnScrollbar) return;
    const {scrollLeft, scrollTop} = frame;
    frame.onpointermove = event => {
      if (!event.buttons) {
        frame.onpointermove = null;
      } else if (Math.hypot(event.x - start.x, event.y - start.y) >= LEAST_DRAG) {
        // The frame then gets the click, and not the box that the drag began on.
        frame.setPointerCapture(event.pointerId);
        frame.scrollTo(scrollLeft - event.x + start.x, scrollTop - event.y + start.y);
      }
    };
  }
}
