// Thunderbird's autoconfig script, which puts the witness into each of its windows.
/* global Services, Components */
import { listen, serve } from './dom.js';

Components.utils.importGlobalProperties(['fetch']);
const documents = () => [...Services.wm.getEnumerator(null)].map((view) => view.document);

Services.obs.addObserver((view) => {
  view.addEventListener('load', () => listen(view, ['command', 'change', 'input']), { once: true });
}, 'domwindowopened');
Services.obs.addObserver(() => {
  serve(Services.env.get('WITNESS_ADDRESS'), documents).catch(Components.utils.reportError);
}, 'mail-startup-done');
