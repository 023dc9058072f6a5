// Each check here passes only what its schema would pass. See util/field-types.ts for why they exist.

import { hasFieldTypes, type FieldTypes } from '../util/field-types.js';
import { isObject, type JsonObject } from '../util/objects.js';

const PROCESS: FieldTypes = { pidSpace: 'string', procStart: 'string', claimedAt: 'number' };
const CONFIG: FieldTypes = {
  description: 'string',
  createdAt: 'number',
  leadAgentId: 'string',
  leadSessionId: 'string',
};
const MEMBER: FieldTypes = {
  agentType: 'string',
  color: 'string',
  model: 'string',
  prompt: 'string',
  mode: 'string',
  planModeRequired: 'boolean',
  joinedAt: 'number',
  tmuxPaneId: 'string',
  cwd: 'string',
  subscriptions: 'array',
  backendType: 'string',
  isActive: 'boolean',
};
const TASK: FieldTypes = { activeForm: 'string', owner: 'string' };
const STATE: FieldTypes = {
  key: 'string',
  priority: 'number',
  startAfter: 'number',
  createdAt: 'number',
  startedAt: 'number',
  finishedAt: 'number',
};
const RARE_STATE = [
  'timeLimitMs',
  'attempts',
  'maxAttempts',
  'attemptsMade',
  'failure',
  'crashes',
  'maxCrashes',
  'cancelled',
  'denials',
  'createdBy',
  'isDraft',
  'freedFrom',
];

const isText = (value: unknown) => typeof value === 'string';
const isListOf = (isItem: (item: unknown) => boolean, value: unknown) => Array.isArray(value) && value.every(isItem);

export function isUsualProcess(value: unknown): boolean {
  return hasFieldTypes(value, PROCESS) && Number.isSafeInteger(value.pid) && Number(value.pid) > 0;
}

export function isUsualMember(value: unknown): boolean {
  return hasFieldTypes(value, MEMBER) && isText(value.name) && value.name !== '' && isText(value.agentId);
}

export function isUsualConfig({ name, leadProcess, members, ...rest }: JsonObject): boolean {
  return (
    isText(name) &&
    hasFieldTypes(rest, CONFIG) &&
    (leadProcess === undefined || isUsualProcess(leadProcess)) &&
    isListOf(isUsualMember, members)
  );
}

/** Its caller checks `metadata`, and leaves it out. */
export function isUsualTask(task: JsonObject): boolean {
  return (
    hasFieldTypes(task, TASK) &&
    task.metadata === undefined &&
    [task.id, task.subject, task.description].every(isText) &&
    (task.status === 'pending' || task.status === 'in_progress' || task.status === 'completed') &&
    isListOf(isText, task.blocks) &&
    isListOf(isText, task.blockedBy)
  );
}

const isUsualClaim = (claim: unknown) =>
  hasFieldTypes(claim, { expiresAt: 'number' }) && isText(claim.id) && isText(claim.owner) && claim.attempts === 0;

const isUsualLease = (lease: unknown) =>
  isObject(lease) && isText(lease.owner) && Number.isFinite(lease.expiresAt) && Number.isFinite(lease.durationMs);

/** The SDK's state in a task that has no limits of its own, and to which nothing but a claim has happened. */
export function isUsualTaskState(state: JsonObject): boolean {
  return (
    state.v === 1 &&
    hasFieldTypes(state, STATE) &&
    RARE_STATE.every((key) => state[key] === undefined) &&
    (state.claim === undefined || isUsualClaim(state.claim)) &&
    (state.lease === undefined || isUsualLease(state.lease))
  );
}
