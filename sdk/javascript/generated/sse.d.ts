/** @typedef {{id: number, name: string, data: any}} GatewayEvent */
/** Turns pieces of an event stream into whole events. One that is cut off never comes out. */
export class EventParser {
    /**
     * @param {Uint8Array} bytes
     * @returns {GatewayEvent[]}
     */
    feed(bytes: Uint8Array): GatewayEvent[];
    #private;
}
export type GatewayEvent = {
    id: number;
    name: string;
    data: any;
};
