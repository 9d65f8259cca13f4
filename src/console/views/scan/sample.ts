/** Text with something to find. Its tokens are made here from a fixed seed, and were never issued by anyone. */
const UPPER = 'ABCDEFGHJKLMNPQRSTUVWXYZ234567';
const MIXED = `${UPPER}abcdefghijkmnopqrstuvwyz0189`;

export const SAMPLE_SETS = ['secrets', 'pii'];

export function sampleText(): string {
  let seed = 20_260_115;
  const random = (length: number, alphabet = MIXED): string =>
    Array.from({ length }, () => alphabet[(seed = (seed * 48_271) % 2_147_483_647) % alphabet.length]).join('');
  return `# Made-up settings: none of these values is real.
APP_NAME=café-checkout
LOG_LEVEL=info

AWS_REGION=eu-west-1
AWS_ACCESS_KEY_ID=AKIAMADEUP${random(10, UPPER)}
GH_TOKEN=ghp_MadeUp${random(30)}
STRIPE_KEY=sk_live_MadeUp${random(18)}
DB=postgres://shop:${random(14)}@db:5432/shop

# Refunds go to billing@example.com
TEST_CARD=4111 1111 1111 1111
UPSTREAM=203.0.113.42
`;
}
