/** `node dist/bench/chart.js FILE... > CHART.svg`: each row's ratio to its peer beside its target, from `--json` files. */
import { readFileSync } from 'node:fs';
import { median } from './ranks.js';
import { rounded, type Saved } from './report.js';

const [WIDTH, LEFT, RIGHT, TOP, ROW] = [900, 470, 840, 52, 22];
/** There is no background, so each colour has to show on white and on black. */
const [INK, MET, SHORT] = ['#768390', '#2f9e5b', '#d9730d'];

// A later file's row replaces an earlier one's.
const saved = process.argv.slice(2).flatMap((file) => (JSON.parse(readFileSync(file, 'utf8')) as Saved).rows);
const rows = [...new Map(saved.map((row) => [row.work, row])).values()].flatMap(({ work, measured, peer, atLeast }) =>
  measured && peer && atLeast
    ? { work, peer: peer.name.split(' ×')[0]!, ratio: median(measured.values) / median(peer.values), target: atLeast }
    : [],
);
if (rows.length === 0) throw new Error('no row has both a peer and a target');

const powers = rows.flatMap(({ ratio, target }) => [Math.log2(ratio), Math.log2(target)]);
const [low, high] = [Math.ceil(Math.min(...powers)) - 1, Math.ceil(Math.max(...powers))];
const xOf = (ratio: number): number => Math.round(LEFT + ((Math.log2(ratio) - low) / (high - low)) * (RIGHT - LEFT));
const bottom = TOP + ROW * rows.length;

const text = (x: number, y: number, anchor: string, words: string): string =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}">${words.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</text>`;

const grid = Array.from({ length: high - low + 1 }, (_, i) => 2 ** (low + i)).flatMap((ratio) => [
  `<path d="M${xOf(ratio)} ${TOP - 4}V${bottom}" stroke="${INK}" opacity="${ratio === 1 ? 0.8 : 0.2}"/>`,
  text(xOf(ratio), TOP - 10, 'middle', ratio < 1 ? `1/${1 / ratio}` : `${ratio}×`),
]);
const marks = rows.flatMap(({ work, peer, ratio, target }, i) => {
  const y = TOP + ROW * i + ROW / 2;
  return [
    text(LEFT - 14, y + 4, 'end', `${work} ÷ ${peer}`),
    `<path d="M${xOf(target)} ${y - 8}v16m0 -8H${xOf(ratio)}" stroke="${INK}" stroke-width="2" fill="none"/>`,
    `<circle cx="${xOf(ratio)}" cy="${y}" r="5" fill="${ratio >= target ? MET : SHORT}"/>`,
    text(WIDTH - 8, y + 4, 'end', `${rounded(ratio)}×`),
  ];
});
const title = "Speed as a multiple of the peer's. A dot is the measured ratio, and a bar its target.";
console.log(
  [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 8}" font-family="sans-serif" font-size="13" fill="${INK}">`,
    `<title>${title}</title>`,
    text(WIDTH - 8, 16, 'end', title),
    ...grid,
    ...marks,
    '</svg>',
  ].join('\n'),
);
