/** Something that reverting the commit does not bring back. */
export interface Loss {
  /** `data` is gone for good; `unknown` may be. */
  weight: 'data' | 'permanent' | 'disruptive' | 'unknown';
  text: string;
}
