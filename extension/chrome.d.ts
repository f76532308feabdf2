// The parts of Chrome's extension API that this extension uses.
// biome-ignore-all lint/suspicious/noExplicitAny: messages and DevTools replies have no one shape
declare namespace chrome {
  interface Event<Arguments extends unknown[]> {
    addListener(listener: (...values: Arguments) => unknown): void;
    removeListener(listener: (...values: Arguments) => unknown): void;
  }
  interface Port {
    name: string;
    postMessage(message: unknown): void;
    onMessage: Event<[message: any]>;
    onDisconnect: Event<[]>;
  }
  interface StorageArea {
    get(keys: string | string[]): Promise<Record<string, any>>;
    set(items: object): Promise<void>;
    remove(keys: string | string[]): Promise<void>;
    onChanged: Event<[changes: Record<string, { newValue?: any }>]>;
  }
  interface Tab {
    id: number;
    windowId: number;
    index: number;
    active: boolean;
    status?: string;
    pendingUrl?: string;
    url?: string;
    title?: string;
  }
  interface Debuggee {
    tabId: number;
    sessionId?: string;
  }
}

declare const chrome: {
  action: {
    setBadgeText(details: { text: string }): Promise<void>;
    setBadgeBackgroundColor(details: { color: string }): Promise<void>;
  };
  alarms: {
    create(name: string, schedule: { periodInMinutes: number }): Promise<void>;
    onAlarm: chrome.Event<[]>;
  };
  commands: { getAll(): Promise<{ name: string; shortcut: string }[]> };
  debugger: {
    attach(target: chrome.Debuggee, version: string): Promise<void>;
    detach(target: chrome.Debuggee): Promise<void>;
    getTargets(): Promise<{ id: string; tabId?: number; url: string; title: string }[]>;
    sendCommand(target: chrome.Debuggee, method: string, params?: object): Promise<any>;
    onEvent: chrome.Event<[source: chrome.Debuggee, method: string, params: any]>;
    onDetach: chrome.Event<[source: chrome.Debuggee, reason: string]>;
  };
  runtime: {
    id: string;
    lastError?: { message: string };
    connect(details: { name: string }): chrome.Port;
    getPlatformInfo(): Promise<{ os: string }>;
    openOptionsPage(): Promise<void>;
    sendMessage(message: unknown): Promise<any>;
    onConnect: chrome.Event<[port: chrome.Port]>;
    onInstalled: chrome.Event<[details: { reason: string }]>;
    onMessage: chrome.Event<[message: any, sender: { origin?: string }, reply: (answer: unknown) => void]>;
    onStartup: chrome.Event<[]>;
  };
  sidePanel: {
    setPanelBehavior(behavior: { openPanelOnActionClick: boolean }): Promise<void>;
  };
  storage: { local: chrome.StorageArea; session: chrome.StorageArea };
  tabs: {
    create(details: object): Promise<chrome.Tab>;
    get(tabId: number): Promise<chrome.Tab>;
    query(details: object): Promise<chrome.Tab[]>;
    remove(tabId: number): Promise<void>;
    update(tabId: number, details: object): Promise<chrome.Tab>;
    onActivated: chrome.Event<[details: { tabId: number; windowId: number }]>;
    onRemoved: chrome.Event<[tabId: number]>;
    onUpdated: chrome.Event<[tabId: number, change: { status?: string; title?: string }, tab: chrome.Tab]>;
  };
  webNavigation: {
    onCreatedNavigationTarget: chrome.Event<[details: { sourceTabId: number; tabId: number; url: string }]>;
  };
  windows: { getCurrent(): Promise<{ id: number }> };
};
