const sdk = require('agent-teams-sdk');
require('agent-teams-sdk/hooks');

require('./scenarios.cjs').sendAndRead(sdk, sdk).then(console.log);
