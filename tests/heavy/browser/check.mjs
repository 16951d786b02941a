// Usage: node check.mjs CHECK [PAGE]
// Runs one check, in the folder where ../page_test.sh made the page.
import { checkPage } from "./browser.mjs";
import * as inputs from "./inputs.mjs";
import * as navigation from "./navigation.mjs";
import * as views from "./views.mjs";

const [name, path = "stipple.html"] = process.argv.slice(2);
await checkPage(path, { ...inputs, ...navigation, ...views }[name]);
