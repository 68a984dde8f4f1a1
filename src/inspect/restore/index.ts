export { findLeaders, type Leader, mayActIn, OPERATOR_NAME } from './leaders.js';
export { findFinalizers, findOverrides, type Leftover } from './leftovers.js';
export { findRestorations, type Restoration } from './originals.js';
export { includesKind, type Scope, tryEach } from './scope.js';
export { withOperatorStopped } from './stop-operator.js';
