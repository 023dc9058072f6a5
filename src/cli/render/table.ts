import { truncate, widthOf, type Line } from './styled-text.js';

const GAP = 2;
const NARROWEST = 4;

/** Lines up rows of cells. Empty columns are left out, and the widest are cut until the table fits `width`. */
export function table(rows: Line[][], width: number, indent = ''): Line[] {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((cell, at) => (widths[at] = Math.min(Math.max(widths[at] ?? 0, widthOf(cell)), width)));
  const total = () => widths.reduce((sum, each) => sum + (each && each + GAP), indent.length - GAP);
  while (total() > width && Math.max(...widths) > NARROWEST) {
    const widest = Math.max(...widths);
    widths[widths.lastIndexOf(widest)] = widest - 1;
  }
  return rows.map((row) => {
    const last = row.findLastIndex((cell) => widthOf(cell) > 0);
    const cells = row.slice(0, last + 1).flatMap((cell, at) => {
      const room = widths[at] ?? 0;
      const shown = truncate(cell, room);
      return room === 0 || at === last ? shown : [...shown, ' '.repeat(room - widthOf(shown) + GAP)];
    });
    return truncate([indent, ...cells], width);
  });
}
