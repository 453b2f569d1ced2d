// All text can be read, in both themes and at any width.
import assert from 'node:assert/strict';
import { htmlOf, tableOf } from '../../support/html.mjs';
import { click, doubleClickFrame, drawn, once, pageTest } from './driving.mjs';
import { INLINE, START, chainPage, countedC, countedPage, stacksPage } from './profiles.mjs';
import { sampledTest } from './profiles.mjs';

/** The text of these files is nowhere, and the last has the shortest line numbers. */
const farPage = once(() =>
  htmlOf(
    countedC(`volatile unsigned sink;
#line 1 "z.h"
${INLINE} void add(void) { sink++; }
#line 123456 "a.c"
${START} { add(); }`),
  ),
);

pageTest('line numbers are whole', farPage, {}, async (page) => {
  const labels = await page.$$eval('.source .label', (all) =>
    all.map((it) => [it.textContent, it.scrollWidth > it.clientWidth]),
  );
  assert.deepEqual(labels, [
    ['123456', false],
    ['1', false],
  ]);
});

pageTest('missing source is explained', farPage, { hash: '#view=lines' }, async (page) => {
  assert.match(
    await page.innerText('#code'),
    /The text of \S*(z\.h|a\.c) was not found.*--remap-path/,
  );
  assert.equal(
    (await tableOf(page)).find(({ Line }) => Line === 'z.h:1').Source,
    '[no source text]',
  );
});

pageTest('missing lines are explained', chainPage, {}, async (page) => {
  assert.match(await page.innerText('#code'), /no source lines.* -g /);
});

function contrastOf(...colours) {
  const linear = (value) => (value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
  const [a, b] = colours.map(
    ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05,
  );
  return Math.max(a / b, b / a);
}

/** Each piece of text that is shown, with its colour and the colour behind it. */
function textColours() {
  const brush = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const paint = (colour, alpha = 1) => {
    Object.assign(brush, { fillStyle: colour, globalAlpha: alpha }).fillRect(0, 0, 1, 1);
    return [...brush.getImageData(0, 0, 1, 1).data];
  };
  const hasText = (it) =>
    [...it.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return [...document.body.querySelectorAll('*')]
    .filter((it) => (hasText(it) || it.placeholder) && it.getClientRects().length)
    .map((it) => {
      const styles = [];
      for (let at = it; at; at = at.parentElement) styles.unshift(getComputedStyle(at));
      const behind = styles.map((style) => paint(style.backgroundColor)).at(-1);
      const opacity = styles.reduce((product, style) => product * style.opacity, 1);
      const { color } = getComputedStyle(it, it.placeholder && '::placeholder');
      return { text: it.placeholder ?? it.textContent, ink: paint(color, opacity), behind };
    });
}

for (const theme of ['light', 'dark']) {
  pageTest(
    `text has a contrast of 4.5:1 when ${theme}`,
    countedPage,
    { hash: `#theme=${theme}` },
    async (page) => {
      for (const name of ['spin', 'unused', 'main']) {
        await click(page, `#table .list .name:text-matches("${name}$") >> nth=0`);
        const texts = await page.evaluate(textColours);
        assert.ok(texts.length > 100);
        assert.deepEqual(
          texts.filter(({ ink, behind }) => contrastOf(ink, behind) < 4.5),
          [],
        );
      }
    },
  );

  pageTest(
    `the callers of a zoom can be read when ${theme}`,
    chainPage,
    { hash: `#theme=${theme}` },
    async (page) => {
      await doubleClickFrame(page, 3, 0.1);
      assert.ok(await page.isVisible('#unzoom'));
      const drawing = await page.$eval('#flame-canvas', (canvas) => {
        const brush = new OffscreenCanvas(100, 17).getContext('2d');
        brush.fillStyle = getComputedStyle(document.body).backgroundColor;
        brush.fillRect(0, 0, 100, 17);
        brush.drawImage(canvas, 0, -19);
        return [...brush.getImageData(0, 0, 100, 17).data];
      });
      const pixels = Array.from({ length: 1700 }, (_, i) => drawing.slice(4 * i, 4 * i + 3));
      assert.ok(Math.max(...pixels.map((pixel) => contrastOf(pixel, pixels.at(-1)))) >= 4.5);
    },
  );
}

pageTest(
  'the header and the toolbar fit any width',
  stacksPage,
  { hash: '#search=spin' },
  async (page) => {
    for (const width of [360, 560, 780, 820, 1100]) {
      await page.setViewportSize({ width, height: 900 });
      await drawn(page);
      const faults = await page.$$eval(
        'header > :not(#facts), #facts > *, nav :is(button, input, select)',
        (all) => {
          const boxes = all
            .filter((it) => !it.hidden)
            .map((it) => [it.id || it.textContent, it.getBoundingClientRect()]);
          const overlap = (a, b) =>
            Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
            Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
          const isBad = (box) =>
            box.right > innerWidth ||
            box.width < 20 ||
            boxes.some(([, it]) => it !== box && overlap(it, box));
          return boxes.filter(([, box]) => isBad(box)).map(([name]) => name);
        },
      );
      assert.deepEqual(faults, [], `at ${width} px`);
    }
  },
);

sampledTest('no time on the axis is cut short', {}, async (page) => {
  await page.evaluate(() => {
    const { prototype } = globalThis.CanvasRenderingContext2D;
    const { fillText } = prototype;
    globalThis.overhangs = [];
    prototype.fillText = function (text, x, y) {
      const { id, clientWidth } = this.canvas;
      if (id === 'timeline')
        globalThis.overhangs.push(x + this.measureText(text).width - clientWidth);
      fillText.call(this, text, x, y);
    };
  });
  for (let width = 300; width < 1300; width += 100) {
    await page.$eval('#timeline', (canvas, width) => (canvas.style.width = `${width}px`), width);
    await drawn(page);
  }
  const overhangs = await page.evaluate('overhangs');
  assert.ok(overhangs.length > 10 && Math.max(...overhangs) <= 0);
});
