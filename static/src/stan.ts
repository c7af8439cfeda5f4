// Colours and indents Stan programs. Whether one is right is the server's to say.
import { StreamLanguage, type StringStream } from "@codemirror/language";

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

const keywords = words(`functions data transformed parameters model generated quantities
  for in while if else break continue return target jacobian print reject fatal_error profile`);

const types = words(`int real complex vector row_vector matrix complex_vector complex_row_vector complex_matrix
  array tuple void simplex unit_vector ordered positive_ordered sum_to_zero_vector sum_to_zero_matrix
  corr_matrix cov_matrix cholesky_factor_corr cholesky_factor_cov row_stochastic_matrix column_stochastic_matrix`);

interface State {
  inComment: boolean;
  depth: number;
}

function token(stream: StringStream, state: State): string | null {
  if (state.inComment || stream.match("/*")) {
    state.inComment = !stream.match(/^.*?\*\//);
    if (state.inComment) stream.skipToEnd();
    return "comment";
  }
  if (stream.eatSpace()) return null;
  if (stream.match("#include")) return "keyword";
  if (stream.match(/^(\/\/|#).*/)) return "comment";
  if (stream.match(/^"[^"]*"?/)) return "string";
  if (stream.match(/^(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?i?/)) return "number";
  if (stream.match(/^[A-Za-z]\w*/)) {
    if (keywords.has(stream.current())) return "keyword";
    if (types.has(stream.current())) return "typeName";
    return stream.match(/^\s*\(/, false) ? "labelName" : null;
  }
  const sign = stream.next();
  if (sign === "{") state.depth++;
  if (sign === "}" && state.depth > 0) state.depth--;
  return sign === "~" ? "keyword" : null;
}

export const stan = StreamLanguage.define<State>({
  name: "stan",
  startState: () => ({ inComment: false, depth: 0 }),
  token,
  indent: (state, after, context) => (state.depth - (after.startsWith("}") ? 1 : 0)) * context.unit,
  languageData: { commentTokens: { line: "//" }, indentOnInput: /^\s*\}$/ },
});
