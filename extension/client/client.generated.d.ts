// The types of the bundle, which tsc needs before scripts/build-extension has made it.
export * from "../../web/shared/client/client.js";
