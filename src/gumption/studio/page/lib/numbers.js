// Numbers as people like to read them, and scales to draw them on.

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const sequence = (count) => Array.from({ length: count }, (_, index) => index);

/** Any value of a brain. Null is NaN, or a value that rests on a sensor that was not read. */
export function shown(value, digits = 4) {
  if (value == null) return "–";
  if (typeof value !== "number") return String(value);
  const size = Math.abs(value);
  if (size >= 1e7 || (size && size < 1e-4)) return value.toExponential(1);
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

export function degreeText(degree) {
  if (typeof degree !== "number") return shown(degree);
  return degree > 0 && degree < 0.005 ? "<.01" : degree.toFixed(2);
}

/** A power of ten that cuts the span into a few hundred steps, so that dragged values stay tidy. */
export const stepFor = (span) => Number(`1e${Math.floor(Math.log10(span / 100) + 1e-9)}`);

export const snapped = (value, step) => Number((Math.round(value / step) * step).toPrecision(12));

export function ticks(low, high, most = 5) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / most));
  const step =
    unit * [1, 2, 2.5, 5, 10].find((size) => (high - low) / (size * unit) <= most + 1e-9);
  const first = Math.ceil(low / step - 1e-9);
  return sequence(Math.floor(high / step + 1e-9) - first + 1).map((k) => (first + k) * step);
}

export function scale(low, high, start, end) {
  const place = (value) => start + ((value - low) / (high - low)) * (end - start);
  place.invert = (position) => low + ((position - start) / (end - start)) * (high - low);
  return place;
}

export const shortened = (text, most) =>
  text.length > most ? `${text.slice(0, most - 1)}…` : text;

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);
