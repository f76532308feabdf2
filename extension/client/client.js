// The gateway's client, for any page, worker or extension. Its source is in web/shared/client.
// If the file below is missing, run scripts/build-extension.
export * from "./client.generated.js";
