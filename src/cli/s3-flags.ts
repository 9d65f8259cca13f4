/** The flags of `hitstream serve` for `s3` inputs. */
import type { Option } from 'commander';

export function s3Flags(): Option[] {
  return [];
}
