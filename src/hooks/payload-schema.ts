import type { z } from 'zod';
import { lazyHookPayloadSchema, type HookPayload } from '../protocol/hook-payload.js';

/** Checks a parsed {@link HookPayload}. */
export const hookPayloadSchema: z.ZodType<HookPayload> = lazyHookPayloadSchema();
