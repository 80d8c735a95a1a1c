// Plays a diagram in time. A position counts steps, and is fractional between two.

import { find, part } from "./dom.js";

/** In seconds: the longest that a stream plays for, and the shortest pause between two steps. */
const [longest, shortest] = [15, 0.12];

export class Player {
  constructor() {
    /** @type {import("./diagram.js").Score | undefined} */
    this.score = undefined;
    this.position = 0;
    this.frame = 0;
    this.slider = find("position", HTMLInputElement);
    this.slider.oninput = () => {
      this.pause();
      this.move(this.slider.valueAsNumber);
    };
    part("play").onclick = () => (this.frame ? this.pause() : this.play());
  }

  get end() {
    return Math.max((this.score?.steps.length ?? 0) - 1, 0);
  }

  /** @param {import("./diagram.js").Score | undefined} score Is shown whole, unless it takes over in mid-play. */
  load(score) {
    this.score = score;
    this.slider.max = String(this.end);
    this.slider.disabled = find("play", HTMLButtonElement).disabled = this.end === 0;
    if (this.position >= this.end) this.pause();
    this.move(this.frame ? this.position : this.end);
  }

  play() {
    if (this.position >= this.end) this.move(0);
    part("play").textContent = "Pause";
    let then = performance.now();
    const tick = () => {
      const now = performance.now();
      this.advance((now - then) / 1000);
      then = now;
      if (this.position < this.end) this.frame = requestAnimationFrame(tick);
      else this.pause();
    };
    this.frame = requestAnimationFrame(tick);
  }

  pause() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    part("play").textContent = "Play";
  }

  /** @param {number} seconds */
  advance(seconds) {
    const steps = this.score?.steps ?? [];
    const step = Math.floor(this.position);
    if (step >= this.end) return;
    const speed = Math.max((steps[this.end].at - steps[0].at) / longest, 1);
    const pause = Math.max((steps[step + 1].at - steps[step].at) / speed, shortest);
    this.move(Math.min(this.position + seconds / pause, step + 1));
  }

  /** @param {number} position */
  move(position) {
    const step = Math.floor(position);
    const label = this.score?.steps[step]?.label ?? "";
    this.position = position;
    this.slider.value = String(step);
    this.slider.setAttribute("aria-valuetext", label);
    part("clock").textContent = label;
    if (!this.score) return;
    const { centres, marks, playhead } = this.score;
    for (const drawn of marks) drawn.mark.classList.toggle("later", drawn.step > step);
    playhead.hidden = position >= this.end;
    const x = playhead.hidden
      ? part("lanes").scrollWidth
      : centres[step] + (centres[step + 1] - centres[step]) * (position - step);
    playhead.style.left = `${x}px`;
    part("lanes").scrollLeft = x - part("lanes").clientWidth / 3;
  }
}
