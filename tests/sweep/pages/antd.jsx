import * as A from 'antd';
import { useState } from 'react';
import { BUTTONS, COUNTRIES, OFFERS, SLIDE_MS, announce } from './common.js';
import { Held, mount } from './react.jsx';

const Labelled = ({ name, children }) => (
  <Held name={name}>
    {(value, set) => (
      <A.Flex vertical>
        <label htmlFor={name}>{name}</label>
        {children({ id: name, value, onChange: set })}
      </A.Flex>
    )}
  </Held>
);

const Field = ({ name, Control = A.Input }) => (
  <Labelled name={name}>
    {(bound) => <Control {...bound} onChange={(event) => bound.onChange(event.target.value)} />}
  </Labelled>
);

const Tick = ({ name }) => (
  <Held name={name}>
    {(value, set) => (
      <A.Checkbox checked={value} onChange={(event) => set(event.target.checked)}>
        {name}
      </A.Checkbox>
    )}
  </Held>
);

const keyed = (...labels) => labels.map((label) => ({ key: label, label, children: `About ${label}` }));

function Page() {
  const [asking, setAsking] = useState(false);
  const items = ['Duplicate', 'Rename'].map((label) => ({ key: label, label }));
  return (
    <>
      <A.Space>
        {Object.entries(BUTTONS).map(([name, run]) => (
          <A.Button key={name} onClick={run}>
            {name}
          </A.Button>
        ))}
      </A.Space>
      <A.Space>
        <A.Dropdown trigger={['click']} menu={{ items, onClick: ({ key }) => announce(key) }}>
          <A.Button>More</A.Button>
        </A.Dropdown>
        <A.Button onClick={() => setAsking(true)}>Return goods</A.Button>
      </A.Space>
      <div data-ambient>
        <A.Carousel autoplay autoplaySpeed={SLIDE_MS} dots={false}>
          {OFFERS.map((offer) => (
            <div key={offer}>
              <A.Button block onClick={() => announce(offer)}>
                {offer}
              </A.Button>
            </div>
          ))}
        </A.Carousel>
      </div>
      <Field name="Name" />
      <Field name="Voucher" />
      <Field name="Phone" />
      <Field name="Notes" Control={A.Input.TextArea} />
      <Labelled name="Quantity">{(bound) => <A.InputNumber min={1} max={10} {...bound} />}</Labelled>
      <Labelled name="Country">
        {(bound) => <A.Select options={COUNTRIES.map((value) => ({ value }))} {...bound} />}
      </Labelled>
      <Tick name="Newsletter" />
      <Tick name="Insurance" />
      <Labelled name="Express">{(bound) => <A.Switch style={{ width: 44 }} {...bound} />}</Labelled>
      <Labelled name="Volume">
        {(bound) => <A.Slider ariaLabelForHandle="Volume" step={5} {...bound} />}
      </Labelled>
      <A.Radio.Group
        options={['Small', 'Large']}
        defaultValue="Small"
        onChange={(event) => announce(event.target.value)}
      />
      <A.Tabs items={keyed('Details', 'Reviews')} />
      <A.Collapse items={keyed('Shipping')} />
      <A.Modal title="Return" open={asking} onOk={() => setAsking(false)} onCancel={() => setAsking(false)}>
        <Field name="Reason" />
      </A.Modal>
    </>
  );
}

mount(<Page />);
