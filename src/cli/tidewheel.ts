#!/usr/bin/env node
import { createProgram } from './program.js';

// A reader such as `head` may close the pipe early, which is no failure of ours.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit(0);
  throw error;
});

try {
  await createProgram().parseAsync();
} catch (error) {
  // A command may have chosen another status for its failures.
  const exit = (): void => process.exit(process.exitCode || 1);
  process.stderr.write(`error: ${error instanceof Error ? error.message : String(error)}\n`, exit);
}
