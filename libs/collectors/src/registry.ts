import { antreaMulticluster } from './antrea-multicluster/collector.js';
import type { BuiltIn } from './built-in.js';
import { ciliumEndpoints } from './cilium-endpoints/collector.js';
import { etcdOperator } from './etcd-operator/collector.js';
import { landscaperDeployer } from './landscaper-deployer/collector.js';
import { unmanagedPods } from './unmanaged-pods/collector.js';

export const BUILT_INS: readonly BuiltIn[] = [
  ciliumEndpoints,
  unmanagedPods,
  antreaMulticluster,
  landscaperDeployer,
  etcdOperator,
];
