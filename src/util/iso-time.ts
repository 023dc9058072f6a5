const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d?\d:\d\d)(:\d\d(?:\.\d+)?)? ?(Z|UTC|[+-]\d\d:?\d\d)?)?$/;

/** The milliseconds since the epoch of a date in ISO 8601, where a space may stand for the T. No zone means local time. */
export function parseIsoTime(text: string): number | undefined {
  // `Date.parse` alone would guess at "01/02/2030", and take 30 February for a day in March.
  const [, day, time = '00:00', seconds = '', zone = ''] = ISO_TIME.exec(text) ?? [];
  if (day === undefined) return undefined;
  const parsed = Date.parse(`${day}T${time.padStart(5, '0')}${seconds}${zone.replace('UTC', 'Z')}`);
  return Number.isNaN(parsed) || new Date(day).toISOString().slice(0, 10) !== day ? undefined : parsed;
}
