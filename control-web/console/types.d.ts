// The parts of the API's answers that the console uses. /api/openapi.json has them whole.

interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface Problem {
  reason: string;
  message: string;
  hint: string;
  dispatched?: string;
  /** The console's own finding: what it shows is no longer what the window has. */
  isStale?: boolean;
}

interface Status {
  exec_enabled: boolean;
  exec_available: boolean;
  blocked_reason: string | null;
  blocked_message: string | null;
  blocked_hint: string | null;
  bind_address: string | null;
  stopped: boolean;
  config_warning: string | null;
  version: string;
  active_sessions: number;
  approval_channels: string[];
  masking: string;
  allowed_commands: string[];
  workspaces: string[];
}

interface Control {
  number: number;
  element_id: string;
  role: string;
  label: string;
  context: string;
}

interface Approval {
  approval_id: string;
  desktop: string | null;
  kind: string;
  client: string;
  summary: string;
  app_name: string;
  window_id: string;
  window_title: string;
  context: string;
  action_type: string;
  text: string | null;
  key: string | null;
  risks: string[];
  controls: Control[];
  number: number;
  grantable: boolean;
  rememberable: boolean;
  grant_secs: number;
  facts: { heading: string; text: string }[];
  steps: string[];
  detail: string | null;
  replaced_unanswered: boolean;
  applies_to: string;
  changed: string;
  expires_at: string;
  channels: string[];
  approve_key: string;
  deny_key: string;
}

interface AppWindow {
  window_id: string;
  app_name: string;
  window_title: string;
  readable: boolean;
}

interface SceneElement {
  element_id: string;
  parent_id: string | null;
  role: string;
  label: string;
  value: string | null;
  state: string[];
  bbox_abs: Rect;
}

interface Scene {
  scene_id: string;
  elements: SceneElement[];
  warnings: string[];
  focus: { bounds: Rect };
}

interface Picture {
  png: string | null;
  bounds: Rect;
  blanked: Rect[];
  scene: Scene;
}

interface Candidate {
  element: SceneElement;
  score: number;
  ranking_reason: string;
  eligible: boolean;
  loose: boolean;
  action_type: string | null;
  context: string;
}

interface Change {
  kind: string;
  role: string;
  label: string;
  before: string | null;
  after: string | null;
}

interface ActionResult {
  effect: string;
  changes: Change[];
  more_changes: number;
  new_windows: AppWindow[];
  elapsed_ms: number;
}

interface Grant {
  grant_id: string;
  desktop: string | null;
  client: string;
  app: string;
  actions: string[];
  expires_at: string;
  uses_left: number | null;
}

interface StandingAnswer {
  answer_id: string;
  client: string;
  app: string;
  control: string;
}

interface Desktop {
  name: string;
  width: number;
  height: number;
  taken_over: boolean;
}

/** What the console uses of noVNC's `RFB`. */
interface NoVnc extends EventTarget {
  viewOnly: boolean;
  focus(): void;
}

interface AuditRecord {
  desktop: string;
  seq: number;
  at: string;
  event: string;
  client: string;
  approver: string;
  app: string;
  target: string;
  action: string;
  reason: string;
  effect: string;
  detail: string;
}

interface Check {
  name: string;
  ok: boolean;
  reason: string | null;
  message: string;
  hint: string | null;
}

interface Probe {
  problem: Problem | null;
}

interface Probes {
  scripting: Probe & { interfaces: string[]; actions: number };
  accessibility: Probe & { elements: number; controls: number };
  menu_bar: Probe & { commands: number };
  window_server: Probe & { windows: number };
}

interface SurveyedApp {
  name: string;
  program: string | null;
  tier: string;
  summary: string;
  unattended: boolean;
  caps: string[];
  notes: string[];
  probes: Probes | null;
}

interface TerminalSize {
  columns: number;
  rows: number;
}

interface RunResult {
  exit_code: number | null;
  error: Problem | null;
}

/** A part of the page. `update` runs after each change of the live state. */
interface View {
  element: HTMLElement;
  update?: () => void;
  leave?: () => void;
}

interface Run {
  run_id: string;
  kind: string;
  client: string;
  desktop: string;
  name: string;
  data_name: string | null;
  started_at: string;
  state: string;
  reason: string;
  message: string;
  row: number | null;
  step: number | null;
  rows: number;
  rows_ended: number;
  resumable: boolean;
  in_doubt: boolean;
}

interface RunStep {
  at: string;
  row: number | null;
  step: number | null;
  outcome: string;
  instruction: string;
  action: string;
  argument: string;
  role: string;
  label: string;
  value: string;
  reason: string;
}
