import t from 'tap';
import { adviseOn } from '../../dist/src/rules/advice.js';
import { buildSet } from '../../dist/src/rules/build-set.js';

const cases = [
  [{ regex: 'tok_[a-z0-9]{8}' }, []],
  [{ literal: 'word' }, []],
  [{ path: '\\.p12$' }, []],
  [{ regex: '[0-9a-f]{40}' }, [/every byte/]],
  [{ regex: '(?:in|e.)[^x]' }, [/every byte|is common/]],
  [{ regex: '(?s).*password' }, [/read backwards/]],
  // The common word would pass every check, since the gap follows it at once.
  [{ regex: 'data:(?s:.){0,100}\\s+kind: secret' }, [/read backwards/]],
  [{ regex: '\\C*' }, [/every byte/, /in order/]],
  [{ literal: 'e' }, [/one or two bytes \("e"\)/]],
];
for (const [rule, reasons] of cases) {
  const advice = adviseOn(buildSet([{ rules: [{ id: 'r', ...rule }] }]));
  t.match(
    advice,
    reasons.map((message) => ({ ruleId: 'r', message })),
    JSON.stringify(rule),
  );
  t.equal(advice.length, reasons.length);
}
