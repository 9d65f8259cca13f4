/** E-mail has no mark, so its first header lines tell. Text that is taken for it by mistake is still scanned as it is. */
const MAX_NAME_BYTES = 64;
const [COLON, SPACE] = [0x3a, 0x20];
const MBOX_START = /^From (?:[^\n]*\d:\d\d[^\n]*|\S*\r?)\n[!-9;-~]+:/;
const MAIL_FIELD =
  /^(?:received|return-path|delivered-to|message-id|mime-version|dkim-signature|arc-seal|authentication-results|content-transfer-encoding|x-mozilla-status|x-original-to|x-gm-thrid|content-type(?=:\s*multipart\/)):/im;
const COMMON_FIELD = /^(?:From|To|Cc|Subject|Date):/gm;
/** Headers that fill the head, so that the telling ones may come later: those of a filter, or a list of addresses. */
const LONG_START = /^(?:x-[\w-]+:|(?:from|to|cc|reply-to):.*@).*\r?\n(?:(?:[\w-]+:|[ \t]).*\r?\n)*.*\r?$/i;
/** Apple Mail puts the message's length before it. */
const LENGTH_LINE = /^\d{2,10} *\n(?=[A-Z][\w-]+:)/;

export function mailSignatureOf(head: Buffer): 'mail' | 'mbox' | undefined {
  // Most files are told apart within their first word.
  let at = 0;
  while (at < MAX_NAME_BYTES && isInName(head[at] ?? 0)) at++;
  if (at === 4 && head[0] === 0x46 && head[at] === SPACE)
    return MBOX_START.test(head.toString('latin1', 0, 512)) ? 'mbox' : undefined;
  const hasLength = head[0]! <= 0x39 && at <= 10 && LENGTH_LINE.test(head.toString('latin1', 0, MAX_NAME_BYTES));
  if (!hasLength && (at === 0 || head[at] !== COLON)) return undefined;
  const [header = ''] = head.toString('latin1', 0, 512).split(/\n\r?\n/, 1);
  const isLong = header.length === 512 && LONG_START.test(header);
  return isLong || MAIL_FIELD.test(header) || new Set(header.match(COMMON_FIELD)).size > 1 ? 'mail' : undefined;
}

function isInName(byte: number): boolean {
  return ((byte | 0x20) >= 0x61 && (byte | 0x20) <= 0x7a) || (byte >= 0x30 && byte <= 0x39) || byte === 0x2d;
}
