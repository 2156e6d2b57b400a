// node export.mjs DIR NAME: checks an export against its schema and Mermaid's parser, and prints the faults as JSON.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv/dist/2020.js";
import { JSDOM } from "jsdom";

const [folder, name] = process.argv.slice(2);
const text = (file) => readFileSync(join(folder, file), "utf8");
const graph = JSON.parse(text(`${name}.json`));
const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(text(graph.$schema)));
validate(graph);

globalThis.window = new JSDOM().window;
globalThis.document = globalThis.window.document;
const { default: mermaid } = await import("mermaid");
await mermaid.parse(text(`${name}.mmd`));
console.log(JSON.stringify({ invalid: validate.errors ?? [] }));
