// What the React pages share.
import { useState } from 'react';
import { createRoot } from 'react-dom/client';
import { COUNTRIES, START, keep, start } from './common.js';

// Gives its child the model's value and a way to change it.
export function Held({ name, children }) {
  const [value, setValue] = useState(START[name]);
  return (
    <div data-holds={name} data-options={COUNTRIES.join()}>
      {children(value, (given) => setValue(keep(name, given)))}
    </div>
  );
}

export function mount(page) {
  createRoot(document.querySelector('main')).render(page);
  start();
}
