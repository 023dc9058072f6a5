// Sends one large message, and prints how that went.
import { InboxClient, TeamStore } from '../../../../src/index.js';

const [root, team, fsync] = process.argv.slice(2);
const inbox = new InboxClient({ store: new TeamStore({ root, fsync: fsync === 'true' }), team, name: 'tool' });
const { code = 'sent' } = await inbox.send('alice', 'x'.repeat(70_000)).catch((error) => error);
// A signal that the write raised is handled only in a later turn.
setTimeout(() => console.log(code), 50);
