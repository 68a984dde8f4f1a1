/** A value that cannot be read. The message names the value and says how to fix it. */
export class TimeError extends Error {
  override readonly name = 'TimeError';
  /** Where several fields are read together, the one that is wrong, such as `end` or `holidays[2]`. */
  readonly field: string | undefined;

  constructor(message: string, field?: string) {
    super(message);
    this.field = field;
  }
}

export function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof TimeError ? new TimeError(error.message, field) : error;
  }
}
