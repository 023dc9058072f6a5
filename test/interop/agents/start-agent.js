// Becomes one real agent: `start-agent.js codex|gemini HOME ENTRY`. It runs under `enclose.js`, because the agent's
// settings need the address of the model, which is not known before that has opened its port.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const [kind, home, entry] = process.argv.slice(2);
const modelUrl = process.env.ANTHROPIC_BASE_URL;
const madeUpKey = 'made-up-for-the-interop-suite';

// These only keep an agent off the network and out of any account. What a team needs comes from the SDK.
const { file, settings, env, args } = {
  codex: {
    file: join(home, '.codex', 'config.toml'),
    settings: `model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.scripted]
name = "Scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
`,
    env: {
      OPENAI_API_KEY: madeUpKey,
      NO_BROWSER: '1',
      INITIAL_AGENT_MODE: 'read-only',
      CODEX_HOME: join(home, '.codex'),
    },
    args: [],
  },
  gemini: {
    file: join(home, '.gemini', 'settings.json'),
    settings: JSON.stringify({
      security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
      telemetry: { enabled: false },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false },
    }),
    env: { GEMINI_API_KEY: madeUpKey, GOOGLE_GEMINI_BASE_URL: modelUrl, GEMINI_CLI_NO_RELAUNCH: 'true' },
    args: ['--acp', '--model', 'gemini-2.5-flash'],
  },
}[kind];

mkdirSync(dirname(file), { recursive: true });
writeFileSync(file, settings);
writeFileSync(join(home, 'agent.pid'), String(process.pid));

for (const name of Object.keys(process.env)) if (!/^(PATH|AGENT_TEAMS_.*)$/.test(name)) delete process.env[name];
Object.assign(process.env, env, { HOME: home });
process.argv = [process.execPath, entry, ...args];
await import(pathToFileURL(entry).href);
