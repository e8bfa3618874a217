import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { printable } from '#telemetry';

type Colour = 'bold' | 'dim' | 'red' | 'green' | 'yellow';
export type Cell = string | number | { text: string; colour: Colour | undefined };

const GAP = '  ';
const NARROWEST_LAST_COLUMN = 30;

export function paint(text: string, colour: Colour | undefined): string {
  return colour && process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, text) : text;
}

const widthOf = (text: string): number => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text));

function wrap(text: string, width: number): string[] {
  const lines = [''];
  for (const word of text.split(' ')) {
    const line = lines.pop() ?? '';
    if (line === '' || widthOf(line) + 1 + widthOf(word) <= width) lines.push(line === '' ? word : `${line} ${word}`);
    else lines.push(line, word);
  }
  return lines;
}

/** Aligned columns. On a terminal the last one wraps; in a pipe each row is one line. Cells stay plain text. */
export function table(header: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const cells = [header.map((text): Cell => ({ text, colour: 'bold' })), ...rows].map((row) =>
    row.map((cell) =>
      typeof cell === 'object'
        ? { ...cell, text: printable(cell.text) }
        : { text: printable(String(cell)), colour: undefined },
    ),
  );
  const widths = header
    .slice(0, -1)
    .map((_, column) => cells.reduce((most, row) => Math.max(most, widthOf(row[column]?.text ?? '')), 0));
  const indent = widths.reduce((sum, width) => sum + width + GAP.length, 0);
  const room = process.stdout.isTTY && process.stdout.columns > 0 ? process.stdout.columns - indent : Infinity;
  // Too narrow a terminal gets the last column on lines of its own.
  const below = room < NARROWEST_LAST_COLUMN;
  const margin = `\n${' '.repeat(below ? 4 : indent)}`;

  const lines = cells.map((row, index) => {
    const leading = widths.map((width, column) => {
      const { text = '', colour } = row[column] ?? {};
      return paint(text, colour) + ' '.repeat(width - widthOf(text)) + GAP;
    });
    const { text = '', colour } = row.at(-1) ?? {};
    if (text === '' || (below && index === 0)) return leading.join('').trimEnd();
    const parts = room === Infinity ? [text] : wrap(text, below ? process.stdout.columns - 4 : room);
    const last = parts.map((part) => paint(part, colour ?? (below ? 'dim' : undefined))).join(margin);
    return below ? leading.join('').trimEnd() + margin + last : leading.join('') + last;
  });
  return `${lines.join('\n')}\n`;
}

const COLOURS: Record<string, Colour> = {
  ok: 'green',
  deleted: 'green',
  terminating: 'green',
  restored: 'green',
  'would-restore': 'yellow',
  'would-delete': 'yellow',
  held: 'yellow',
  paused: 'yellow',
  failed: 'red',
  skipped: 'dim',
  ignored: 'dim',
};

/** A status or an outcome, in its colour. */
export function coloured(word: string): Cell {
  return { text: word, colour: COLOURS[word] };
}
