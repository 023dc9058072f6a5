// ACP has one error code with a meaning, so the kind of any other failure is read from what the agent says of it.

const CONTEXT_FULL =
  /(prompt|input) is too long|context.?(window|length)|maximum context|input token count.*exceeds|too many tokens in/i;

const ACCOUNT = [
  /(rate|usage|session|weekly|spend(ing)?).?limit|hit your limit|too many requests|resource.?exhausted/i,
  /(?<!disk )quota|credit balance|(insufficient|out of|no) (credit|balance|funds)|billing.?error|payment required/i,
  /unauthorized|authentication.?(error|failed|required)|(invalid|incorrect).?api.?key|api key (not valid|expired)/i,
];

const OUTAGE = [
  ...ACCOUNT,
  /overloaded|at capacity|high demand|service unavailable|bad gateway/i,
  /stream disconnected|connection (error|failed)|fetch failed|ECONNREFUSED|ENOTFOUND|EAI_AGAIN/i,
  /(status|HTTP|API Error)\W{1,3}(401|402|429|502|503|504|529)\b/i,
];

/** Gemini CLI gives its model's HTTP status as the code of its error. */
const OUTAGE_STATUSES: unknown[] = [401, 402, 429, 502, 503, 504, 529];

/** An `outage` is the trouble of the agent's account or service. With a `full-context`, later turns would fail too. */
export type FailureKind = 'outage' | 'full-context' | 'other';

/** Give it only the text of an error, since a model's words and an agent's stderr can mention anything. */
export function failureKind(errorText: string, code?: unknown): FailureKind {
  if (CONTEXT_FULL.test(errorText)) return 'full-context';
  return OUTAGE_STATUSES.includes(code) || OUTAGE.some((pattern) => pattern.test(errorText)) ? 'outage' : 'other';
}

/** Whether an outage's text tells of a fault inside the service, which one task's request may have provoked. */
export function isServerFault(errorText: string): boolean {
  const isFault = /high demand|bad gateway|stream disconnected|\b50[024]\b/i.test(errorText);
  return isFault && !ACCOUNT.some((pattern) => pattern.test(errorText));
}
