// Numbers as people like to read them, and scales to draw them on.

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const sequence = (count) => Array.from({ length: count }, (_, index) => index);

/**
 * Any value of a brain. Null is NaN, or a value that rests on a sensor that was not read.
 * A number gets more `digits` if it would read as a whole number that it is not.
 */
export function shown(value, digits = 4) {
  if (value == null) return "–";
  if (typeof value !== "number") return String(value);
  const size = Math.abs(value);
  const isExtreme = size >= 1e15 || (size && size < 1e-4);
  const rounded = Number(value.toPrecision(digits));
  const misleads = Number.isInteger(rounded) && !isExtreme;
  if (misleads && rounded !== value && digits < (size < 1e9 ? 10 : 17))
    return shown(value, digits + 1);
  return isExtreme ? rounded.toExponential() : String(rounded);
}

/** As it would be typed, if that is short enough to have been. */
export const inFull = (value) => (String(value).length <= 12 ? String(value) : shown(value, 5));

/** What was typed, or NaN. A comma is a decimal point, unless it may be marking thousands. */
export function typedNumber(text) {
  const plain = text.trim().replace("−", "-");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(plain)) return NaN;
  const isNumber = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(plain);
  return isNumber ? Number(plain.replace(",", ".")) : NaN;
}

export const pointText = (texts) => (texts.length > 1 ? `(${texts.join(", ")})` : texts[0]);

export function degreeText(degree) {
  if (typeof degree !== "number" || Math.abs(degree) >= 1e7) return shown(degree);
  if (degree > 0 && degree < 0.005) return "<.01";
  if (degree < 0 && degree > -0.005) return shown(degree, 1);
  return degree > 0.995 && degree < 1 - 1e-9 ? ">.99" : degree.toFixed(2);
}

/** A power of ten that cuts the span into a few hundred steps, so that dragged values stay tidy. */
export const stepFor = (span) => Number(`1e${Math.floor(Math.log10(span / 100) + 1e-9)}`);

export const snapped = (value, step) => Number((Math.round(value / step) * step).toPrecision(12));

export function ticks(low, high, most = 5) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / most));
  const step =
    unit * [1, 2, 2.5, 5, 10].find((size) => (high - low) / (size * unit) <= most + 1e-9);
  const first = Math.ceil(low / step - 1e-9);
  return sequence(Math.floor(high / step + 1e-9) - first + 1).map((k) =>
    Number(((first + k) * step).toPrecision(14)),
  );
}

export function scale(low, high, start, end) {
  const place = (value) => start + ((value - low) / (high - low)) * (end - start);
  place.invert = (position) => low + ((position - start) / (end - start)) * (high - low);
  return place;
}

/** The length of the longest text, for making room: no name is ever cut short. */
export const longest = (texts) => texts.reduce((most, { length }) => Math.max(most, length), 0);

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);
