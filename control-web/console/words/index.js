// The console's language, and numbers and times in it.

import { en } from './en.js';
import { ko } from './ko.js';

const CHOICE = 'foreclick-language';

const preferred = localStorage.getItem(CHOICE) ?? navigator.languages.find((tag) => /^(en|ko)\b/.test(tag));

export let language = preferred?.startsWith('ko') ? 'ko' : 'en';

export let say = language === 'ko' ? ko : en;

/** Whatever is on the page must then be built again. */
export function switchLanguage() {
  [language, say] = language === 'ko' ? ['en', en] : ['ko', ko];
  localStorage.setItem(CHOICE, language);
}

/**
 * A word from one of the API's vocabularies, which can grow beyond what is translated.
 * @param {keyof typeof en.terms} vocabulary
 * @param {string} word
 * @param {string} [otherwise]
 */
export function term(vocabulary, word, otherwise = word.replaceAll('_', ' ')) {
  return new Map(Object.entries(say.terms[vocabulary])).get(word) ?? otherwise;
}

/** @param {number} seconds */
export function duration(seconds) {
  const [amount, unit] =
    seconds < 60
      ? [seconds, 'second']
      : seconds < 7_200 && seconds !== 3_600
        ? [seconds / 60, 'minute']
        : [seconds / 3_600, 'hour'];
  return new Intl.NumberFormat(language, { style: 'unit', unit, unitDisplay: 'long' }).format(
    Math.round(amount),
  );
}

/** @param {Date} time */
export const timeOfDay = (time) =>
  [time.getHours(), time.getMinutes(), time.getSeconds()].map((it) => String(it).padStart(2, '0')).join(':');

/** @param {string} time */
export const secondsUntil = (time) => Math.max(0, Math.ceil((Date.parse(time) - Date.now()) / 1_000));
