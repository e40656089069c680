import { api, buildPath } from "../api/client";
import type { Params, Route } from "../api/routes";
import { ActionButton, type ButtonProps } from "./button";

export function startDownload(url: string, fileName = "") {
  Object.assign(document.createElement("a"), { href: url, download: fileName }).click();
}

/** A link or an image cannot send the token, so its URL carries a short-lived ticket. */
export const createTicketUrl = async (path: string) => (await api.post("tickets", {}, { body: { path } })).url;

type DownloadProps<R> = Pick<ButtonProps, "variant" | "children"> & { route: R; params: Params<"get", R> };

/** Streams a reply to disk. */
export function DownloadButton<R extends Route<"get">>({ route, params, ...buttonProps }: DownloadProps<R>) {
  const downloadReply = async () => {
    startDownload(await createTicketUrl(buildPath(route, params)));
  };
  return <ActionButton {...buttonProps} icon="download" task={downloadReply} />;
}
