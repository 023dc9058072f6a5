import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as sdk from 'agent-teams-sdk';
import * as kit from 'agent-teams-sdk/testing';
import { pingPong } from './scenarios.cjs';

for (const onDisk of [false, true]) {
  test(`onDisk: ${onDisk}`, async () => assert.deepEqual(await pingPong(sdk, kit, { onDisk }), ['pong', 'pong']));
}
