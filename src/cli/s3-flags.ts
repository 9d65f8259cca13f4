/** The flags of `hitstream serve` for `s3` inputs. */
import { InvalidArgumentError, type Option } from 'commander';
import { formatAmount } from '../base/limits.js';
import { S3_DEFAULTS } from '../inputs/s3/settings.js';
import { duration, flag, longestFor, size, wholeNumber } from './flags.js';

export function s3Flags(): Option[] {
  const { region, attempts, timeoutMs, cacheBytes } = S3_DEFAULTS;
  return [
    flag(
      '--s3-bucket <name>',
      'a bucket, or bucket/folder, that s3 inputs may read; can be repeated, or have commas',
    ).argParser(withCommas),
    flag('--s3-endpoint <url>', "an S3-compatible server (default: AWS_ENDPOINT_URL, else Amazon's)").argParser(
      endpoint,
    ),
    flag('--s3-region <name>', `the region that requests are signed for (default: AWS_REGION, else ${region})`),
    flag(
      '--s3-addressing <style>',
      "whether a bucket's name is in the path or the host (default: path with an endpoint)",
    ).choices(['path', 'virtual']),
    flag('--s3-anonymous', 'read public buckets without credentials'),
    flag('--s3-attempts <count>', 'how many tries in a row an S3 request gets')
      .argParser(wholeNumber(1))
      .default(attempts),
    flag('--s3-timeout <ms>', 'how long an S3 request may be silent before it is tried again')
      .argParser(duration(longestFor('s3Timeout')))
      .default(timeoutMs, formatAmount(timeoutMs, 'ms')),
    flag('--s3-cache-size <size>', "the most disk that the datasets' copies of objects take")
      .argParser(size)
      .default(cacheBytes, formatAmount(cacheBytes, 'bytes')),
  ];
}

/** Not at spaces, which a folder's name may have. */
function withCommas(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((entry) => entry.trim())].filter(Boolean);
}

function endpoint(text: string): string {
  if (text === '' || (/^https?:\/\//.test(text) && URL.canParse(text))) return text;
  throw new InvalidArgumentError('Give a URL such as https://s3.example.com or http://127.0.0.1:8333.');
}
