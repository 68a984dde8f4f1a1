// Turns a column of values into numbers. Whether a comma or a point is the decimal mark needs the whole column.

import { CsvProblem, MAX_CELL_LENGTH, quoted } from './problem.js';

export type DecimalMark = '.' | ',';

interface NumberOptions {
  readonly decimalMark?: DecimalMark | undefined;
  readonly delimiter: string;
}

interface Numbers {
  /** NaN where there is no value. */
  readonly values: number[];
  /** Without its prefix, such as `B/s` for `KiB/s`. */
  readonly unit: string;
  /** Set if only the delimiter told which mark is the decimal one. */
  readonly assumed?: { readonly cell: string; readonly value: number } | undefined;
}

/** As Grafana, pandas and spreadsheets write no value, `#DIV/0!` included. */
const MISSING = /^(?:|[-–—?]|nan|null|nil|none|undefined|n\/?a|#[a-z/0]+[!?]?|no data|[+-]?inf(?:inity)?|∞)$/i;
const VALUE = /^([+\-−]?)(\d(?:[\d.,'’\s]*\d)?[.,]?|[.,]\d+)(e[+-]?\d+)?\s*([^\d\s.,:+-][^\d]*)?$/i;
/** Either a fraction of three digits, or a whole number with its thousands marked. */
const EITHER = /^[1-9]\d{0,2}[.,]\d{3}$/;
const WELL_FORMED = {
  '.': /^(?:\d*|[1-9]\d{0,2}(?:[,'’\s]\d{2,3})*[,'’\s]\d{3})(?:\.\d*)?$/,
  ',': /^(?:\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,\d*)?$/,
};

/** As Grafana, Kubernetes and German spreadsheets write them. */
const PREFIXES: Readonly<Record<string, number>> = {
  ...{ Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40 },
  ...{ m: 1e-3, k: 1e3, K: 1e3, M: 1e6, G: 1e9, T: 1e12, Mil: 1e6, Bil: 1e9, Tri: 1e12 },
  ...{ Tsd: 1e3, Mio: 1e6, Mrd: 1e9 },
};
/** A prefix stands alone or before one of these units, so that the `m` of `min` is not taken for one. */
const PREFIXED =
  /^(Mil|Bil|Tri|Tsd|Mio|Mrd|[KMGT]i|[mkKMGT])(?:(?<=Tsd|Mio|Mrd)\.\s*|$|\s+|(?=(?:[Bb]|bits?|bps|s|ops|req|rps|p|c)(?:$|\/)))/;

export function isMissing(cell: string): boolean {
  return MISSING.test(cell);
}

export function isNumber(cell: string): boolean {
  return partsOf(cell) !== null;
}

function partsOf(cell: string): RegExpExecArray | null {
  return cell.length > MAX_CELL_LENGTH ? null : VALUE.exec(cell);
}

export function readNumbers(cells: readonly string[], { decimalMark, delimiter }: NumberOptions): Numbers {
  const { mark, assumedAt } = decimalMark ? { mark: decimalMark } : markOf(cells, delimiter);
  let unit = '';
  const firstRows: FirstRows = {};
  const values = cells.map((cell, row) => {
    const parts = partsOf(cell);
    if (!parts && isMissing(cell)) return Number.NaN;
    if (!parts) throw new CsvProblem(`${quoted(cell)} is not a number. Correct it, or leave the cell empty.`, row);
    const [, sign, digits = '', exponent = '', suffix = ''] = parts;
    if (!WELL_FORMED[mark].test(digits)) {
      const fix = 'Write every value in the same way, or name the mark with --decimal-mark.';
      throw new CsvProblem(`${quoted(cell)} is not a number with "${mark}" as its decimal mark. ${fix}`, row);
    }
    const [prefixText = '', prefix = ''] = PREFIXED.exec(suffix) ?? [];
    const own = suffix.slice(prefixText.length);
    if (
      own &&
      digits.endsWith('.') &&
      /^(?:jan|feb|m[aä]r|mrz|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])/i.test(own)
    ) {
      const fix = 'A spreadsheet may have turned a number into it. Export the values again.';
      throw new CsvProblem(`${quoted(cell)} is a date, and not a number. ${fix}`, row);
    }
    unit ||= own;
    if (own && own !== unit) {
      throw new CsvProblem(`${quoted(cell)} is not in ${unit}, as the rows above are. Export plain numbers.`, row);
    }
    const plain = mark === '.' ? digits.replace(/[^\d.]/g, '') : digits.replace(/[^\d,]/g, '').replace(',', '.');
    const value = Number(plain + exponent) * (PREFIXES[prefix] ?? 1);
    if (sign && sign !== '+' && value > 0) {
      throw new CsvProblem(`${quoted(cell)} is below zero, and a load cannot be. Correct it, or empty the cell.`, row);
    }
    // The scale of `1.7 kreq` beside `331` is certain.
    if (own && prefix.toLowerCase() !== 'k') firstRows.withUnit ??= row;
    if (!own && value > 0) firstRows.withoutUnit ??= row;
    if (prefix === 'm' && !own && value > 0 && value < 1) firstRows.milli ??= row;
    else if (value >= 1000) firstRows.thousands ??= row;
    return value;
  });
  checkOneScale(cells, unit, firstRows);
  if (assumedAt === undefined) return { values, unit };
  return { values, unit, assumed: { cell: cells[assumedAt] ?? '', value: values[assumedAt] ?? 0 } };
}

/** The first row of each kind of value. */
type FirstRows = Partial<Record<'withUnit' | 'withoutUnit' | 'milli' | 'thousands', number>>;

/** A suffix on only some values may be a factor, and to drop it would make the peaks the smallest values. */
function checkOneScale(cells: readonly string[], unit: string, rows: FirstRows): void {
  const { withUnit, withoutUnit, milli, thousands } = rows;
  const cell = (row: number): string => quoted(cells[row] ?? '');
  if (withUnit !== undefined && withoutUnit !== undefined) {
    const what = `${cell(withUnit)} ends in ${quoted(unit)} and ${cell(withoutUnit)} does not, so their scales may differ.`;
    throw new CsvProblem(`${what} Export plain numbers.`, withUnit);
  }
  if (milli !== undefined && thousands !== undefined) {
    const what = `${cell(milli)} is ambiguous beside ${cell(thousands)}: "m" may be thousandths or millions.`;
    throw new CsvProblem(`${what} Export plain numbers.`, milli);
  }
}

/** The first value that can be read in only one way decides for all. */
function markOf(cells: readonly string[], delimiter: string): { mark: DecimalMark; assumedAt?: number } {
  let unclear: { row: number; mark: DecimalMark } | undefined;
  let hasWholeNumbers = false;
  for (const [row, cell] of cells.entries()) {
    const digits = partsOf(cell)?.[2];
    if (digits === undefined) continue;
    if (EITHER.test(digits)) unclear ??= { row, mark: digits.includes('.') ? '.' : ',' };
    else if (/[.,]/.test(digits)) return { mark: WELL_FORMED['.'].test(digits) ? '.' : ',' };
    else hasWholeNumbers = true;
  }
  if (!unclear) return { mark: '.' };
  // A column formatted to three decimals has them in every row, with the mark that goes with its delimiter.
  const { row, mark } = unclear;
  if (!hasWholeNumbers && delimiter === (mark === '.' ? ',' : ';')) return { mark, assumedAt: row };
  const [own, other] = mark === '.' ? ['point', 'comma'] : ['comma', 'point'];
  const fix = `Add --decimal-mark ${own} if it is a fraction, or --decimal-mark ${other} if the ${own} marks thousands.`;
  throw new CsvProblem(`${quoted(cells[row] ?? '')} is ambiguous, and no other value settles it. ${fix}`, row);
}
