// `s3` inputs against a real server. Starting one is slow, so all the cases in s3/ share it.
import t from 'tap';
import { needsS3, startProxy, startS3 } from '../support/s3.js';
import { startServer, temporaryFolder } from '../support/server.js';
import { datasetCases } from './s3/datasets.js';
import { faultCases } from './s3/faults.js';
import { jobCases } from './s3/jobs.js';
import { BIG } from './s3/objects.js';
import { scanCases } from './s3/scans.js';
import { settingCases } from './s3/settings.js';

await t.test('s3 inputs', needsS3, async (t) => {
  const s3 = await startS3(t, ['data', 'other', 'public']);
  const proxy = await startProxy(t, s3.endpoint);
  const settings = {
    s3Bucket: ['data', 'other/open', 'absent'],
    s3Endpoint: proxy.endpoint,
    s3Attempts: 3,
    workers: 1,
  };
  const dataDir = temporaryFolder(t);
  const [server] = await Promise.all([startServer(t, { ...settings, dataDir }), s3.put('data/big', BIG)]);
  t.beforeEach(() => {
    proxy.spoil = () => undefined;
    proxy.seen.length = 0;
  });
  for (const cases of [scanCases, faultCases, jobCases, datasetCases, settingCases])
    await cases(t, { s3, proxy, server, settings, dataDir });
});
