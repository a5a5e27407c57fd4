// Signs in, puts the page together, and keeps it in step with the daemon and the address.

import { problemOf, signIn } from './api.js';
import { approvalCard } from './approval-card.js';
import { fill, h } from './dom.js';
import { ignoreRepeats, keepFocus } from './focus.js';
import { follow, live } from './live.js';
import { isSignedIn, keepLogin } from './login.js';
import { notice, retireNotices, withCode } from './notice.js';
import { approvals } from './pages/approvals.js';
import { audit } from './pages/audit.js';
import { desktops } from './pages/desktops.js';
import { doctor } from './pages/doctor.js';
import { grants } from './pages/grants.js';
import { inspector } from './pages/inspector.js';
import { runs } from './pages/runs.js';
import { survey } from './pages/survey.js';
import { terminal } from './pages/terminal.js';
import { applyTheme, banner, header } from './shell.js';
import { language, say, switchLanguage, term } from './words/index.js';

/** The daemon knows the console by this, and keeps agents out of any window that shows it. */
const TITLE_MARK = '[Foreclick console]';

/** @type {Map<string, (subject?: string) => View>} */
const PAGES = new Map(
  Object.entries({ approvals, runs, desktops, inspector, survey, terminal, audit, grants, doctor }),
);

/** @param {Problem} [problem] */
function showSignedOut(problem) {
  document.title = TITLE_MARK;
  const advice = [
    h('img', { src: '/icon.svg', alt: '' }),
    h('h1', {}, say.signedOut),
    h('p', {}, ...withCode(say.signInAdvice)),
  ];
  fill(document.body, h('main', { class: 'signed-out' }, ...advice, problem && notice(problem)));
}

/**
 * Builds everything in the current language.
 * @param {() => void} switchLanguage
 */
function layOut(switchLanguage) {
  const [heading, content] = [h('h1', { tabindex: -1 }), h('div')];
  const [problems, card] = [banner(), approvalCard()];
  const skip = () => (live.approval ? card.focus() : heading.focus());
  const top = header([...PAGES.keys()], { switchLanguage, skip });
  let name = '';
  /** @type {View | undefined} */
  let page;

  function update() {
    document.title = `${live.approval ? `● ${say.approvalNeeded}` : term('pages', name)} ${TITLE_MARK}`;
    for (const view of [top, problems, card, page]) view?.update?.();
    for (const part of [card.element, content]) retireNotices(part);
  }

  function navigate() {
    const [wanted = '', subject] = location.hash.slice(1).split('/');
    name = PAGES.has(wanted) ? wanted : 'approvals';
    page?.leave?.();
    page = PAGES.get(name)?.(subject);
    heading.textContent = term('pages', name);
    top.markCurrent(name);
    fill(content, page?.element);
    update();
  }

  function leave() {
    page?.leave?.();
    page = undefined;
    card.leave();
  }

  document.documentElement.lang = language;
  fill(document.body, top.element, h('main', {}, heading, problems.element, card.element, content));
  navigate();
  return { update, navigate, leave, skip };
}

function showConsole() {
  let layout = layOut(inOtherLanguage);

  // Without a reload, which needs the server and forgets a login that waits for it.
  function inOtherLanguage() {
    layout.leave();
    switchLanguage();
    layout = layOut(inOtherLanguage);
  }

  function update() {
    if (isSignedIn()) return layout.update();
    layout.leave();
    showSignedOut();
  }

  keepFocus();
  ignoreRepeats();
  addEventListener('hashchange', () => {
    if (!isSignedIn()) return;
    layout.navigate();
    layout.skip();
  });
  void follow(update);

  // A browser has six connections for a server, and each console holds one. So the newest takes over.
  const consoles = new BroadcastChannel('foreclick');
  consoles.postMessage('opened');
  consoles.addEventListener('message', () => {
    keepLogin(null);
    update();
    close();
  });
}

/** Its code, and the page that it leads to. */
const link = () => /^#login=([^/]+)\/?(.*)$/.exec(location.hash)?.slice(1);

document.documentElement.lang = language;
applyTheme();
addEventListener('hashchange', () => link() && location.reload());
const [code, firstPage] = link() ?? [];
if (code) history.replaceState(null, '', firstPage ? `/#${firstPage}` : '/');
// A link that no longer works leaves the person where they were: signed out, or still signed in.
const refusal = code ? await signIn(code).catch(problemOf) : undefined;
if (isSignedIn()) showConsole();
else showSignedOut(refusal ?? undefined);
