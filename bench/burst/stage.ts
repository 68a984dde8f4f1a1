import { Client, loadConfig } from '../../src/kube/index.js';
import { scalingCrds } from '../../src/scaling/schedules/index.js';
import { type ControlPlane, startControlPlane } from '../../src/testing/index.js';

export interface Stage {
  readonly plane: ControlPlane;
  /** The administrator's. */
  readonly client: Client;
}

/** A fresh control plane with our CRDs and no controllers. */
export async function onStage<T>(act: (stage: Stage) => Promise<T>): Promise<T> {
  const plane = await startControlPlane({ fsync: true });
  const client = new Client(await loadConfig({ kubeconfig: plane.kubeconfig }), { fieldManager: 'bench' });
  try {
    await plane.apply(scalingCrds());
    return await act({ plane, client });
  } finally {
    client.close();
    await plane.stop();
  }
}
