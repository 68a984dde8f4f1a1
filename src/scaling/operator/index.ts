export { addOperator, OPERATOR_CLIENT } from './operator.js';
