// Prints a JSON Schema of each type that a declaration file exports: describe_types.js TYPESCRIPT FILE
import { createRequire } from "node:module";

const [compiler, file] = process.argv.slice(2);
const ts = createRequire(import.meta.url)(compiler);
const program = ts.createProgram([file], { strict: true, lib: ["lib.es5.d.ts"], types: [] });
const checker = program.getTypeChecker();

function schemaOf(type) {
  const is = (flag) => type.flags & ts.TypeFlags[flag];
  if (type.isUnion()) {
    return { anyOf: type.types.filter((each) => !(each.flags & ts.TypeFlags.Undefined)).map(schemaOf) };
  }
  if (is("Any") || is("Unknown") || is("TypeParameter")) return {};
  if (is("Null")) return { type: "null" };
  if (is("StringLiteral")) return { const: type.value };
  if (is("String")) return { type: "string" };
  if (is("Number")) return { type: "number", "x-typescript": true };
  if (is("BooleanLike")) return { type: "boolean" };
  if (checker.isArrayType(type)) return { type: "array", items: schemaOf(checker.getTypeArguments(type)[0]) };
  const [members, rest] = [type.getProperties(), type.getStringIndexType()];
  return {
    type: "object",
    properties: Object.fromEntries(
      members.map((each) => [each.name, schemaOf(checker.getTypeOfSymbol(each))]),
    ),
    required: members.filter((each) => !(each.flags & ts.SymbolFlags.Optional)).map((each) => each.name),
    ...(rest && { additionalProperties: schemaOf(rest) }),
  };
}

const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
const schemas = exported.map((each) => [each.name, schemaOf(checker.getDeclaredTypeOfSymbol(each))]);
console.log(JSON.stringify(Object.fromEntries(schemas)));
