/** Takes the matches that resolving finds. */
export interface MatchSink {
  readonly isFull: boolean;
  /** Returns where the rule's next search starts. */
  add(rule: number, start: number, end: number): number;
  /** No match of the rule would count, so it need not be searched. */
  ignores?(rule: number): boolean;
}
