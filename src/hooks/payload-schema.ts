import type { z } from 'zod';
import { lazyHookPayloadSchema, type HookPayload } from '../protocol/hook-payload.js';
import { schemaOnFirstUse } from '../util/zod/schema-on-first-use.js';

/** Checks a parsed {@link HookPayload}. */
export const hookPayloadSchema: z.ZodType<HookPayload> = schemaOnFirstUse(lazyHookPayloadSchema);
