"""The page at /.

The server renders the results, so offsets never meet JavaScript's UTF-16 strings.
"""

import base64
import hashlib

_SCRIPT = """
const [text, button, notice, result] =
  ["text", "extract", "notice", "result"].map(id => document.getElementById(id));

async function showRelations() {
  const reply = await fetch("relations");
  if (!reply.ok) return setTimeout(showRelations, 1000);
  const {relations} = await reply.json();
  document.getElementById("relations").textContent = relations.join(", ");
}

button.onclick = async () => {
  button.disabled = true;
  notice.textContent = "Extracting…";
  result.replaceChildren();
  try {
    const body = JSON.stringify({texts: [text.value]});
    const reply = await fetch("view", {
      method: "POST", headers: {"Content-Type": "application/json"}, body
    });
    if (reply.ok) result.innerHTML = await reply.text();
    notice.textContent = reply.ok ? "" : (await reply.json()).detail;
  } catch {
    notice.textContent = "The server did not answer. Is it still running?";
  }
  button.disabled = false;
};
text.onkeydown = event => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) button.click();
};
showRelations();
"""

# Spell checking is off because some browsers do it by sending the text away.
PAGE = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>triplekit</title>
<style>
body {{ max-width: 68rem; margin: 1.5rem auto; padding: 0 1rem; font: 15px system-ui, sans-serif }}
body {{ color: #111827; background: #f3f4f6 }}
h1 {{ font-size: 1.4rem }}
textarea {{
  box-sizing: border-box; width: 100%; margin-top: .4rem;
  padding: .6rem; font: inherit; resize: vertical
}}
textarea {{ border: 1px solid #9ca3af; border-radius: 8px }}
button {{
  margin-right: .6rem; padding: .5rem 1.2rem; border: 0; border-radius: 8px;
  font: inherit; cursor: pointer
}}
button {{ color: #fff; background: #1d4ed8 }}
button:disabled {{ opacity: .5 }}
footer {{ margin-top: 1rem; color: #556070; overflow-wrap: anywhere }}
</style>
<h1>triplekit</h1>
<label for="text">Paste a text to find its entities and relations</label>
<textarea id="text" rows="4" dir="auto" spellcheck="false" autofocus></textarea>
<p><button id="extract" title="Ctrl+Enter">Extract</button><span id="notice"
  role="status"></span></p>
<div id="result"></div>
<footer>This model's relations: <span id="relations">loading…</span> ·
  <a href="openapi.json">OpenAPI</a></footer>
<script>{_SCRIPT}</script>
</html>
"""

INCOMPLETE_NOTE = (
    '<p role="alert">This text has more candidates than the decoder weighs, '
    "so the weakest were left out. "
    "Raise --threshold, or train for longer.</p>"
)

_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
PAGE_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'sha256-{_SCRIPT_HASH}'; style-src 'unsafe-inline'; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    )
}
