// Packing cards of different heights into a grid whose rows are a few pixels tall.

const ROW = 4; // pixels
const GAP = 12;

let packedFor = null;

/** A card's room only grows while `occasion` stays the same, so live updates do not shuffle them. */
export function pack(grid, occasion) {
  const cards = [...grid.children];
  if (occasion !== packedFor) for (const card of cards) card.style.minHeight = "";
  packedFor = occasion;
  const rows = cards.map((card) => Math.ceil((card.offsetHeight + GAP) / ROW));
  cards.forEach((card, k) => {
    card.style.gridRowEnd = `span ${rows[k]}`;
    card.style.minHeight = `${rows[k] * ROW - GAP}px`;
  });
}
