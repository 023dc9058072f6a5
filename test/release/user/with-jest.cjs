const { expect, test } = require('@jest/globals');
const sdk = require('agent-teams-sdk');
const kit = require('agent-teams-sdk/testing');
const { pingPong } = require('./scenarios.cjs');

test.each([false, true])('onDisk: %s', async (onDisk) => {
  expect(await pingPong(sdk, kit, { onDisk })).toEqual(['pong', 'pong']);
});
