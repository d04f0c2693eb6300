// Colour never carries meaning alone: each use stands beside a name or a number.

import { clamp } from "./numbers.js";

const TERM_COLOURS = 7;
// Dark to light through blue, green and yellow, which reads in order under every colour vision.
const RAMP = [
  [44, 38, 96],
  [48, 92, 146],
  [35, 144, 148],
  [104, 194, 122],
  [246, 230, 98],
];

export const termColour = (index) => `var(--term-${index % TERM_COLOURS})`;

export function rampColour(fraction) {
  const position = clamp(fraction, 0, 1) * (RAMP.length - 1);
  const stop = Math.min(Math.floor(position), RAMP.length - 2);
  const mixed = RAMP[stop].map((part, k) => part + (RAMP[stop + 1][k] - part) * (position - stop));
  return `rgb(${mixed.map(Math.round).join(" ")})`;
}

/** How brightly to light something of this strength. Even the weakest firing must show. */
export const heat = (strength) => (strength > 0 ? 0.12 + 0.88 * Math.min(strength, 1) : 0);
