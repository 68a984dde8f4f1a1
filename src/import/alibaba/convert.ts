import * as z from 'zod';
import { apiVersionOf } from '../../kube/index.js';
import { AUTOSCALER, targetType } from '../../scaling/drivers/index.js';
import { targetKey } from '../../scaling/engine/index.js';
import { CronHPA } from '../../scaling/schedules/index.js';
import { parseZone, type Zone } from '../../scaling/time/index.js';
import type { Context, Conversion, Manifest } from '../conversion.js';
import { LeftOut } from '../finding.js';
import { withUniqueNames } from '../hours.js';
import { contentOf, subjectOf } from '../objects/peer-object.js';
import { findToolDeployments, kubectl } from '../objects/tool-deployment.js';
import { observed } from '../objects/workloads.js';
import { readZone } from '../time/crontab.js';
import { cronRuleOf, exclusionOf, job } from './jobs.js';

const TYPE = { group: 'autoscaling.alibabacloud.com', kind: 'CronHorizontalPodAutoscaler' };

const schema = z.object({
  spec: z.strictObject({
    scaleTargetRef: z.strictObject({ apiVersion: z.string(), kind: z.string(), name: z.string() }),
    jobs: z.array(job).max(200),
    excludeDates: z.array(z.string()).max(1000).optional(),
  }),
  status: z
    .object({ conditions: z.array(z.object({ name: z.string().optional(), state: z.string().optional() })).optional() })
    .optional(),
});

/** Alibaba's jobs set a size once, as a CronHPA's cron rules do. So each object becomes one CronHPA. */
export async function convertAlibaba(context: Context): Promise<Conversion> {
  const { objects, findings, now } = context;
  const listed = (await objects.list(TYPE)).filter(({ isContext }) => !isContext);
  if (listed.length === 0) return { stop: [] };
  const zone = await controllerZone(context);
  const autoscalers = (await objects.list(AUTOSCALER, { optional: true })).map((each) => observed(AUTOSCALER, each));
  const autoscalerNames = new Map(
    autoscalers.flatMap(({ scales, name }) => (scales ? [[targetKey(scales), name]] : [])),
  );

  const converted = listed.flatMap((object) => {
    const { name, namespace } = object.metadata;
    const manifest = findings.attempt(subjectOf(object), (report): Manifest | undefined => {
      const { spec, status } = contentOf(object, schema, report);
      const { scaleTargetRef, jobs, excludeDates = [] } = spec;
      const setting = { zone: zone ?? parseZone('UTC'), now, report };
      const hasRun = (jobName: string): boolean =>
        status?.conditions?.some((each) => each.name === jobName && /^(Succeed|Failed)$/.test(each.state ?? '')) ===
        true;
      const crons = withUniqueNames(
        jobs.flatMap((each, index) => cronRuleOf(each, `spec.jobs[${index}]`, hasRun(each.name), setting) ?? []),
      );
      const exclusions = excludeDates.map((text, index) =>
        exclusionOf(text, `spec.excludeDates[${index}]`, crons, report),
      );

      const type = targetType(scaleTargetRef.kind, scaleTargetRef.apiVersion);
      if (!type) throw new LeftOut({ reason: 'KindNotScaled', field: 'spec.scaleTargetRef' });
      const zeroesAutoscaler = type.id === AUTOSCALER.id && crons.some(({ targetSize }) => targetSize === 0);
      const through = zeroesAutoscaler
        ? scaleTargetRef.name
        : autoscalerNames.get(targetKey({ type, namespace, name: scaleTargetRef.name }));
      if (through) report({ reason: 'ThroughAutoscaler', detail: through });
      if (crons.length === 0) return undefined;
      return {
        apiVersion: apiVersionOf(CronHPA),
        kind: 'CronHPA',
        metadata: { name, namespace },
        spec: {
          ...(zone && { timeZone: zone.name }),
          scaleTargetRef: {
            apiVersion: scaleTargetRef.apiVersion,
            kind: scaleTargetRef.kind,
            name: scaleTargetRef.name,
          },
          crons,
          ...(exclusions.length > 0 && { excludeDates: exclusions }),
        },
      };
    });
    return manifest ? [{ manifest, stop: kubectl('delete', `${TYPE.kind.toLowerCase()}.${TYPE.group}`, object) }] : [];
  });
  return { cronHpas: converted.map(({ manifest }) => manifest), stop: converted.map(({ stop }) => stop) };
}

/** The objects name no zone. Their controller goes by its TZ. */
async function controllerZone(context: Context): Promise<Zone | undefined> {
  const [controller] = await findToolDeployments(context, /cronhpa-controller[^/]*$/, /^TZ$/);
  const name = controller?.env.get('TZ');
  const zone =
    (controller && name && context.findings.attempt(subjectOf(controller.object), () => readZone('TZ', name))) ||
    context.defaultZone;
  if (!zone) context.findings.add({ reason: 'ZoneUnknown' });
  return zone;
}
