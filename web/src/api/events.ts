import { EventSourceParserStream, type EventSourceMessage } from "eventsource-parser/stream";
import { sendRequest } from "./client";

const RECONNECT_DELAY_MS = 1000;

interface Listeners {
  onEvent: (event: EventSourceMessage) => void;
  onDisconnect: () => void;
}

/** Reads Server-Sent Events, and reconnects until `signal` aborts. EventSource cannot send the token. */
export async function subscribeToEvents(path: string, signal: AbortSignal, { onEvent, onDisconnect }: Listeners) {
  for (;;) {
    await sendRequest("get", path, undefined, signal)
      .then(({ body }) =>
        body
          ?.pipeThrough(new TextDecoderStream())
          .pipeThrough(new EventSourceParserStream())
          .pipeTo(new WritableStream({ write: onEvent })),
      )
      // A stream that fails is handled like one that ends.
      .catch(() => undefined);
    if (signal.aborted) return;
    onDisconnect();
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_DELAY_MS));
  }
}
