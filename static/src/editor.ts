// Turns the text area of each .editor into a Stan editor. The text area stays the form's field.
import { autocompletion, closeBrackets, completeAnyWord } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, linter, lintGutter, lintKeymap } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { element, fill } from "./dom";
import { stan } from "./stan";

/** A problem as /api/check reports it; from and to count UTF-16 units, as the editor does. */
interface Problem {
  from: number;
  to: number;
  line: number;
  severity: "error" | "warning";
  message: string;
  hint?: string;
}

const wording = (problem: Problem): string => [problem.message, problem.hint].filter(Boolean).join(": ");

function goTo(view: EditorView, position: number): void {
  const anchor = Math.min(position, view.state.doc.length);
  view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
}

function listProblems(view: EditorView, list: Element, problems: Problem[]): void {
  list.replaceChildren(
    ...problems.slice(0, 5).map((problem) => {
      const tone = problem.severity === "error" ? "failed" : "warning";
      const button = element("button", `link ${tone}`, `Line ${problem.line}: ${wording(problem)}`);
      button.type = "button";
      button.addEventListener("click", () => {
        goTo(view, problem.from);
        view.focus();
      });
      return button;
    }),
  );
  if (problems.every((problem) => problem.severity !== "error")) {
    list.prepend(element("span", "status ok", "No errors"));
  }
}

function checker(url: string, list: Element): Extension {
  const check = async (view: EditorView): Promise<Diagnostic[]> => {
    const program = view.state.doc.toString();
    if (program.trim() === "") {
      list.replaceChildren();
      return [];
    }
    const reply = await fetch(url, { method: "POST", body: new URLSearchParams({ program }) }).catch(() => undefined);
    if (!reply?.ok) {
      list.replaceChildren(element("span", "status", "The server could not check this program"));
      return [];
    }
    const { problems }: { problems: Problem[] } = await reply.json();
    listProblems(view, list, problems);
    return problems.map((problem) => ({ ...problem, message: wording(problem) }));
  };
  return [linter(check, { delay: 300 }), lintGutter()];
}

function editing(field: HTMLTextAreaElement): Extension {
  return [
    history(),
    indentOnInput(),
    bracketMatching(),
    closeBrackets(),
    autocompletion({ override: [completeAnyWord], activateOnTyping: false }),
    placeholder(field.placeholder),
    // Ctrl-Enter submits the form, and Tab is left alone so that the keyboard can leave the editor.
    keymap.of([{ key: "Mod-Enter", run: () => true }, ...defaultKeymap, ...historyKeymap, ...lintKeymap]),
    EditorView.updateListener.of((update) => {
      if (update.docChanged) fill(field, update.state.doc.toString());
    }),
  ];
}

function mount(box: HTMLElement, field: HTMLTextAreaElement): void {
  const line = Number(box.dataset.line);
  const list = box.querySelector(".editor-problems");
  const view = new EditorView({
    doc: field.value,
    extensions: [
      stan,
      lineNumbers(),
      syntaxHighlighting(classHighlighter),
      keymap.of(searchKeymap),
      EditorView.lineWrapping,
      EditorView.cspNonce.of(document.querySelector<HTMLScriptElement>("script[nonce]")?.nonce ?? ""),
      EditorView.contentAttributes.of({ "aria-label": field.ariaLabel ?? "", tabindex: "0" }),
      field.readOnly ? [EditorState.readOnly.of(true), EditorView.editable.of(false)] : editing(field),
      line ? highlightActiveLine() : [],
      box.dataset.check && list ? checker(box.dataset.check, list) : [],
    ],
  });
  field.hidden = true;
  field.after(view.dom);
  field.addEventListener("input", () => {
    if (field.value !== view.state.doc.toString()) {
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: field.value } });
    }
  });
  if (line >= 1 && line <= view.state.doc.lines) goTo(view, view.state.doc.line(line).from);
}

for (const box of document.querySelectorAll<HTMLElement>(".editor")) {
  const field = box.querySelector("textarea");
  if (field) mount(box, field);
}
