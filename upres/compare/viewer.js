// Two pictures under one wipe, which pan and zoom together.

class Viewer {
  static MOST_ZOOM = 32;

  wipe = 0.5; // of the stage's width
  zoom = null; // the screen's own pixels for a row of the picture; null fits the picture to the stage
  centre = { x: 0.5, y: 0.5 }; // the point of the picture, from 0 to 1, in the middle of the stage

  constructor(stage, picture, onZoom) {
    Object.assign(this, { stage, picture, onZoom, handle: stage.querySelector("#wipe") });
    stage.addEventListener("pointerdown", (event) => this.drag(event));
    stage.addEventListener("dblclick", (event) => this.setZoom(this.zoom ? null : 4, event));
    stage.addEventListener("wheel", (event) => {
      // Scrolling down over a picture that fits moves the page instead.
      if (this.zoom === null && event.deltaY > 0) return;
      event.preventDefault();
      this.zoomBy(2 ** (-event.deltaY / 300), event);
    }, { passive: false });
    new ResizeObserver(() => this.draw()).observe(stage);
  }

  get fittingZoom() {
    const { width, height, pixelAspect } = this.picture;
    const { clientWidth, clientHeight } = this.stage;
    return devicePixelRatio * Math.min(clientWidth / (width * pixelAspect), clientHeight / height);
  }

  // The picture's size on the page, in CSS pixels.
  get extent() {
    const scale = (this.zoom ?? this.fittingZoom) / devicePixelRatio;
    return { x: this.picture.width * this.picture.pixelAspect * scale, y: this.picture.height * scale };
  }

  setWipe(share) {
    this.wipe = Math.min(1, Math.max(0, share));
    this.draw();
  }

  // The point under the pointer, if there is one, stays where it is.
  setZoom(zoom, pointer) {
    const box = this.stage.getBoundingClientRect();
    const before = this.extent;
    this.zoom = zoom;
    if (pointer) {
      this.centre.x += (pointer.clientX - box.x - box.width / 2) * (1 / before.x - 1 / this.extent.x);
      this.centre.y += (pointer.clientY - box.y - box.height / 2) * (1 / before.y - 1 / this.extent.y);
    }
    this.draw();
    this.onZoom();
  }

  zoomBy(factor, pointer) {
    const zoom = Math.min((this.zoom ?? this.fittingZoom) * factor, Viewer.MOST_ZOOM);
    this.setZoom(zoom > this.fittingZoom || factor > 1 ? zoom : null, pointer);
  }

  // With nothing to pan, a drag anywhere wipes.
  drag(start) {
    if (start.button !== 0) return;
    const wipes = start.target === this.handle || (this.zoom ?? 0) <= this.fittingZoom;
    const from = { ...this.centre };
    const move = ({ clientX, clientY }) => {
      const box = this.stage.getBoundingClientRect();
      if (wipes) return this.setWipe((clientX - box.x) / box.width);
      this.centre.x = from.x - (clientX - start.clientX) / this.extent.x;
      this.centre.y = from.y - (clientY - start.clientY) / this.extent.y;
      this.draw();
    };
    this.stage.setPointerCapture(start.pointerId);
    this.stage.onpointermove = move;
    this.stage.onlostpointercapture = () => (this.stage.onpointermove = null);
    move(start);
  }

  draw() {
    const { extent, stage } = this;
    if (!stage.clientWidth) return; // hidden; the centre would be lost to 0 / 0
    const zoom = this.zoom ?? this.fittingZoom;
    const corner = (axis, room) => {
      const margin = Math.min(0.5, room / extent[axis] / 2);
      this.centre[axis] = Math.min(1 - margin, Math.max(margin, this.centre[axis]));
      return Math.round((room / 2 - this.centre[axis] * extent[axis]) * devicePixelRatio) / devicePixelRatio;
    };
    const style = {
      left: `${corner("x", stage.clientWidth)}px`,
      top: `${corner("y", stage.clientHeight)}px`,
      width: `${extent.x}px`,
      height: `${extent.y}px`,
      // The browser's own smoothing would hide the differences, but square pixels alias at small odd ratios.
      imageRendering: zoom >= 2 ? "pixelated" : "auto",
    };
    for (const image of stage.querySelectorAll("img")) Object.assign(image.style, style);
    stage.style.setProperty("--wipe", `${100 * this.wipe}%`);
    stage.querySelector("#zoom").textContent = `${Math.round(100 * zoom)}%`;
    this.handle.setAttribute("aria-valuenow", Math.round(100 * this.wipe));
  }
}
