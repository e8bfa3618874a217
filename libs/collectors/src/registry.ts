import type { BuiltIn } from './built-in.js';
import { ciliumEndpoints } from './cilium-endpoints/collector.js';

export const BUILT_INS: readonly BuiltIn[] = [ciliumEndpoints];
