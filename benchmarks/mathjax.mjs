// Finds and typesets formulas as JupyterLab 4.7 does. formulas.py runs it in the folder that has
// the npm packages. It reads a notebook's Markdown cells from each line of its input, and writes a
// line that has, for each cell, the source and the MathML of each formula.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(`${process.cwd()}/`);
const load = (name) => require(`@mathjax/src/js/${name}.js`);
const finder = readFileSync("node_modules/@jupyterlab/rendermime/lib/latex.js", "utf8");
const removeMath = Function("navigator", `${finder.replaceAll("export ", "")}\nreturn removeMath`)();

// JupyterLab's list, without the two packages that hide errors and the two that need a browser.
const packages = `Base Action Ams AmsCd Bbox Boldsymbol Braket Cancel Cases Centernot Color
  Colortbl Empheq Enclose Extpfeil Gensymb Html Mathtools Mhchem Newcommand Upgreek Unicode Verb
  ConfigMacros TagFormat Textcomp TextMacros`.split(/\s+/);
for (const name of packages) load(`input/tex/${name.toLowerCase()}/${name}Configuration`);
load("handlers/html").RegisterHTMLHandler(load("adaptors/liteAdaptor").liteAdaptor());
const visitor = new (load("core/MmlTree/SerializedMmlVisitor").SerializedMmlVisitor)();
const end = load("core/MathItem").STATE.CONVERT;

for await (const line of createInterface({ input: process.stdin })) {
  const InputJax = new (load("input/tex").TeX)({
    packages: packages.map((name) => name.toLowerCase()),
    inlineMath: [["$", "$"], ["\\(", "\\)"]],
    macros: { require: ["", 1], pmb: "\\boldsymbol" }, // its own \pmb draws each letter twice
  });
  const page = load("mathjax").mathjax.document("", { InputJax });
  const typeset = ({ math, display }) => {
    try {
      return [math, visitor.visitTree(page.convert(math, { display, end }))];
    } catch {
      return [math, "<merror/>"];
    }
  };
  const unescape = (text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
  const formulas = (cell) => InputJax.findMath(removeMath(cell).math.map(unescape));
  const results = JSON.parse(line).map((cell) => formulas(cell).filter((found) => found.display !== null).map(typeset));
  console.log(JSON.stringify(results));
}
