import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** The CPU cgroup of a container in a burstable pod on the end-to-end tests' node. */
export class ContainerCgroup {
  readonly #path: string;

  /** The node's cgroup has the name of the folder that holds its kubeconfig. */
  constructor(nodeKubeconfig: string, podUid: string, containerId: string) {
    const findmnt = ['--noheadings', '--list', '--types=cgroup,cgroup2', '--output=TARGET'];
    const container = [basename(dirname(nodeKubeconfig)), 'kubepods/burstable', `pod${podUid}`, basename(containerId)];
    const path = execFileSync('findmnt', findmnt, { encoding: 'utf8' })
      .trim()
      .split('\n')
      .map((hierarchy) => join(hierarchy, ...container))
      .find((each) => existsSync(join(each, 'cpu.cfs_quota_us')) || existsSync(join(each, 'cpu.max')));
    if (!path) throw new Error(`No cgroup ${join(...container)} has a CPU limit.`);
    this.#path = path;
  }

  /** The container's first process, as this machine numbers it. */
  get pid(): number {
    return Number.parseInt(this.#read('cgroup.procs'), 10);
  }

  get limitMillicores(): number {
    const [quota, period] = existsSync(join(this.#path, 'cpu.max'))
      ? this.#read('cpu.max').split(' ')
      : [this.#read('cpu.cfs_quota_us'), this.#read('cpu.cfs_period_us')];
    return (1000 * Number(quota)) / Number(period);
  }

  /** In how many scheduling periods the kernel has stopped the container for using up its quota. */
  get throttledPeriods(): number {
    return Number(/^nr_throttled (\d+)/m.exec(this.#read('cpu.stat'))?.[1]);
  }

  #read(file: string): string {
    return readFileSync(join(this.#path, file), 'utf8');
  }
}
