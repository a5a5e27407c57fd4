import * as M from '@mui/material';
import { useEffect, useState } from 'react';
import { BUTTONS, COUNTRIES, OFFERS, SLIDE_MS, announce } from './common.js';
import { Held, mount } from './react.jsx';

const Field = ({ name, options, ...rest }) => (
  <Held name={name}>
    {(value, set) => (
      <M.TextField
        fullWidth
        label={name}
        value={value}
        onChange={(event) => set(event.target.value)}
        {...rest}
      >
        {options?.map((option) => (
          <M.MenuItem key={option} value={option}>
            {option}
          </M.MenuItem>
        ))}
      </M.TextField>
    )}
  </Held>
);

const Tick = ({ name, Control }) => (
  <Held name={name}>
    {(value, set) => (
      <M.FormControlLabel label={name} control={<Control checked={value} onChange={(_, on) => set(on)} />} />
    )}
  </Held>
);

// The library has no carousel.
function Carousel() {
  const [turn, setTurn] = useState(0);
  useEffect(() => void setInterval(() => setTurn((last) => last + 1), SLIDE_MS), []);
  const offer = OFFERS[turn % OFFERS.length];
  return (
    <M.Paper data-ambient sx={{ p: 3 }}>
      <M.Button key={offer} onClick={() => announce(offer)}>
        {offer}
      </M.Button>
    </M.Paper>
  );
}

function Page() {
  const [tab, setTab] = useState(0);
  const [anchor, setAnchor] = useState(null);
  const [asking, setAsking] = useState(false);
  const choose = (item) => {
    announce(item);
    setAnchor(null);
  };
  return (
    <>
      <div>
        {Object.entries(BUTTONS).map(([name, run]) => (
          <M.Button key={name} onClick={run}>
            {name}
          </M.Button>
        ))}
      </div>
      <div>
        <M.Button
          aria-haspopup="menu"
          aria-expanded={!!anchor}
          onClick={(event) => setAnchor(event.currentTarget)}
        >
          More
        </M.Button>
        <M.Button onClick={() => setAsking(true)}>Return goods</M.Button>
      </div>
      <Carousel />
      <Field name="Name" />
      <Field name="Voucher" />
      <Field name="Phone" />
      <Field name="Notes" multiline rows={2} />
      <Field name="Quantity" type="number" slotProps={{ htmlInput: { min: 1, max: 10 } }} />
      <Field name="Country" select options={COUNTRIES} />
      <Tick name="Newsletter" Control={M.Checkbox} />
      <Tick name="Insurance" Control={M.Checkbox} />
      <Tick name="Express" Control={M.Switch} />
      <Held name="Volume">
        {(value, set) => (
          <M.Slider aria-label="Volume" step={5} value={value} onChange={(_, to) => set(to)} />
        )}
      </Held>
      <M.RadioGroup row defaultValue="Small" onChange={(_, size) => announce(size)}>
        {['Small', 'Large'].map((size) => (
          <M.FormControlLabel key={size} value={size} label={size} control={<M.Radio />} />
        ))}
      </M.RadioGroup>
      <M.Tabs value={tab} onChange={(_, to) => setTab(to)}>
        <M.Tab label="Details" />
        <M.Tab label="Reviews" />
      </M.Tabs>
      <M.Accordion>
        <M.AccordionSummary>Shipping</M.AccordionSummary>
        <M.AccordionDetails>Three days by road.</M.AccordionDetails>
      </M.Accordion>
      <M.Menu anchorEl={anchor} open={!!anchor} onClose={() => setAnchor(null)}>
        {['Duplicate', 'Rename'].map((item) => (
          <M.MenuItem key={item} onClick={() => choose(item)}>
            {item}
          </M.MenuItem>
        ))}
      </M.Menu>
      <M.Dialog open={asking} onClose={() => setAsking(false)}>
        <M.DialogContent>
          <Field name="Reason" />
        </M.DialogContent>
        <M.Button onClick={() => setAsking(false)}>Done</M.Button>
      </M.Dialog>
    </>
  );
}

mount(<Page />);
