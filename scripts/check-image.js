// `npm run check:image -- BASE`: builds the Dockerfile on a local base image, and tries the result. It needs root,
// buildah, iproute2, openssl and git, but no container engine.
import { execFileSync, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';

const IMAGE = 'localhost/hitstream-check';

const program = new Command('npm run check:image --')
  .argument('<base>', 'an image in the vfs storage of buildah, with Debian 13 and Node.js 24')
  .option('--no-build', `try the ${IMAGE} that an earlier run built`)
  .parse();

const buildah = (args, output = 'pipe') =>
  execFileSync('buildah', ['--storage-driver', 'vfs', ...args], { stdio: ['ignore', output, 'inherit'] })
    ?.toString()
    .trim();

if (program.opts().build) {
  // The OCI format has no place for a health check.
  const how = ['--isolation', 'chroot', '--pull-never', '--format', 'docker'];
  const context = fileURLToPath(new URL('..', import.meta.url));
  buildah(['bud', ...how, '--build-arg', `BASE=${program.args[0]}`, '--tag', IMAGE, context], 'inherit');
}

const copies = [];
try {
  for (let i = 0; i < 2; i++) copies.push(buildah(['from', '--pull-never', IMAGE]));
  const install = 'apt-get -qq update && apt-get -qq install --no-install-recommends mesa-vulkan-drivers';
  buildah(['run', '--isolation', 'chroot', '--user', '0', copies[1], 'sh', '-c', install]);
  const { config } = JSON.parse(buildah(['inspect', '--type', 'image', IMAGE])).Docker;
  const [root, rootWithDriver] = copies.map((copy) => buildah(['mount', copy]));
  // In a network of their own, the containers can listen on every address and on the usual port.
  const checks = [process.execPath, fileURLToPath(new URL('image/checks.js', import.meta.url))];
  const { status } = spawnSync('unshare', ['--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...checks], {
    stdio: 'inherit',
    env: { ...process.env, IMAGE: JSON.stringify({ config, root, rootWithDriver }), TAP_TIMEOUT: '900' },
  });
  process.exitCode = status ?? 1;
} finally {
  for (const copy of copies) buildah(['rm', copy]);
}
