// From the layout's space to the screen.

const EYE_DISTANCE = 3.2; // In multiples of the graph's reach.
const EASING = 0.2;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Camera {
  // Zoom 1 fits the graph. Pan is in multiples of the graph's reach.
  zoom = 1;
  panX = 0;
  panY = 0;
  yaw = 0.5;
  pitch = 0.42;
  goal = null;
  // The part of the canvas that no control covers.
  frame = { x: 0, y: 0, half: 1 };

  get pixels() {
    return this.frame.half * this.zoom;
  }

  pan(dx, dy) {
    this.goal = null;
    this.panX += dx / this.pixels;
    this.panY += dy / this.pixels;
  }

  turn(dx, dy) {
    this.yaw += dx / 200;
    this.pitch = clamp(this.pitch + dy / 200, -1.5, 1.5);
  }

  /** The point under (x, y) stays where it is. */
  zoomBy(factor, x = this.frame.x, y = this.frame.y) {
    const before = this.pixels;
    this.goal = null;
    this.zoom = clamp(this.zoom * factor, 0.4, 60);
    this.panX += (x - this.frame.x) * (1 / this.pixels - 1 / before);
    this.panY += (y - this.frame.y) * (1 / this.pixels - 1 / before);
  }

  fit() {
    this.goal = { zoom: 1, panX: 0, panY: 0 };
  }

  /** Glide to where these screen points fill the frame, but no closer than `closest`. */
  show(points, closest) {
    const middle = (values) => [
      (Math.min(...values) + Math.max(...values)) / 2,
      (Math.max(...values) - Math.min(...values)) / 2,
    ];
    const [x, halfWidth] = middle(
      points.map(([one]) => (one - this.frame.x) / this.pixels - this.panX),
    );
    const [y, halfHeight] = middle(
      points.map(([, one]) => (one - this.frame.y) / this.pixels - this.panY),
    );
    this.goal = {
      zoom: clamp(0.75 / Math.max(halfWidth, halfHeight), 1, closest),
      panX: -x,
      panY: -y,
    };
  }

  glide(atOnce) {
    if (!this.goal) return;
    let remaining = 0;
    for (const [name, value] of Object.entries(this.goal)) {
      this[name] += (value - this[name]) * (atOnce ? 1 : EASING);
      remaining += Math.abs(value - this[name]);
    }
    if (remaining < 0.002) this.goal = null;
  }

  /** Fill `screen` with x, y and nearness (1 at the centre's depth) for each position. */
  project(position, { reach, dimensions }, screen) {
    const { pixels } = this;
    const [left, top] = [this.frame.x + this.panX * pixels, this.frame.y + this.panY * pixels];
    const [yaw, pitch] = dimensions === 3 ? [this.yaw, this.pitch] : [0, 0];
    const [cosYaw, sinYaw, cosPitch, sinPitch] = [
      Math.cos(yaw),
      Math.sin(yaw),
      Math.cos(pitch),
      Math.sin(pitch),
    ];
    for (let at = 0; at < position.length; at += 3) {
      const x = (position[at] * cosYaw + position[at + 2] * sinYaw) / reach;
      const forward = (position[at + 2] * cosYaw - position[at] * sinYaw) / reach;
      const y = (position[at + 1] / reach) * cosPitch + forward * sinPitch;
      const z = forward * cosPitch - (position[at + 1] / reach) * sinPitch;
      const nearness = EYE_DISTANCE / (EYE_DISTANCE - z);
      screen[at] = left + x * nearness * pixels;
      screen[at + 1] = top + y * nearness * pixels;
      screen[at + 2] = nearness;
    }
  }
}
