import { stringify } from 'yaml';
import { scalingCrds } from '../../scaling/schedules/index.js';

export function printCrds(): void {
  // kubectl reads YAML 1.1, in which more words need quotes.
  const documents = scalingCrds().map((crd) => stringify(crd, { version: '1.1', lineWidth: 0 }));
  process.stdout.write(documents.join('---\n'));
}
