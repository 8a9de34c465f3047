import { createMap } from "../shared/basemap";

await createMap(document.body, {});
