// The theme and what is folded, which outlast a reload.

import { redraw, state } from "./state.js";

const KEY = "gumption-studio";
const preferences = { theme: null, folds: {}, ...stored() };

function stored() {
  try {
    return JSON.parse(localStorage.getItem(KEY));
  } catch {
    return null; // storage is blocked
  }
}

function store() {
  try {
    localStorage.setItem(KEY, JSON.stringify(preferences));
  } catch {
    // They still hold until the page is closed.
  }
  redraw();
}

export function applyTheme() {
  if (preferences.theme) document.documentElement.dataset.theme = preferences.theme;
}

export function switchTheme() {
  const isDark = getComputedStyle(document.documentElement).colorScheme === "dark";
  preferences.theme = isDark ? "light" : "dark";
  applyTheme();
  store();
}

const foldKey = (key) => `${state.brain.name}: ${key}`;

export const isFolded = (key, atFirst = false) => preferences.folds[foldKey(key)] ?? atFirst;

export function fold(keys, folded) {
  for (const key of keys) preferences.folds[foldKey(key)] = folded;
  store();
}

export const foldState = () => JSON.stringify(preferences.folds);
