import type { NewSessionResponse } from '@agentclientprotocol/sdk';

/** The permission modes that an agent offers. */
export interface SessionModes {
  ids: string[];
  /** The config option that sets the mode. Without one, `session/set_mode` does. */
  configId?: string;
}

/** The protocol prefers a config option to the older list of modes. */
export function sessionModes({ configOptions, modes }: NewSessionResponse): SessionModes {
  const option = configOptions?.find(({ category, id }) => (category ?? id) === 'mode');
  if (option?.type !== 'select') return { ids: modes?.availableModes.map(({ id }) => id) ?? [] };
  const choices = option.options.flatMap((entry) => ('group' in entry ? entry.options : [entry]));
  return { ids: choices.map(({ value }) => value), configId: option.id };
}
