import { z } from 'zod';
import { lazy } from './lazy.js';

// `Date.parse` alone would guess at "01/02/2030", and take 30 February for a day in March.
const isoSchema = lazy(() => z.union([z.iso.datetime({ offset: true, local: true }), z.iso.date()]));

/** The milliseconds since the epoch of a date in ISO 8601, if the text is one. A date with no zone is in local time. */
export function parseIsoTime(text: string): number | undefined {
  return isoSchema().safeParse(text).success ? Date.parse(text.includes('T') ? text : `${text}T00:00`) : undefined;
}
