/** The ways in which an input can be read beyond its plain bytes. */
export const LAYERS = ['base64', 'hex', 'percent'] as const;
export const DECODINGS = ['bom', 'archive', ...LAYERS] as const;

/** An encoding of a run within a text. */
export type Layer = (typeof LAYERS)[number];
export type Decoding = (typeof DECODINGS)[number];

export const DEFAULT_DECODINGS: readonly Decoding[] = ['bom', 'archive'];
