import type { Command } from 'commander';
import { addNamespaceOverride } from './namespace-override.js';

export function addFreezeCommand(program: Command): void {
  addNamespaceOverride(
    program.command('freeze').description('stop all scheduled changes in a namespace, until you clear it'),
    'frozen',
  );
}
