import t from 'tap';
import { chooseAnchor } from '../../dist/src/regex/anchor.js';
import { leadAlong } from '../../dist/src/regex/lead.js';
import { parse } from '../../dist/src/regex/parse.js';

await t.test("an anchor's route gives its lead in a tree that was parsed anew", async (t) => {
  const leadLengths = {
    'needle\\d+': [0, 0],
    '[a-z]{2,5}needle': [2, 5],
    '([a-z](\\d{3}(needle)))x': [4, 4],
    '[a-z](?:\\d{2}needle|\\w{7}haystack)': [3, 8],
    '[a-z](?:\\d{2}needle)+': [3, 3],
    '[a-z]+(?:\\d(?:\\wneedle|\\w{4}haystack)){2}': [3, Infinity],
  };
  for (const [pattern, expected] of Object.entries(leadLengths)) {
    const lead = leadAlong(parse(pattern), structuredClone(chooseAnchor(parse(pattern)).route));
    t.same([lead.minLength, lead.maxLength], expected, pattern);
  }
});
