/** The C library of `moonrig.h`, as Emscripten builds it. Every pointer is a number. */
export interface Module {
  [name: `_moonrig_${string}`]: (...values: (number | bigint | boolean)[]) => number;
  HEAPU8: Uint8Array;
  _malloc(bytes: number): number;
  _free(pointer: number): void;
  UTF8ToString(pointer: number): string;
  stringToNewUTF8(text: string): number;
  addFunction(callback: (...pointers: number[]) => number, signature: string): number;
  removeFunction(pointer: number): void;
}

export default function createModule(options?: { locateFile?: () => string }): Promise<Module>;
