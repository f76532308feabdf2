// Moves a slider or a spinner. Which way a key or the mouse moves it, and how far, is measured and never assumed.
import { focusedElement, holds, lineage } from "../dom/tree.js";
import { nextFrame, nextTask, until } from "../dom/waiting.js";
import { reachablePoint, surfaceOf } from "../input/pointer.js";

/** @typedef {import("../outline/targets.js").Target} Target */
/** @typedef {import("../input/steps.js").Step} Step */
/** @typedef {{less: string, more: string, step: number}} Keys */

const READ_BACK_MS = 400;
const KEYS_AT_ONCE = 200;
const MAX_KEYS = 3000;
/** Further than this many steps, something faster than the arrows is tried. */
const FAR_STEPS = 100;
const MAX_DRAGS = 6;

/**
 * @param {number} one
 * @param {number} other
 */
export function isNear(one, other) {
  return Math.abs(one - other) <= 1e-9 * Math.max(1, Math.abs(other));
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/**
 * @param {Element} slider
 * @param {"min" | "max"} which
 */
export function boundOf(slider, which) {
  if (slider instanceof HTMLInputElement && slider.type === "range")
    return Number(slider[which] || (which === "min" ? 0 : 100));
  return Number.parseFloat(slider.getAttribute(`aria-value${which}`) ?? "");
}

/** @param {Element} slider */
export function isUpright(slider) {
  return slider.ariaOrientation === "vertical";
}

/**
 * The element that is as long as the way that the thumb goes. Some sliders are their own track.
 * @param {Element} slider
 */
export function trackOf(slider) {
  const upright = isUpright(slider);
  return lineage(surfaceOf(slider) ?? slider)
    .slice(0, 5)
    .find((outer) => {
      const { width, height } = outer.getBoundingClientRect();
      return upright ? height >= Math.max(60, 2 * width) : width >= Math.max(60, 2 * height);
    });
}

export class Mover {
  /** @type {Keys | undefined} */
  #arrows;
  /** @type {number[]} the two stops around a value that it passed over */
  stopsAround = [];

  /**
   * @param {Target} target with the focus, if it takes that
   * @param {() => number} read
   */
  constructor(target, read) {
    this.target = target;
    this.read = read;
  }

  /**
   * @param {import("../input/steps.js").Input} input
   * @returns {AsyncGenerator<Step, number>} how far it moved
   */
  async *send(input) {
    const { element } = this.target;
    if (!element.isConnected || (input.keys && !holds(element, focusedElement()))) return 0;
    const before = this.read();
    yield { input };
    let now = await until(READ_BACK_MS, () => (Object.is(this.read(), before) ? undefined : this.read()));
    // It may be on its way still.
    for (let frames = 0; now !== undefined && frames < 30; frames++) {
      await nextFrame();
      if (Object.is(now, this.read())) break;
      now = this.read();
    }
    return this.read() - before || 0;
  }

  /** The pairs of arrows that may move it, each with the one that likely lowers it first. */
  arrowPairs() {
    const { element, role } = this.target;
    const sideways = ["ArrowLeft", "ArrowRight"];
    if (getComputedStyle(element).direction === "rtl") sideways.reverse();
    const upright = ["ArrowDown", "ArrowUp"];
    if (role !== "slider") return [upright];
    return isUpright(element) ? [upright, sideways] : [sideways, upright];
  }

  /**
   * @param {string[][]} pairs
   * @param {number} wanted
   * @returns {AsyncGenerator<Step, Keys | undefined>} the first pair that moves it
   */
  async *#tryKeys(pairs, wanted) {
    for (const pair of pairs) {
      const [first, second] = wanted > this.read() ? pair.toReversed() : pair;
      for (const [key, other] of [
        [first, second],
        [second, first],
      ]) {
        const moved = yield* this.send({ keys: key });
        const [less, more] = moved > 0 ? [other, key] : [key, other];
        if (moved) return { less, more, step: Math.abs(moved) };
      }
    }
    return undefined;
  }

  /**
   * Presses keys until it is at the value, or has stepped over it, or goes no further.
   * @param {Keys} keys
   * @param {number} wanted
   * @returns {AsyncGenerator<Step, void>}
   */
  async *#walk(keys, wanted) {
    for (let round = 0; round < 40 && !isNear(this.read(), wanted); round++) {
      const before = this.read();
      const steps = Math.floor(Math.abs(wanted - before) / keys.step + 1e-6);
      if (steps > MAX_KEYS) return;
      const presses = Math.max(1, Math.min(steps, KEYS_AT_ONCE));
      const moved = yield* this.send({ keys: ` ${wanted > before ? keys.more : keys.less}`.repeat(presses) });
      if (!moved) return;
      keys.step = Math.abs(moved) / presses;
      const now = this.read();
      if (presses === 1 && !isNear(now, wanted) && wanted > before !== wanted > now) {
        this.stopsAround = [Math.min(before, now), Math.max(before, now)];
        return;
      }
    }
  }

  /**
   * Drags the thumb. Each drag corrects the estimate of how much a pixel is worth.
   * @param {number} wanted
   * @param {number} tolerance
   * @returns {AsyncGenerator<Step, void>}
   */
  async *#drag(wanted, tolerance) {
    const { element } = this.target;
    const track = trackOf(element);
    if (!track || this.target.role !== "slider" || Number.isNaN(this.read())) return;
    const upright = isUpright(element);
    const axis = upright ? "y" : "x";
    const size = upright ? "height" : "width";
    const [min, max] = [boundOf(element, "min") || 0, boundOf(element, "max") || 100];
    const sign = upright || getComputedStyle(element).direction === "rtl" ? -1 : 1;
    let perPixel = (sign * (max - min)) / track.getBoundingClientRect()[size];
    const middle = (min + max) / 2;
    /** On a track with no thumb of its own: how far from the middle the value lies. */
    let offset = track === element ? (this.read() - middle) / perPixel : 0;
    for (let drags = 0, idle = 0; drags < MAX_DRAGS && idle < 2; drags++) {
      const left = wanted - this.read();
      if (Math.abs(left) <= tolerance || isNear(this.read(), wanted)) return;
      const point = await reachablePoint(this.target);
      const reach = track === element ? track.getBoundingClientRect()[size] / 2 - 0.5 : Infinity;
      const grip = clamp(offset, -reach, reach);
      const goal = clamp(offset + left / perPixel, -reach, reach);
      if (!Number.isFinite(goal)) return;
      point[axis] += grip;
      const by = clamp(goal - grip, -point[axis], (upright ? innerHeight : innerWidth) - 1 - point[axis]);
      const moved = yield* this.send({ ...point, clicks: 1, dragBy: { x: 0, y: 0, [axis]: by } });
      if (track === element) offset = grip + by;
      if (!moved) idle++;
      // The first drag tells which way it runs. A short one tells no more, as the value goes in steps.
      const runsBackwards = track === element ? (this.read() - middle) * offset * perPixel < 0 : !moved;
      if (drags === 0 && runsBackwards) perPixel = -perPixel;
      else if (moved && Math.abs(by) > 20 && (drags > 0 || track !== element)) perPixel = moved / by;
    }
  }

  /**
   * @param {number} wanted
   * @returns {AsyncGenerator<Step, void>}
   */
  async *moveTo(wanted) {
    this.stopsAround = [];
    if (isNear(this.read(), wanted)) return;
    this.#arrows ??= yield* this.#tryKeys(this.arrowPairs(), wanted);
    const arrows = this.#arrows;
    if (!arrows) return yield* this.#drag(wanted, 0);
    const far = FAR_STEPS * arrows.step;
    const isFar = () => Math.abs(wanted - this.read()) > far;
    if (isFar()) yield* this.#drag(wanted, far);
    const pages = isFar() ? yield* this.#tryKeys([["PageDown", "PageUp"]], wanted) : undefined;
    if (pages && pages.step > arrows.step) yield* this.#walk(pages, wanted);
    this.stopsAround = [];
    yield* this.#walk(arrows, wanted);
  }
}

/** The browser's own slider. Its value is assigned to one step short, and a real key makes the last step. */
export class RangeMover extends Mover {
  /**
   * @param {number} wanted
   * @returns {AsyncGenerator<Step, void>}
   */
  async *moveTo(wanted) {
    const input = /** @type {HTMLInputElement} */ (this.target.element);
    const before = this.read();
    if (isNear(before, wanted)) return;
    /** @type {(value: number, announces: boolean) => Promise<void>} */
    const assign = async (value, announces) => {
      input.value = String(value);
      if (!announces) return;
      for (const type of ["input", "change"])
        input.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
      await nextTask();
    };
    const step = Number(input.step || 1);
    if (step > 0) {
      const { writingMode, direction, opacity } = getComputedStyle(input);
      const rises = wanted > before;
      const runsDown = writingMode.startsWith("vertical") && direction === "ltr";
      // A page that draws the thumb may take the keys too, and step from the last value that it heard of.
      const isDrawn = surfaceOf(input) !== input || Number(opacity) < 0.1;
      const short = wanted + (rises ? -step : step);
      if (!isNear(short, before)) await assign(short, isDrawn);
      yield* this.send({ keys: rises !== runsDown ? "ArrowUp" : "ArrowDown" });
    }
    if (!isNear(this.read(), wanted)) await assign(wanted, true);
  }
}
