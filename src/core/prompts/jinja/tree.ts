// The library's syntax tree, which it types as classes that TypeScript cannot narrow.

export type Identifier = { type: "Identifier"; value: string };
export type Call = { type: "CallExpression"; callee: Node; args: Node[] };
export type Binary = { type: "BinaryExpression"; operator: { value: string }; left: Node; right: Node };
export type Member = { type: "MemberExpression"; object: Node; property: Node; computed: boolean };

export type Node =
  | Identifier
  | Call
  | Binary
  | Member
  | { type: "StringLiteral" | "IntegerLiteral" | "FloatLiteral"; value: string | number }
  | { type: "ArrayLiteral" | "TupleLiteral"; value: Node[] }
  | { type: "ObjectLiteral"; value: Map<Node, Node> }
  | { type: "SliceExpression"; start?: Node; stop?: Node; step?: Node }
  | { type: "UnaryExpression"; operator: { value: string }; argument: Node }
  | { type: "FilterExpression"; operand: Node; filter: Node }
  | { type: "TestExpression"; operand: Node; negate: boolean; test: Identifier }
  | { type: "Ternary"; condition: Node; trueExpr: Node; falseExpr: Node }
  | { type: "SelectExpression"; lhs: Node; test: Node }
  | { type: "KeywordArgumentExpression"; key: Identifier; value: Node }
  | { type: "For"; loopvar: Node; iterable: Node }
  | { type: "Set"; assignee: Node; value: Node | null };
