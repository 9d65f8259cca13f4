/** A TOML table or YAML mapping, read as gitleaks does: keys in any case, and an empty or zero value the same as none. */
import type { Remarks } from './rule-text.js';

/** Where a table's faults go. */
export interface Reporter {
  error(message: string, offset?: number): void;
  warn(message: string): void;
}

export type Reporters = (ruleId: string) => Reporter;

export function reporters({ errors, warnings }: Remarks, origin: string): Reporters {
  return (ruleId) => ({
    error: (message, offset = 0) => errors.push({ ruleId, offset, message: origin + message }),
    warn: (message) => warnings.push({ ruleId, message: origin + message }),
  });
}

/** Leaves out the fields that have no value. */
export function defined<T extends object>(fields: { [K in keyof T]: T[K] | undefined }): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

/** A value of the wrong type is taken, with a warning, only where it can mean just one thing. */
export class Table {
  private readonly unread: Map<string, unknown>;

  constructor(
    fields: object,
    readonly report: Reporter,
    /** What its keys start with in messages. */
    readonly prefix = '',
  ) {
    this.unread = new Map(Object.entries(fields).filter(([, value]) => value !== null));
  }

  /** The keys that are left, with their faults going elsewhere. */
  under(report: Reporter, prefix = ''): Table {
    return new Table(Object.fromEntries(this.unread), report, prefix);
  }

  has(key: string): boolean {
    return this.unread.has(key);
  }

  text(key: string): string | undefined {
    const value = this.take(key);
    if (value === undefined || typeof value === 'string') return value === '' ? undefined : value;
    return this.convert(key, 'a string', Number.isInteger(value) ? (value as number).toString() : undefined);
  }

  texts(key: string): string[] | undefined {
    const value = this.take(key);
    if (value === undefined || value === '') return undefined;
    if (Array.isArray(value) && value.every((item) => typeof item === 'string')) {
      return value.length > 0 ? value : undefined;
    }
    // A comma may or may not have been meant to part items.
    const items: unknown[] = Array.isArray(value)
      ? value
      : [typeof value === 'string' && value.includes(',') ? null : value];
    const isClear = items.every((item) => typeof item === 'string' || Number.isInteger(item));
    return this.convert(key, 'a list of strings', isClear ? items.map(String) : undefined);
  }

  number(key: string): number | undefined {
    return this.numeric(key, 'a number', Number.isFinite);
  }

  count(key: string): number | undefined {
    return this.numeric(key, 'a whole number, 0 or more', (value) => Number.isSafeInteger(value) && value >= 0);
  }

  flag(key: string): true | undefined {
    const value = this.take(key);
    if (value === undefined || typeof value === 'boolean') return value === true || undefined;
    const word = typeof value === 'string' || typeof value === 'number' ? String(value).toLowerCase() : '';
    const meant = ['true', '1'].includes(word) ? true : ['false', '0'].includes(word) ? false : undefined;
    return this.convert(key, 'true or false', meant) === true || undefined;
  }

  /** Takes `[key]` and `[[key]]` alike. */
  tables(key: string): Table[] {
    const value = this.take(key) ?? [];
    const items: unknown[] = Array.isArray(value) ? value : [value];
    if (!items.every(isTable)) return this.convert<Table[]>(key, 'a table or a list of tables', undefined) ?? [];
    return items.map(
      (item, i) => new Table(item, this.report, `${this.prefix}${key}${item === value ? '' : `[${i}]`}.`),
    );
  }

  /** Names the keys that nothing has asked for. */
  finish(unused: readonly string[] = []): void {
    for (const key of this.unread.keys()) {
      if (unused.includes(key)) continue;
      this.report.warn(`the key ${JSON.stringify(this.prefix + key)} is not known here, and is ignored`);
    }
  }

  private take(key: string): unknown {
    const spellings = [...this.unread.keys()].filter((name) => name.toLowerCase() === key.toLowerCase());
    if (spellings.length > 1) this.report.error(`\`${this.prefix}${key}\` is given as ${spellings.join(' and as ')}`);
    const value = spellings.length > 0 ? this.unread.get(spellings[0]!) : undefined;
    for (const name of spellings) this.unread.delete(name);
    return value;
  }

  private numeric(key: string, type: string, fits: (value: number) => boolean): number | undefined {
    const value = this.take(key);
    if (value === undefined || (typeof value === 'number' && fits(value))) return value;
    const meant = typeof value === 'string' && /^\d+(\.\d+)?$/.test(value) ? Number(value) : NaN;
    return this.convert(key, type, fits(meant) ? meant : undefined);
  }

  private convert<T>(key: string, type: string, meant: T | undefined): T | undefined {
    if (meant === undefined) this.report.error(`\`${this.prefix}${key}\` must be ${type}`);
    else this.report.warn(`\`${this.prefix}${key}\` should be ${type}, and is read as ${JSON.stringify(meant)}`);
    return meant;
  }
}
