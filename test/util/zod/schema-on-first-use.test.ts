import { inspect } from 'node:util';
import { expect, it, vi } from 'vitest';
import { z } from 'zod';
import { memberSchema, teamConfigSchema } from '../../../src/index.js';
import { schemaOnFirstUse } from '../../../src/util/zod/schema-on-first-use.js';

const kind = (type) => z.looseObject({ type: z.literal(type), note: z.string().optional() });
const MAKERS = { object: () => kind('a'), union: () => z.discriminatedUnion('type', [kind('a'), kind('b')]) };
const outcome = (schema, value) => {
  const { data, error } = schema.safeParse(value);
  return { data, issues: error?.issues };
};

// Each gets a schema that nothing has looked at yet.
const USES = {
  parse: (schema) => [outcome(schema, { type: 'a', more: 1 }), outcome(schema, { type: 'a', note: 1 })],
  'a detached method': ({ parse }) => parse({ type: 'a' }),
  instanceof: (schema) => [z.ZodType, z.ZodObject, z.ZodUnion].map((type) => schema instanceof type),
  'console.log': (schema) => inspect(schema, { depth: 0 }),
  keys: (schema) => Object.keys(schema),
  in: (schema) => ['_zod' in schema, 'shape' in schema],
  'a part of another': (schema) => outcome(z.object({ all: z.array(schema) }), { all: [{ type: 'a' }, {}] }),
  derived: (schema) => outcome(schema.refine(() => false).optional(), { type: 'a' }),
  'Standard Schema': (schema) => schema['~standard'].validate({ type: 'c' }),
  'JSON Schema': (schema) => z.toJSONSchema(z.object({ one: schema, other: schema }), { reused: 'ref' }),
  registry(schema) {
    const metadata = z.registry();
    return z.toJSONSchema(z.array(schema.register(metadata, { id: 'Kind' })), { metadata });
  },
};

const cases = Object.keys(MAKERS).flatMap((maker) => Object.keys(USES).map((use) => [maker, use]));

it.each(cases)('an %s that is built on first use acts as the schema itself: %s', (maker, use) => {
  expect(USES[use](schemaOnFirstUse(MAKERS[maker]))).toEqual(USES[use](MAKERS[maker]()));
});

it('it is built once, not before its first use, and again after a failure', () => {
  const make = vi.fn(MAKERS.object).mockImplementationOnce(() => expect.unreachable('zod is missing'));
  const schema = schemaOnFirstUse(make);
  expect(make).not.toHaveBeenCalled();
  expect(() => schema.shape).toThrow('zod is missing');
  expect([schema.parse({ type: 'a' }), schema.parse({ type: 'a' })]).toHaveLength(2);
  expect(make).toHaveBeenCalledTimes(2);
});

it("a config's schema holds the exported schema of a member, with what is registered about that", () => {
  const metadata = z.registry().add(memberSchema, { id: 'Member' });
  expect(z.toJSONSchema(teamConfigSchema, { metadata }).properties.members.items).toEqual({ $ref: '#/$defs/Member' });
});
