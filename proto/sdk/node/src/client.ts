import { create } from '@bufbuild/protobuf';

import { dialler } from './connection.js';
import { broken, ForeclickError } from './error.js';
import { AutomationService, ExecuteResponseSchema } from './gen/foreclick/v1/automation_pb.js';
import { SceneSchema } from './gen/foreclick/v1/types_pb.js';
import type * as v1 from './messages.js';
import type {
  Abortable,
  ActionOptions,
  Asking,
  Condition,
  FeedOptions,
  PlanOptions,
  PlanStep,
  QueryOptions,
  ReadOptions,
  RunOptions,
  SceneOptions,
  ScreenshotOptions,
  Target,
} from './options.js';
import { refuseUnknown, takeQuery, toAction, toCondition, toStep } from './requests.js';
import { Session } from './session.js';
import { Transport } from './transport.js';

const rpc = AutomationService.method;

export interface ClientOptions {
  /** FORECLICK_HOME by default. */
  home?: string;
  /** FORECLICK_TOKEN by default. */
  token?: string;
  /** One from `foreclick desktop list`. FORECLICK_DESKTOP by default, or else the token's own or the person's. */
  desktop?: string;
}

/** A command that ended by itself. Its output is masked, and bytes that are not UTF-8 are replaced. */
export interface Ran {
  exitCode: number;
  stdout: string;
  stderr: string;
  elapsedMs: number;
}

/** The agent's side of Foreclick. A failed call rejects with `ForeclickError`, and none is retried. */
export class Client {
  readonly #transport: Transport;

  /** Nothing connects until a call. */
  constructor({
    home,
    token = process.env.FORECLICK_TOKEN,
    desktop = process.env.FORECLICK_DESKTOP,
    ...rest
  }: ClientOptions = {}) {
    refuseUnknown(rest);
    this.#transport = new Transport(dialler(home), token, desktop);
  }

  /** Whether an action could run now. */
  async status(): Promise<v1.GetStatusResponse> {
    return this.#transport.call(rpc.getStatus, {});
  }

  /** How things stand, now and after each change. It never ends by itself. */
  async *summaries({ signal, ...rest }: Abortable = {}): AsyncGenerator<v1.WatchSummaryResponse> {
    refuseUnknown(rest);
    yield* this.#transport.stream(rpc.watchSummary, {}, signal);
  }

  /** Checks each thing that the daemon depends on. */
  async doctor(): Promise<v1.DiagnoseResponse> {
    return this.#transport.call(rpc.diagnose, {});
  }

  /** The name of this client in questions, grants and the audit record. */
  async identity(): Promise<string> {
    return (await this.#transport.call(rpc.identify, {})).client;
  }

  /** The top-level windows, most recently focused first. */
  async windows(): Promise<v1.Window[]> {
    return (await this.#transport.call(rpc.listWindows, {})).windows;
  }

  /** Reads one window. */
  async scene({ app, window, fresh, ocr, since, ...rest }: SceneOptions = {}): Promise<v1.Scene> {
    refuseUnknown(rest);
    const request = { appName: app, windowId: window, fresh, ocr, since };
    return (await this.#transport.call(rpc.getScene, request)).scene ?? create(SceneSchema);
  }

  /** A text whole, as Markdown. If it has a `next`, give that as the `cursor` for the rest. */
  async read({ range, cursor, ...options }: ReadOptions = {}): Promise<v1.ReadResponse> {
    const { query, rest } = takeQuery(options);
    refuseUnknown(rest);
    return this.#transport.call(rpc.read, { query, range, cursor });
  }

  /** A window or a control as a PNG, with its sensitive regions blanked. The person may be asked. */
  async screenshot(options: ScreenshotOptions = {}): Promise<v1.ScreenshotResponse> {
    const { app, window, control, region, zoom, marks, ...rest } = options;
    refuseUnknown(rest);
    const request = { appName: app, windowId: window, control, region: region?.join(), zoom, marks };
    return this.#transport.call(rpc.screenshot, request);
  }

  /** Ranks one window's controls. */
  async find(options: QueryOptions = {}): Promise<v1.FindResponse> {
    const { query, rest } = takeQuery(options);
    refuseUnknown(rest);
    return this.#transport.call(rpc.find, { query });
  }

  /** Resolves once something is there, has gone or has a value. */
  async wait({ signal, ...options }: QueryOptions & Condition & Abortable): Promise<v1.WaitResponse> {
    const { query, rest } = takeQuery(options);
    return this.#transport.call(rpc.wait, { query, condition: toCondition(rest) }, signal);
  }

  /** Measures how these apps can be controlled, or else every app that has a window. */
  async survey(...apps: string[]): Promise<v1.SurveyResponse> {
    return this.#transport.call(rpc.survey, { apps });
  }

  /** An app's menu commands, for `do({ menu })`. The app needs no window. */
  async menu({ app, window, ...rest }: Target = {}): Promise<v1.MenuCommand[]> {
    refuseUnknown(rest);
    return (await this.#transport.call(rpc.listMenu, { appName: app, windowId: window })).commands;
  }

  /** What an app exports to be called by name, for `do({ script })`. */
  async scripts({ app, window, ...rest }: Target = {}): Promise<v1.Script[]> {
    refuseUnknown(rest);
    return (await this.#transport.call(rpc.listScripts, { appName: app, windowId: window })).scripts;
  }

  /** Finds, highlights, asks, acts and verifies. */
  async do({
    onWaiting,
    signal,
    ...options
  }: QueryOptions & ActionOptions & Asking): Promise<v1.ExecuteResponse> {
    const { query, rest } = takeQuery(options);
    let finished = create(ExecuteResponseSchema);
    for await (const { update } of this.#transport.stream(
      rpc.act,
      { query, action: toAction(rest) },
      signal,
    )) {
      if (update.case === 'waiting') await onWaiting?.(update.value);
      if (update.case === 'finished') finished = update.value;
    }
    return finished;
  }

  /** As `do`, on an element of a scene that this client has read in the last 15 minutes. */
  async doElement(
    { sceneId }: v1.Scene,
    { elementId }: v1.Element,
    { signal, ...options }: ActionOptions & Abortable = {},
  ): Promise<v1.ExecuteSceneActionResponse> {
    const request = { sceneId, elementId, action: toAction(options) };
    return this.#transport.call(rpc.executeSceneAction, request, signal);
  }

  /** Runs several steps under one approval. */
  async plan(
    steps: PlanStep[],
    { onWaiting, onStep, signal, ...rest }: PlanOptions = {},
  ): Promise<v1.StepResult[]> {
    refuseUnknown(rest);
    const results = [];
    for await (const { update } of this.#transport.stream(
      rpc.runPlan,
      { steps: steps.map(toStep) },
      signal,
    )) {
      if (update.case === 'waiting') await onWaiting?.(update.value);
      if (update.case === 'ran') {
        results.push(update.value);
        await onStep?.(update.value);
      }
    }
    return results;
  }

  /** Runs an allowed program. It has no input unless it is given a `terminal`. */
  async run(
    command: string[],
    {
      cwd,
      timeoutSecs,
      terminal,
      terminalType,
      onWaiting,
      onStarted,
      onOutput,
      signal,
      ...rest
    }: RunOptions = {},
  ): Promise<Ran> {
    refuseUnknown(rest);
    if (!Array.isArray(command) || command.length === 0) {
      throw new TypeError('the command is an array of the program and its arguments, as there is no shell');
    }
    const [program, ...args] = command;
    const request = { program, arguments: args, folder: cwd, timeoutSecs, terminal, terminalType };
    const printed = { stdout: [] as Uint8Array[], stderr: [] as Uint8Array[] };
    for await (const { update } of this.#transport.stream(rpc.run, request, signal)) {
      if (update.case === 'waiting') await onWaiting?.(update.value);
      if (update.case === 'runId' && terminal) await onStarted?.(update.value);
      if (update.case === 'stdout' || update.case === 'stderr') {
        printed[update.case].push(update.value);
        await onOutput?.(update.case, update.value);
      }
      if (update.case === 'ended') {
        const { error, exitCode = 0, elapsedMs } = update.value;
        const stdout = Buffer.concat(printed.stdout).toString();
        const stderr = Buffer.concat(printed.stderr).toString();
        if (error)
          throw new ForeclickError(error.reason, error.message, error.hint, { ...error, stdout, stderr });
        return { exitCode, stdout, stderr, elapsedMs };
      }
    }
    throw broken('Run', 'it ended early');
  }

  /** Types into the terminal of a program that this client runs, or resizes it. */
  async feed(runId: string, { text = '', resize, ...rest }: FeedOptions): Promise<void> {
    refuseUnknown(rest);
    await this.#transport.call(rpc.feedTerminal, { runId, input: Buffer.from(text), resize });
  }

  /** Ranks candidates, and starts a session on them. */
  async propose({
    focusedElement,
    ttlSecs,
    ...options
  }: QueryOptions & { focusedElement?: boolean; ttlSecs?: number }): Promise<Session> {
    const { query, rest } = takeQuery(options);
    refuseUnknown(rest);
    const request = { query, focusedElement, sessionTtlSecs: ttlSecs };
    return new Session(this.#transport, await this.#transport.call(rpc.propose, request));
  }

  /** Halts input, and refuses every action until the person resumes. */
  async stop(): Promise<v1.StopResponse> {
    return this.#transport.call(rpc.stop, {});
  }
}
