import { signIn } from "../api.js";
import { Button, Form, Input } from "../parts/controls.js";
import { Problem } from "../parts/layout.js";
import { useActions } from "../requests.js";
import { html, useEffect, useRef, useState } from "../view.js";

export function SignIn({ ended }) {
  const [token, setToken] = useState("");
  const actions = useActions();
  const field = useRef();
  useEffect(() => field.current.focus(), []);
  function submit() {
    setToken("");
    // A token that was pasted from an email may bring invisible characters.
    actions.run(() => signIn(token.replace(/[^!-~]/g, "")));
  }
  return html`
    <div class="welcome">
      <h1>The emotions in posts, in any language</h1>
      <p class="quiet">Label a corpus, check a sample by hand, and get shares with intervals that you can publish.</p>
      <${Form} class="card" onSubmit=${submit}>
        <${Input} label="Token" hint="Whoever runs this service can make you one." type="password"
          autocomplete="off" required ref=${field} value=${token} onChange=${setToken} />
        <${Problem} message=${actions.error?.message ?? ended} />
        <${Button} submit kind="primary" off=${actions.busy}>Sign in<//>
      <//>
    </div>`;
}
