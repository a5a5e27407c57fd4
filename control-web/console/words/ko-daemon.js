// Korean for what the daemon says only in English: next steps, findings and the summaries of questions.

/** @typedef {typeof import('./en.js').en.terms} Terms */

export const explanations = {
  nextSteps: {
    bad_request: '입력한 값을 확인하고 다시 시도하세요.',
    unauthorized: '터미널에서 `foreclick console`을 실행해 다시 로그인하세요.',
    origin_denied: '`127.0.0.1`로 접속하세요. 다른 컴퓨터에서는 SSH 터널을 사용하세요.',
    policy_denied: '다른 대상을 고르거나 `config.toml`의 규칙을 확인하세요.',
    privacy_denied: '가려진 내용이나 보호되는 앱은 다룰 수 없습니다. 다른 대상을 고르거나 직접 조작하세요.',
    approval_denied: '실행하려면 다시 요청한 뒤 승인하세요.',
    approval_timeout: '다시 요청한 뒤 제한 시간 안에 답하세요.',
    not_found: '목록이나 창을 다시 읽은 뒤 대상을 고르세요.',
    focus_drift: '대상 창을 다시 읽은 뒤, 다른 창으로 옮기지 말고 다시 시도하세요.',
    scene_drift: '창을 다시 읽고 대상을 확인한 뒤 다시 시도하세요.',
    person_interrupted: '창의 상태를 확인하고 다시 시도하세요. 직접 조작 중인 데스크톱은 먼저 돌려주세요.',
    no_match: '화면에 보이는 이름 그대로 입력하거나 트리에서 요소를 고르세요.',
    ambiguous: '어느 행이나 그룹에 있는지 덧붙이거나 후보 중 하나를 고르세요.',
    candidate_invalid: '요소가 사용 가능한지 확인하고, 다른 동작이나 다른 요소를 고르세요.',
    ticket_invalid: '처음부터 다시 요청하고 승인하세요.',
    wrong_state: '이미 끝났거나 진행 중인 요청입니다. 처음부터 다시 요청하세요.',
    wait_timeout: '앱의 상태를 확인하고, 필요하면 더 오래 기다리게 하세요.',
    no_effect: '앱의 상태를 확인한 뒤 다른 동작을 시도하세요.',
    value_mismatch: '앱이 값을 바꾸었거나 받지 않았습니다. 입력란을 확인하고 고치세요.',
    limit_exceeded: '요청을 더 작게 나누거나 잠시 뒤에 다시 시도하세요.',
    busy: '진행 중인 작업이나 승인 요청이 끝난 뒤 다시 시도하세요.',
    internal: '다시 시도하고, 계속되면 데몬의 로그를 확인하세요.',
    secret_missing:
      '`foreclick setup`으로 키를 만드세요. 키가 손상되었다면 `foreclick doctor --repair`를 실행하세요.',
    no_display: '데스크톱에 로그인한 뒤 그곳의 터미널에서 `foreclick up`을 실행하세요.',
    permission_missing: '`foreclick setup`을 실행하고, 시스템이 묻는 권한을 허용하세요.',
    overlay_unavailable: '`foreclick-overlay`가 설치되어 있는지 확인하고 Foreclick을 다시 시작하세요.',
    app_unresponsive: '앱이 응답할 때까지 기다리거나 앱을 다시 시작하세요.',
    unsupported: '다른 동작을 쓰거나, 진단 페이지에서 빠진 구성 요소를 확인하세요.',
    audit_unavailable: '디스크 공간과 상태 폴더의 권한을 확인한 뒤 `foreclick doctor --repair`를 실행하세요.',
    config_invalid: '`config.toml`에서 아래에 나온 곳을 고치세요.',
  },
  whenPassed: {
    config: '설정이 올바르며 적용되어 있습니다.',
    secret: '승인에 서명할 키가 있습니다.',
    execution: '동작 실행이 켜져 있습니다.',
    display: '화면과 창 목록을 읽을 수 있습니다.',
    accessibility: '앱의 컨트롤을 읽을 수 있습니다.',
    ocr: '화면의 글자를 인식할 수 있습니다.',
    approval_keys: '키보드로 승인 요청에 답할 수 있습니다.',
    overlay: '화면에 테두리와 질문을 표시할 수 있습니다.',
    audit: '감사 기록을 쓸 수 있습니다.',
    web: '제어 서버가 실행 중입니다.',
    desktops: '에이전트용 데스크톱을 만들 수 있습니다.',
    audit_chain: '감사 기록이 변조되지 않았습니다.',
    approver_credential: '터미널에서 승인할 때 쓰는 자격 증명이 있습니다.',
    state_files: '저장된 상태 파일을 모두 읽을 수 있습니다.',
  },
  whenOff: {
    execution: '동작 실행이 꺼져 있습니다. `foreclick setup --enable-exec`로 켤 수 있습니다.',
    ocr: '화면의 글자를 인식할 수 없습니다. 아래에 나온 글자 인식 구성 요소를 설치하세요.',
    approval_keys: '승인 키를 쓸 수 없습니다. 이 콘솔에서 답하세요.',
    web: '제어 서버가 실행 중이 아닙니다. `foreclick up`으로 시작하세요.',
    desktops:
      '에이전트용 데스크톱을 만들 수 없습니다. Linux에서 TigerVNC, Openbox, D-Bus, AT-SPI를 설치하세요.',
  },
  // Where the next step for the reason would mislead.
  whenFailed: {
    config:
      '`config.toml`에 오류가 있으면 고치고, 더 많은 것을 허용하는 변경이면 `foreclick reload`로 승인하세요.',
    approval_keys: '승인 키를 쓸 수 없습니다. 이 콘솔에서 답하거나 `config.toml`에서 다른 키를 지정하세요.',
    audit_chain: '감사 기록이 손상되었거나 변조되었습니다. `foreclick doctor --repair`를 실행하세요.',
    state_files: '읽을 수 없는 상태 파일이 있습니다. `foreclick doctor --repair`를 실행하세요.',
  },
  capAdvice: {
    inconclusive: '측정하지 못했습니다. 앱이 실행 중이고 응답하는지 확인한 뒤 다시 조사하세요.',
    permission_missing: '필요한 권한을 허용한 뒤 다시 조사하세요.',
    private: '보호되는 창이므로 읽지 않습니다.',
    detected_only:
      'Foreclick이 직접 호출하지 않는 인터페이스입니다. 이를 호출하는 프로그램을 허용하고 `foreclick run`을 쓰세요.',
    nearly_empty_tree: '접근성 트리가 응답하지만 거의 비어 있어 아직 쓸 수 없습니다.',
    needs_screen: '화면만 읽을 수 있으므로 창이 보여야 하며 무인 실행은 할 수 없습니다.',
    off_screen: '화면에 보이는 창이 없습니다. 창을 띄운 뒤 다시 조사하세요.',
    no_windows: '창 없이 실행 중입니다. 창을 연 뒤 다시 조사하면 더 많은 것을 찾을 수 있습니다.',
  },
};

/** For a summary with no particulars, or one whose wording is not known here. */
const REQUESTS = {
  desktop: '에이전트용 데스크톱을 종료합니다. 저장하지 않은 내용이 사라질 수 있습니다.',
  plan: '아래 단계를 차례로 실행합니다.',
  pictures: '앱의 화면을 한동안 찍을 수 있게 합니다.',
  grant: '위험하지 않은 동작을 한동안 묻지 않고 실행하게 합니다.',
  resume: '중지를 해제해 클라이언트가 다시 동작할 수 있게 합니다.',
  unmask: '가려진 내용을 한동안 그대로 읽을 수 있게 합니다.',
  policy: 'config.toml이 아래와 같이 더 많은 것을 허용하게 합니다.',
  token: '클라이언트의 권한을 가진 토큰을 만듭니다.',
  console: '브라우저를 콘솔에 로그인시킵니다. 콘솔은 가려지지 않은 내용과 화면을 볼 수 있습니다.',
};

/** @type {(words: object, word: string) => string | undefined} */
const lookUp = (words, word) => new Map(Object.entries(words)).get(word);

/** @param {string} english As in `1h 30m`. */
const span = (english) =>
  english.replace(/(?<=\d)(days?|h|m|s)\b/g, (unit) => lookUp({ h: '시간', m: '분', s: '초' }, unit) ?? '일');

/**
 * @param {string} english As in `click, key, 5 times`.
 * @param {Terms} terms
 */
const actions = (english, terms) =>
  english
    .split(', ')
    .map(
      (it) => lookUp(terms.actions, it) ?? it.replace('any action', '모든 동작').replace(/ times$/, '회까지'),
    )
    .join(', ');

/**
 * The API gives a question's particulars only inside its English summary, which is shown too.
 * @type {(kind: string, english: string, terms: Terms) => string}
 */
export function summary(kind, english, terms) {
  /** @type {Record<string, [RegExp, (...parts: string[]) => string]>} */
  const wordings = {
    plan: [
      /^Run (\d+) steps?(?: for each of (\d+) rows)? in (.+)$/,
      (count, rows, apps) =>
        `${apps}에서 ${rows ? `${rows}개 행마다 ` : ''}아래 ${count}단계를 차례로 실행합니다.`,
    ],
    pictures: [
      /^Take pictures of (".*") for (\d+) min$/,
      (app, minutes) => `${app}의 화면을 ${minutes}분 동안 찍을 수 있게 합니다.`,
    ],
    grant: [
      /^Let (\S+) do ([^"]+) in ("[^"]*")(?: on the desktop (\S+))? for ([^,]+), without asking where it is harmless$/,
      (client, what, app, desktop, life) =>
        `${client} 클라이언트가 ${desktop ? `${desktop} 데스크톱의 ` : ''}${app}에서 위험하지 않은 동작을 ${span(life)} 동안 묻지 않고 실행하게 합니다. 범위: ${actions(what, terms)}.`,
    ],
    unmask: [
      /^Let (\S+) read unmasked text for (.+)$/,
      (client, life) => `${client} 클라이언트가 ${span(life)} 동안 가려진 내용을 그대로 읽을 수 있게 합니다.`,
    ],
    token: [
      /^Make a token that acts as (\S+)$/,
      (client) => `${client} 클라이언트의 권한을 가진 토큰을 만듭니다.`,
    ],
  };
  const [pattern, reword] = wordings[kind] ?? [];
  const parts = pattern?.exec(english)?.slice(1);
  return parts && reword ? reword(...parts) : (lookUp(REQUESTS, kind) ?? '');
}

/**
 * @param {string} english As in `the button "Save" (its row)`.
 * @param {Terms} terms
 */
export function control(english, terms) {
  if (english === 'the clipboard') return '클립보드';
  const [, role = '', label = '', rest = ''] =
    /^the ([a-z]+(?: [a-z]+)?)( "[^"]*")?( .*)?$/s.exec(english) ?? [];
  const name = lookUp(terms.roles, role.replace(' ', '_'));
  return name ? `${label} ${name}${rest}`.trim() : english;
}

/** @type {(action: string, english: string, terms: Terms) => string} */
export function detailOf(action, english, terms) {
  if (action === 'drag') return control(english, terms);
  if (action === 'select_text')
    return english.replace(
      /^(before|after) (".*")$/s,
      (_, side, phrase) => `${phrase} ${side === 'before' ? '앞' : '뒤'}에 커서 놓기`,
    );
  const [direction = '', notches] = english.split(' ');
  const way = action === 'scroll' && lookUp(terms.directions, direction);
  return way ? `${way} ${notches}칸` : english;
}
