/** Lines that ad blockers and DNS servers read. Taken as text, none of them would hit the site that it names. */
import { isIP } from 'node:net';
import { indicatorOf, isKnown } from './indicator.js';

/** The indicators of one line. One that only frames the others has neither these nor a `fault`. */
export interface Entry {
  readonly values: readonly string[];
  /** Why it, or a part of it, is left out. */
  readonly fault?: string;
}

export type EntryReader = (line: string) => Entry | undefined;

const FRAME: Entry = { values: [] };
const EXCEPTION: Entry = { values: [], fault: 'is an exception' };
const NO_BLOCK: Entry = { values: [], fault: 'blocks nothing' };
const UNNAMED = 'has a pattern that is no single domain, address or URL';

/** Such as `a.test##.banner`. */
const COSMETIC = /^(?=[^#$]*[.*])[\p{L}\p{N}_.,~*>-]+(?:#@?[$%]?\??#|\$@?\$)\S/u;
/** An anchor, or a `^` before options, marks a filter. With a `|` inside, or a separator after the `^`, it is a table's row. */
const MARKED = /^((?:\|\||\|[a-z]+:)[^\s|$^]+(?:\^[^\s|$,;]*)?\|?|\|?[^\s|$,;]+\^\|?(?=\$))(?:\$(.*))?$/i;
/** Without such a mark only the name of an option tells, since a URL may have a `$`. */
const WITH_OPTIONS =
  /^(?![a-z]+:\/\/)([^\s$]*)\$(~?(?:all|doc(?:ument)?|subdocument|frame|script|image|stylesheet|css|font|media|object|other|ping|popup|websocket|xhr|xmlhttprequest|(?:first|third)-party|[13]p|important|match-case|badfilter|domain|from|to|denyallow|client|dnstype|dnsrewrite|redirect|removeparam|csp)(?:[,=].*)?)$/;
/** These switch another filter off, or alter a request that goes through. */
const NOT_BLOCKING =
  /(?:^|,)(?:badfilter|cookie|csp|permissions|redirect-rule|removeheader|removeparam|replace)(?:[,=]|$)/;
const DNSMASQ = /^(?:--)?(address|server|local|ipset|nftset) *= *\/(\S*)\/([^\s/]*)$/;
const NO_SERVER = /^(?:|0\.0\.0\.0|::)$/;
const UNBOUND = /^local-(?:zone|data):\s*["']?([^\s"']+)["']?(?:\s+(\w+))?/;
const BIND = /^zone\s+"([^"]+)"/;
/** Unbound's heading, and the other lines of a zone in BIND. */
const FRAMING = /^(?:server:|\{|\};|(?:type|file|notify|allow-\w+)\s.*;)$/;

const ZONE_SIGN =
  /^(?:\$(?:TTL|ORIGIN)\s|(?:@|\S*\brpz\b\S*)\s+(?:\w+\s+){0,2}SOA\s|\S+\s+(?:\w+\s+){0,2}CNAME\s+(?:\*?|rpz-[\w-]+)\.(?:[\s;]|$))/i;
/** Its owner may be left out, as it often is for the zone's own servers. */
const RECORD =
  /^(?:(?!IN\s|\d\w*\s+(?:IN\s+)?(?:NS|SOA)\s)(\S+)\s+)?(?:(?:\d\w*|IN)\s+){0,2}(SOA|NS|CNAME|DNAME|A|AAAA|TXT|MX)\s+(\S+)/i;
const ADDRESS_TRIGGER = /^(\d+)\.(.+)\.rpz-(?:client-ip|ip|nsip)$/i;

function naming(patterns: readonly string[]): Entry {
  const values = patterns.filter((pattern) => isKnown(pattern) && !/[*^]/.test(indicatorOf(pattern).value));
  return values.length < patterns.length ? { values, fault: UNNAMED } : { values };
}

/** For the syntaxes in which each line stands by itself: Adblock and its dialects, dnsmasq, Unbound and BIND. */
export function entryOf(line: string): Entry | undefined {
  if (/^@@\S*[|.*/$]/.test(line)) return EXCEPTION;
  if (COSMETIC.test(line)) return NO_BLOCK;
  const [, pattern, options = ''] = (/[|^$]/.test(line) ? (MARKED.exec(line) ?? WITH_OPTIONS.exec(line)) : null) ?? [];
  if (pattern !== undefined) return NOT_BLOCKING.test(options) ? NO_BLOCK : naming([pattern]);
  const [, setting, names, target] = DNSMASQ.exec(line) ?? [];
  // A name that goes to a real server is forwarded, not blocked.
  if (names !== undefined)
    return setting === 'server' && !NO_SERVER.test(target!) ? EXCEPTION : naming(names.split('/'));
  const [, zone, type = ''] = UNBOUND.exec(line) ?? BIND.exec(line) ?? [];
  if (zone !== undefined) return /transparent$|^nodefault$/.test(type) ? EXCEPTION : naming([withoutRoot(zone)]);
  return FRAMING.test(line) ? FRAME : undefined;
}

const withoutRoot = (name: string): string => name.replace(/\.$/, '');

/** Elsewhere the address in `a.test A 10.0.0.1` is an indicator too. In a response policy zone (RPZ) it is the sink. */
export const isZone = (sample: readonly string[]): boolean => sample.some((line) => ZONE_SIGN.test(line));

/** It must get the lines in order, since names depend on the origin. */
export function zoneReader(): EntryReader {
  let origin = '';
  /** The zone's own name, which is no part of the names that it blocks. */
  let apex: string | undefined;
  let isInBrackets = false;
  const inFull = (name: string): string =>
    name === '@' ? origin : withoutRoot(name.endsWith('.') ? name : `${name}.${origin}`);

  return (written) => {
    const line = written.replace(/\s*;.*/, '');
    if (isInBrackets) {
      isInBrackets = !line.includes(')');
      return FRAME;
    }
    const [, directive, argument = ''] = /^\$(TTL|ORIGIN)\s+(\S+)/i.exec(line) ?? [];
    if (directive?.toUpperCase() === 'ORIGIN') {
      origin = inFull(argument);
      apex ??= origin;
    }
    if (directive || line === '') return FRAME;
    const [, owner, type, target = ''] = RECORD.exec(line) ?? [];
    if (!type) return entryOf(line);
    const isStart = /^SOA$/i.test(type);
    isInBrackets = isStart && line.includes('(') && !line.includes(')');
    if (isStart) apex = inFull(owner ?? '@');
    if (isStart || !owner) return FRAME;
    const name = inFull(owner);
    if (name === (apex ?? '')) return /^(?:NS|TXT)$/i.test(type) ? FRAME : NO_BLOCK;
    if (/^rpz-passthru\.$/i.test(target)) return EXCEPTION;
    const isBelow = apex && name.toLowerCase().endsWith(`.${apex.toLowerCase()}`);
    // A name that needs no change keeps its spelling, which is its rule's id.
    return naming([triggerOf(isBelow ? name.slice(0, -apex!.length - 1) : owner.endsWith('.') ? owner : name)]);
  };
}

/** A zone writes `203.0.113.0/24` as `24.0.113.0.203.rpz-ip`, and the `::` of IPv6 as `zz`. */
function triggerOf(name: string): string {
  const [, bits, reversed] = ADDRESS_TRIGGER.exec(withoutRoot(name)) ?? [];
  if (!reversed) return name.replace(/\.rpz-nsdname\.?$/i, '');
  const parts = reversed.split('.').reverse();
  const [dotted, grouped] = [parts.join('.'), parts.join(':').replace(/:?zz:?/i, '::')];
  if (isIP(dotted)) return Number(bits) <= 32 ? `${dotted}/${bits!}` : '';
  return Number(bits) <= 128 ? `${grouped}/${bits!}` : '';
}
