// The Dockerfile and deploy/ name the service's settings as text, so nothing else would notice them drifting apart.
import { readdirSync, readFileSync } from 'node:fs';
import { Command } from 'commander';
import t from 'tap';
import { parseAllDocuments } from 'yaml';
import { serveFlags } from '../dist/src/cli/serve-flags.js';
import { DEFAULT_LIMITS } from '../dist/src/base/limits.js';
import { startServer } from './support/server.js';

const RULES = 'deploy/kubernetes/base/rules';
const options = Object.values(serveFlags()).flat();
const yamlFiles = readdirSync('deploy', { recursive: true }).filter((name) => name.endsWith('.yaml'));

const documentsOf = (name) => parseAllDocuments(readFileSync(`deploy/${name}`, 'utf8')).map((each) => each.toJS());

function* objectsIn(value) {
  if (typeof value !== 'object' || value === null) return;
  yield value;
  for (const inner of Object.values(value)) yield* objectsIn(inner);
}

/** Throws for an unknown flag or a bad value. */
function parse(args) {
  const command = new Command().exitOverride().configureOutput({ writeErr: () => {} });
  for (const option of options) command.addOption(option);
  return command.parse(args, { from: 'user' }).opts();
}

await t.test('every flag and variable is one of `hitstream serve`, with a value that it takes', async (t) => {
  const objects = [...objectsIn(yamlFiles.map(documentsOf))];
  const commands = objects.filter((object) => object[0] === 'serve');
  t.ok(commands.length > 0);
  for (const [, ...args] of commands) t.doesNotThrow(() => parse(args), args.join(' '));

  const files = ['Dockerfile', 'docs/deploy.md', ...yamlFiles.map((name) => `deploy/${name}`)];
  const named = files.flatMap((file) => readFileSync(file, 'utf8').match(/HITSTREAM_[A-Z\d_]+/g) ?? []);
  const optionFor = (variable) => options.find(({ envVar }) => envVar === variable);
  t.same(
    named.filter((variable) => !optionFor(variable)),
    [],
  );

  const values = [
    ...[...readFileSync('Dockerfile', 'utf8').matchAll(/(HITSTREAM_\w+)=(\S+)/g)].map((match) => match.slice(1)),
    ...objects.flatMap((object) => ('value' in object ? [[object.name, object.value]] : Object.entries(object))),
  ].filter(([variable]) => optionFor(variable));
  t.ok(values.length > 0);
  for (const [variable, value] of values) {
    const { long, required } = optionFor(variable);
    if (/_(KEY|TOKEN)$/.test(variable)) t.match(value, `\${${variable}:?`, `${variable} has no default`);
    else if (required) t.doesNotThrow(() => parse([long, value]), variable);
    else t.equal(value, 'true', variable);
  }
});

await t.test('a container is given longer to stop than it takes to drain', async (t) => {
  const pod = documentsOf('kubernetes/base/statefulset.yaml')[0].spec.template.spec;
  const [{ args, lifecycle }] = pod.containers;
  const pauseMs = 1000 * lifecycle.preStop.exec.command[1];
  t.ok(1000 * pod.terminationGracePeriodSeconds > pauseMs + parse(args.slice(1)).drainTimeout + 1000);
  const { node } = documentsOf('compose/node.yaml')[0].services;
  t.ok(1000 * parseInt(node.stop_grace_period) > DEFAULT_LIMITS.drainTimeout + 1000);
});

await t.test('the example rules load, and find what they describe', async (t) => {
  const listed = documentsOf('kubernetes/base/kustomization.yaml')[0].configMapGenerator[0].files;
  t.same(
    listed,
    readdirSync(RULES).map((name) => `rules/${name}`),
  );
  const server = await startServer(t, { rulesDir: RULES, workers: 1 });
  const { hits } = await server.scan('example', ['COMPANY CONFIDENTIAL: DB-1.internal.example.com']);
  t.same(
    hits.map(({ ruleId, start }) => [ruleId, start]),
    [
      ['confidential', 0],
      ['internal-host', 22],
    ],
  );
});

await t.test("the image looks where GKE puts NVIDIA's driver, and both clusters run one NATS", async (t) => {
  t.match(readFileSync('Dockerfile', 'utf8'), /^ +LD_LIBRARY_PATH=\/usr\/local\/nvidia\/lib64 /m);
  const images = [...objectsIn(yamlFiles.map(documentsOf))].flatMap(({ image }) =>
    /^nats:/.test(image) ? [image] : [],
  );
  t.same(images, ['nats:2.15-alpine', 'nats:2.15-alpine']);
});
