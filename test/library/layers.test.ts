import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { nodeBundle } from '../../scripts/node-bundle.js';
import { ROOT } from '../support/index.js';

async function importsOf(layer: string) {
  const entryPoints = [`src/${layer}/index.ts`];
  const options = { bundle: true, write: false, metafile: true, platform: 'node', packages: 'external' } as const;
  const { inputs } = (await build({ ...options, format: 'esm', entryPoints, absWorkingDir: ROOT })).metafile;
  const loadedAtOnce = new Set(entryPoints);
  const packages = [];
  for (const file of loadedAtOnce) {
    for (const { external, kind, path } of inputs[file]!.imports) {
      if (kind !== 'import-statement') continue;
      if (!external) loadedAtOnce.add(path);
      else if (!/^(node:|\.)/.test(path)) packages.push(path);
    }
  }
  return {
    layers: [...new Set(Object.keys(inputs).map((path) => path.split('/')[1]))].sort(),
    packages: [...new Set(packages.map((path) => path.replace(/\/\w+\.js$/, '')))].sort(),
  };
}

test('tidewheel/kube loads no other layer, and no package until it needs one', async () => {
  expect(await importsOf('kube')).toEqual({ layers: ['kube'], packages: [] });
});

test('tidewheel/runtime loads only kube, common, zod and the small parts of prom-client', async () => {
  expect(await importsOf('runtime')).toEqual({
    layers: ['common', 'kube', 'runtime'],
    packages: ['prom-client/lib', 'zod'],
  });
});

test('tidewheel/testing loads nothing of the operator', async () => {
  expect(['common', 'kube', 'runtime', 'testing']).toEqual(expect.arrayContaining((await importsOf('testing')).layers));
});

test('import loads nothing of the scheduler, the dashboard or the command line', async () => {
  expect((await importsOf('import')).layers).toEqual(['common', 'import', 'inspect', 'kube', 'runtime', 'scaling']);
});

test('the build refuses to load a package with import(), which would lose a CommonJS package’s names', async () => {
  const stdin = { contents: "await import('yaml');", resolveDir: ROOT };
  await expect(build({ ...nodeBundle, stdin, write: false, logLevel: 'silent' })).rejects.toThrow('"yaml" statically');
});
