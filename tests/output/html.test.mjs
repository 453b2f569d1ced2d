// The HTML report in real Chromium and Firefox. Its parts are one process, so that they share the
// browsers and the profiles. --test-name-pattern=^Firefox picks one browser.
import './html/samples.mjs';
import './html/kinds.mjs';
import './html/metrics.mjs';
import './html/own-code.mjs';
import './html/languages.mjs';
import './html/tables.mjs';
import './html/search.mjs';
import './html/comparisons.mjs';
import './html/edits.mjs';
import './html/coverage.mjs';
import './html/place.mjs';
import './html/keys.mjs';
import './html/looks.mjs';
