import * as R from '@radix-ui/themes';
import '@radix-ui/themes/styles.css';
import { BUTTONS, COUNTRIES, announce } from './common.js';
import { Held, mount } from './react.jsx';

const Text = ({ name, Control = R.TextField.Root, ...rest }) => (
  <Held name={name}>
    {(value, set) => (
      <label>
        {name}
        <Control value={value} onChange={(event) => set(event.target.value)} {...rest} />
      </label>
    )}
  </Held>
);

const Tick = ({ name, Control }) => (
  <Held name={name}>
    {(value, set) => (
      <label>
        <Control checked={value} onCheckedChange={set} /> {name}
      </label>
    )}
  </Held>
);

const Page = () => (
  <R.Theme style={{ display: 'contents' }}>
    <R.Flex gap="2">
      {Object.entries(BUTTONS).map(([name, run]) => (
        <R.Button key={name} onClick={run}>
          {name}
        </R.Button>
      ))}
    </R.Flex>
    <R.Flex gap="2">
      <R.DropdownMenu.Root>
        <R.DropdownMenu.Trigger>
          <R.Button>More</R.Button>
        </R.DropdownMenu.Trigger>
        <R.DropdownMenu.Content>
          {['Duplicate', 'Rename'].map((item) => (
            <R.DropdownMenu.Item key={item} onSelect={() => announce(item)}>
              {item}
            </R.DropdownMenu.Item>
          ))}
        </R.DropdownMenu.Content>
      </R.DropdownMenu.Root>
      <R.Dialog.Root>
        <R.Dialog.Trigger>
          <R.Button>Return goods</R.Button>
        </R.Dialog.Trigger>
        <R.Dialog.Content>
          <R.Dialog.Title>Return</R.Dialog.Title>
          <Text name="Reason" />
          <R.Dialog.Close>
            <R.Button>Done</R.Button>
          </R.Dialog.Close>
        </R.Dialog.Content>
      </R.Dialog.Root>
    </R.Flex>
    <Text name="Name" />
    <Text name="Voucher" />
    <Text name="Phone" />
    <Text name="Notes" Control={R.TextArea} />
    <Text name="Quantity" type="number" min={1} max={10} />
    <Held name="Country">
      {(value, set) => (
        <R.Select.Root value={value} onValueChange={set}>
          <R.Select.Trigger aria-label="Country" />
          <R.Select.Content>
            {COUNTRIES.map((country) => (
              <R.Select.Item key={country} value={country}>
                {country}
              </R.Select.Item>
            ))}
          </R.Select.Content>
        </R.Select.Root>
      )}
    </Held>
    <Tick name="Newsletter" Control={R.Checkbox} />
    <Tick name="Insurance" Control={R.Checkbox} />
    <Tick name="Express" Control={R.Switch} />
    <Held name="Volume">
      {(value, set) => <R.Slider step={5} value={[value]} onValueChange={([to]) => set(to)} />}
    </Held>
    <R.RadioGroup.Root defaultValue="Small" onValueChange={announce}>
      <R.RadioGroup.Item value="Small">Small</R.RadioGroup.Item>
      <R.RadioGroup.Item value="Large">Large</R.RadioGroup.Item>
    </R.RadioGroup.Root>
    <R.Tabs.Root defaultValue="Details">
      <R.Tabs.List>
        <R.Tabs.Trigger value="Details">Details</R.Tabs.Trigger>
        <R.Tabs.Trigger value="Reviews">Reviews</R.Tabs.Trigger>
      </R.Tabs.List>
    </R.Tabs.Root>
  </R.Theme>
);

mount(<Page />);
