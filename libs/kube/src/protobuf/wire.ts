// Decodes protobuf into what the API server's JSON would have given: empty values left out, times as text.
import protobuf, { type Reader } from 'protobufjs/minimal.js';
import { isList, isRecord } from '../objects.js';

type Decoded = Record<string, unknown>;

const VARINT = 0;
const DELIMITED = 2;

/** How one kind of value is read. Undefined leaves it out. */
export interface Type<T = unknown> {
  wire: typeof VARINT | typeof DELIMITED;
  read(reader: Reader): T | undefined;
}

export interface Field {
  wire: Type['wire'];
  store(reader: Reader, into: Decoded): void;
}

export const text: Type<string> = { wire: DELIMITED, read: (reader) => reader.string() };
export const flag: Type<boolean> = { wire: VARINT, read: (reader) => reader.bool() };
export const bytes: Type<Uint8Array> = { wire: DELIMITED, read: (reader) => reader.bytes() };
export const integer: Type<number> = {
  wire: VARINT,
  read: (reader) => protobuf.util.LongBits.from(reader.int64()).toNumber(),
};

export function converted<From, To>(type: Type<From>, convert: (value: From) => To | undefined): Type<To> {
  return {
    wire: type.wire,
    read(reader) {
      const value = type.read(reader);
      return value === undefined ? undefined : convert(value);
    },
  };
}

export function one(name: string, type: Type): Field {
  return {
    wire: type.wire,
    store(reader, into) {
      const value = type.read(reader);
      if (value !== undefined) into[name] = value;
    },
  };
}

/** Protobuf carries these even when they are empty or zero. JSON does not. */
export function unlessEmpty(name: string, type: Type<string | number> = text): Field {
  return one(
    name,
    converted(type, (value) => value || undefined),
  );
}

export function many(name: string, type: Type): Field {
  return {
    wire: type.wire,
    store(reader, into) {
      const list = into[name];
      if (isList(list)) list.push(type.read(reader));
      else into[name] = [type.read(reader)];
    },
  };
}

export function textMap(name: string): Field {
  const entry = message({ 1: one('key', text), 2: one('value', text) });
  return {
    wire: DELIMITED,
    store(reader, into) {
      const { key, value = '' } = entry.read(reader) ?? {};
      const map = (into[name] ??= {});
      if (isRecord(map) && typeof key === 'string') map[key] = value;
    },
  };
}

/** Like `many`, but decoded only if something reads it. Until then the object holds on to the reply's bytes. */
export function manyOnDemand(name: string, type: Type<Decoded>): Field {
  const encoded = Symbol(name);
  // One accessor for all objects, so that they share a shape.
  const accessor = {
    enumerable: true,
    get(this: { [encoded]: { buffer: Uint8Array; positions: number[] } }): unknown[] {
      const reader = protobuf.Reader.create(this[encoded].buffer);
      return this[encoded].positions.map((position) => type.read(Object.assign(reader, { pos: position })));
    },
  };
  return {
    wire: DELIMITED,
    store(reader, into: Decoded & { [encoded]?: { positions: number[] } }) {
      if (into[encoded]) into[encoded].positions.push(reader.pos);
      else {
        Object.defineProperty(into, encoded, { value: { buffer: reader.buf, positions: [reader.pos] } });
        Object.defineProperty(into, name, accessor);
      }
      reader.skipType(DELIMITED);
    },
  };
}

/** Fields by their numbers. Others are skipped, as protobuf demands. */
export type Fields = Readonly<Record<number, Field>>;

function readFields(reader: Reader, fields: Fields): Decoded {
  const decoded: Decoded = {};
  while (reader.pos < reader.len) {
    const tag = reader.tag();
    const field = fields[tag >>> 3];
    if (!field) reader.skipType(tag & 7);
    else if (field.wire === (tag & 7)) field.store(reader, decoded);
    else throw new Error('a field has the wrong wire type');
  }
  return decoded;
}

export function message(fields: Fields): Type<Decoded> {
  return {
    wire: DELIMITED,
    read(reader) {
      const outerEnd = reader.len;
      const end = reader.size() + reader.pos;
      if (end > outerEnd) throw new Error('a message is cut short');
      // The reader then refuses any field that runs past this message.
      reader.len = end;
      const decoded = readFields(reader, fields);
      reader.len = outerEnd;
      return decoded;
    },
  };
}

/** Throws for bytes that end inside a field, or do not fit `fields`. */
export function decode(buffer: Uint8Array, fields: Fields): Decoded {
  return readFields(protobuf.Reader.create(buffer), fields);
}
