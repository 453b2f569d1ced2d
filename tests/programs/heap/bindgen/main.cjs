// Parses 200 documents of 100 words.
const { Document } = require('./pkg/app.js');

for (let i = 0; i < 200; i++) {
  const parsed = new Document('supercalifragilistic '.repeat(100));
  parsed.describe();
  parsed.free();
}
