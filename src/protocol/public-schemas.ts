// The schemas that the main entry point exports. A program can combine them with its own, so they are built at import.
// Nothing else may import this file: the command and the hook would then build them too.

import type { z } from 'zod';
import { lazyEnvelopeSchema, type Envelope } from './envelope.js';
import { lazyStructuredMessageSchema } from './messages/message-schema.js';
import type { StructuredMessage } from './messages/message-types.js';
import { lazyTaskSchema, type TaskFile } from './task-file.js';
import { lazyMemberSchema, lazyTeamConfigSchema, type Member, type TeamConfig } from './team-config.js';

/** Validates an inbox entry, and keeps fields that it does not know. */
export const envelopeSchema: z.ZodType<Envelope> = lazyEnvelopeSchema();

/** Validates a structured message, and keeps fields that it does not know. */
export const structuredMessageSchema: z.ZodType<StructuredMessage> = lazyStructuredMessageSchema();

/** Validates a task's file as strictly as Claude Code does, and keeps fields that it does not know. */
export const taskSchema: z.ZodType<TaskFile> = lazyTaskSchema();

/** Validates a roster entry, and keeps fields that it does not know. */
export const memberSchema: z.ZodType<Member> = lazyMemberSchema();

/** Validates a team's config, and keeps fields that it does not know. */
export const teamConfigSchema: z.ZodType<TeamConfig> = lazyTeamConfigSchema();
