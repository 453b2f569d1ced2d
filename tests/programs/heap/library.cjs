// Parses 200 documents of 100 words. The text of every tenth is never freed.
function copyText(library) {
  return library.stringToNewUTF8('supercalifragilistic '.repeat(100));
}

require('./library.js')().then((library) => {
  for (let i = 0; i < 200; i++) {
    const text = copyText(library);
    library._release(library._parse(text));
    if (i % 10) library._free(text);
  }
});
