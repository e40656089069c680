// An action often replaces its control: the next record appears, or Pause becomes Resume. The second click of a
// double-click or double-tap would then trigger something that the user has not seen, so it is discarded.

const DOUBLE_CLICK_MS = 400;
const DOUBLE_CLICK_RADIUS_PX = 24;

let lastButtonClick: MouseEvent | undefined;

const isSecondClick = ({ timeStamp, clientX, clientY }: MouseEvent) =>
  lastButtonClick !== undefined &&
  timeStamp - lastButtonClick.timeStamp < DOUBLE_CLICK_MS &&
  Math.hypot(clientX - lastButtonClick.clientX, clientY - lastButtonClick.clientY) < DOUBLE_CLICK_RADIUS_PX;

const isGuardedButton = ({ target }: Event) =>
  target instanceof Element && target.closest("button:not([data-repeatable])") !== null;

function filterClick(event: MouseEvent) {
  // A click with detail 0 comes from the keyboard or from a script.
  if (event.detail === 0) return;
  if (isSecondClick(event)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.type === "click") {
    lastButtonClick = isGuardedButton(event) ? event : undefined;
  }
}

/** A held Enter key would click the focused button repeatedly. */
function filterKeyRepeat(event: KeyboardEvent) {
  if (event.repeat && event.key === "Enter" && isGuardedButton(event)) event.preventDefault();
}

export function installClickGuard() {
  addEventListener("mousedown", filterClick, { capture: true });
  addEventListener("click", filterClick, { capture: true });
  addEventListener("keydown", filterKeyRepeat, { capture: true });
}
