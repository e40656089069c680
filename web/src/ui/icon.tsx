const ICON_PATHS = {
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6 6l12 12M18 6L6 18",
  pause: "M9 5v14M15 5v14",
  play: "M7 5l12 7-12 7z",
  step: "M6 5l9 7-9 7zM19 5v14",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 010 10h-3",
  skip: "M6 6l6 6-6 6M13 6l6 6-6 6",
  question: "M8.5 9a3.5 3.5 0 116 2.5c-1.3 1.2-2.5 1.7-2.5 3.5M12 19v.01",
  note: "M5 19l1-4L16 5l3 3L9 18zM14 7l3 3",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  fit: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  external: "M14 5h5v5M19 5l-8 8M17 14v5H5V7h5",
  document: "M6 3h8l4 4v14H6zM9 12h6M9 16h6",
  globe: "M3 12a9 9 0 1018 0 9 9 0 10-18 0h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18",
  graph:
    "M4 17a2 2 0 104 0 2 2 0 10-4 0M10 6a2 2 0 104 0 2 2 0 10-4 0M16 17a2 2 0 104 0 2 2 0 10-4 0M7 15l4-7M13 8l4 7M8 17h8",
};

export type IconName = keyof typeof ICON_PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICON_PATHS[name]} />
    </svg>
  );
}
