import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { createProgram } from './program.js';

const withSubcommands = (command: Command): Command[] => [command, ...command.commands.flatMap(withSubcommands)];

test('no command shows the value of an unknown flag', () => {
  for (const command of withSubcommands(createProgram())) {
    let written = '';
    command.exitOverride().configureOutput({ writeErr: (text) => (written += text) });
    for (const option of command.options) option.makeOptionMandatory(false);
    expect(() => command.parse(["--bearer-token=it's=\nS3CRET"], { from: 'user' })).toThrow();
    expect(written, command.name()).toContain("unknown option '--bearer-token'");
    expect(written, command.name()).not.toContain('S3CRET');
  }
});
