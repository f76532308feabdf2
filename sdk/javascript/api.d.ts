// What the gateway is sent and answers with, under the API's own names. A test holds these to /openapi.json.

export type Confirm = "none" | "risky" | "all";
export type Webhook = { url: string; secret?: string };
export type Failure = { code: string; message: string };

export type SessionFields = {
  model?: string;
  effort?: string;
  allowed_domains?: string[];
  confirm?: Confirm;
  secrets?: Record<string, { domains: string[]; value?: string; totp?: string }>;
  browser?: string;
  engine?: "native" | "claude-code" | "codex";
  profile?: string;
  shell?: boolean;
  script?: boolean;
  display?: "headless" | "full";
  locale?: string;
  time_zone?: string;
  viewport?: { width: number; height: number };
  geolocation?: { latitude: number; longitude: number };
  proxy?: string;
  instructions?: string;
};

export type TurnFields = {
  intent: string;
  url?: string;
  context?: string;
  voice?: boolean;
  max_steps?: number;
  timeout_s?: number;
  max_cost_usd?: number;
  output_schema?: object;
  direct?: boolean;
  replay?: boolean;
  screenshots?: boolean;
  interactive?: boolean;
};

export type Intent = SessionFields &
  TurnFields & { session_id?: string; interrupt?: boolean; webhook?: Webhook };

export type Step = TurnFields & { name?: string; retries?: number; approval?: boolean | string };

export type Task = SessionFields & {
  steps: Step[];
  parameters?: object;
  description?: string;
  schedule?: {
    cron: string;
    time_zone?: string;
    input?: Record<string, unknown>;
    missed?: "run" | "skip";
    overlap?: "skip" | "run";
  };
  webhook?: Webhook;
  rows_per_session?: number;
  // The gateway sets these, and passes over them when they come back.
  name?: string;
  version?: number;
  subject?: string | null;
  created_at?: string;
  updated_at?: string;
  next_run_at?: string | null;
  missing_secrets?: string[];
};

export type BatchLimits = { concurrency?: number; max_cost_usd?: number };
export type BatchRetry = BatchLimits & { statuses?: ("failed" | "cancelled" | "needs_person")[] };

export type Usage = {
  model_calls: number;
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  cost_usd: number;
};

export type Session = {
  session_id: string;
  subject: string | null;
  status: "running" | "idle";
  has_sandbox: boolean;
  model: string;
  engine: string;
  browser: string;
  profile: string | null;
  instructions: string | null;
  allowed_domains: string[] | null;
  confirm: Confirm;
  secrets: string[];
  shell?: boolean;
  script?: boolean;
  last_event_id?: number;
  created_at: string;
  updated_at: string;
};

export type ToolResult = {
  content: Record<string, unknown>[];
  isError: boolean;
  structuredContent?: Record<string, unknown>;
};

export type WorkspaceFile = { path: string; size: number; sha256: string; modified_at: string };

/** Waits for a yes: before an action of a turn, or before a step of the run `run_id`. */
export type Approval = {
  approval_id: string;
  summary: string;
  session_id: string | null;
  turn_id: string | null;
  run_id?: string;
  expires_at: string | null;
};

/** With `secret`, the answer is a password or a code for `site`. Show that host to the user. */
export type Question = TimedEvents["question"] & { session_id: string; turn_id: string };

export type RunStatus =
  | "queued"
  | "running"
  | "waiting"
  | "completed"
  | "failed"
  | "cancelled"
  | "needs_person"
  | "skipped";

export type Run<Output = unknown> = {
  run_id: string;
  task: string;
  version: number;
  subject: string | null;
  trigger: string;
  batch_id: string | null;
  row: number | null;
  status: RunStatus;
  session_id: string | null;
  input: Record<string, unknown> | null;
  output: Output | null;
  text: string;
  files: string[];
  error: Failure | null;
  steps: { name: string; turn_id: string; text: string; output: unknown }[];
  step: string | null;
  may_have_acted: boolean;
  approval: { approval_id: string; summary: string } | null;
  usage: Usage;
  created_at: string;
  ended_at: string | null;
};

export type Batch = {
  batch_id: string;
  task: string;
  version: number;
  subject: string | null;
  status: "running" | "completed" | "failed" | "cancelled";
  counts: Record<"total" | Exclude<RunStatus, "skipped">, number>;
  concurrency: number;
  max_cost_usd: number | null;
  cost_usd: number;
  error: Failure | null;
  ignored_columns: string[];
  retried?: number;
  created_at: string;
  ended_at: string | null;
};

export type Done<Output = unknown> = {
  session_id: string;
  turn_id: string;
  time: string;
  status: "completed" | "failed" | "limit" | "cancelled";
  text: string;
  output: Output;
  files: string[];
  error: Failure | null;
  usage: Usage;
  model: string | null;
  question?: { text: string; choices: string[]; secret?: string; site?: string; takeover?: boolean };
  unpriced_models?: string[];
};

type TimedEvents = {
  start: { session_id: string; intent: string; url?: string; tool?: string };
  queued: { position: number };
  say: { text: string };
  tool_call: { call_id: string; name: string; input: unknown; parent_call_id?: string };
  tool_result: {
    call_id: string;
    is_error: boolean;
    text: string;
    has_screenshot?: boolean;
    parent_call_id?: string;
  };
  approval: { approval_id: string; call_id: string; summary: string; expires_at: string };
  approval_resolved: { approval_id: string; approved: boolean; reason: string };
  question: {
    question_id: string;
    call_id: string;
    text: string;
    choices: string[];
    expires_at: string;
    secret?: string;
    site?: string;
    takeover?: boolean;
    takeover_url?: string;
  };
  question_resolved: { question_id: string; answered: boolean; reason: string };
  retry: { attempt: number; reason: string };
  resumed: { attempt: number; reason: string };
  takeover: unknown;
  takeover_ended: { reason: string };
  replay: { recording_id: string; steps: number; difference: string | null };
};

/** Each event's data, by its name. */
export type EventData = {
  [Name in keyof TimedEvents]: TimedEvents[Name] & { turn_id: string; time: string };
} & { text: { turn_id: string; delta: string }; done: Done };

/** A newer gateway may send other names too. Ignore them. */
export type GatewayEvent = {
  [Name in keyof EventData]: { id: number; name: Name; data: EventData[Name] };
}[keyof EventData];
