import { BlockList, isIP } from 'node:net';

function inSubnet(host: string, cidr: string): boolean {
  const [network = '', bits] = cidr.split('/');
  const version = isIP(network);
  if (version === 0 || isIP(host) !== version || !(Number(bits) <= (version === 4 ? 32 : 128))) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(bits), family);
  return subnet.check(host, family);
}

/** NO_PROXY as Go reads it. Clusters list their service range there as a CIDR, which npm's parsers ignore. */
export function exemptsHost(noProxy: string, server: URL): boolean {
  const host = server.hostname.replace(/^\[|\]$/g, '');
  const port = server.port || (server.protocol === 'https:' ? '443' : '80');
  return noProxy
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
    .some((entry) => {
      if (entry.includes('/')) return inSubnet(host, entry);
      const name = entry.endsWith(`:${port}`) ? entry.slice(0, -port.length - 1) : entry;
      return name === '*' || name === host || host.endsWith(`.${name.replace(/^\*?\./, '')}`);
    });
}
