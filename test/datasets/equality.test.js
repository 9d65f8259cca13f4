// A dataset's scan must give what scanning its inputs gives.
import { mkdirSync, renameSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { noise, tarEntry, tarOf, zipOf } from '../support/archives.js';
import { deleteDataset, getDataset, packsIn, putDataset, putThenLose } from '../support/datasets.js';
import { outcomeOf } from '../support/jobs.js';
import { bytesOf, MiB, placesOf, spoolEmpties } from '../support/requests.js';
import { eventually, onEachBackend, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const TEXT = `one ${TOKEN}\ntwo ${Buffer.from(`key ${TOKEN} here`).toString('base64')}\n`;
const UTF16 = Buffer.from(`\ufeff${TEXT}`, 'utf16le');
const RAR = bytesOf('Rar!\x1a\x07', TEXT);
const INNER = zipOf([{ name: 'deep.txt', content: TEXT }], `comment ${TOKEN}`);
const OUTER = gzipSync(
  tarOf(
    tarEntry('inner.zip!deep.txt', TEXT),
    tarEntry('inner.zip', INNER),
    tarEntry(`${TOKEN}.txt`, UTF16),
    tarEntry('empty'),
  ),
);
const WITH_SKIPS = zipOf([
  { name: 'a.rar', content: RAR },
  { name: 'wide', content: bytesOf([0xff, 0xfe, 0, 0], TEXT) },
  { name: 'locked', content: TEXT, flags: 1 },
  { name: 'fine', content: TEXT },
]);
const BYTE_RULES = [TOKEN_RULE, { id: 'zip', hex: '50 4b 03 04' }, { id: 'gzip', hex: '1f 8b 08' }];
/** Long enough for a file's times to be trusted. */
const SETTLE_MS = 40;

/** Hits in a dataset have the index of the dataset. */
function asOneInput(answer) {
  const { hits, summary } = outcomeOf(answer);
  return { hits: hits.map((hit) => ({ ...hit, inputIndex: 0 })), summary };
}

async function setUp(t, backend) {
  const [root, dataDir] = [temporaryFolder(t), temporaryFolder(t)];
  mkdirSync(join(root, 'd/sub'), { recursive: true });
  const write = (name, content) => writeFileSync(join(root, name), content);
  return {
    root,
    dataDir,
    write,
    server: await startServer(t, { backend, workers: 1, roots: [root], dataDir, tuning: { sliceCandidates: 16 } }),
  };
}

await onEachBackend(t, async (t, backend) => {
  const { root, dataDir, write, server } = await setUp(t, backend);
  const files = { 'd/a.txt': TEXT, 'd/sub/o.tgz': OUTER, 'd/s.zip': WITH_SKIPS, 'd/u': UTF16, 'd/x.rar': RAR };
  for (const [name, content] of Object.entries(files)) write(name, content);
  write('cut.gz', gzipSync(bytesOf(TEXT, noise(5000))).subarray(0, 3000));
  write('d/large.gz', gzipSync(bytesOf(TEXT, Buffer.alloc(MiB + 99, '.\n'), TEXT)));
  symlinkSync('../cut.gz', join(root, 'd/link'));
  const inputs = [
    { name: 'z', text: TEXT },
    { path: 'd' },
    { text: '' },
    { path: 'gone' },
    { name: 'up.tgz', base64: OUTER.toString('base64') },
    { path: 'cut.gz' },
    { name: 'z', base64: UTF16.toString('base64') },
  ];
  await sleep(SETTLE_MS);
  const { body: stored } = await putThenLose(server, 'all', inputs, root);
  const packs = packsIn(dataDir);

  async function compare(title, set, options, specs = inputs, dataset = 'all') {
    const scan = (inputs) => server.call('POST', '/v1/scan', { ...set, inputs, options });
    const [kept, direct] = [await scan([{ dataset }]), await scan(specs)];
    t.ok(direct.summary.hits > 0);
    t.strictSame(outcomeOf(kept), asOneInput(direct), title);
    return kept;
  }

  const { summary } = await compare('by default', { rules: [TOKEN_RULE] }, { reveal: true });
  t.has(stored, { name: 'all', inputs: summary.inputs, bytes: summary.bytes }, 'it is counted unpacked');
  t.equal(stored.residentBytes >= stored.bytes, backend === 'gpu', 'and read onto a device, if there is one');
  // A software adapter is slow, so it takes only the options that change which resident ranges a scan uses.
  const decodings = [undefined, [], ...(backend === 'cpu' ? [['bom'], ['archive'], ['bom', 'archive', 'base64']] : [])];
  for (const decode of decodings) {
    await compare(`byte rules, decoding ${decode}`, { rules: BYTE_RULES }, { decode });
  }
  for (const path of ['(rar|locked|empty)$', ...(backend === 'cpu' ? ['inner\\.zip$', '\\.tgz$'] : [])]) {
    await compare(`without ${path}`, { rules: BYTE_RULES, allow: [{ paths: [path] }] });
  }
  t.strictSame(packsIn(dataDir), packs, 'nothing was unpacked to disk again');

  const watched = [{ path: 'd' }, { path: 'one' }, { path: 'one.gz' }];
  const [old, fresh] = [TOKEN, 'tok_00000000'].map((token) => `${token} ${'.'.repeat(50)}`);
  const stow = (text) => gzipSync(text, { level: 0 });
  const writeAll = (text) => {
    for (const name of ['one', 'd/one', 'one.gz', 'd/one.gz']) {
      write(name, name.endsWith('.gz') ? stow(text) : text);
      utimesSync(join(root, name), 1e9, 1e9);
    }
  };
  rmSync(join(root, 'd/large.gz'));
  writeAll(old);
  await sleep(SETTLE_MS);
  await putDataset(server, 'all', watched);
  const changes = {
    'edits that keep size and mtime': () => writeAll(fresh),
    'edits that follow at once': () => writeAll(old),
    'text that becomes an archive': () => write('one', stow(fresh)),
    'an archive that becomes text': () => write('one.gz', fresh),
    'a replaced file': () => (write('next', old), renameSync(join(root, 'next'), join(root, 'one'))),
    'new and removed files': () => (write('d/new', TEXT), rmSync(join(root, 'd/sub'), { recursive: true })),
    'a file that becomes a folder': () => (
      rmSync(join(root, 'one')),
      mkdirSync(join(root, 'one')),
      write('one/x', old)
    ),
  };
  let last;
  for (const [title, change] of Object.entries(changes)) {
    change();
    if (!title.endsWith('at once')) await sleep(SETTLE_MS);
    last = await compare(title, { rules: [TOKEN_RULE] }, { reveal: true }, watched);
  }
  t.has((await getDataset(server, 'all')).body, { inputs: last.summary.inputs, bytes: last.summary.bytes });
  await eventually(() => packsIn(dataDir).length <= 3);
  t.equal(packsIn(dataDir).length, 3, 'only the three archives that are left stay unpacked');
  await spoolEmpties(t, server);
  if (backend === 'cpu') await checkUnpackedCopy(t, { dataDir, write, server });
});

/** An archive is read from what was unpacked, or else unpacked by the scan. */
async function checkUnpackedCopy(t, { dataDir, write, server }) {
  await deleteDataset(server, 'all');
  write('a.gz', gzipSync(TEXT));
  await sleep(SETTLE_MS);
  await putDataset(server, 'a', [{ path: 'a.gz' }]);
  await eventually(() => packsIn(dataDir).length === 1);
  const pack = join(dataDir, 'datasets', packsIn(dataDir)[0]);
  t.equal(statSync(pack).mode & 0o777, 0o600);
  writeFileSync(pack, TOKEN.padEnd(TEXT.length));
  t.strictSame(placesOf(await server.scan([TOKEN_RULE], [{ dataset: 'a' }])), ['a.gz@0']);

  rmSync(join(dataDir, 'datasets'), { recursive: true });
  write('a.gz', gzipSync(`  ${TOKEN}`));
  const answer = await server.scan([TOKEN_RULE], [{ dataset: 'a' }]);
  t.strictSame([answer.summary.status, placesOf(answer)], ['complete', ['a.gz@2']]);
  t.match(server.logs.join(), /could not be kept unpacked/);
}
