import type { CustomResourceDefinition, Draft } from '../../kube/index.js';
import { crdOf } from '../../runtime/index.js';
import { Calendar } from './calendar/schema.js';
import { SCHEDULE_KINDS } from './kinds.js';
import { reportCrd } from './report/schema.js';
import { savingsRecordCrd } from './savings-record/schema.js';
import { TargetKind } from './target-kind/schema.js';
import { strictCrdOf } from './validation/strict-crd.js';
import { WakeRecord } from './wake-record/schema.js';

export function scalingCrds(): Draft<CustomResourceDefinition>[] {
  // The rules of a strict CRD must name every field, and CEL cannot see a TargetKind's fields that have no one type.
  return [
    ...[...Object.values(SCHEDULE_KINDS), Calendar].map(strictCrdOf),
    crdOf(TargetKind),
    reportCrd(),
    savingsRecordCrd(),
    crdOf(WakeRecord),
  ];
}
