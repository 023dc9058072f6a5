// The copy of zod that the short commands load when they need a schema, which a plain send does not.
export { z } from 'zod';
