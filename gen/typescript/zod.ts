// Makes Zod schemas of the API's. Each is of the Zod class that a reader expects, so that `shape`, `pick` and
// `toJSONSchema` work, but it parses with the client's own validator, so the two cannot disagree.

import {
  inputProblems,
  type Problem,
  parseSchema,
  type SchemaKeywords,
  type TableSchema,
  type Validation,
  valueProblems,
} from "tangram-runtime/feature/verdict";
import * as z from "zod";

/** A schema that gives back the value that it accepts. */
export type Schema<T> = z.ZodType<T, T>;

/** The same for an object, with a schema for each property in `shape`. */
export type ObjectSchema<T> = Schema<T> & z.ZodObject<Shape<T>, z.core.$strip>;

type Shape<T> = {
  [Key in keyof T as string extends Key ? never : Key]-?: object extends Pick<T, Key>
    ? z.ZodOptional<Schema<Exclude<T[Key], undefined>>>
    : Schema<T[Key]>;
};

/** A schema as JSON, with those that it refers to. It is a function so that schemas can refer to each other. */
export type Source = () => { key: string; json: string; uses?: Source[]; binding?: string };

/** Returns the schema of a type, as a request takes it or as a result has it. */
export function type<S>(source: Source, isResult: boolean): S {
  const { key } = source();
  sources.set(key, source);
  return named(key, isResult) as S;
}

/** Returns the schema of an action's input. A client with pins or rules has a validation of its own. */
export function input<S>(source: Source, validation?: Validation): S {
  const { key, binding } = source();
  return convert(open(key, source), false, () => inputProblems(binding, follow, validation)) as S;
}

const sources = new Map<string, Source>();
const parsed = new Map<string, TableSchema>();

function open(key: string, source: Source): TableSchema {
  const { json, uses = [] } = source();
  for (const used of uses) sources.set(used().key, used);
  return parseSchema(key, json);
}

function follow(key: string): TableSchema {
  if (!parsed.has(key)) parsed.set(key, open(key, sources.get(key) as Source));
  return parsed.get(key);
}

const converted = new Map<string, z.ZodType>();

function named(key: string, isResult: boolean): z.ZodType {
  const id = `${isResult} ${key}`;
  if (!converted.has(id)) {
    const meanwhile = z.lazy(() => named(key, isResult)); // for a list or a union that contains itself
    converted.set(id, meanwhile).set(id, convert(follow(key), isResult));
  }
  return converted.get(id) as z.ZodType;
}

type Validate = (value: unknown) => Problem[];

function convert(
  schema: TableSchema,
  isResult: boolean,
  validator = (): Validate => valueProblems(schema, follow, isResult),
): z.ZodType {
  if (typeof schema !== "object") return schema === false ? z.never() : z.unknown();
  const meta = metaOf(schema);
  if (schema.$ref !== undefined) {
    const target = named(schema.$ref, isResult);
    return Object.keys(meta).length > 0 ? target.meta(meta) : target;
  }
  const original = outline(schema, isResult);
  return validated(original, validator).register(z.globalRegistry, { ...original.meta(), ...meta });
}

/** Returns Zod's nearest schema, without the constraints. */
function outline(s: SchemaKeywords, isResult: boolean): z.ZodType {
  const types = [s.type ?? []].flat();
  const [kind] = types;
  if (types.length > 1 || (s.enum?.includes(null) && s.enum.length > 1)) {
    const rest = { ...s, type: kind, enum: s.enum?.filter((value) => value !== null) } as SchemaKeywords;
    return outline(rest, isResult).nullable();
  }
  const alternatives = s.properties ? undefined : (s.oneOf ?? s.anyOf);
  if (s.enum?.every((value) => typeof value === "string")) return z.enum(s.enum);
  if (s.enum?.every(isLiteral)) return z.literal(s.enum);
  if (alternatives) return z.union(alternatives.map((alternative) => convert(alternative, isResult)));
  if (kind === "object" || s.properties) return objectOutline(s, isResult);
  if (kind === "array") return z.array(convert(s.prefixItems ? true : s.items, isResult));
  if (kind === "string") return s.const === undefined ? z.string() : z.literal(String(s.const));
  if (kind === "integer") return z.number().register(z.globalRegistry, { type: kind });
  if (kind === "number") return z.number();
  return kind === "boolean" ? z.boolean() : kind === "null" ? z.null() : z.unknown();
}

function isLiteral(value: unknown): value is string | number | boolean | null {
  return value === null || ["string", "number", "boolean"].includes(typeof value);
}

function objectOutline(s: SchemaKeywords, isResult: boolean): z.ZodType {
  const absent = (isResult ? s.writeOnlyProperties : s.readOnlyProperties) ?? [];
  const shape: Record<string, z.ZodType> = {};
  for (const [name, property] of Object.entries(s.properties ?? {})) {
    if (absent.includes(name)) continue;
    const make = (): z.ZodType => convert(property, isResult);
    const get = once(s.required?.includes(name) ? make : () => make().optional());
    Object.defineProperty(shape, name, { get, enumerable: true });
  }
  const catchall = convert(s.patternProperties ? true : s.additionalProperties, isResult);
  return new z.ZodObject({ type: "object", shape, catchall });
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

/** The keywords that `toJSONSchema` passes on as they are. */
const passedOn = new Set(
  `title description deprecated default examples format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
  minLength maxLength minItems maxItems uniqueItems minProperties maxProperties`.split(/\s+/),
);

function metaOf(s: SchemaKeywords): z.GlobalMeta {
  const meta = Object.fromEntries(Object.entries(s).filter(([keyword]) => passedOn.has(keyword)));
  if (s.pattern) meta["pattern"] = s.patternSource ?? s.pattern;
  return JSON.parse(JSON.stringify(meta, (_, value) => (typeof value === "bigint" ? Number(value) : value)));
}

/** Zod copies a definition into every schema that it derives from one, such as by `refine` or `pick`. */
interface Definition extends z.core.$ZodTypeDef {
  validator: () => Validate;
  original: z.ZodType;
}

const subclasses = new Map<unknown, z.core.$constructor<z.ZodType, Definition>>();

/** Returns a copy of a schema that parses with the validator. */
function validated(original: z.ZodType, validator: () => Validate): z.ZodType {
  const base: z.core.$constructor<z.ZodType> = original._zod.constr as z.core.$constructor<z.ZodType>;
  const subclass =
    subclasses.get(base) ??
    z.core.$constructor<z.ZodType, Definition>(`Validated${base.name}`, (schema, def) => {
      base.init(schema, def);
      replaceParse(schema, def);
    });
  subclasses.set(base, subclass);
  return new subclass(z.core.util.mergeDefs(original.def, { validator: once(validator), original }));
}

function replaceParse(schema: z.ZodType, { validator, original }: Definition): void {
  const native = schema._zod.parse;
  const isReshaped = once(() => schema instanceof z.ZodObject && !hasShapeOf(schema, original as z.ZodObject));
  schema._zod.parse = (payload, context) => {
    if (isReshaped()) return native(payload, context);
    const { value } = payload;
    const problems = value === undefined ? [{ path: [], message: "is required" }] : validator()(value);
    for (const problem of problems) payload.issues.push({ ...problem, code: "custom", input: value });
    return payload;
  };
}

/** An object that has been given other properties follows Zod's rules, and each property follows the validator's. */
function hasShapeOf(schema: z.ZodObject, original: z.ZodObject): boolean {
  const names = Object.keys(original.shape);
  return (
    schema.def.catchall === original.def.catchall &&
    Object.keys(schema.shape).length === names.length &&
    names.every((name) => schema.shape[name] === original.shape[name])
  );
}
