import type { Command } from 'commander';
import { DEFAULT_WAIT } from '../inspect/flags.js';
import { addNamespaceOverride } from './namespace-override.js';

export function addWakeCommand(program: Command): void {
  addNamespaceOverride(
    program
      .command('wake')
      .description('keep a namespace’s workloads at their own sizes or more for a while')
      .option('--wait', 'return when every target has its ready pods, and fail if one does not')
      .option('--timeout <duration>', `how long --wait waits (default: ${DEFAULT_WAIT})`),
    'awake',
  );
}
