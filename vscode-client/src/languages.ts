// Which documents the server is told about.
import { type TextDocument, workspace } from "vscode";

const PROMPTS = ["prompt", "instructions", "chatagent", "chatmode", "skill", "prompty"];
const TEXT = ["markdown", "mdx", "plaintext"];
const TEMPLATES = ["jinja", "jinja-html", "jinja-md", "handlebars", "liquid"];
const DATA = ["json", "jsonc", "jsonl", "yaml", "toml"];
const CODE = ["python", "javascript", "javascriptreact", "typescript", "typescriptreact", "go", "rust"];

// VS Code has no language for these files, so other extensions give them identifiers that we cannot foresee.
const PATTERNS = [
  "**/*.{toml,mdc,prompt,prompty,j2,jinja,jinja2,mustache,liquid,tpl,tmpl,gotmpl,erb}",
  "**/{.cursorrules,.windsurfrules,.clinerules}",
];

export function documentSelector(): { scheme: string; language?: string; pattern?: string }[] {
  const added = workspace.getConfiguration("tokenloupe").get<string[]>("languages") ?? [];
  const inScheme = (scheme: string, languages: string[]) => languages.map((language) => ({ scheme, language }));
  return [
    { scheme: "untitled" },
    ...inScheme("file", [...PROMPTS, ...TEXT, ...TEMPLATES, ...DATA, ...CODE, ...added]),
    ...PATTERNS.map((pattern) => ({ scheme: "file", pattern })),
    ...inScheme("vscode-notebook-cell", ["markdown", ...CODE, ...added]),
    ...inScheme("vscode-userdata", PROMPTS),
  ];
}

/** VS Code gives prompt files languages of their own, but people think of them as Markdown. */
export function languageFamily({ languageId }: TextDocument): string {
  return PROMPTS.includes(languageId) ? "markdown" : languageId;
}

/** Returns whether a document is text for a model, or a batch of requests, and not code or settings. */
export function isPromptLike({ languageId }: TextDocument): boolean {
  return languageId === "jsonl" || ![...DATA, ...CODE].includes(languageId);
}
