import * as sdk from 'agent-teams-sdk';
import * as kit from 'agent-teams-sdk/testing';
import { expect, test } from 'vitest';
import { pingPong } from './scenarios.cjs';

test.each([false, true])('onDisk: %s', async (onDisk) => {
  expect(await pingPong(sdk, kit, { onDisk })).toEqual(['pong', 'pong']);
});
