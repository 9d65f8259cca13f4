/** A rule's `context`, ready to run. */
import type { Span } from '../../protocol/hit.js';
import { Phrases, type FoldedText } from '../../rules/phrases.js';
import { DEFAULT_WORDS_AFTER, DEFAULT_WORDS_BEFORE, type RuleContext } from '../../rules/rule.js';
import type { Surroundings } from '../context/surroundings.js';

/** In place of a distance. */
export const UNSUPPORTED = Infinity;
export const NEEDS_NOTHING = -2;
export const IN_FIELD = -1;
/** A label mostly comes first, so any word before a match counts as nearer than one after it. */
const AFTER = 1000;

const phrasesOf = (...lists: (readonly string[] | undefined)[]): Phrases | undefined =>
  lists.some((list) => list?.length) ? new Phrases(lists.flatMap((list) => list ?? [])) : undefined;

const isIn = (phrases: Phrases | undefined, text: FoldedText | string | undefined): boolean =>
  text !== undefined && text !== '' && phrases !== undefined && phrases.areIn(text);

export class ContextTest {
  private readonly near: Phrases | undefined;
  private readonly inField: Phrases | undefined;
  private readonly notNear: Phrases | undefined;
  private readonly notInField: Phrases | undefined;
  private readonly excepted: Phrases | undefined;
  readonly before: number;
  readonly after: number;

  /** `rules` are those whose words it has. */
  constructor(
    context: RuleContext,
    readonly rules: readonly number[],
  ) {
    this.near = phrasesOf(context.words);
    this.inField = phrasesOf(context.words, context.fieldWords);
    this.notNear = phrasesOf(context.notWords);
    this.notInField = phrasesOf(context.notWords, context.notFieldWords);
    this.excepted = phrasesOf(context.exceptFieldWords);
    this.before = context.before ?? DEFAULT_WORDS_BEFORE;
    this.after = context.after ?? DEFAULT_WORDS_AFTER;
  }

  get memoryBytes(): number {
    return 2 * ((this.inField?.memoryBytes ?? 0) + (this.notInField?.memoryBytes ?? 0));
  }

  get needsWords(): boolean {
    return this.inField !== undefined;
  }

  /** How far off the nearest word is that the rule needs. */
  distanceToSupport(around: Surroundings, span: Span): number {
    const { near, inField } = this;
    if (!inField) return NEEDS_NOTHING;
    const field = around.fieldOf(span);
    if (field && (inField.areIn(around.nameOf(field)) || isIn(inField, field.secondName))) return IN_FIELD;
    if ((!field || field.isLoose) && isIn(inField, around.namesAbove(span))) return IN_FIELD;
    if (isIn(inField, around.columns.spareNameOf(span))) return IN_FIELD;
    if (around.inner?.isLabelled(span.start, this.rules)) return IN_FIELD;
    if (!near) return UNSUPPORTED;
    const distance = near.lettersAfter(around.wordsBefore(span.start, this.before, field, false));
    if (distance < UNSUPPORTED) return distance;
    return near.areIn(around.wordsAfter(span.end, this.after)) ? AFTER : UNSUPPORTED;
  }

  /** Whether a header before `at` may have a word that the rule needs. */
  mayBeInHeader({ columns }: Surroundings, at: number): boolean {
    return columns.hasInHeader(this.inField!, at);
  }

  isInName(name: string): boolean {
    return isIn(this.inField, name);
  }

  rulesOut(around: Surroundings, span: Span): boolean {
    const { notNear, notInField } = this;
    if (!notInField) return false;
    const field = around.fieldOf(span);
    if (!field && this.after === 0 && around.startsLine(span.start)) return false;
    const isOut =
      (field && !field.isLoose && notInField.areIn(around.nameOf(field)) && !around.isInSentence(span.start)) ||
      notNear?.areIn(around.wordsBefore(span.start, this.before, field, true)) ||
      (this.after > 0 && notNear?.areIn(around.wordsAfter(span.end, this.after)));
    if (!isOut || !field) return isOut === true;
    return !isIn(this.excepted, around.nameOf(field, true)) && !isIn(this.excepted, field.secondName);
  }
}
