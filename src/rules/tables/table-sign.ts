/** The sign of an inner table, for the kernels and the host alike. No match of it can begin within another. */
export const TABLE_SIGN =
  /<table[ \t\r\n>]|from stdin;|create  ?(?:temp(?:orary)? |unlogged |or replace |memory |cached )?table|insert[ \t\r\n]{1,14}into|insert (?: ?ign|or (?:ig|ab|fa|ro)|[[`]|dbo\.|[\w#.]{1,24}(?: ?\([ \t\r\n]{0,10}(?:\[|\w{1,20}(?:,|\) va))| values))|replace into|alter  ?table|create  ?type/gi;
export const MAX_TABLE_SIGN_BYTES = 67;
