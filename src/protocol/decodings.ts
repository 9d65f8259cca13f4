/** The ways in which an input can be read beyond its plain bytes. */
export const LAYERS = ['base64', 'hex', 'percent', 'escape', 'wide', 'address', 'fullwidth'] as const;
export const DECODINGS = ['bom', 'archive', ...LAYERS] as const;
/** Those that are opened when a run decodes to one. */
export const CONTAINERS = ['gzip', 'zlib', 'zip'] as const;

/** An encoding of a run within a text. */
export type Layer = (typeof LAYERS)[number];
export type Decoding = (typeof DECODINGS)[number];
export type Container = (typeof CONTAINERS)[number];

export const DEFAULT_DECODINGS: readonly Decoding[] = ['bom', 'archive'];
