import { tmpdir } from 'node:os';
import { join } from 'node:path';

const cache = process.env.INTEROP_CACHE ?? join(tmpdir(), 'agent-teams-sdk-interop');

/** The releases of Claude Code under test: `INTEROP_VERSIONS=2.1.47,2.1.400` picks others. */
export const releases = (process.env.INTEROP_VERSIONS ?? '2.1.47,2.1.358').split(',').map((text) => {
  const version = text.trim();
  const parts = /^(\d+)\.(\d+)\.(\d+)$/.exec(version);
  if (!parts) throw new Error(`INTEROP_VERSIONS takes exact versions such as 2.1.358, not "${version}".`);
  const [major, minor, patch] = parts.slice(1).map(Number);
  // From 2.1.160 a delivered message is removed. The two ends of the range are the ones that are known to pass.
  const old = major * 1e8 + minor * 1e4 + patch < 2_0001_0160;
  return { version, old, generation: old ? 'old' : 'current', folder: join(cache, version) };
});
