// otlp.js PACKAGE: takes OTLP JSON from standard input through OpenTelemetry's own protobuf
// definitions and back. A field that they lack, or a value of the wrong type, would not survive.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

/** The JSON encoding has these in hexadecimal, and all other bytes in Base64. */
const ID_BYTES = new Map([
	["traceId", 16],
	["spanId", 8],
	["parentSpanId", 8],
]);

/**
 * @param {string} key
 * @param {unknown} value
 */
function idAsBase64(key, value) {
	if (!ID_BYTES.has(key)) return value;
	const bytes = Buffer.from(String(value), "hex");
	assert.equal(bytes.length, ID_BYTES.get(key));
	return bytes.toString("base64");
}

const definitions = createRequire(import.meta.url)(
	`${process.argv[2]}/build/src/generated/root.js`,
);
const Request = definitions.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;
const request = JSON.parse(readFileSync(0, "utf8"), idAsBase64);
const message = Request.fromObject(request);

assert.equal(Request.verify(message), null);
const decoded = Request.decode(Request.encode(message).finish());
assert.deepEqual(Request.toObject(decoded, { longs: String, bytes: String }), request);

const { spans } = request.resourceSpans[0].scopeSpans[0];
assert.ok(spans.length);
console.log(`${spans.length} spans`);
