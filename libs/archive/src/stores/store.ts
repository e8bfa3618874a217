/** Where entries are kept. Paths are relative, with `/` between their parts. */
export interface Store {
  /** Resolves once the text is durable. A reader never sees part of it under this path. */
  put(path: string, text: string): Promise<void>;
  get(path: string): Promise<string>;
  /** Succeeds for a path that is already gone. */
  remove(path: string): Promise<void>;
  /** The top-level folders. */
  folders(): Promise<string[]>;
  /** Every path in a top-level folder, at any depth. */
  list(folder: string): AsyncIterable<string>;
}
