import type { Command } from 'commander';
import { type OverrideFlags, withOverrideFlags } from '../inspect/flags.js';

/** `wake` and `freeze` differ only in the word that they set. */
export function addNamespaceOverride(command: Command, value: 'awake' | 'frozen'): void {
  command.argument('[namespace]', 'a namespace (default: as -n), or one target as KIND/NAME');
  withOverrideFlags(command, value === 'frozen' ? 'it is cleared' : undefined).action(
    async (subject: string | undefined, flags: OverrideFlags) =>
      (await import('../inspect/override.js')).setOverride(subject, value, flags),
  );
}
