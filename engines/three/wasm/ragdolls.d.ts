export { default } from "./moonrig.js";
