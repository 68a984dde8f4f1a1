import { describeTarget, type Problem, subjectOf } from '../engine/index.js';
import { describeProblem } from '../messages/index.js';
import type { ProblemDetail } from './fields.js';

/** A problem as a status stores it. Absent fields are left out, so that it equals what the server gives back. */
export function detailOf(problem: Problem): ProblemDetail {
  const { target, namespace, field } = subjectOf(problem);
  return {
    reason: problem.reason,
    message: describeProblem(problem),
    ...(target && { target: describeTarget(target) }),
    ...(namespace && { namespace }),
    ...(field && { field }),
  };
}
