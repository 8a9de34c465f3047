import { render } from "preact";
import { Desk } from "./desk";
import { useSession } from "./session";
import { SignIn } from "./signin";
import "../shared/theme.css";
import "./styles/layout.css";
import "./styles/parts.css";
import "./styles/panels.css";
import "./styles/history.css";
import "./styles/offers.css";
import "./styles/stage.css";

function Page() {
  const { token, refusal } = useSession();
  return token ? <Desk key={token} token={token} /> : <SignIn refusal={refusal} />;
}

render(<Page />, document.body);
