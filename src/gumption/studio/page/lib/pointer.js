// Dragging inside an SVG picture, and the arrow keys that stand in for it.

let gestures = 0;

/** A name for one drag or slide, so that it is undone as a whole. */
export const newGesture = () => `${performance.timeOrigin}:${++gestures}`;

/** A pointerdown handler. `move(point, gesture)` gets points in the picture's own units. */
export function dragging(move, { fromPress = true, start = null } = {}) {
  return (press) => {
    if (press.button !== 0) return;
    const target = press.currentTarget;
    const picture = target.ownerSVGElement ?? target;
    const gesture = newGesture();
    const follow = ({ clientX, clientY }) => {
      const point = new DOMPoint(clientX, clientY);
      move(point.matrixTransform(picture.getScreenCTM().inverse()), gesture);
    };
    press.stopPropagation();
    target.setPointerCapture(press.pointerId);
    target.addEventListener("pointermove", follow);
    const stop = () => target.removeEventListener("pointermove", follow);
    target.addEventListener("lostpointercapture", stop, { once: true });
    start?.();
    if (fromPress) follow(press);
  };
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** A keydown handler that calls `move(right, up)`, with ten steps at a time under Shift. */
export function arrowKeys(move) {
  return (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    move(...ARROWS[event.key].map((step) => step * (event.shiftKey ? 10 : 1)));
  };
}
