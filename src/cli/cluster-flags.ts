/** The flags of `hitstream serve` that join a cluster. */
import type { Option } from 'commander';

export function clusterFlags(): Option[] {
  return [];
}
