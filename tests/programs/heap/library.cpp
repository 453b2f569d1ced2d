// A library for JavaScript that forgets a part of each document.
#include <emscripten.h>

#include <cstring>
#include <string>
#include <vector>

struct Document {
  std::vector<std::string> words;
  std::vector<int> *lengths;
};

extern "C" EMSCRIPTEN_KEEPALIVE Document *parse(const char *text) {
  Document *document = new Document;
  for (size_t size; *text; text += size + (text[size] == ' ')) {
    size = strcspn(text, " ");
    document->words.emplace_back(text, size);
  }
  document->lengths = new std::vector<int>;
  document->lengths->resize(document->words.size());  // leaks
  return document;
}

extern "C" EMSCRIPTEN_KEEPALIVE void release(Document *document) {
  delete document;
}
