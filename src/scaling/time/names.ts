export const WEEKDAYS: readonly string[] = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ');

export const MONTHS: readonly string[] =
  'january february march april may june july august september october november december'.split(' ');

/** Takes the whole name or its first three letters or more, in any case; -1 for anything else. */
export function indexOfName(names: readonly string[], text: string): number {
  return text.length < 3 ? -1 : names.findIndex((name) => name.startsWith(text.toLowerCase()));
}
