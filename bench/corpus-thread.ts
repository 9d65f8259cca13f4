/** Writes its share of the corpus. */
import { closeSync, copyFileSync, fstatSync, fsyncSync, mkdirSync, openSync, readFileSync, readSync } from 'node:fs';
import { writeFileSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { gzipSync } from 'node:zlib';
import { escapedLog, makeLog, type EscapedLog } from './logs.js';

export type Chore = { to: string } & (
  | { kind: 'copy'; from: string; whole: string; offset: number }
  | { kind: 'clone'; from: string }
  | { kind: 'cut'; whole: string; offset: number; bytes: number; isOneLine: boolean }
  | { kind: 'log'; bytes: number; seed: number; list: string }
  | { kind: 'escaped log'; log: EscapedLog; bytes: number; seed: number }
);

const LINE_ENDS = [0x0a, 0x0d];
const SPACE = 0x20;

let wholeFd: number | undefined;
const open = (whole: string): number => (wholeFd ??= openSync(whole, 'r+'));

/** Goes round to the start of the file at its end. */
function readRound(fd: number, offset: number, length: number): Buffer {
  const { size } = fstatSync(fd);
  const bytes = Buffer.allocUnsafe(length);
  for (let at = 0; at < length;) at += readSync(fd, bytes, at, length - at, (offset + at) % size);
  return bytes;
}

/** Waits for the disk, so that writing back does not disturb what is timed. */
function writeLarge(path: string, bytes: Uint8Array): void {
  const fd = openSync(path, 'w');
  writeFileSync(fd, bytes);
  fsyncSync(fd);
  closeSync(fd);
}

for (const chore of workerData as Chore[]) {
  if (chore.kind === 'copy') {
    const content = readFileSync(chore.from);
    mkdirSync(dirname(chore.to), { recursive: true });
    writeFileSync(chore.to, content);
    writeSync(open(chore.whole), content, 0, content.length, chore.offset);
  } else if (chore.kind === 'clone') {
    copyFileSync(chore.from, chore.to);
  } else if (chore.kind === 'cut') {
    const bytes = readRound(open(chore.whole), chore.offset, chore.bytes);
    writeLarge(chore.to, chore.isOneLine ? bytes.map((byte) => (LINE_ENDS.includes(byte) ? SPACE : byte)) : bytes);
  } else if (chore.kind === 'escaped log') {
    writeLarge(chore.to, escapedLog(chore.log, chore.bytes, chore.seed));
  } else {
    const domains = readFileSync(chore.list, 'utf8').split('\n').filter(Boolean);
    writeLarge(chore.to, gzipSync(makeLog(chore.bytes, chore.seed, domains)));
  }
}
parentPort!.postMessage('done');
