import { useState } from "preact/hooks";
import { extractToken, setToken } from "../api/token";
import { Button } from "../ui/button";
import { Notice } from "../ui/feedback";
import { TextField } from "../ui/fields";
import { Page } from "../ui/layout";

export function SignInPage({ isRejected }: { isRejected: boolean }) {
  const [text, setText] = useState("");
  return (
    <Page isNarrow title="Sign in" hint="Open the address that Spoor printed when it started, or paste its token here.">
      <form
        class="card"
        onSubmit={(event) => {
          event.preventDefault();
          setToken(extractToken(text));
        }}
      >
        {isRejected && <Notice tone="error">Spoor did not accept that token. It may have been replaced.</Notice>}
        <TextField
          label="Token"
          type="password"
          required
          hint="It is in the file “token” of Spoor's state directory. It is stored in this browser only."
          value={text}
          onChange={setText}
        />
        <div class="row">
          <Button variant="primary">Sign in</Button>
        </div>
      </form>
    </Page>
  );
}
