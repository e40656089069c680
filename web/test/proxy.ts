import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";

const PREFIX = "/tools/spoor";

/** A reverse proxy that serves the daemon under a sub-path only, and can be taken down and up again. */
export async function startProxy(targetUrl: string) {
  let isDown = false;
  const server = createServer((incoming, outgoing) => {
    const { url = "", method, headers } = incoming;
    if (isDown || !url.startsWith(`${PREFIX}/`)) return void outgoing.writeHead(isDown ? 502 : 404).end();
    const upstream = request(targetUrl + url.slice(PREFIX.length), { method, headers }, (response) => {
      outgoing.writeHead(response.statusCode ?? 502, response.headers).flushHeaders();
      response.pipe(outgoing);
    });
    upstream.on("error", () => outgoing.destroy());
    outgoing.on("close", () => upstream.destroy());
    incoming.pipe(upstream);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${PREFIX}`,
    setDown(value: boolean) {
      isDown = value;
      if (isDown) server.closeAllConnections();
    },
  };
}
