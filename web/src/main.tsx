import { render } from "preact";
import { signInFromUrl } from "./api/token";
import { App } from "./app";
import { installClickGuard } from "./lib/click-guard";
import { saveDrafts } from "./lib/use-draft";

signInFromUrl();
installClickGuard();
addEventListener("hashchange", signInFromUrl);
addEventListener("beforeunload", saveDrafts);
// A phone may discard a hidden tab without a beforeunload event.
document.addEventListener("visibilitychange", saveDrafts);

const root = document.getElementById("app");
if (root) render(<App />, root);
