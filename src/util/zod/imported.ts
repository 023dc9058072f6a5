// zod as an `import` gives it. The short commands' own copy of zod is built from this file too.
export { z } from 'zod';
