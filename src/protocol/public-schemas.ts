// The schemas that the main entry point exports, for a program to combine with its own.

import type { z } from 'zod';
import { lazyEnvelopeSchema, type Envelope } from './envelope.js';
import { lazyStructuredMessageSchema } from './messages/message-schema.js';
import type { StructuredMessage } from './messages/message-types.js';
import { lazyTaskSchema, type TaskFile } from './task-file.js';
import { lazyTeamConfigSchema, type TeamConfig } from './team-config.js';

/** Validates an inbox entry, and keeps fields that it does not know. */
export const envelopeSchema: z.ZodType<Envelope> = lazyEnvelopeSchema();

/** Validates a structured message, and keeps fields that it does not know. */
export const structuredMessageSchema: z.ZodType<StructuredMessage> = lazyStructuredMessageSchema();

/** Validates a task's file as strictly as Claude Code does, and keeps fields that it does not know. */
export const taskSchema: z.ZodType<TaskFile> = lazyTaskSchema();

export { memberSchema } from './team-config.js';

/** Validates a team's config, and keeps fields that it does not know. */
export const teamConfigSchema: z.ZodType<TeamConfig> = lazyTeamConfigSchema();
