import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Schema } from "../api/types";

export const AccessContext = createContext<Schema<"Access">>({ access: "read", version: "" });

export const useAccess = () => useContext(AccessContext);

/** True only with the full token. With any other, the controls that change a session are hidden. */
export const useWriteAccess = () => useAccess().access === "full";

/** True with the full token and with a named reviewer's. */
export const useScreeningAccess = () => useAccess().access !== "read";
