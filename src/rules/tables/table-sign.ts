/** The sign of an inner table, for the kernels and the host alike. No match of it can begin within another. */
export const TABLE_SIGN =
  /<(?:table|TABLE)[ \t\r\n>]|FROM stdin;|CREATE TABLE|create table|INSERT (?:INTO|into|IGN|OR |\[)|[Ii]nsert [Ii](?:nto|gn)|REPLACE INTO/g;
export const MAX_TABLE_SIGN_BYTES = 12;
