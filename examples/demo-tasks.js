// The demo's types of task. The lead and the workers share them, and every input and result is checked against them.
import { defineTask } from 'agent-teams-sdk';
import * as z from 'zod';

const part = z.object({ part: z.string() });

export const design = defineTask('design', part, { result: z.object({ features: z.array(z.string()) }) });
export const build = defineTask('build', part, { result: z.object({ features: z.int(), tests: z.int() }) });
export const check = defineTask('check', part, { result: z.object({ passed: z.int() }) });
