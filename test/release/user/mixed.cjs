// A store from one build, and clients from the other.
import('agent-teams-sdk')
  .then((esm) => require('./scenarios.cjs').sendAndRead(esm, require('agent-teams-sdk')))
  .then(console.log);
