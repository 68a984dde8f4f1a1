import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Grouping } from '../../history/savings/index.js';
import { parseLabelKeys } from '../flags.js';
import { type SavingsFlags, withNamespaceFlags } from '../inspect/flags.js';

export function addSavingsCommand(program: Command): void {
  const command = program
    .command('savings')
    .description('show what was really saved, from the operator’s records')
    .option('--from <day>', 'the first UTC day, such as 2027-01-01 (default: 30 days before --to)')
    .option('--to <day>', 'the end, not included (default: tomorrow)')
    .option('--by <grouping>', 'namespace, day, or label:KEY for a label of the Namespace', parseGrouping, 'namespace')
    .option('--cpu-price <price>', 'the price of a CPU-hour', parsePrice)
    .option('--memory-price <price>', 'the price of a GiB-hour', parsePrice)
    .option('--gpu-price <price>', 'the price of a GPU-hour', parsePrice)
    .addOption(new Option('-o, --output <format>', 'the format').choices(['text', 'json', 'csv']).default('text'));
  withNamespaceFlags(command, 'count only this namespace (default: all)').action(async (flags: SavingsFlags) =>
    (await import('../inspect/savings.js')).savings(flags),
  );
}

function parseGrouping(text: string): Grouping {
  if (text === 'namespace' || text === 'day') return text;
  const [key, ...more] = text.startsWith('label:') ? parseLabelKeys(text.slice('label:'.length)) : [];
  if (key === undefined || more.length > 0) throw new InvalidArgumentError('Write namespace, day or label:KEY.');
  return `label:${key}`;
}

function parsePrice(text: string): number {
  if (/^(\d{1,15}(\.\d*)?|\.\d+)(e-\d+)?$/i.test(text)) return Number(text);
  throw new InvalidArgumentError('Write a number with a decimal point and no currency, such as 0.035.');
}
