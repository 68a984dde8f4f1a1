/** A set of numbers from 0 to 30, one bit each. */
export type Bits = number;

export function has(bits: Bits, value: number): boolean {
  return ((bits >>> value) & 1) === 1;
}

/** From `first` to `last`, both included; empty if `last` is the smaller. */
export function bitsFrom(first: number, last: number): Bits {
  return last < first ? 0 : (-1 >>> (31 - last)) & (-1 << first);
}

export function lowest(bits: Bits): number {
  return 31 - Math.clz32(bits & -bits);
}

export function highest(bits: Bits): number {
  return 31 - Math.clz32(bits);
}

export function membersOf(bits: Bits): number[] {
  const members: number[] = [];
  for (let left = bits; left !== 0; left &= left - 1) members.push(lowest(left));
  return members;
}
