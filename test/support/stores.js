// Runs one test against the embedded store and against a cluster's.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { needsNats, startNats } from './nats.js';
import { temporaryFolder } from './server.js';

const JOB_ID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/;

/**
 * `store.create(t)` gives the settings of an empty store. `store.jobsIn(settings)` gives the ids of the jobs of which
 * it has anything, and `store.hasContent(settings, id)` whether it has a job's uploads.
 */
export async function onEachStore(t, body) {
  await t.test('embedded store', (t) =>
    body(t, {
      isCluster: false,
      create: (t) => ({ dataDir: join(temporaryFolder(t), 'data') }),
      jobsIn: ({ dataDir }) => readdirSync(join(dataDir, 'jobs')),
      hasContent: ({ dataDir }, id) => existsSync(join(dataDir, 'jobs', id, 'content')),
    }),
  );
  await t.test('cluster store', { ...needsNats }, async (t) => {
    const nats = await startNats(t);
    const ofJobs = async (settings) =>
      (await nats.subjectsOf(settings)).filter((name) => /^\$/.test(name) && !/rules\./.test(name));
    await body(t, {
      isCluster: true,
      // Small parts, so that most jobs have several.
      create: (t) => ({ ...nats.cluster(), dataDir: join(temporaryFolder(t), 'data'), jobPartSize: 10_000 }),
      jobsIn: async (settings) => [
        ...new Set((await ofJobs(settings)).flatMap((name) => JOB_ID.exec(name)?.[0] ?? [])),
      ],
      hasContent: async (settings, id) => (await ofJobs(settings)).some((name) => name.includes(`${id}.work.content`)),
    });
  });
}
