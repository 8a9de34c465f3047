import { Logo } from "./icons";
import { signIn } from "./session";

export function SignIn({ refusal }: { refusal?: string }) {
  return (
    <main class="signin">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          signIn(String(new FormData(event.currentTarget).get("token")));
        }}
      >
        <Logo />
        <h1>Sign in to the live map</h1>
        <p class="soft">Every rider and every order, as they move.</p>
        <label class="labelled">
          Agent token
          <input class="field" name="token" type="password" autocomplete="off" required ref={(field) => field?.focus()} />
        </label>
        {refusal && (
          <p class="notice bad" role="alert">
            {refusal}
          </p>
        )}
        <button class="button primary" type="submit">
          Sign in
        </button>
        <p class="soft small">
          Whoever runs the server makes one with <code>tiffin token --role agent --id NAME</code>
        </p>
      </form>
    </main>
  );
}
