// Comments say how often the tests reach a line, and how many two-way branches it has.
#include <emscripten.h>

#include <stdexcept>
#include <string>
#include <vector>

static int digit_of(char letter) {
  if (letter < '0' || letter > '9') {            // runs 8, branches 2
    throw std::invalid_argument("not a digit");  // runs 1
  }
  return letter - '0';  // runs 7
}

static std::vector<int> digits_of(const std::string &text) {
  std::vector<int> digits;                    // runs 3
  for (size_t i = 0; i < text.size(); i++) {  // runs 10, branches 1
    digits.push_back(digit_of(text[i]));      // runs 8
  }
  return digits;  // runs 2
}

extern "C" EMSCRIPTEN_KEEPALIVE int digit_sum(const char *text) {
  try {
    std::vector<int> digits = digits_of(text);    // runs 3
    int sum = 0;                                  // runs 2
    for (size_t i = 0; i < digits.size(); i++) {  // runs 8, branches 1
      sum += digits.at(i);                        // runs 6
    }
    return sum;  // runs 2
  } catch (const std::invalid_argument &) {
    return -1;  // runs 1
  }
}

extern "C" EMSCRIPTEN_KEEPALIVE int grade(int score) {
  std::string label = "fail";  // runs 2
  if (score > 100) {           // runs 2, branches 1
    label = "cheat";           // runs 0
  } else if (score >= 50) {    // runs 2, branches 1
    try {
      label = "passed";  // runs 1
    } catch (...) {
      return -1;  // runs 0
    }             // runs 0
  }
  return label.size();  // runs 2
}

int untested(int score) {
  return score * 2;  // runs 0
}
