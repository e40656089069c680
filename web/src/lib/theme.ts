import { useRenderOnEvent } from "./store";

export const SERIES_COLOR_COUNT = 8;

const darkSchemeQuery = matchMedia("(prefers-color-scheme: dark)");

export function useDarkScheme() {
  useRenderOnEvent(darkSchemeQuery, "change");
  return darkSchemeQuery.matches;
}

/** Resolves a color of theme.css, for canvases and saved SVG files, which cannot read CSS variables. */
export const getThemeColor = (name: string) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export const getSeriesColor = (index: number) => `series-${index % SERIES_COLOR_COUNT}`;
