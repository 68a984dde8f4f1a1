import type { JSX } from 'preact';
import { PlannedSavings } from '../savings/planned.js';
import { RecordedSavings } from '../savings/recorded.js';

export function SavingsView(): JSX.Element {
  return (
    <div class="document savings">
      <RecordedSavings />
      <PlannedSavings />
    </div>
  );
}
