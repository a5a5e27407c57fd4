import type { StepResult } from './gen/foreclick/v1/automation_pb.js';
import type { Approval } from './gen/foreclick/v1/types_pb.js';

/** With neither, the focused window. */
export interface Target {
  app?: string;
  window?: string;
}

export interface SceneOptions extends Target {
  fresh?: boolean;
  ocr?: boolean;
  since?: string;
}

export type Point = [x: number, y: number];

export interface ReadOptions extends Target {
  instruction?: string;
  ref?: string;
  role?: string;
  /** A spreadsheet's cells, such as `A1:F200`. */
  range?: string;
  /** The `next` of an earlier answer. */
  cursor?: string;
}

export interface ScreenshotOptions extends Target {
  /** An instruction or a reference. */
  control?: string;
  region?: [x: number, y: number, width: number, height: number];
  zoom?: number;
  marks?: boolean;
}

export interface QueryOptions extends Target {
  instruction?: string;
  /** Such as `@12`, from a scene or a candidate. */
  ref?: string;
  role?: string;
  /** The instruction is the whole label, letter for letter. */
  exact?: boolean;
  hintRect?: { x: number; y: number; width: number; height: number };
  minConfidence?: number;
  maxCandidates?: number;
}

/** With no `action`, the other fields or the instruction's verb imply it; else it is a click. */
export interface ActionOptions {
  action?: string;
  text?: string;
  key?: string;
  menu?: string;
  script?: string;
  to?: string;
  direction?: 'up' | 'down' | 'left' | 'right';
  amount?: number;
  /** In pixels from the corner of the control, or with none of the window. */
  at?: Point;
  toAt?: Point;
  toWindow?: string;
  via?: Point[];
  /** Modifiers, such as `ctrl+shift`. */
  hold?: string;
  caret?: 'before' | 'after';
  occurrence?: number;
}

export interface Condition {
  gone?: boolean;
  value?: string;
  timeoutSecs?: number;
}

export type PlanStep = QueryOptions & ((ActionOptions & { mayDoNothing?: boolean }) | { wait: Condition });

export interface Abortable {
  /** Hangs up, which withdraws a question and ends a command, but does not interrupt input that has begun. */
  signal?: AbortSignal;
}

export interface Asking extends Abortable {
  /** Is told of each question to the person. */
  onWaiting?: (approval: Approval) => unknown;
}

export interface TerminalSize {
  columns: number;
  rows: number;
}

export interface FeedOptions {
  /** What is typed; at most 16 KiB. */
  text?: string;
  resize?: TerminalSize;
}

export interface RunOptions extends Asking {
  /** In a workspace. A relative path starts at the first, which is also the default. */
  cwd?: string;
  timeoutSecs?: number;
  /** Gives the program a terminal of this size. Otherwise it has no input. */
  terminal?: TerminalSize;
  /** For `TERM` there; `xterm` by default. */
  terminalType?: string;
  /** With a terminal, gets the id that `feed` takes. */
  onStarted?: (runId: string) => unknown;
  onOutput?: (stream: 'stdout' | 'stderr', bytes: Uint8Array) => unknown;
}

export interface PlanOptions extends Asking {
  onStep?: (result: StepResult) => unknown;
}
