import * as sdk from 'agent-teams-sdk';
import 'agent-teams-sdk/hooks';
import { sendAndRead } from './scenarios.cjs';

console.log(await sendAndRead(sdk, sdk));
