import { createStore, STORAGE_PREFIX } from "../lib/store";

const STORAGE_KEY = `spoor-token:${STORAGE_PREFIX}`;

/** `isRejected` means that the daemon answered 401 to the last token. */
export const tokenStore = createStore({ token: localStorage.getItem(STORAGE_KEY), isRejected: false });

export const getToken = () => tokenStore.get().token;

export function setToken(token: string | null, isRejected = false) {
  if (token === null) localStorage.removeItem(STORAGE_KEY);
  else localStorage.setItem(STORAGE_KEY, token);
  tokenStore.set({ token, isRejected });
}

export const rejectToken = () => setToken(null, true);

/** Accepts the URL that spoord prints, or the bare token. */
export const extractToken = (text: string) => text.replace(/^.*#token=/s, "").trim();

/** Signs in with `#token=`, and removes the token from the address bar and the history. */
export function signInFromUrl() {
  if (!location.hash.startsWith("#token=")) return;
  const token = extractToken(location.hash);
  location.replace("#/");
  setToken(token);
}
