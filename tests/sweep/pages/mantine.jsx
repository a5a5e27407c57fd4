import * as M from '@mantine/core';
import '@mantine/core/styles.css';
import { useState } from 'react';
import { BUTTONS, COUNTRIES, announce } from './common.js';
import { Held, mount } from './react.jsx';

const Text = ({ name, Control = M.TextInput }) => (
  <Held name={name}>
    {(value, set) => <Control label={name} value={value} onChange={(event) => set(event.target.value)} />}
  </Held>
);

const Chosen = ({ name, Control, ...rest }) => (
  <Held name={name}>{(value, set) => <Control value={value} onChange={set} {...rest} />}</Held>
);

const Tick = ({ name, Control }) => (
  <Held name={name}>
    {(value, set) => <Control label={name} checked={value} onChange={(event) => set(event.target.checked)} />}
  </Held>
);

function Page() {
  const [asking, setAsking] = useState(false);
  return (
    <M.MantineProvider>
      <M.Group gap="xs">
        {Object.entries(BUTTONS).map(([name, run]) => (
          <M.Button key={name} onClick={run}>
            {name}
          </M.Button>
        ))}
      </M.Group>
      <M.Group>
        <M.Menu>
          <M.Menu.Target>
            <M.Button>More</M.Button>
          </M.Menu.Target>
          <M.Menu.Dropdown>
            {['Duplicate', 'Rename'].map((item) => (
              <M.Menu.Item key={item} onClick={() => announce(item)}>
                {item}
              </M.Menu.Item>
            ))}
          </M.Menu.Dropdown>
        </M.Menu>
        <M.Button onClick={() => setAsking(true)}>Return goods</M.Button>
      </M.Group>
      <Text name="Name" />
      <Text name="Voucher" />
      <Text name="Phone" />
      <Text name="Notes" Control={M.Textarea} />
      <Chosen name="Quantity" Control={M.NumberInput} label="Quantity" min={1} max={10} />
      <Chosen name="Country" Control={M.Select} label="Country" data={COUNTRIES} allowDeselect={false} />
      <Tick name="Newsletter" Control={M.Checkbox} />
      <Tick name="Insurance" Control={M.Checkbox} />
      <Tick name="Express" Control={M.Switch} />
      <Chosen name="Volume" Control={M.Slider} thumbLabel="Volume" step={5} />
      <M.SegmentedControl data={['Small', 'Large']} onChange={announce} />
      <M.Tabs defaultValue="Details">
        <M.Tabs.List>
          <M.Tabs.Tab value="Details">Details</M.Tabs.Tab>
          <M.Tabs.Tab value="Reviews">Reviews</M.Tabs.Tab>
        </M.Tabs.List>
      </M.Tabs>
      <M.Accordion>
        <M.Accordion.Item value="Shipping">
          <M.Accordion.Control>Shipping</M.Accordion.Control>
          <M.Accordion.Panel>Three days by road.</M.Accordion.Panel>
        </M.Accordion.Item>
      </M.Accordion>
      <M.Modal opened={asking} onClose={() => setAsking(false)} withCloseButton={false}>
        <Text name="Reason" />
        <M.Button onClick={() => setAsking(false)}>Done</M.Button>
      </M.Modal>
    </M.MantineProvider>
  );
}

mount(<Page />);
